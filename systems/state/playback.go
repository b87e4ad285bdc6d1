package state

import (
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/apply"
	"github.com/aethernet-go/aether/systems/client"
	"github.com/aethernet-go/aether/systems/player"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/transport"
)

// maxShownTick keeps ticks exact as floats.
const maxShownTick = 1 << 50

var errPlaybackOver = errors.New("aether: the playback has ended; start another")

// Playback stands in for a client's server. It gives the mirrors replicas of its own making.
type Playback struct {
	client  *client.Client
	world   *world.World
	player  *player.Local
	match   *player.Match
	drive   func()
	adapter *adapter
	effects effectPlayer

	// replicas hold the state that is shown and then, if it is about to change, the next.
	replicas map[netid.ID]*replica.Replica
	// resources has a mirror for each resource that exists, by the index of its component.
	resources map[int]*apply.Mirror
	queue     []*cue
	shown     cue
	spare     []*replica.State
	// reset says that the game has reset the world since it was last drawn.
	started, closed, reset bool
}

// Active is false once the playback was closed, or the client has disconnected or joined a match.
func (p *Playback) Active() bool { return p.started && !p.closed && p.connected() }

func (p *Playback) connected() bool {
	return p.player.State() == transport.Connected && p.client.Connection.Conn == nil && !p.client.Connection.Ended
}

// Close ends the playback with the next frame.
func (p *Playback) Close() { p.closed = p.closed || p.Active() }

// Show writes the world as it was at a time in ticks, and has the app's ticks go on from there at a speed.
func (p *Playback) Show(at, speed float64) error {
	switch {
	case !(at >= 0 && at <= maxShownTick && speed >= 0 && speed <= math.MaxFloat32):
		return errors.New("aether: a playback's time or speed is negative, too large or not a number; pass a tick and a speed from 0 up")
	case p.world.IsLocked():
		return errors.New("aether: a playback cannot be shown inside a query; finish the query first")
	case !p.Active():
		return errPlaybackOver
	}
	clock := ecs.ClockOf(p.world.App)
	clock.SetScale(speed)
	if math.Abs(clock.Position()-at) > 0.01 {
		clock.Jump(at)
	}
	p.client.Screen.Interpolator.Render = at
	p.world.NoticeReset()
	for p.Active() && len(p.queue) > 0 && float64(p.queue[0].tick) <= at {
		next := p.queue[0]
		p.queue = slices.Delete(p.queue, 0, 1)
		// An effect may name an entity that its frame removes, or one that it spawns. A new level has nothing before it.
		if p.player.Level() != 0 && next.level == p.shown.level {
			next.effects = p.effects.play(next.effects, true)
		}
		p.enter(next)
		p.effects.play(next.effects, false)
	}
	if p.reset {
		p.redraw()
	}
	if len(p.queue) > 0 && at > float64(p.shown.tick) {
		p.approach(p.queue[0])
	}
	return nil
}

// enter makes a frame the one that is shown.
func (p *Playback) enter(next *cue) {
	ms := p.client.Screen.Mirrors
	newLevel := p.player.Level() == 0 || next.level != p.shown.level
	p.shown = (cue{tick: next.tick, level: next.level, viewer: next.viewer})
	if newLevel {
		ms.Clear(false)
		p.match.Level = next.level
		p.player.EnterLevel(p.player.Level()+1, next.level)
	}
	if next.whole {
		gone := maps.Clone(p.replicas)
		for _, id := range next.ids {
			delete(gone, id)
		}
		next.removed = slices.Sorted(maps.Keys(gone))
	}
	for _, id := range next.removed {
		delete(p.replicas, id)
		if ms.ByID(id) != nil {
			ms.Destroy(ms.ByID(id))
		}
	}
	for i, id := range next.ids {
		if p.replicas[id] == nil {
			p.replicas[id] = &replica.Replica{ID: id}
		}
		p.replace(p.replicas[id], next.states[i])
	}
	p.showResources(next.resources)
	if newLevel || p.reset {
		p.redraw()
	} else {
		p.draw(next.ids)
	}
	if p.match.SetPaused(p.world.App, next.paused, next.tick) {
		world.Emit(p.player.OnPause, next.paused)
	}
	if newLevel {
		p.player.BecomeSynced()
	}
}

// replace gives a replica its one state. A blob that has not changed stays the same blob, so that it is not decoded again.
func (p *Playback) replace(r *replica.Replica, state *replica.State) {
	if len(r.States) > 0 {
		old := r.States[0]
		for i := 0; old.Shape == state.Shape && i < len(old.Blobs); i++ {
			if a := old.Blobs[i]; a.Equal(state.Blobs[i].Payload) {
				state.Blobs[i] = a
			}
		}
		p.spare = append(p.spare, old)
	}
	r.States = append(r.States[:0], state)
}

// redraw follows a change of level or a reset of the world.
func (p *Playback) redraw() {
	p.reset = false
	for _, index := range slices.Sorted(maps.Keys(p.resources)) {
		p.client.Screen.Mirrors.Show(p.resources[index], p.resources[index].Replica.States[0], apply.All)
	}
	p.draw(slices.Sorted(maps.Keys(p.replicas)))
}

func (p *Playback) draw(ids []netid.ID) {
	ms := p.client.Screen.Mirrors
	for _, id := range ids {
		m := ms.ByID(id)
		if m == nil {
			m = ms.Add()
			ms.Bind(m, p.replicas[id])
		}
		state := m.Replica.States[0]
		owner := p.world.Types.Owner.In(&state.Row)
		if owned := owner != nil && owner[0] != 0 && netid.ClientID(owner[0]) == p.shown.viewer; owned != m.Owned {
			m.Owned = owned
			ms.Touch(m)
		}
		m.Strategy = wire.Interpolate
		ms.Show(m, state, apply.All)
	}
	ms.Finish()
}

func (p *Playback) showResources(states map[int]*replica.State) {
	ms := p.client.Screen.Mirrors
	for index := 0; states != nil && index < len(p.world.Types.Replicated); index++ {
		m, state := p.resources[index], states[index]
		if state == nil {
			delete(p.resources, index)
			if m != nil {
				ms.Destroy(m)
			}
			continue
		}
		if m == nil {
			m = ms.Add()
			m.Replica, m.Resource, m.Strategy = new(replica.Replica), p.world.Types.Replicated[index], wire.Direct
			p.resources[index] = m
		}
		p.replace(m.Replica, state)
		ms.Show(m, state, apply.All)
	}
}

// approach blends the entities that the next frame moves.
func (p *Playback) approach(next *cue) {
	ms := p.client.Screen.Mirrors
	for i, id := range next.ids {
		m := ms.ByID(id)
		if m == nil || next.level != p.shown.level {
			continue
		}
		if !next.staged {
			next.states[i].RestUntil = p.shown.tick
			m.Replica.States = append(m.Replica.States[:1], next.states[i])
		}
		p.client.Screen.Interpolator.Blend(m)
	}
	next.staged = true
}
