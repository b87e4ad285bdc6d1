package store

import (
	"slices"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/netid"
)

// Slot is an entity's place in a Store: the index of its ID, unless that was issued elsewhere.
type Slot = uint32

type entity struct {
	id   netid.ID
	born netid.Tick
	// public is what anyone may get. private, if there is one, is for the owner and for those who predict.
	public  record
	private *record
	pins    int32
	// generation is that of the ID which the store issued for the slot, though an adopted one may stand in its place.
	generation uint32
}

// summary is the little that each client reads of an entity on each tick.
type summary struct {
	changed       netid.Tick // zero if it never has
	dead, touched bool
	late          uint8
}

// Config sets up a Store.
type Config struct {
	Schema *Schema
	Server uint16
	// Interval is the ticks from one send to the next, on a server that keeps up.
	Interval int
	// Horizon is how many ticks history should cover, within HistoryBytes.
	Horizon      netid.Tick
	HistoryBytes int
}

// Store holds the quantized state of a server's entities, and its recent past.
// One goroutine writes it; between Commit and Finish, any number read it.
type Store struct {
	Config
	tick, sent netid.Tick
	sends      uint32
	schedule   schedule

	entities  []entity
	summaries []summary
	vacant    buffer.Free[Slot]
	graves    []Slot
	touched   []Slot
	// dirty has a bit, and changed an entry, for each entity that is not as it was at the last send.
	dirty   buffer.Bitmap
	changed []Slot
	// projected has those whose public rows differ from client to client.
	projected buffer.Bitmap
	// committed is how much of two of those lists the clients see. A game's system can add to them before Finish.
	committed struct{ graves, touched int }

	// adopted has the slots of the IDs that were issued elsewhere. The store's own have a prefix, and start at a generation.
	adopted    map[netid.ID]Slot
	prefix     uint16
	generation uint32

	history history
	index   index
	lanes   lanePool
	blobs   blobs
}

// New returns an empty store.
func New(config Config) *Store {
	s := &Store{Config: config, prefix: config.Server, tick: 1, entities: make([]entity, 1), summaries: []summary{{dead: true}},
		dirty: make(buffer.Bitmap, 1), projected: make(buffer.Bitmap, 1)}
	s.history.limit, s.blobs.byHandle, s.blobs.costs = config.HistoryBytes/8, []*Blob{{}}, []int{0}
	return s
}

// Tick returns the last tick that was committed.
func (s *Store) Tick() netid.Tick { return s.sent }

// Sends counts the commits. It wraps, and is never zero after the first.
func (s *Store) Sends() uint32 { return s.sends }

// Slots returns one more than the highest slot in use.
func (s *Store) Slots() Slot { return Slot(len(s.entities)) }

// ID returns the ID in a slot, which may be of a dead entity.
func (s *Store) ID(slot Slot) netid.ID { return s.entities[slot].id }

// Dead reports whether a slot has no living entity.
func (s *Store) Dead(slot Slot) bool { return s.summaries[slot].dead }

// Holds reports whether an ID, which may come from anywhere, names an entity that lives or has just died.
func (s *Store) Holds(id netid.ID) bool {
	slot := s.Slot(id)
	return id != 0 && slot < s.Slots() && s.entities[slot].id == id
}

// Alive is Holds, but false for a dead entity.
func (s *Store) Alive(id netid.ID) bool { return s.Holds(id) && !s.Dead(s.Slot(id)) }

// Dirty reports whether an entity is not as it was at the send before this one.
func (s *Store) Dirty(slot Slot) bool { return s.dirty.Has(slot) }

// Changed returns the tick at which an entity's public row last changed, or zero.
func (s *Store) Changed(slot Slot) netid.Tick { return s.summaries[slot].changed }

// Late returns by how many ticks the values of an entity's private row are older than the tick.
func (s *Store) Late(slot Slot) uint8 { return s.summaries[slot].late }

// SetLate sets what Late returns.
func (s *Store) SetLate(slot Slot, ticks uint8) { s.summaries[slot].late = ticks }

// Projected reports whether an entity's public row names entities or has conditional components.
func (s *Store) Projected(slot Slot) bool { return s.projected.Has(slot) }

