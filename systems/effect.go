package systems

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/transport"
)

// MaxEffects and maxEffectBytes bound the effects that wait for their time on one side.
const (
	MaxEffects     = 4096
	maxEffectBytes = 4 << 20
)

// heldEffect is an effect that waits: on a server for views to be chosen, on a client for render time.
type heldEffect struct {
	*Message
	tick netid.Tick
	// The first reference is the entity that the effect comes from.
	payload schema.Payload
	// told are the clients that have it already.
	told []*Peer
}

// playedEffect is one that a client has shown, and must not show again.
type playedEffect struct {
	*Message
	by        *mirror
	tick      netid.Tick
	confirmed bool
}

type effects struct {
	waiting []heldEffect
	bytes   int
	played  []playedEffect
}

// Play shows an effect on every client that sees by, and at once on one that predicts by.
func (m *Message) Play(by Entity, value unsafe.Pointer) error {
	c := m.core
	if c.Client != nil {
		c.Client.predictEffect(m, by, value)
		return nil
	}
	payload, err := m.encode(value)
	if err != nil {
		return err
	}
	s := c.Server
	effect := heldEffect{Message: m, tick: c.App.Tick(), payload: schema.Payload{Data: bytes.Clone(payload.Data), Refs: slices.Concat([]netid.ID{0}, payload.Refs)}}
	if effect.payload.Refs[0] = s.capture.captureNow(by); effect.payload.Refs[0] == 0 && !by.IsZero() {
		return ErrHidden
	}
	if len(s.effects) == MaxEffects {
		return transport.ErrQueueFull
	}
	if s.Host != nil && s.Host.ready && (by.IsZero() || s.Host.View.Allowed(effect.payload.Refs[0])) {
		m.playHere(value)
	}
	// Now for those who may lose sight of it, and after the next choice of views for those who may gain it.
	err = s.offer(&effect)
	s.effects = append(s.effects, effect)
	return err
}

func (m *Message) playHere(value unsafe.Pointer) {
	own := m.Type.New()
	m.Type.Clone(own, value)
	m.core.App.Defer(func() { m.call(nil, own) })
}

func (s *Server) offer(effect *heldEffect) error {
	by := effect.payload.Refs[0]
	return s.Broadcast(s.Host, func(p *Peer) error {
		if !p.ready || p.conn == nil || by != 0 && (!p.View.Follows(by) || s.Store.Alive(by) && !p.View.Allowed(by)) || slices.Contains(effect.told, p) {
			return nil
		}
		s.payload.Data, s.payload.Refs = append(s.payload.Data[:0], effect.payload.Data...), append(s.payload.Refs[:0], effect.payload.Refs...)
		for i, id := range s.payload.Refs {
			if !p.View.Sees(id) || !p.View.Allowed(id) {
				s.payload.Refs[i] = 0
			}
		}
		s.out.Reset()
		s.out.Sized(uint64(effect.tick))
		replication.WritePayload(&s.out, s.payload, s.ServerID)
		if !p.channel.Fits(len(p.outbox.held)+1, p.outbox.bytes+s.out.Len()/8) {
			return transport.ErrQueueFull
		}
		p.post(transport.ReliableUnordered, effect.code, s.out.Bytes(), nil)
		effect.told = append(effect.told, p)
		return nil
	})
}

func (s *Server) releaseEffects() {
	for i := range s.effects {
		// Play has reported those whose queues are full.
		_ = s.offer(&s.effects[i])
	}
	clear(s.effects)
	s.effects = s.effects[:0]
}

func (c *Client) predictEffect(m *Message, by Entity, value unsafe.Pointer) {
	source, tick := c.mirrorOf(by), c.App.Tick()
	if source == nil || source.prediction == nil || c.predictor.rehearsing || len(c.effects.played) >= MaxEffects {
		return
	}
	if c.App.Replaying() && slices.ContainsFunc(c.effects.played, func(p playedEffect) bool {
		return p.Message == m && p.by == source && distance(p.tick, tick) <= slip
	}) {
		return
	}
	c.effects.played = append(c.effects.played, playedEffect{Message: m, by: source, tick: tick})
	m.playHere(value)
}

func distance(a, b netid.Tick) netid.Tick { return max(a, b) - min(a, b) }

func (c *Client) receiveEffect(m *Message, rest []byte) bool {
	effect, e := heldEffect{Message: m}, &c.effects
	c.in.Reset(rest)
	effect.tick = netid.Tick(c.in.Sized())
	replication.ReadPayload(&c.in, &effect.payload, c.serverID())
	if !c.in.Done() || len(effect.payload.Refs) == 0 {
		return false
	}
	by := effect.payload.Refs[0]
	var twin *playedEffect
	for i := range e.played {
		p := &e.played[i]
		if p.Message == m && !p.confirmed && by != 0 && (p.by.id == by || p.by.id == 0 && c.mirrors.byID[by] == nil) &&
			distance(p.tick, effect.tick) <= slip && (twin == nil || distance(p.tick, effect.tick) < distance(twin.tick, effect.tick)) {
			twin = p
		}
	}
	switch source := c.mirrors.byID[by]; {
	case twin != nil:
		twin.confirmed = true
	case source != nil && source.strategy != replication.Interpolate:
		// Its source is not drawn in the past, so the time has come already.
		if len(e.played) < MaxEffects {
			e.played = append(e.played, playedEffect{m, source, effect.tick, true})
		}
		return effect.play()
	case len(e.waiting) == MaxEffects || e.bytes+len(rest) > maxEffectBytes:
		return effect.play()
	default:
		e.waiting, e.bytes = append(e.waiting, effect), e.bytes+effect.size()
	}
	return true
}

func (e *heldEffect) size() int { return len(e.payload.Data) + 8*len(e.payload.Refs) }

func (e *heldEffect) play() bool {
	return e.open(nil, schema.Payload{Data: e.payload.Data, Refs: e.payload.Refs[1:]})
}

func (c *Client) playEffects() {
	e := &c.effects
	e.played = slices.DeleteFunc(e.played, func(p playedEffect) bool { return c.sync.heard > p.tick+4*historyTicks })
	e.waiting = slices.DeleteFunc(e.waiting, func(effect heldEffect) bool {
		at := c.sync.render
		if source := c.mirrors.byID[effect.payload.Refs[0]]; source != nil {
			at = c.mirrors.drawTime(source)
		}
		if at < float64(effect.tick) {
			return false
		}
		if e.bytes -= effect.size(); !effect.play() {
			c.malformed++
		}
		return true
	})
}
