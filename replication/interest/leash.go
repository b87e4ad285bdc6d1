package interest

import (
	"math"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
)

// A zone must know who is near its edges. Nothing crosses a line before it has travelled the
// distance to it, so each entity has a leash, and the zone looks only at those whose leash has run out.

// Stray is an entity whose leash has run out with a Step of some length. With none it has spawned, died, or changed its rules or components.
type Stray struct {
	Slot store.Slot
	Step float32
}

type leashes struct {
	left   []float32
	strays []Stray
	cells  []*cell
}

// leaps is the leash of an entity whose next step is to count as a jump.
const leaps = -1

var loose = float32(math.Inf(1))

// UseLeashes starts the list of strays, in a scene that has ranges and no entities.
func (s *Scene) UseLeashes() { s.leashes = &leashes{left: make([]float32, len(s.places))} }

// Leash has an entity be a stray once it has travelled a distance.
func (s *Scene) Leash(slot store.Slot, distance float64) { s.leashes.left[slot] = float32(distance) }

// Leap keeps an entity's next step, which may be that of many ticks, out of the bound on movement. It lets go of its leash.
func (s *Scene) Leap(slot store.Slot) { s.leashes.left[slot] = leaps }

// Strays returns the strays since the last call, some of them twice. The list is valid until the next Place or Commit.
func (s *Scene) Strays() []Stray {
	strays := s.leashes.strays
	s.leashes.strays = strays[:0]
	return strays
}

func (l *leashes) add(slot store.Slot) {
	l.left = buffer.Grow(l.left, int(slot)+1)
	l.left[slot] = loose
}

// pull is motion.note for a scene with leashes.
func (l *leashes) pull(m *motion, slot store.Slot, from, to *Point) {
	left := &l.left[slot]
	if *left == leaps {
		*left, m.events = loose, append(m.events, event{from: *from, slot: slot})
		return
	}
	squared := from.squaredDistance(to)
	m.note(slot, from, to, squared)
	step := float32(math.Sqrt(squared))
	// A little less, for what a float32 loses.
	if *left = (*left - step) * 0.999999; !(*left >= 0) {
		*left, l.strays = loose, append(l.strays, Stray{slot, step})
	}
}

// lookout is how a view stood when it was last Due.
type lookout struct {
	turn netid.Tick
	// travel is how far its viewpoints have moved since.
	travel float64
}

// Due reports whether it is time to find again what is near a view: once in so many ticks, and when it has moved a distance or its rules have changed.
func (v *View) Due(tick, every netid.Tick, distance float64) bool {
	turn := (tick + netid.Tick(v.client)%every) / every
	if turn == v.lookout.turn && v.lookout.travel < distance {
		return false
	}
	v.lookout = lookout{turn: turn}
	return true
}

// Excepted appends the entities that a view may have from any distance, with their groups.
func (v *View) Excepted(slots []store.Slot) []store.Slot {
	for id := range v.exceptions {
		if v.store.Alive(id) {
			slots = v.scene.Family(slots, v.scene.root(v.store.Slot(id)))
		}
	}
	return slots
}

// Within appends those of a set that are in a view's instance and within a radius of a point, with their groups.
func (v *View) Within(slots []store.Slot, set buffer.Bitmap, of Point, radius float64) []store.Slot {
	s, l := v.scene, v.scene.leashes
	l.cells = s.grid.around(l.cells[:0], of, radius, v.instance)
	for _, c := range l.cells {
		for _, slot := range c.occupants {
			switch p := &s.places[slot]; {
			case !set.Has(slot) || p.position.squaredDistance(&of) > radius*radius:
			case p.flags&grouped == 0:
				slots = append(slots, slot)
			default:
				slots = s.Family(slots, s.root(slot))
			}
		}
	}
	return slots
}
