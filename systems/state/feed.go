package state

import (
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/systems/capture"
	"github.com/aethernet-go/aether/systems/player"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// Feeds report how a world's replicated state changes from tick to tick.
type Feeds struct {
	world  *world.World
	match  *player.Match
	viewer netid.ClientID
	all    []*feed
}

// NewFeeds returns the feeds of a world, and of its player if it has one.
func NewFeeds(w *world.World, match *player.Match, viewer netid.ClientID) *Feeds {
	return &Feeds{world: w, match: match, viewer: viewer}
}

type feed struct {
	*sampler
	take  func(*replication.StateFrame) *replication.StateFrame
	frame *replication.StateFrame
	ready bool
	round uint32
	tick  netid.Tick
	// A new frame starts with room for as much as the last one held.
	roomEntities, roomLanes int

	// samples are of the entities that a store's public rows do not hold in full, and on a client of all.
	samples   map[netid.ID]*sample
	resources sample
	entities  []world.Entity
	// listed has the round in which each slot was last dealt with.
	listed  []uint32
	byShape map[*store.Shape]*layout
	effects *effectLog
}

// Watch gives take a frame for each sent tick, until stop is called.
func (fs *Feeds) Watch(take func(*replication.StateFrame) *replication.StateFrame) (stop func()) {
	f := &feed{take: take, samples: map[netid.ID]*sample{}, byShape: map[*store.Shape]*layout{}}
	fs.all = append(fs.all, f)
	return func() {
		// A copy, since the feeds may be running.
		f.take, fs.all = nil, slices.DeleteFunc(slices.Clone(fs.all), func(other *feed) bool { return other == f })
	}
}

// ReadCapture makes a server's frames of a captured tick.
func (fs *Feeds) ReadCapture(rows *store.Store, from *capture.Capture) {
	for _, f := range fs.all {
		fs.run(f, func() { f.readServer(rows, from) })
	}
}

// ReadScreen makes a client's frames, if the tick has moved on.
func (fs *Feeds) ReadScreen() {
	for _, f := range fs.all {
		if fs.world.App.Tick() != f.tick {
			fs.run(f, f.readClient)
		}
	}
}

// ReadEffect keeps an effect for the next frames.
func (fs *Feeds) ReadEffect(m *registry.Message, value unsafe.Pointer) {
	for _, f := range fs.all {
		fs.effectsOf(f).add(m, value)
	}
}

// effectsOf makes the log late, since a feed may start before the game has registered its effects.
func (fs *Feeds) effectsOf(f *feed) *effectLog {
	if f.effects == nil {
		f.effects = newEffectLog(fs.world)
	}
	return f.effects
}

// Deliver hands over the frames that have been made.
func (fs *Feeds) Deliver() {
	for _, f := range fs.all {
		if f.ready && f.take != nil {
			f.frame, f.ready = f.take(f.frame), false
		}
	}
}

func (fs *Feeds) run(f *feed, read func()) {
	w := fs.world
	if f.take == nil {
		return
	}
	if f.frame == nil {
		f.frame = new(replication.StateFrame)
		replication.Reserve(f.frame, f.roomEntities, f.roomLanes)
	}
	f.frame.Reset()
	if f.sampler == nil {
		f.sampler, f.frame.Whole = newSampler(w, w.Types.Replicated, 0, knownIDs(w)), true
	}
	f.round, f.tick = f.round+1, w.App.Tick()
	f.stamp(f.frame, fs.match, fs.viewer)
	f.read(f.frame, &f.resources, 0, world.Entity{})
	read()
	fs.effectsOf(f).moveTo(f.frame)
	f.ready = true
	f.roomEntities, f.roomLanes = replication.Extent(f.frame)
}

func (f *feed) sample(id netid.ID, e world.Entity) {
	held := f.samples[id]
	if held == nil {
		held = new(sample)
		f.samples[id] = held
	}
	held.round = f.round
	f.read(f.frame, held, id, e)
}

// sweep forgets the samples that this round passed over, and returns their IDs in order.
func (f *feed) sweep(ids []netid.ID) []netid.ID {
	for id, held := range f.samples {
		if held.round != f.round {
			ids = append(ids, id)
			delete(f.samples, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// readClient reads what the player sees, with prediction and interpolation.
func (f *feed) readClient() {
	f.entities = f.world.With(f.entities[:0], f.world.Tags.Network)
	for _, e := range f.entities {
		if id := f.world.IDs.ID(e); id != 0 && !f.world.Has(e, f.world.Tags.Disabled) {
			f.sample(id, e)
		}
	}
	f.frame.Removed = f.sweep(f.frame.Removed)
}

func (f *feed) readServer(rows *store.Store, from *capture.Capture) {
	f.frame.Removed = append(f.frame.Removed, from.Removed()...)
	f.listed = buffer.Grow(f.listed, int(rows.Slots()))
	for e := range from.Partial {
		if id := f.world.IDs.ID(e); id != 0 {
			f.listed[rows.Slot(id)] = f.round
			f.sample(id, e)
		}
	}
	for _, id := range f.sweep(nil) {
		f.copyRows(rows, from, []store.Slot{rows.Slot(id)})
	}
	changed := rows.Changes()
	if f.frame.Whole {
		changed = nil
		for slot := range rows.Slots() {
			changed = append(changed, slot)
		}
	}
	f.copyRows(rows, from, changed)
}

// copyRows lists entities whose public rows say all there is.
func (f *feed) copyRows(rows *store.Store, from *capture.Capture, slots []store.Slot) {
	var last *store.Shape
	var l *layout
	for _, slot := range slots {
		if rows.Dead(slot) || f.listed[slot] == f.round {
			continue
		}
		f.listed[slot] = f.round
		row := rows.Current(slot, false)
		if row.Shape != last {
			last, l = row.Shape, f.layoutFor(row.Shape, from.Entity(slot))
		}
		if l != nil {
			f.frame.Add(rows.ID(slot), &l.StateLayout, replication.StateValues{Lanes: row.Lanes})
		}
	}
}

// layoutFor returns nil for a resource, which has been read with the others.
func (f *feed) layoutFor(shape *store.Shape, e world.Entity) *layout {
	l := f.byShape[shape]
	if l == nil && shape != nil && f.world.Alive(e) {
		l = f.layoutOf(e)
		f.byShape[shape] = l
	}
	return l
}
