package migration

import (
	"net"
	"net/url"
	"strings"

	"github.com/aethernet-go/aether/internal/hostname"
)

// relocate rewrites a peer's list of addresses for use elsewhere. A socket on every interface calls itself
// loopback, so that gives way to the host of seenAt, which is where the peer was reached.
func relocate(addrs, seenAt string) string {
	if !strings.Contains(seenAt, "://") {
		seenAt = "//" + seenAt
	}
	seen, err := url.Parse(seenAt)
	if err != nil || len(seen.Port()) == 0 || len(seen.Port()) > len("65535") || hostname.Loopback(seen.Hostname()) {
		return addrs
	}
	list := strings.Split(addrs, ",")
	for i, addr := range list {
		if u, err := url.Parse(addr); err == nil && u.Port() != "" && hostname.Loopback(u.Hostname()) {
			u.Host = net.JoinHostPort(seen.Hostname(), u.Port())
			list[i] = u.String()
		}
	}
	return strings.Join(list, ",")
}
