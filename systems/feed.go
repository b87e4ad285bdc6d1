package systems

import (
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
)

// taps are the ways by which state leaves and enters a world without a connection.
type taps struct {
	feeds    []*feed
	playback *Playback
	// restored keeps strings and slices alive, because arche hides them from the collector.
	restored        []unsafe.Pointer
	feeding, driven bool
}

// feed reports how the world's replicated state changes from tick to tick.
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
	entities  []Entity
	// listed has the round in which each slot was last dealt with.
	listed  []uint32
	byShape map[*replication.Shape]*layout
}

// Watch gives take a frame for each sent tick, until stop is called.
func (c *Core) Watch(take func(*replication.StateFrame) *replication.StateFrame) (stop func()) {
	f := &feed{take: take, samples: map[netid.ID]*sample{}, byShape: map[*replication.Shape]*layout{}}
	c.taps.feeds = append(c.taps.feeds, f)
	if !c.taps.feeding {
		c.taps.feeding = true
		c.App.OnStart(c.startFeeds)
	}
	return func() {
		// A copy, since the feeds may be running.
		f.take, c.taps.feeds = nil, slices.DeleteFunc(slices.Clone(c.taps.feeds), func(other *feed) bool { return other == f })
	}
}

func (c *Core) startFeeds() error {
	if c.Server != nil {
		c.Server.AfterCapture = append(c.Server.AfterCapture, func(changed []replication.Slot, removed []netid.ID) {
			for _, f := range c.taps.feeds {
				f.run(c, func() { f.readServer(changed, removed) })
			}
		})
	}
	// After the sending, so that work which a frame starts does not take a core from it.
	c.system(ecs.LateUpdate, last+1, "feed", func() {
		for _, f := range c.taps.feeds {
			if c.Client != nil && c.player.level != 0 && !c.Client.stale && c.App.Tick() != f.tick {
				f.run(c, f.readClient)
			}
			if f.ready && f.take != nil {
				f.frame, f.ready = f.take(f.frame), false
			}
		}
	})
	return nil
}

func (f *feed) run(c *Core, read func()) {
	if f.take == nil {
		return
	}
	if f.frame == nil {
		f.frame = new(replication.StateFrame)
		replication.Reserve(f.frame, f.roomEntities, f.roomLanes)
	}
	if f.frame.Reset(); f.sampler == nil {
		f.sampler, f.frame.Whole = newSampler(c, c.Replicated, 0), true
		if c.Server != nil {
			// An ID issued now would miss the capture that has just ended.
			f.env.ID = func(e Entity) netid.ID { return c.ids.ID(e) }
		}
	}
	f.round, f.tick = f.round+1, c.App.Tick()
	f.stamp(f.frame)
	f.read(f.frame, &f.resources, 0, Entity{})
	read()
	f.ready = true
	f.roomEntities, f.roomLanes = replication.Extent(f.frame)
}

func (f *feed) sample(id netid.ID, e Entity) {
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
	f.entities = f.networked(f.entities[:0])
	for _, e := range f.entities {
		if id := f.ids.ID(e); id != 0 && !f.World.Has(e, f.tags.disabled) {
			f.sample(id, e)
		}
	}
	f.frame.Removed = f.sweep(f.frame.Removed)
}

func (f *feed) readServer(changed []replication.Slot, removed []netid.ID) {
	store := f.Server.Store
	f.frame.Removed = append(f.frame.Removed, removed...)
	f.listed = append(f.listed, make([]uint32, int(store.Slots())-len(f.listed))...)
	for _, t := range f.Server.capture.tables {
		if !t.plan.secrets && len(t.plan.public.Blobs) == 0 {
			continue
		}
		for _, e := range t.entities {
			if id := f.ids.ID(e); id != 0 {
				f.listed[id.Index()] = f.round
				f.sample(id, e)
			}
		}
	}
	for _, id := range f.sweep(nil) {
		f.copyRows([]replication.Slot{id.Index()})
	}
	if f.frame.Whole {
		changed = nil
		for slot := range store.Slots() {
			changed = append(changed, slot)
		}
	}
	f.copyRows(changed)
}

// copyRows lists entities whose public rows say all there is.
func (f *feed) copyRows(slots []replication.Slot) {
	var (
		store = f.Server.Store
		last  *replication.Shape
		l     *layout
	)
	for _, slot := range slots {
		id := store.ID(slot)
		if id == 0 || f.listed[slot] == f.round {
			continue
		}
		f.listed[slot] = f.round
		shape, lanes := store.Current(slot, false)
		if shape != last {
			last, l = shape, f.layoutFor(shape, slot)
		}
		if l != nil {
			f.frame.Add(id, &l.StateLayout, replication.StateValues{Lanes: lanes})
		}
	}
}

// layoutFor returns nil for a resource, which has been read with the others.
func (f *feed) layoutFor(shape *replication.Shape, slot replication.Slot) *layout {
	l := f.byShape[shape]
	if e := f.Server.capture.slots[slot].entity; l == nil && shape != nil && f.Memory.Alive(e) {
		l = f.layoutOf(e)
		f.byShape[shape] = l
	}
	return l
}
