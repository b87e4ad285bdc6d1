package state

import (
	"errors"
	"slices"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// cue is a frame in this game's own rows.
type cue struct {
	tick          netid.Tick
	level         string
	viewer        netid.ClientID
	paused, whole bool
	// staged says that the replicas have been given its states to move towards.
	staged  bool
	ids     []netid.ID
	states  []*replica.State
	removed []netid.ID
	effects []cuedEffect
	// resources is nil if they have not changed.
	resources map[int]*replica.State
}

// Push queues a frame. A whole one that is not later than the last takes the place of all that wait.
func (p *Playback) Push(frame *replication.StateFrame) error {
	if !p.Active() {
		return errPlaybackOver
	}
	last := &p.shown
	if len(p.queue) > 0 {
		last = p.queue[len(p.queue)-1]
	}
	if frame == nil || frame.Tick == 0 || frame.Tick > maxShownTick || !frame.Whole && (last.tick == 0 || frame.Tick <= last.tick) {
		return errors.New("aether: a frame of changes must follow an earlier frame; start with a whole one, from tick 1 on")
	}
	// Setting the rate drops the ticks that this frame owes.
	if app := p.world.App; frame.TickRate != app.TickRate() {
		if err := app.SetTickRate(frame.TickRate); err != nil {
			return err
		}
	}
	next := &cue{tick: frame.Tick, level: frame.Level, viewer: frame.Viewer, paused: frame.Paused, whole: frame.Whole, removed: slices.Clone(frame.Removed)}
	if frame.Whole {
		next.resources = map[int]*replica.State{}
	}
	for i := range frame.Entities {
		if err := p.convert(next, &frame.Entities[i]); err != nil {
			return misfit(&frame.Entities[i], err)
		}
	}
	var err error
	if next.effects, err = p.effects.cue(frame.Effects); err != nil {
		return err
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
		into.resources = map[int]*replica.State{}
		return l.each(entity, func(part adaptedPart, values replication.StateValues) error {
			state := p.newState(fullShape(p.world.Types.Schema, part), into.tick)
			into.resources[part.component.Index] = state
			return part.fill(&state.Row, values)
		})
	}
	if l.shape == nil {
		l.shape = fullShape(p.world.Types.Schema, l.parts...)
	}
	state := p.newState(l.shape, into.tick)
	into.ids, into.states = append(into.ids, entity.ID), append(into.states, state)
	return l.each(entity, func(part adaptedPart, values replication.StateValues) error { return part.fill(&state.Row, values) })
}

func (p *Playback) newState(shape *store.Shape, tick netid.Tick) *replica.State {
	var state *replica.State
	if n := len(p.spare); n > 0 {
		state, p.spare = p.spare[n-1], p.spare[:n-1]
	} else {
		state = new(replica.State)
	}
	state.Tick, state.RestUntil, state.Strategy = tick, 0, wire.Interpolate
	blankRow(&state.Row, shape)
	return state
}
