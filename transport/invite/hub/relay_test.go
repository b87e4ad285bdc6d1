//go:build !js

package hub

import (
	"math/rand/v2"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport/invite/internal/protocol"
	"github.com/aethernet-go/aether/transport/invite/internal/punch"
)

// network has a relay and the routes of one pair, on a virtual clock and with no sockets. Packets take a step to arrive.
type network struct {
	now     time.Time
	relay   *relay
	hub     netip.AddrPort
	tickets [2]protocol.Ticket
	addrs   [2]netip.AddrPort
	routes  [2]*punch.Route
	ended   bool
	lose    func(flight) bool

	flying []flight
	// sent counts the bytes for each address, and data those that were Data.
	sent, data map[netip.AddrPort]int
}

type flight struct {
	packet   []byte
	from, to netip.AddrPort
}

func addr(last byte) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{203, 0, 113, last}), 4400)
}

func newNetwork(cfg Config) *network {
	n := &network{now: time.Unix(1e9, 0), hub: addr(1), addrs: [2]netip.AddrPort{addr(2), addr(3)}, lose: func(flight) bool { return false },
		sent: map[netip.AddrPort]int{}, data: map[netip.AddrPort]int{}}
	n.relay = newRelay(newMeters(cfg), func(packet []byte, to netip.AddrPort) { n.send(flight{packet, n.hub, to}) })
	n.tickets = n.relay.pair(n.now, func() { n.ended = true })
	for side, ticket := range n.tickets {
		n.routes[side] = punch.NewRoute(n.now, ticket, n.hub, nil, func(packet []byte, to netip.AddrPort) { n.send(flight{packet, n.addrs[side], to}) })
	}
	return n
}

func roomy() Config { return Config{RelayRate: 256_000, TotalRelayRate: 1e7} }

func (n *network) send(f flight) {
	n.sent[f.to] += len(f.packet)
	if kind, _, _ := protocol.Header(f.packet); kind == protocol.Data {
		n.data[f.to] += len(f.packet)
	}
	if !n.lose(f) {
		n.flying = append(n.flying, f)
	}
}

func (n *network) run(length time.Duration) {
	for range length / punch.Interval {
		n.now = n.now.Add(punch.Interval)
		arrived := n.flying
		n.flying = nil
		for _, f := range arrived {
			if f.to == n.hub {
				n.relay.handle(n.now, f.packet, f.from)
			}
			for side, route := range n.routes {
				if f.to == n.addrs[side] {
					route.Handle(n.now, f.packet, f.from)
				}
			}
		}
		n.routes[0].Tick(n.now)
		n.routes[1].Tick(n.now)
		n.relay.sweep(n.now)
	}
}

func (n *network) dataFrom(from netip.AddrPort, size int) {
	packet := protocol.AppendHeader(make([]byte, 0, size), protocol.Data, n.tickets[0].ID)
	n.relay.handle(n.now, packet[:size], from)
}

func TestRelayForwardsOnlyBetweenItsPair(t *testing.T) {
	n, stranger := newNetwork(roomy()), addr(9)
	n.dataFrom(n.addrs[0], 500)
	assert.Empty(t, n.data, "nobody has bound")
	n.run(time.Second)
	n.dataFrom(n.addrs[0], 500)
	n.dataFrom(n.addrs[1], 700)
	n.dataFrom(stranger, 900)
	assert.Equal(t, map[netip.AddrPort]int{n.addrs[1]: 500, n.addrs[0]: 700}, n.data)
}

func TestSideThatGivesAFalseAddressGetsNoTrafficSentThere(t *testing.T) {
	n, other, ticket := newNetwork(roomy()), addr(9), protocol.GuestSide
	var heard []protocol.Nonce
	n.lose = func(f flight) bool {
		for _, key := range []protocol.Key{n.tickets[ticket].Hub, n.tickets[ticket].Peer} {
			if c, ok := protocol.Open(f.packet, key); ok && f.to == n.addrs[ticket] {
				heard = append(heard, c.Nonce)
			}
		}
		return f.from == n.addrs[ticket] && f.to != n.hub
	}
	n.run(time.Second)
	spent := 0
	for _, nonce := range heard {
		bind := protocol.Control{Kind: protocol.Bind, ID: n.tickets[ticket].ID, Side: ticket, Nonce: nonce}
		pong := bind
		pong.Kind = protocol.Pong
		n.relay.handle(n.now, bind.Seal(n.tickets[ticket].Hub), other)
		n.routes[ticket.Other()].Handle(n.now, pong.Seal(n.tickets[ticket].Peer), other)
		spent += len(bind.Seal(protocol.Key{}))
	}
	require.Greater(t, len(heard), 3)
	n.dataFrom(n.addrs[ticket.Other()], 1000)
	assert.Equal(t, map[netip.AddrPort]int{n.addrs[ticket]: 1000}, n.data)
	assert.Equal(t, n.hub, n.routes[ticket.Other()].Next())
	assert.LessOrEqual(t, n.sent[other], spent, "no answer is larger than its question")
}

