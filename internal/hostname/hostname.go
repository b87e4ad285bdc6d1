// Package hostname judges the host of an address.
package hostname

import (
	"net/netip"
	"strings"
)

// Loopback reports whether a host is this machine, without asking DNS.
func Loopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.Unmap().IsLoopback() || strings.EqualFold(host, "localhost")
}
