package aether

import (
	"errors"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/systems/state"
)

// Portable state is a world's replicated state as integer lanes, with a description of
// what they mean. It needs none of the game's types, and owes nothing to the wire.
// Package record stores it; a game needs it only to store or move state in a way of its own.
// The fields and methods of these types are documented in [github.com/aethernet-go/aether/replication].
type (
	// StateFrame is a world's state at one tick, or how it has changed since the frame before.
	StateFrame = replication.StateFrame
	// EntityState is one entity of a frame. The one with ID zero holds the resources.
	EntityState = replication.EntityState
	// EffectState is one effect of a frame.
	EffectState = replication.EffectState
	// StateLayout lists the types that an entity has.
	StateLayout = replication.StateLayout
	// StateType describes a component, a resource or an effect.
	StateType = replication.StateType
	// StateField describes one leaf of a type, and turns its lanes into numbers.
	StateField = replication.StateField
	// StateValues holds the lanes and the blobs of some fields.
	StateValues = replication.StateValues
	// StateBlob is the value of a string, a slice, a map or a type with a codec.
	StateBlob = replication.StateBlob
	// FieldKind says what a field's lanes stand for.
	FieldKind = replication.FieldKind
)

// The kinds of field.
const (
	FieldBool     = replication.FieldBool
	FieldInt      = replication.FieldInt
	FieldUint     = replication.FieldUint
	FieldFloat32  = replication.FieldFloat32
	FieldFloat64  = replication.FieldFloat64
	FieldFixed    = replication.FieldFixed
	FieldRotation = replication.FieldRotation
	FieldEntity   = replication.FieldEntity
	FieldString   = replication.FieldString
	FieldBytes    = replication.FieldBytes
	FieldSlice    = replication.FieldSlice
	FieldMap      = replication.FieldMap
)

// WatchState calls take with the whole state and from then on with what has changed, until stop
// is called. A server reports each sent tick, with what only owners get. A client reports what its
// world shows in each frame that ends on a new tick. take must leave the world alone. It may keep
// the frame and read it on any goroutine, and it returns one that it is done with, or nil.
func (p *Plugin) WatchState(take func(*StateFrame) (spare *StateFrame)) (stop func()) {
	if take == nil {
		p.types.Refuse(errors.New("aether: WatchState was given nil; pass a function"))
	}
	p.attached("WatchState")
	return p.feeds.Watch(take)
}

// ExportState returns a server's whole state as it is now, 1,024 times finer than it is sent, and
// with the components that only a server has: Relevance, Strategies and NetworkOwner.Persistent.
// A string or collection that is over its limit is an error, which comes with a frame where it is empty.
func (p *Plugin) ExportState() (*StateFrame, error) {
	if p.server == nil {
		return nil, errNoServer
	}
	return state.Export(p.server, p.world, &p.match, p.player.ID)
}

// ImportState adds a whole frame to the world of a server that has no clients yet, and takes on its
// tick, level and pause. Types and fields are matched by name. The entities get new network IDs;
// it returns them by their old ones. After an error nothing has changed.
func (p *Plugin) ImportState(frame *StateFrame) (map[NetworkID]ecs.Entity, error) {
	if p.server == nil {
		return nil, errNoServer
	}
	return state.Import(p.server, p.world, &p.match, frame)
}

// ExportEntity is ExportState for one entity, which comes first in the frame, and its children at any depth: the
// entities that name it by a relation that is not Independent, or by Relevance.With, and that no other player owns.
// References to any other entity are zero. A string or collection that is over its limit is an error.
func (p *Plugin) ExportEntity(e ecs.Entity) (*StateFrame, error) {
	if p.server == nil {
		return nil, errNoServer
	}
	return state.ExportEntity(p.server, p.world, e)
}

// ImportEntity adds a frame from ExportEntity to a server's world at any time, and returns the first entity. It and those
// of its children that had an owner belong to owner. Types and fields are matched by name. After an error nothing has changed.
func (p *Plugin) ImportEntity(frame *StateFrame, owner ClientID) (ecs.Entity, error) {
	if p.server == nil {
		return ecs.Entity{}, errNoServer
	}
	return state.ImportEntity(p.world, frame, owner)
}

// Playback writes frames into a client's world as a server would, with the same
// callbacks. Every entity is interpolated, and what the game sends is dropped.
type Playback struct{ playback *state.Playback }

// StartPlayback makes a disconnected client Connected to a playback. drive is
// called in each frame, before the game's systems, to Push and to Show.
func (p *Plugin) StartPlayback(drive func()) (*Playback, error) {
	if p.client == nil {
		return nil, errNoClient
	}
	if drive == nil {
		return nil, errors.New("aether: StartPlayback was given nil; pass a function")
	}
	playback, err := p.deck.Play(drive)
	if err != nil {
		return nil, err
	}
	return &Playback{playback}, nil
}

// Push queues a copy of a frame, with types and fields matched by name. The first is a whole one.
// A whole frame that is not later than the last one takes the place of all that wait.
func (p *Playback) Push(frame *StateFrame) error { return p.playback.Push(frame) }

// Show applies the frames up to a time in ticks, shows their effects, and blends towards the next. The app's
// ticks go on from there at a speed. Time goes back only to a whole frame that was pushed for it.
func (p *Playback) Show(tick, speed float64) error { return p.playback.Show(tick, speed) }

// Active is false once the playback was closed, or the client has disconnected or joined a match.
func (p *Playback) Active() bool { return p.playback.Active() }

// Close ends the playback. With the next frame the client is Disconnected, and its replicated entities are gone.
func (p *Playback) Close() { p.playback.Close() }
