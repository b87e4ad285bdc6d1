//go:build !js

package hub

import (
	"crypto/rand"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/aethernet-go/aether/transport/invite/internal/protocol"
)

// A pair ends when a side has not bound for firstPatience at first, or for patience since. After a Bye it lasts for lastWords.
const firstPatience, patience, lastWords = 10 * time.Second, 40 * time.Second, time.Second

// controlRate bounds the controls a second that the hub answers for one side.
const controlRate = 20

// relay tells the two sides of a pair where each is, and forwards between them. It does no I/O and reads no clock.
// It sends data only to an address that has shown its side's key, and that it receives there.
type relay struct {
	meters meters
	send   func(packet []byte, to netip.AddrPort)

	mu    sync.Mutex
	pairs map[protocol.PairID]*pair
}

type pair struct {
	id     protocol.PairID
	secret protocol.Key // makes the challenges
	ends   [2]end
	meter  meter
	done   func()
}

type end struct {
	key      protocol.Key
	addr     netip.AddrPort
	expires  time.Time
	controls *rate.Limiter
}

func newRelay(m meters, send func([]byte, netip.AddrPort)) *relay {
	return &relay{meters: m, send: send, pairs: map[protocol.PairID]*pair{}}
}

func randomKey() (key protocol.Key) {
	_, _ = rand.Read(key[:]) // It never fails.
	return key
}

// pair returns a ticket for each side. done is called when the pair has ended.
func (r *relay) pair(now time.Time, done func()) (tickets [2]protocol.Ticket) {
	id, shared := randomKey(), randomKey()
	p := &pair{id: protocol.PairID(id[:]), secret: randomKey(), meter: r.meters.forGuest(), done: done}
	for side := range p.ends {
		p.ends[side] = end{key: randomKey(), expires: now.Add(firstPatience), controls: rate.NewLimiter(controlRate, controlRate)}
		tickets[side] = protocol.Ticket{ID: p.id, Side: protocol.Side(side), Hub: p.ends[side].key, Peer: shared}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pairs[p.id] = p
	return tickets
}

// handle reports whether the packet was of the relay's protocol.
func (r *relay) handle(now time.Time, packet []byte, from netip.AddrPort) bool {
	kind, id, ours := protocol.Header(packet)
	if !ours {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.pairs[id]
	if p == nil {
		return true
	}
	for _, side := range []protocol.Side{protocol.GuestSide, protocol.HostSide} {
		own, other := &p.ends[side], &p.ends[side.Other()]
		if kind != protocol.Data {
			if c, ok := protocol.Open(packet, own.key); ok && c.Side == side {
				r.control(now, p, c, from)
			}
		} else if from == own.addr && other.addr.IsValid() && p.meter.allow(now, side, len(packet)) {
			r.send(packet, other.addr)
		}
	}
	return true
}

func (r *relay) control(now time.Time, p *pair, c protocol.Control, from netip.AddrPort) {
	own, challenge := &p.ends[c.Side], protocol.NonceFor(p.secret, from)
	switch {
	case !own.controls.AllowN(now, 1):
	case c.Kind == protocol.Bye:
		own.expires = now.Add(lastWords)
		r.tell(p, c.Side.Other(), protocol.Bye)
	case c.Kind != protocol.Bind:
	case c.Nonce != challenge:
		r.send(protocol.Control{Kind: protocol.Challenge, ID: p.id, Side: c.Side, Nonce: challenge}.Seal(own.key), from)
	default:
		moved := own.addr != from
		own.addr, own.expires = from, now.Add(patience)
		r.tell(p, c.Side, protocol.Bound)
		if moved {
			r.tell(p, c.Side.Other(), protocol.Bound)
		}
	}
}

func (r *relay) tell(p *pair, side protocol.Side, kind protocol.Kind) {
	if own := p.ends[side]; own.addr.IsValid() {
		r.send(protocol.Control{Kind: kind, ID: p.id, Side: side, Own: own.addr, Peer: p.ends[side.Other()].addr}.Seal(own.key), own.addr)
	}
}

func (r *relay) sweep(now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, p := range r.pairs {
		if now.After(p.ends[0].expires) || now.After(p.ends[1].expires) {
			delete(r.pairs, id)
			p.done()
		}
	}
}
