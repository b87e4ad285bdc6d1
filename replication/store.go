package replication

import (
	"slices"

	"github.com/aethernet-go/aether/internal/deque"
	"github.com/aethernet-go/aether/netid"
)

// Slot is an entity's place in a Store: the index of its ID.
type Slot = uint32

// Traits are what decides who sees an entity, and how.
type Traits struct {
	Owner                       netid.ClientID
	Anchor                      netid.ID // the entity that it goes with
	Room                        uint32
	Priority                    float32
	Always, Critical, OwnerOnly bool
	ForOwner, ForOthers         Strategy
}

type entity struct {
	id netid.ID
	// public is what anyone may get. private, if there is one, is for the owner and for those who predict.
	public  record
	private *record
	*kin
	traits Traits
	pins   int32
}

type entityFlags uint32

const (
	dead      entityFlags = 1 << iota
	placed                // it is in the grid
	ruled                 // more than distance decides who sees it
	projected             // its row differs from client to client
	grouped
	touched
)

// summary is the little that each client reads of an entity on each tick.
type summary struct {
	changed  netid.Tick // zero if it never has
	flags    entityFlags
	position Point
}

// StoreConfig sets up a Store.
type StoreConfig struct {
	Schema *Schema
	Server uint16
	// Horizon is how many ticks history should cover, within HistoryBytes.
	Horizon      netid.Tick
	HistoryBytes int
	// Interest is nil if distance does not matter.
	Interest *Interest
	// Predicts says that the game has predicted systems, and so that owners predict.
	Predicts bool
}

// Store holds the quantized state of a server's entities, and its recent past.
// One goroutine writes it; between Commit and Finish, any number read it.
type Store struct {
	StoreConfig
	tick, sent netid.Tick
	sends      uint32

	entities  []entity
	summaries []summary
	vacant    []Slot
	graves    []Slot
	touched   []Slot
	history   history
	lanes     lanePool
	grid      grid
	groups    groups
	motion    motion
	shared    shared
	// stirred has a bit, and changed an entry, for each entity that is not as it was at the last send.
	stirred bitmap
	changed []Slot

	blobs       []*Blob
	vacantBlobs []int64
	retired     deque.Deque[retiredBlob]
}

// NewStore returns an empty store.
func NewStore(config StoreConfig) *Store {
	s := &Store{
		StoreConfig: config, tick: 1,
		entities: make([]entity, 1), summaries: []summary{{flags: dead}}, blobs: []*Blob{{}}, stirred: make(bitmap, 1),
	}
	s.history.limit, s.history.horizon = config.HistoryBytes/8, config.Horizon
	if config.Interest != nil {
		s.grid.init(config.Interest.Low / 2)
		s.motion.init(config.Interest)
	}
	return s
}

// Tick returns the last tick that was sent.
func (s *Store) Tick() netid.Tick { return s.sent }

// Slots returns one more than the highest slot in use.
func (s *Store) Slots() Slot { return Slot(len(s.entities)) }

// ID returns the ID of the living entity in a slot, or zero.
func (s *Store) ID(slot Slot) netid.ID {
	if s.summaries[slot].flags&dead != 0 {
		return 0
	}
	return s.entities[slot].id
}

// Alive reports whether an ID, which may come from anywhere, names a living entity.
func (s *Store) Alive(id netid.ID) bool { return s.holds(id) && s.ID(id.Index()) == id }

func (s *Store) holds(id netid.ID) bool {
	return id != 0 && id.Index() < s.Slots() && s.entities[id.Index()].id == id
}

// Begin starts the capture of a tick.
func (s *Store) Begin(tick netid.Tick) {
	s.tick, s.motion.capturing = tick, true
	oldest := tick - min(tick, s.Horizon)
	s.history.forget(oldest, tick)
	s.history.index.open(s.sent, tick, s.history.head)
	for s.retired.Len() > 0 && s.retired.At(0).at+1 < s.history.marks.At(0).tick && s.retired.At(0).at < s.sent {
		handle := s.retired.Pop().handle
		s.blobs[handle] = nil
		s.vacantBlobs = append(s.vacantBlobs, handle)
	}
}

// Add makes room for an entity, which gets a row before the next Commit. It returns zero if the store is full.
func (s *Store) Add() netid.ID {
	var slot Slot
	if n := len(s.vacant); n > 0 {
		slot, s.vacant = s.vacant[n-1], s.vacant[:n-1]
	} else if slot = s.Slots(); slot <= netid.MaxIndex {
		s.entities = append(s.entities, entity{id: netid.New(s.Server, 0, slot)})
		s.summaries, s.stirred = append(s.summaries, summary{}), grow(s.stirred, int(slot>>6)+1)
	} else {
		return 0
	}
	s.summaries[slot] = summary{}
	s.touch(slot)
	return s.entities[slot].id
}

// Remove ends an entity. Its last row stays for as long as it is pinned.
func (s *Store) Remove(slot Slot) {
	s.summaries[slot].flags |= dead
	s.Unplace(slot)
	s.touch(slot)
	s.graves = append(s.graves, slot)
	s.groups.stale = s.groups.stale || s.entities[slot].kin != nil
}

func (s *Store) touch(slot Slot) {
	if flags := &s.summaries[slot].flags; *flags&touched == 0 {
		*flags |= touched
		s.touched = append(s.touched, slot)
		s.stir(slot)
	}
}

