package server

import (
	"maps"
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/session"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/input"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/transport"
)

// writes holds the values that a client with authority has sent, until their ticks.
type writes struct {
	waiting []write
	epoch   uint8
	// taken has what was last taken of each entity. swept is its size when those with no authority were last dropped.
	taken map[netid.ID]*taken
	swept int
	in    bitio.Reader
}

type write struct {
	wire.WriteHeader
	id      netid.ID
	payload schema.Payload
	// since is when the client first sent this payload.
	since netid.Tick
}

type taken struct {
	jumped netid.Tick
	// ticks and newest are by component: the last write that was applied, and the last that came.
	ticks  map[uint64]netid.Tick
	newest map[uint64]write
}

// follow drops what waits when the client's clock has gone back.
func (ws *writes) follow(epoch uint8) {
	if ws.epoch != epoch {
		ws.epoch, ws.waiting = epoch, nil
	}
}

// receiveWrite reports whether a write was sound.
func (p *Player) receiveWrite(rest []byte) bool {
	ws, types, now := &p.writes, p.env.world.Types, p.env.world.App.Tick()
	var w write
	ws.in.Reset(rest)
	w.Read(&ws.in)
	w.id, w.payload = p.env.codec.ReadFor(&ws.in)
	w.Component = p.foreign.serverComponent(w.Component)
	if !ws.in.Done() || w.Component >= uint64(len(types.Replicated)) {
		return false
	}
	if c := types.Replicated[w.Component]; c.Accepts == nil {
		if p.foreign != nil {
			p.overrule(w.id, c) // its build may have it as writable
		}
		return p.foreign != nil
	}
	if w.Tick > now+session.MaxInputLead || !p.mayWrite(w.id, types.Replicated[w.Component]) {
		p.inputs.Rejected++
		return true
	}
	// A client repeats a value until the server has it.
	newest := p.lastTaken(w.id).newest
	if old := newest[w.Component]; old.Tick <= now || old.Tick > w.Tick || old.Jumped != w.Jumped || old.Forced != w.Forced || !old.payload.Equal(w.payload) {
		if w.since = now; old.since != 0 && old.Tick+input.History > now && old.payload.Equal(w.payload) {
			w.since = old.since
		}
		w.payload = w.payload.Clone()
		ws.waiting, newest[w.Component] = append(ws.waiting, w), w
	}
	return true
}

func (p *Player) hasAuthority(e world.Entity) bool {
	granted := (*components.Authority)(p.env.world.Get(e, p.env.world.Types.Authority.ID))
	return granted != nil && granted.Client == p.ID
}

func (p *Player) mayWrite(id netid.ID, c *registry.Component) bool {
	e := p.env.world.Entity(id)
	return p.hasAuthority(e) && p.env.world.Get(e, c.ID) != nil && p.gets(id, c)
}

// applyWrites takes the writes that are due, so that others see the entity move as evenly as its writer did.
func (p *Player) applyWrites(tick netid.Tick) {
	p.writes.waiting = slices.DeleteFunc(p.writes.waiting, func(w write) bool {
		if w.Tick <= tick && p.ending == nil {
			p.applyWrite(w)
		}
		return w.Tick <= tick
	})
}

func (p *Player) applyWrite(write write) {
	w := p.env.world
	c, e := w.Types.Replicated[write.Component], w.Entity(write.id)
	if !p.mayWrite(write.id, c) {
		p.inputs.Rejected++
		return
	}
	if w.IsGhost(e) {
		p.overrule(write.id, c) // only the zone that has the player takes its writes
		return
	}
	last, teleports := p.lastTaken(write.id), (*registry.Teleported)(w.Get(e, w.Types.Teleported.ID))
	// It was overtaken, or made before the client had heard of the server's own teleport.
	if write.Tick <= last.ticks[write.Component] || teleports != nil && teleports.Forced != write.Forced {
		return
	}
	value, shift := c.New(), uint(0)
	if write.Fine {
		shift = schema.FineBits
	}
	if p.foreign.decodeWrite(p.env.codec, c, value, w.Get(e, c.ID), write.payload, shift) != nil {
		p.penalize()
		return
	}
	last.ticks[write.Component] = write.Tick
	if p.foreign.inVain(w, c, float64(w.App.Tick()-write.since)) {
		p.overrule(write.id, c)
	}
	if p.judge(write.id, c, value) && last.jumped != write.Jumped {
		last.jumped = write.Jumped
		p.env.smoothing.Snap(e)
		w.Teleport(e, false)
	}
}

func (p *Player) lastTaken(id netid.ID) *taken {
	ws := &p.writes
	if len(ws.taken) > 2*ws.swept+64 {
		maps.DeleteFunc(ws.taken, func(id netid.ID, _ *taken) bool { return !p.hasAuthority(p.env.world.Entity(id)) })
		ws.swept = len(ws.taken)
	}
	if ws.taken == nil {
		ws.taken = map[netid.ID]*taken{}
	}
	if ws.taken[id] == nil {
		ws.taken[id] = &taken{ticks: map[uint64]netid.Tick{}, newest: map[uint64]write{}}
	}
	return ws.taken[id]
}

// judge asks the game, writes the value if that accepts it, and reports whether it did.
func (p *Player) judge(id netid.ID, c *registry.Component, value unsafe.Pointer) (accepted bool) {
	w := p.env.world
	e, sent := w.Entity(id), c.New()
	for i := range c.Fields {
		// A client cannot write what it is not shown.
		if f := &c.Fields[i]; f.Owner && w.OwnerOf(e) != p.ID {
			f.Assign(value, f.In(w.Get(e, c.ID)))
		}
	}
	c.Clone(sent, value)
	p.notify(c.Name, func() { accepted = c.Accepts(p.ID, e, value) })
	if current := w.Get(e, c.ID); accepted && current != nil {
		c.Copy(current, value)
		w.Keep(e, c.ID, c.Type, current)
	}
	if !accepted || c.Difference(sent, value) != "" {
		p.overrule(id, c)
	}
	return accepted
}

// overrule has the client take the server's value.
func (p *Player) overrule(id netid.ID, c *registry.Component) {
	p.post(transport.Unreliable, wire.CodeOverrule, wire.WriteControl("", uint64(id), p.foreign.clientComponent(c)), nil)
}
