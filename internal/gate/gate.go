// Package gate admits peers within limits on handshakes, connections and addresses.
package gate

import (
	"cmp"
	"errors"
	"net/netip"
	"sync"
)

const defaultMaxPerAddress = 64

// Limits bound what a Gate admits. Zero Connections is no limit, and zero
// PerAddress is 64 with loopback exempt.
type Limits struct{ Pending, PerAddress, Connections int }

// Gate counts the peers behind it. It is safe on any goroutine.
type Gate struct {
	limits Limits

	mu                   sync.Mutex
	pending, connections int
	byAddress            map[netip.Addr]int
}

// New returns an empty gate.
func New(limits Limits) *Gate { return &Gate{limits: limits, byAddress: map[netip.Addr]int{}} }

// Pass is a place behind a Gate. Its functions may be called more than once.
type Pass struct {
	// Settle says that the handshake is over.
	Settle func()
	// Leave says that the connection is over.
	Leave func()
}

// Enter takes a place for a peer, or returns why there is none, in words for that peer.
// A remote that is not an IP address counts only as pending.
func (g *Gate) Enter(remote string) (Pass, error) {
	address, limit := g.limitFor(remote)
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.limits.Connections > 0 && g.connections >= g.limits.Connections {
		return Pass{}, errors.New("the server takes no more connections; try again later")
	}
	if g.pending >= g.limits.Pending {
		return Pass{}, errors.New("too many players are joining at once; try again shortly")
	}
	if limit > 0 && g.byAddress[address] >= limit {
		return Pass{}, errors.New("too many connections come from this address; close one first")
	}
	g.pending++
	g.connections++
	g.byAddress[address]++
	return Pass{
		Settle: g.once(func() { g.pending-- }),
		Leave: g.once(func() {
			g.connections--
			if g.byAddress[address]--; g.byAddress[address] == 0 {
				delete(g.byAddress, address)
			}
		}),
	}, nil
}

// Pending returns the number of handshakes in progress.
func (g *Gate) Pending() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.pending
}

func (g *Gate) once(f func()) func() {
	return sync.OnceFunc(func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		f()
	})
}

func (g *Gate) limitFor(remote string) (netip.Addr, int) {
	address, ok := Subscriber(remote)
	if !ok || g.limits.PerAddress == 0 && address.IsLoopback() {
		return address, 0
	}
	return address, cmp.Or(g.limits.PerAddress, defaultMaxPerAddress)
}

// Subscriber returns the address by which a remote is counted, or false if it is not an IP address.
func Subscriber(remote string) (netip.Addr, bool) {
	address, err := netip.ParseAddr(remote)
	if withPort, portErr := netip.ParseAddrPort(remote); portErr == nil {
		address, err = withPort.Addr(), nil
	}
	address = address.Unmap()
	if address.Is6() && !address.IsLoopback() { // One subscriber has a whole /64.
		address = netip.PrefixFrom(address, 64).Masked().Addr()
	}
	return address, err == nil
}