func TestRelayKeepsToItsRates(t *testing.T) {
	for _, cfg := range []Config{{RelayRate: 10_000, TotalRelayRate: 1e7}, {RelayRate: 1e7, TotalRelayRate: 10_000}} {
		n := newNetwork(cfg)
		n.run(time.Second)
		for range 100 {
			for range 20 {
				n.dataFrom(n.addrs[0], 1000)
			}
			n.run(time.Second / 10)
		}
		assert.InDelta(t, 10_000*(10+1), n.data[n.addrs[1]], 2000)
	}
}

func TestPairFindsItsPathThroughLossAndFollowsANewAddress(t *testing.T) {
	for seed := range uint64(100) {
		n, random := newNetwork(roomy()), rand.New(rand.NewPCG(seed, 1))
		n.lose = func(flight) bool { return random.IntN(10) == 0 }
		await := func(what string, within time.Duration) {
			for end := n.now.Add(within); n.routes[0].Next() != n.addrs[1] || n.routes[1].Next() != n.addrs[0]; n.run(punch.Interval) {
				require.True(t, n.now.Before(end), "seed %d: %s", seed, what)
			}
		}
		await("a direct path", 3*time.Second)
		n.addrs[0] = addr(7)
		await("a path to the new address", 2500*time.Millisecond)
		n.run(30 * time.Second)
		n.dataFrom(n.addrs[1], 500)
		require.Equal(t, map[netip.AddrPort]int{n.addrs[0]: 500}, n.data, "the relay follows too")
	}
}

func TestPairEndsWhenASideLeavesOrFallsSilent(t *testing.T) {
	for within, end := range map[time.Duration]func(*network){
		lastWords: func(n *network) { n.routes[0].Leave() },
		patience:  func(*network) {},
	} {
		n := newNetwork(roomy())
		n.run(5 * time.Minute)
		require.False(t, n.ended)
		end(n)
		n.lose = func(f flight) bool { return f.from == n.addrs[0] }
		n.run(within + time.Second)
		assert.True(t, n.ended)
		assert.Empty(t, n.relay.pairs)
	}
}

func FuzzPacket(f *testing.F) {
	f.Add([]byte{byte(protocol.Data), 0, 0, 0, 0, 0, 0, 0, 0, 1}, byte(0))
	for kind := protocol.Bind; kind <= protocol.Bye; kind++ {
		f.Add(protocol.Control{Kind: kind, Own: addr(2), Peer: addr(9)}.Seal(protocol.Key{}), byte(1))
	}
	f.Fuzz(func(t *testing.T, packet []byte, signer byte) {
		n := newNetwork(roomy())
		n.run(time.Second)
		if len(packet) > protocol.HeaderSize {
			copy(packet[1:], n.tickets[0].ID[:])
		}
		// The guest may sign anything, and send it from anywhere.
		if len(packet) > protocol.HeaderSize+17 && signer%3 > 0 {
			c := protocol.Control{Kind: protocol.Kind(packet[0]), ID: n.tickets[0].ID, Side: protocol.Side(packet[9]), Nonce: protocol.Nonce(packet[10:]), Peer: addr(9)}
			packet = c.Seal([]protocol.Key{n.tickets[0].Hub, n.tickets[0].Peer}[signer%3-1])
		}
		n.relay.handle(n.now, packet, addr(9))
		n.routes[1].Handle(n.now, packet, addr(9))
		n.dataFrom(n.addrs[1], 100)
		require.Zero(t, n.data[addr(9)])
		require.Equal(t, n.addrs[0], n.routes[1].Next())
	})
}