// Touched lists the entities that have spawned, died or changed their shape since the last send.
func (s *Store) Touched() []Slot { return s.touched }

// Changes lists the entities that are Dirty.
func (s *Store) Changes() []Slot { return s.changed }

// Graves lists the dead entities that still have their slots.
func (s *Store) Graves() []Slot { return s.graves }

// Pin changes the count of reasons to keep an entity's last row after its death.
func (s *Store) Pin(slot Slot, change int) { s.entities[slot].pins += int32(change) }

// Begin starts the capture of a tick.
func (s *Store) Begin(tick netid.Tick) {
	s.tick, s.history.horizon = tick, s.Horizon
	// What changed between captures is first sent now, and so needs a later update to say that it rests.
	for _, slot := range s.changed {
		if summary := &s.summaries[slot]; summary.changed != 0 {
			summary.changed = tick
		}
	}
	s.history.forget(tick-min(tick, s.Horizon), tick)
	for h := &s.history; ; h.dropOldest() {
		s.blobs.expire(min(h.marks.At(0).tick, s.sent+1))
		if h.marks.Len() == 1 || s.blobs.past == 0 || s.blobs.past+8*int(h.head-h.tail) <= s.HistoryBytes {
			return
		}
	}
}

// Add makes room for an entity, which gets a row before the next Commit. It returns zero if the store is full.
func (s *Store) Add() netid.ID {
	slot, reused := s.vacant.Take()
	if !reused {
		slot = s.Slots()
		if slot > netid.MaxIndex {
			return 0
		}
		s.entities = append(s.entities, entity{id: netid.New(s.prefix, s.generation, slot), generation: s.generation})
		s.summaries, s.dirty = append(s.summaries, summary{}), buffer.Grow(s.dirty, int(slot>>6)+1)
		s.projected = buffer.Grow(s.projected, len(s.dirty))
	}
	s.summaries[slot] = summary{}
	s.projected.Clear(slot)
	s.entities[slot].born = s.tick
	s.touch(slot)
	return s.entities[slot].id
}

// Remove ends an entity. Its last row stays for as long as it is pinned.
func (s *Store) Remove(slot Slot) {
	s.summaries[slot].dead = true
	s.touch(slot)
	s.graves = append(s.graves, slot)
}

func (s *Store) touch(slot Slot) {
	if summary := &s.summaries[slot]; !summary.touched {
		summary.touched, s.touched = true, append(s.touched, slot)
		s.markDirty(slot)
	}
}

func (s *Store) markDirty(slot Slot) {
	if !s.dirty.Has(slot) {
		s.dirty.Set(slot)
		s.changed = append(s.changed, slot)
	}
}

// Commit ends the capture, and lets clients read the store.
func (s *Store) Commit() {
	s.sent, s.sends = s.tick, max(s.sends+1, 1)
	s.schedule.advance(s.tick, s.Interval)
	s.index.open(s.tick, s.history.head)
	s.committed.graves, s.committed.touched = len(s.graves), len(s.touched)
}

// Finish follows the clients' work on a tick, and frees the slots that none of them holds any more.
func (s *Store) Finish() {
	later, seen := slices.Clone(s.touched[s.committed.touched:]), 0
	s.graves = slices.DeleteFunc(s.graves, func(slot Slot) bool {
		e := &s.entities[slot]
		seen++
		if seen > s.committed.graves {
			later = append(later, slot)
		}
		if e.pins > 0 || seen > s.committed.graves {
			return false
		}
		s.DropPrivate(slot)
		s.release(&e.public)
		delete(s.adopted, e.id)
		if generation := e.generation; generation < netid.MaxGeneration {
			*e = entity{id: netid.New(s.prefix, generation+1, slot), generation: generation + 1}
			s.vacant.Put(slot)
		} else {
			*e = entity{}
		}
		return true
	})
	for _, slot := range s.touched {
		s.summaries[slot].touched = false
	}
	for _, slot := range s.changed {
		s.dirty[slot>>6] = 0
	}
	s.touched, s.changed, s.tick = s.touched[:0], s.changed[:0], s.sent+1
	for _, slot := range later {
		s.touch(slot)
	}
}