func (s *Store) stir(slot Slot) {
	if !s.stirred.has(slot) {
		s.stirred.set(slot)
		s.changed = append(s.changed, slot)
	}
}

// bitmap is a set of slots that stays in the processor's nearest cache.
type bitmap []uint64

func (b bitmap) has(slot Slot) bool { return b[slot>>6]>>(slot&63)&1 != 0 }
func (b bitmap) set(slot Slot)      { b[slot>>6] |= 1 << (slot & 63) }

// Current returns an entity's newest public or private row, or a nil shape if it has none.
func (s *Store) Current(slot Slot, private bool) (*Shape, []int64) {
	if r := s.record(slot, private); r != nil {
		return r.shape, r.lanes
	}
	return nil, nil
}

func (s *Store) record(slot Slot, private bool) *record {
	if private {
		return s.entities[slot].private
	}
	return &s.entities[slot].public
}

// Put records an entity's public or private row, and reports whether it changed.
func (s *Store) Put(slot Slot, private bool, shape *Shape, lanes []int64) bool {
	r := s.record(slot, private)
	if r == nil {
		r = new(record)
		s.entities[slot].private = r
	}
	if r.shape == shape && slices.Equal(r.lanes, lanes) {
		return false
	}
	if r.shape != nil {
		s.retireBlobs(r, shape, lanes)
		// No client can have a row that was never sent.
		known := r.since <= s.sent
		if known {
			s.history.log(r)
		}
		if !private {
			s.noteChange(slot, known)
		}
	}
	if r.shape != shape {
		s.lanes.put(r.lanes)
		r.shape, r.lanes = shape, s.lanes.get(shape.Lanes)
		s.touch(slot)
	}
	copy(r.lanes, lanes)
	r.since = s.tick
	return true
}

func (s *Store) noteChange(slot Slot, known bool) {
	if summary := &s.summaries[slot]; known || summary.changed != 0 {
		summary.changed = s.tick
		s.stir(slot)
	}
}

// DropPrivate ends an entity's private rows.
func (s *Store) DropPrivate(slot Slot) {
	if e := &s.entities[slot]; e.private != nil {
		s.release(e.private)
		e.private = nil
		s.touch(slot)
	}
}

func (s *Store) release(r *record) {
	if r.shape != nil {
		s.retireBlobs(r, nil, nil)
		s.lanes.put(r.lanes)
	}
}

// fill makes row stand for a record's row, sharing its lanes.
func (s *Store) fill(row *Row, r *record) {
	row.Shape, row.Lanes, row.Blobs = r.shape, r.lanes, row.Blobs[:0]
	for _, blob := range r.shape.Blobs {
		row.Blobs = append(row.Blobs, s.blobs[r.lanes[blob.Lane]])
	}
}

// At makes row stand for an entity's state at a tick, until the next capture.
// It returns false if the entity did not exist then, or history has ended.
func (s *Store) At(row *Row, slot Slot, private bool, tick netid.Tick) bool {
	r := s.record(slot, private)
	if r == nil || r.shape == nil {
		return false
	}
	p := past{record: *r}
	if !s.history.rewind(&p, tick) {
		return false
	}
	s.fill(row, &p.record)
	return true
}

// SetTraits records who may see an entity.
func (s *Store) SetTraits(slot Slot, traits Traits) {
	e := &s.entities[slot]
	if e.traits == traits {
		return
	}
	if traits.Anchor != e.traits.Anchor {
		s.groups.anchor(s, slot)
	}
	e.traits = traits
	s.touch(slot)
}

// Commit ends the capture, and lets views read the store.
func (s *Store) Commit() {
	s.groups.update(s)
	for _, slot := range s.touched {
		e, flags := &s.entities[slot], &s.summaries[slot].flags
		*flags &^= ruled | projected
		if e.traits != (Traits{}) || e.private != nil || *flags&grouped != 0 || s.Interest != nil && *flags&placed == 0 {
			*flags |= ruled
		}
		if shape := e.public.shape; shape != nil && (shape.hasRefs || shape.conditional != 0) {
			*flags |= projected
		}
	}
	s.sent = s.tick
	// Zero is what a worker's empty cache says.
	if s.sends++; s.sends == 0 {
		s.sends = censusPeriod
	}
	s.motion.commit(s)
	s.shared.plan(s)
}

// Finish follows the views' work on a tick, and frees the slots that none of them holds any more.
func (s *Store) Finish() {
	s.graves = slices.DeleteFunc(s.graves, func(slot Slot) bool {
		e := &s.entities[slot]
		if e.pins > 0 {
			return false
		}
		s.DropPrivate(slot)
		s.release(&e.public)
		if generation := e.id.Generation(); generation < netid.MaxGeneration {
			*e = entity{id: netid.New(s.Server, generation+1, slot)}
			s.vacant = append(s.vacant, slot)
		} else {
			*e = entity{}
		}
		return true
	})
	for _, slot := range s.touched {
		s.summaries[slot].flags &^= touched
	}
	s.shared.clear(s.changed)
	for _, slot := range s.changed {
		s.stirred[slot>>6] = 0
	}
	s.touched, s.changed = s.touched[:0], s.changed[:0]
	s.motion.reset()
	s.tick = s.sent + 1
}
