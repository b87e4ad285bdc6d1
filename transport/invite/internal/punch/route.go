package punch

import (
	"crypto/rand"
	"net/netip"
	"slices"
	"time"

	"github.com/aethernet-go/aether/transport/invite/internal/protocol"
)

const (
	// Interval is how often a route must be given the time.
	Interval = 100 * time.Millisecond
	// A search pings on each Interval for searchTime, and then each searchPause, which is less than routers keep a hole open.
	searchTime, searchPause = 3 * time.Second, 5 * time.Second
	// A direct path is pinged each checkPause, and given up after checkPatience. That is before a client gives up on a silent server.
	checkPause, checkPatience = 300 * time.Millisecond, 1500 * time.Millisecond
	// bindPause keeps the way to the hub open, and shows the hub a new address.
	bindPause = 2 * time.Second
	// maxHeard bounds the addresses that are pinged because the peer's pings came from them.
	maxHeard = 4
)

// Route finds the way to one peer. It does no I/O and reads no clock.
type Route struct {
	ticket protocol.Ticket
	hub    netip.AddrPort
	local  []netip.AddrPort
	send   func(packet []byte, to netip.AddrPort)
	secret protocol.Key // makes the nonces of pings

	cookie       protocol.Nonce
	binding      bool           // the hub has not yet answered the last Bind with the peer's address
	own, outside netip.AddrPort // as the hub sees this side and the peer
	heard        []netip.AddrPort
	direct       netip.AddrPort

	boundAt, pingedAt, answeredAt, searchFrom time.Time
}

// NewRoute starts a route. local is where the peer says that it is on its own network.
func NewRoute(now time.Time, ticket protocol.Ticket, hub netip.AddrPort, local []netip.AddrPort, send func([]byte, netip.AddrPort)) *Route {
	r := &Route{ticket: ticket, hub: hub, local: local, send: send}
	_, _ = rand.Read(r.secret[:]) // It never fails.
	r.bind(now)
	return r
}

// Outside returns the peer's address as the hub sees it. It is zero until both sides have reached the hub.
func (r *Route) Outside() netip.AddrPort { return r.outside }

// Relayed reports whether data goes through the hub.
func (r *Route) Relayed() bool { return !r.direct.IsValid() }

// Next returns where data goes now.
func (r *Route) Next() netip.AddrPort {
	if r.Relayed() {
		return r.hub
	}
	return r.direct
}

// Tick sends what is due.
func (r *Route) Tick(now time.Time) {
	if !r.Relayed() && now.Sub(r.answeredAt) > checkPatience {
		r.direct, r.searchFrom = netip.AddrPort{}, now
		r.bind(now)
	}
	if since := now.Sub(r.boundAt); since >= bindPause || r.binding && r.Relayed() && since >= 2*Interval {
		r.bind(now)
	}
	switch since := now.Sub(r.pingedAt); {
	case !r.outside.IsValid():
	case r.Relayed() && (now.Sub(r.searchFrom) < searchTime || since >= searchPause):
		r.search(now)
	case !r.Relayed() && since >= checkPause:
		r.pingedAt, r.heard = now, r.heard[:0]
		r.ping(r.direct)
	}
}

// Handle takes a control, and reports whether the peer has left.
func (r *Route) Handle(now time.Time, packet []byte, from netip.AddrPort) (left bool) {
	if c, ok := protocol.Open(packet, r.ticket.Peer); ok && c.Side != r.ticket.Side {
		r.fromPeer(now, c, from)
		return c.Kind == protocol.Bye
	}
	c, ok := protocol.Open(packet, r.ticket.Hub)
	switch {
	case !ok:
	case c.Kind == protocol.Challenge && c.Nonce != r.cookie:
		r.cookie = c.Nonce
		r.bind(now)
	case c.Kind == protocol.Bound && c.Peer.IsValid():
		r.binding = false
		if c.Own != r.own || c.Peer != r.outside {
			r.own, r.outside, r.searchFrom = c.Own, c.Peer, now
			r.search(now)
		}
	}
	return ok && c.Kind == protocol.Bye
}

// Leave tells the hub and the peer that the pair is over.
func (r *Route) Leave() {
	r.say(protocol.Bye, protocol.Nonce{}, r.ticket.Hub, r.hub)
	if !r.Relayed() {
		r.say(protocol.Bye, protocol.Nonce{}, r.ticket.Peer, r.direct)
	}
}

func (r *Route) fromPeer(now time.Time, c protocol.Control, from netip.AddrPort) {
	switch {
	case c.Kind == protocol.Ping:
		r.say(protocol.Pong, c.Nonce, r.ticket.Peer, from)
		// A symmetric router gives the peer another port for us than for the hub. Only its own ping shows which.
		if from != r.direct && !slices.Contains(r.heard, from) && len(r.heard) < maxHeard {
			r.heard = append(r.heard, from)
			r.ping(from)
		}
	// Only a pong shows that the peer is at an address, so nobody can point the game's traffic at a third party.
	case c.Kind != protocol.Pong || c.Nonce != protocol.NonceFor(r.secret, from):
	case r.Relayed() || from == r.direct || now.Sub(r.answeredAt) > 2*checkPause:
		r.direct, r.answeredAt = from, now
	}
}

func (r *Route) search(now time.Time) {
	r.pingedAt = now
	r.ping(r.outside)
	if r.own.Addr() == r.outside.Addr() { // Few routers turn a packet back to their own network.
		for _, addr := range r.local {
			r.ping(addr)
		}
	}
	r.heard = r.heard[:0]
}

func (r *Route) bind(now time.Time) {
	r.boundAt, r.binding = now, true
	r.say(protocol.Bind, r.cookie, r.ticket.Hub, r.hub)
}

func (r *Route) ping(to netip.AddrPort) {
	r.say(protocol.Ping, protocol.NonceFor(r.secret, to), r.ticket.Peer, to)
}

func (r *Route) say(kind protocol.Kind, nonce protocol.Nonce, key protocol.Key, to netip.AddrPort) {
	r.send(protocol.Control{Kind: kind, ID: r.ticket.ID, Side: r.ticket.Side, Nonce: nonce}.Seal(key), to)
}
