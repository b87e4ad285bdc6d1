package systems

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/transport"
)

var errPlaybackOver = errors.New("aether: the playback has ended; start another")

// Playback stands in for a client's server. It gives the mirrors replicas of its own making.
type Playback struct {
	client  *Client
	drive   func()
	adapter *adapter

	// replicas hold the state that is shown and then, if it is about to change, the next.
	replicas map[netid.ID]*replication.Replica
	// resources has a mirror for each resource that exists, by the index of its component.
	resources map[int]*mirror
	queue     []*cue
	shown     cue
	spare     []*replication.State
	closing   bool
}

// cue is a frame in this game's own rows.
type cue struct {
	tick          netid.Tick
	level         string
	viewer        netid.ClientID
	paused, whole bool
	// staged says that the replicas have been given its states to move towards.
	staged  bool
	ids     []netid.ID
	states  []*replication.State
	removed []netid.ID
	// resources is nil if they have not changed.
	resources map[int]*replication.State
}

// Play puts a playback in the place of a server. drive runs early in each frame.
func (c *Client) Play(drive func()) (*Playback, error) {
	if old := c.taps.playback; old != nil && old.closing {
		c.end(transport.Reason{Cause: transport.CauseLeft})
	}
	if c.player.state != transport.Disconnected {
		return nil, errors.New("aether: a client that is in a match or a playback cannot start a playback; set Config.ManualConnect, or leave that first")
	}
	if !c.taps.driven {
		c.taps.driven = true
		c.system(ecs.EarlyUpdate, first, "playback", c.drivePlayback)
	}
	p := &Playback{client: c, drive: drive, adapter: newAdapter(c.Replicated),
		replicas: map[netid.ID]*replication.Replica{}, resources: map[int]*mirror{}}
	c.App.Defer(func() {
		if old := c.taps.playback; old != nil {
			old.dropResources()
		}
		if c.stale {
			c.clear()
		}
		c.taps.playback = p
		c.setState(transport.Connected, transport.Reason{})
	})
	return p, nil
}

func (c *Client) drivePlayback() {
	p := c.taps.playback
	switch {
	case p == nil:
	case p.Active():
		// Nobody is there to take what the game sends.
		c.session = session{}
		p.drive()
	default:
		c.taps.playback = nil
		p.dropResources()
		if c.Reader == nil && c.player.state == transport.Connected {
			c.end(transport.Reason{Cause: transport.CauseLeft})
			c.clear()
		}
	}
}

// Active is false once the playback was closed, or the client has disconnected or joined a match.
func (p *Playback) Active() bool {
	c := p.client
	return !p.closing && c.taps.playback == p && c.player.state == transport.Connected && c.conn == nil && !c.stale
}

// Close ends the playback with the next frame.
func (p *Playback) Close() { p.closing = p.closing || p.Active() }

// Push queues a frame. A whole one that is not later than the last takes the place of all that wait.
func (p *Playback) Push(frame *replication.StateFrame) error {
	if !p.Active() {
		return errPlaybackOver
	}
	last := &p.shown
	if len(p.queue) > 0 {
		last = p.queue[len(p.queue)-1]
	}
	if frame == nil || frame.Tick == 0 || frame.Tick > maxRestoredTick || !frame.Whole && (last.tick == 0 || frame.Tick <= last.tick) {
		return errors.New("aether: a frame of changes must follow an earlier frame; start with a whole one, from tick 1 on")
	}
	// Setting the rate drops the ticks that this frame owes.
	if app := p.client.App; frame.TickRate != app.TickRate() {
		if err := app.SetTickRate(frame.TickRate); err != nil {
			return err
		}
	}
	next := &cue{tick: frame.Tick, level: frame.Level, viewer: frame.Viewer, paused: frame.Paused, whole: frame.Whole, removed: slices.Clone(frame.Removed)}
	if frame.Whole {
		next.resources = map[int]*replication.State{}
	}
	for i := range frame.Entities {
		if err := p.convert(next, &frame.Entities[i]); err != nil {
			return misfit(&frame.Entities[i], err)
		}
	}
	if frame.Tick <= last.tick {
		p.queue = nil
	}
	p.queue = append(p.queue, next)
	return nil
}

func (p *Playback) convert(into *cue, entity *replication.EntityState) error {
	l, err := p.adapter.layout(entity.Layout)
	if err != nil {
		return err
	}
	if entity.ID == 0 {
		into.resources = map[int]*replication.State{}
		return l.each(entity, func(part adaptedPart, values replication.StateValues) error {
			state := p.newState(fullShape(p.client.Schema, part), into.tick)
			into.resources[part.component.Index] = state
			return part.fill(&state.Row, values)
		})
	}
	if l.shape == nil {
		l.shape = fullShape(p.client.Schema, l.parts...)
	}
	state := p.newState(l.shape, into.tick)
	into.ids, into.states = append(into.ids, entity.ID), append(into.states, state)
	return l.each(entity, func(part adaptedPart, values replication.StateValues) error { return part.fill(&state.Row, values) })
}

func (p *Playback) newState(shape *replication.Shape, tick netid.Tick) *replication.State {
	var state *replication.State
	if n := len(p.spare); n > 0 {
		state, p.spare = p.spare[n-1], p.spare[:n-1]
	} else {
		state = new(replication.State)
	}
	state.Tick, state.RestUntil, state.Strategy = tick, 0, replication.Interpolate
	blankRow(&state.Row, shape)
	return state
}

