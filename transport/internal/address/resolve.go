package address

import (
	"context"
	"net"
	"net/netip"
	"slices"
)

// Resolve looks up the host. It prefers IPv4, which is what a server binds by default.
func (a Address) Resolve(ctx context.Context) (netip.AddrPort, error) {
	if literal, err := netip.ParseAddrPort(a.HostPort()); err == nil {
		return netip.AddrPortFrom(literal.Addr().Unmap(), literal.Port()), nil
	}
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", a.Host)
	if err != nil {
		return netip.AddrPort{}, err
	}
	best := max(0, slices.IndexFunc(ips, func(ip netip.Addr) bool { return ip.Unmap().Is4() }))
	return netip.ParseAddrPort(net.JoinHostPort(ips[best].Unmap().String(), a.Port))
}
