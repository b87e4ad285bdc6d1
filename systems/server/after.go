package server

import (
	"time"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/ledger"
	"github.com/aethernet-go/aether/replication/wire"
)

// maxStateWait bounds how long a message waits for a connected client to have the state before it.
const maxStateWait = 30 * time.Second

// barrier is how far a client has got with the state that its messages wait for.
type barrier struct {
	ledger.Barrier
	passed netid.Tick
	// awayAt is the last time at which the client had no connection.
	awayAt time.Duration
}

// stampMessages gives the messages that follow state the tick that is about to be captured, which holds all that came before them.
func (p *Player) stampMessages(tick netid.Tick) {
	o := &p.outbox
	for i := len(o.waiting) - 1; p.ready && o.followsState() && i >= 0 && o.waiting[i].stamp == 0; i-- {
		o.waiting[i].stamp = tick
	}
}

// unstampMessages has them wait for the state of a new level.
func (p *Player) unstampMessages() {
	p.outbox.barrier.Barrier = ledger.Barrier{}
	for i := range p.outbox.waiting {
		p.outbox.waiting[i].stamp = 0
	}
}

// passBarriers follows a send.
func (p *Player) passBarriers() {
	o := &p.outbox
	if !o.followsState() || !p.streaming() && !p.IsHost() {
		return
	}
	b := &o.barrier
	for _, m := range o.waiting {
		if !m.after || m.stamp <= b.passed {
			continue
		}
		if b.Tick != m.stamp {
			b.Barrier = ledger.Barrier{Tick: m.stamp}
		}
		if !p.IsHost() && !p.ledger.Passed(&b.Barrier) {
			return
		}
		b.passed = m.stamp
	}
}

// awaitsState reports whether a message must still wait for the state before it.
func (p *Player) awaitsState(m held) bool {
	b, now := &p.outbox.barrier, p.env.world.App.Now()
	if !m.after || m.stamp != 0 && m.stamp <= b.passed || p.ending != nil {
		return false
	}
	if p.session.Conn == nil && !p.IsHost() {
		b.awayAt = now
	}
	if now-max(m.sentAt, b.awayAt) < maxStateWait {
		return true
	}
	p.env.world.Log.WarnOnce("state before "+m.Name, "aether: a message has waited 30 s for the state before it, and goes without; "+
		"the client is still loading, or needs a larger Budget or a smaller view", "message", m.Name, "client", p.ID)
	return false
}

// postHeld sends a message that has waited. A client holds one that follows state until its screen shows that.
func (p *Player) postHeld(m held) {
	code, rest := m.Code, p.env.codec.Wrap(m.Message, m.payload)
	if m.after && m.stamp != 0 && !p.IsHost() {
		code, rest = wire.CodeAfter, wire.After{Tick: m.stamp, Until: p.env.store.Tick()}.Append(nil, p.foreign.code(code), rest)
	}
	p.post(m.Mode, code, rest, m.payload.Refs)
}
