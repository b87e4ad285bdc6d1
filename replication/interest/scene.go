package interest

import (
	"math"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// Traits are what decides who sees an entity, and how.
type Traits struct {
	Owner                       netid.ClientID
	Anchor                      netid.ID // the entity that it goes with
	Room                        uint32
	Priority                    float32
	Always, Critical, OwnerOnly bool
	ForOwner, ForOthers         wire.Strategy
}

type flags uint8

const (
	placed flags = 1 << iota // it is in the grid
	ruled                    // more than distance decides who sees it
	grouped
	touched
	orphan   // its anchor is no more than a memory
	lastSeen // its position is where it, or the group that it lost, was at a death
)

// place is the little that each client reads of an entity whose distance it checks.
type place struct {
	position Point
	instance uint32
	flags    flags
}

// Scene holds where a store's entities are, and the rules for who sees them.
// One goroutine writes it; between Commit and Finish, any number read it.
type Scene struct {
	// Spread says that the members of a group have their own places in the world. It is then as near as the nearest.
	Spread bool
	// Attached says that some place is relative to an anchor.
	Attached bool

	store *store.Store
	// ranges is nil if distance does not matter. predicts says that owners predict.
	ranges   *Ranges
	predicts bool

	places  []place
	traits  []Traits
	touched []store.Slot
	groups  groups
	rooms   rooms
	// orphans are those of this tick, and veils what hides any.
	orphans []store.Slot
	veils   map[store.Slot]*veil
	// instanced says that there has ever been an instance.
	instances map[uint32]bool
	instanced bool
	settled   buffer.Marks
	grid      grid
	motion    motion
	legacies  legacies
	// leashes is nil unless the scene is a zone's.
	leashes *leashes
}

// NewScene returns the scene of an empty store.
func NewScene(of *store.Store, ranges *Ranges, predicts bool) *Scene {
	s := &Scene{store: of, ranges: ranges, predicts: predicts, rooms: rooms{occupants: map[uint32][]store.Slot{}}, veils: map[store.Slot]*veil{},
		instances: map[uint32]bool{}}
	s.Add(0)
	if ranges != nil {
		s.grid.init(ranges.Low / 2)
		s.motion.init(ranges)
	}
	return s
}

// Add makes room for an entity that the store has just added.
func (s *Scene) Add(slot store.Slot) {
	s.places, s.traits = buffer.Grow(s.places, int(slot)+1), buffer.Grow(s.traits, int(slot)+1)
	s.rooms.move(slot, s.traits[slot].Room, 0)
	delete(s.veils, slot)
	delete(s.legacies.of, slot)
	if s.leashes != nil {
		s.leashes.add(slot)
	}
	s.places[slot], s.traits[slot] = place{flags: s.places[slot].flags & touched}, Traits{}
}

// Remove follows the store's removal of an entity.
func (s *Scene) Remove(slot store.Slot) {
	if p := &s.places[slot]; p.flags&placed != 0 {
		p.flags &^= lastSeen
		s.Unplace(slot)
		p.flags |= lastSeen
	}
	s.groups.stale = s.groups.stale || s.groups.kin[slot] != nil
}

func (s *Scene) touch(slot store.Slot) {
	if p := &s.places[slot]; p.flags&touched == 0 {
		p.flags, s.touched = p.flags|touched, append(s.touched, slot)
	}
}

// Traits returns what SetTraits last recorded.
func (s *Scene) Traits(slot store.Slot) *Traits { return &s.traits[slot] }

// SetTraits records who may see an entity.
func (s *Scene) SetTraits(slot store.Slot, traits Traits) {
	if s.traits[slot] == traits {
		return
	}
	if traits.Anchor != s.traits[slot].Anchor {
		s.groups.relate(slot)
		s.adopt(slot)
	}
	s.rooms.move(slot, s.traits[slot].Room, traits.Room)
	s.traits[slot] = traits
	s.touch(slot)
}

// Place records an entity's position. One that is not a number leaves it where it was.
func (s *Scene) Place(slot store.Slot, to Point) {
	p := &s.places[slot]
	was := p.flags&placed != 0
	if math.IsNaN(to.X + to.Y + to.Z) {
		if was {
			return
		}
		to = Point{X: math.Inf(1)}
	}
	switch {
	case !was:
		p.flags |= placed
		s.touch(slot)
	case s.leashes == nil:
		s.motion.note(slot, &p.position, &to, p.position.squaredDistance(&to))
	default:
		s.leashes.pull(&s.motion, slot, &p.position, &to)
	}
	p.position, p.flags = to, p.flags&^lastSeen
	s.grid.move(slot, &to, p.instance, was)
}

// Fetch reads what Place will of some entities, so that the processor waits for their cache misses together.
// The result is only for keeping the compiler from dropping that.
func (s *Scene) Fetch(slots []store.Slot) (sum uint64) {
	for _, slot := range slots {
		if sum += uint64(s.places[slot].flags); int(slot) < len(s.grid.residences) {
			sum += uint64(s.grid.residences[slot].key.x)
		}
		if s.leashes != nil {
			sum += uint64(math.Float32bits(s.leashes.left[slot]))
		}
	}
	return sum
}

// Unplace records that an entity has no position.
func (s *Scene) Unplace(slot store.Slot) {
	if p := &s.places[slot]; p.flags&(placed|lastSeen) == placed {
		p.flags &^= placed
		s.grid.evict(slot)
		s.touch(slot)
	}
}

// Position returns where an entity is, if it is anywhere. A member of a group is where its root is, unless groups are Spread.
func (s *Scene) Position(slot store.Slot) (Point, bool) {
	if root := s.root(slot); s.places[root].flags&placed != 0 && (!s.Spread || s.places[slot].flags&placed == 0) {
		slot = root
	}
	return s.places[slot].position, s.places[slot].flags&placed != 0
}

// Begin starts the capture of a tick, in which each entity is placed at most once.
func (s *Scene) Begin() { s.motion.capturing = true }

// Commit ends the capture, and lets views read the scene.
func (s *Scene) Commit() {
	for _, slot := range s.store.Touched() {
		s.touch(slot)
	}
	if s.groups.stale {
		s.findOrphans()
		s.regroup()
	}
	if s.instanced {
		s.settleInstances()
	}
	m := &s.motion
	m.stride, m.capturing = math.Sqrt(m.stride), false
	for _, slot := range s.touched {
		p, dead := &s.places[slot], s.store.Dead(slot)
		// Distance says nothing of who must hear that a ruled entity has died, or lost its rules.
		wasRuled := p.flags&ruled != 0
		p.flags &^= ruled | touched
		if s.traits[slot] != (Traits{}) || s.store.HasPrivate(slot) || p.flags&grouped != 0 || s.ranges != nil && p.flags&placed == 0 {
			p.flags |= ruled
		}
		if s.ranges == nil || p.flags&ruled != 0 && !dead || wasRuled {
			m.anywhere = append(m.anywhere, slot)
		}
		if s.ranges != nil && (p.flags&placed != 0 || dead) {
			m.events = append(m.events, event{from: p.position, slot: slot})
		}
		if s.leashes != nil {
			s.leashes.strays = append(s.leashes.strays, Stray{Slot: slot})
		}
	}
	for i := range m.events {
		m.events[i].to = s.places[m.events[i].slot].position
	}
	s.touched = s.touched[:0]
}

// Finish follows the views' work on a tick.
func (s *Scene) Finish() {
	for _, slot := range s.orphans {
		s.places[slot].flags |= orphan
	}
	m := &s.motion
	m.stride, m.events, m.anywhere, s.orphans = 0, m.events[:0], m.anywhere[:0], s.orphans[:0]
}