// Show writes the world as it was at a time in ticks, and has the app's ticks go on from there at a speed.
func (p *Playback) Show(at, speed float64) error {
	c := p.client
	switch {
	case !(at >= 0 && at <= maxRestoredTick && speed >= 0 && speed <= math.MaxFloat32):
		return errors.New("aether: a playback's time or speed is negative, too large or not a number; pass a tick and a speed from 0 up")
	case c.World.IsLocked():
		return errors.New("aether: a playback cannot be shown inside a query; finish the query first")
	case !p.Active():
		return errPlaybackOver
	}
	clock := ecs.ClockOf(c.App)
	if clock.SetScale(speed); math.Abs(clock.Position()-at) > 0.01 {
		clock.Jump(at)
	}
	c.sync.render, c.sync.drawn = at, at
	for p.Active() && len(p.queue) > 0 && float64(p.queue[0].tick) <= at {
		next := p.queue[0]
		p.queue = slices.Delete(p.queue, 0, 1)
		p.enter(next)
	}
	if len(c.mirrors.revive) > 0 {
		p.redraw()
	}
	if len(p.queue) > 0 && at > float64(p.shown.tick) {
		p.approach(p.queue[0])
	}
	return nil
}

// enter makes a frame the one that is shown.
func (p *Playback) enter(next *cue) {
	c, ms := p.client, &p.client.mirrors
	newLevel := c.player.level == 0 || next.level != p.shown.level
	if p.shown = (cue{tick: next.tick, level: next.level, viewer: next.viewer}); newLevel {
		ms.clear()
		for _, m := range p.resources {
			m.linked = false // they outlast the list that clear has emptied
		}
		c.enterLevel(c.player.level+1, next.level)
	}
	if next.whole {
		gone := maps.Clone(p.replicas)
		for _, id := range next.ids {
			delete(gone, id)
		}
		next.removed = slices.Sorted(maps.Keys(gone))
	}
	for _, id := range next.removed {
		if delete(p.replicas, id); ms.byID[id] != nil {
			ms.destroy(ms.byID[id])
		}
	}
	for i, id := range next.ids {
		if p.replicas[id] == nil {
			p.replicas[id] = &replication.Replica{ID: id}
		}
		p.replace(p.replicas[id], next.states[i])
	}
	p.showResources(next.resources)
	if newLevel || len(ms.revive) > 0 {
		p.redraw()
	} else {
		p.draw(next.ids)
	}
	if c.setPaused(next.paused, next.tick) {
		emit(c.Events.Pause, next.paused)
	}
	if newLevel {
		c.becomeSynced()
	}
}

// replace gives a replica its one state. A blob that has not changed stays the same blob, so that it is not decoded again.
func (p *Playback) replace(r *replication.Replica, state *replication.State) {
	if len(r.States) > 0 {
		old := r.States[0]
		for i := 0; old.Shape == state.Shape && i < len(old.Blobs); i++ {
			if a, b := old.Blobs[i], state.Blobs[i]; bytes.Equal(a.Data, b.Data) && slices.Equal(a.Refs, b.Refs) {
				state.Blobs[i] = a
			}
		}
		p.spare = append(p.spare, old)
	}
	r.States = append(r.States[:0], state)
}

// redraw follows a change of level or a reset of the world.
func (p *Playback) redraw() {
	p.client.mirrors.revive = nil
	for _, index := range slices.Sorted(maps.Keys(p.resources)) {
		p.client.mirrors.show(p.resources[index], p.resources[index].replica.States[0], allParts)
	}
	p.draw(slices.Sorted(maps.Keys(p.replicas)))
}

func (p *Playback) draw(ids []netid.ID) {
	ms := &p.client.mirrors
	for _, id := range ids {
		m := ms.byID[id]
		if m == nil {
			m = &mirror{id: id, replica: p.replicas[id]}
			ms.byID[id] = m
		}
		state := m.replica.States[0]
		owner := ms.owner.in(&state.Row)
		if owned := owner != nil && owner[0] != 0 && netid.ClientID(owner[0]) == p.shown.viewer; owned != m.owned {
			m.owned = owned
			ms.touch(m)
		}
		m.strategy = replication.Interpolate
		ms.show(m, state, allParts)
	}
	ms.finish()
}

func (p *Playback) showResources(states map[int]*replication.State) {
	ms := &p.client.mirrors
	for index := 0; states != nil && index < len(ms.Replicated); index++ {
		m, state := p.resources[index], states[index]
		if state == nil {
			if delete(p.resources, index); m != nil {
				ms.destroy(m)
			}
			continue
		}
		if m == nil {
			m = &mirror{replica: new(replication.Replica), resource: ms.Replicated[index], strategy: replication.Direct}
			p.resources[index] = m
		}
		p.replace(m.replica, state)
		ms.show(m, state, allParts)
	}
}

func (p *Playback) dropResources() { p.showResources(map[int]*replication.State{}) }

// approach blends the entities that the next frame moves.
func (p *Playback) approach(next *cue) {
	ms := &p.client.mirrors
	for i, id := range next.ids {
		m := ms.byID[id]
		if m == nil || next.level != p.shown.level {
			continue
		}
		if !next.staged {
			next.states[i].RestUntil = p.shown.tick
			m.replica.States = append(m.replica.States[:1], next.states[i])
		}
		ms.blend(m)
	}
	next.staged = true
}
