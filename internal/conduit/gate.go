package conduit

import (
	"cmp"
	"net/netip"
	"sync"

	"github.com/aethernet-go/aether/transport"
)

const defaultMaxPerAddress = 64

// Gate keeps MaxPending, MaxPerAddress and MaxConnections.
type Gate struct {
	maxPending, maxPerAddress, maxConnections int

	mu                   sync.Mutex
	pending, connections int
	byAddress            map[netip.Addr]int
}

// NewGate takes its limits from a config. A MaxConnections of zero is no limit.
func NewGate(cfg transport.ListenConfig) *Gate {
	return &Gate{
		maxPending: cfg.MaxPending, maxPerAddress: cfg.MaxPerAddress, maxConnections: cfg.MaxConnections,
		byAddress: map[netip.Addr]int{},
	}
}

// Pass is a place behind a Gate. Its functions may be called more than once.
type Pass struct {
	// Settle says that the handshake is over.
	Settle func()
	// Leave says that the connection is over.
	Leave func()
}

// Enter takes a place for a peer, or returns a transport.Reason with CauseFull.
// A remote that is not an IP address counts only as pending.
func (g *Gate) Enter(remote string) (Pass, error) {
	address, limit := g.limitFor(remote)
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.maxConnections > 0 && g.connections >= g.maxConnections {
		return Pass{}, transport.Reason{Cause: transport.CauseFull, Text: "the server takes no more connections; try again later"}
	}
	if g.pending >= g.maxPending {
		return Pass{}, transport.Reason{Cause: transport.CauseFull, Text: "too many players are joining at once; try again shortly"}
	}
	if limit > 0 && g.byAddress[address] >= limit {
		return Pass{}, transport.Reason{Cause: transport.CauseFull, Text: "too many connections come from this address; close one first"}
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
	address, err := netip.ParseAddr(remote)
	if withPort, portErr := netip.ParseAddrPort(remote); portErr == nil {
		address, err = withPort.Addr(), nil
	}
	address = address.Unmap()
	if err != nil || g.maxPerAddress == 0 && address.IsLoopback() {
		return address, 0
	}
	if address.Is6() { // One subscriber has a whole /64.
		address = netip.PrefixFrom(address, 64).Masked().Addr()
	}
	return address, cmp.Or(g.maxPerAddress, defaultMaxPerAddress)
}
