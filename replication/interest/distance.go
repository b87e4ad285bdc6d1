package interest

import (
	"math"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/replication/ledger"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// Checking every distance for every client on every send would cost more than
// all the rest. But nothing crosses an edge before it and the viewpoint have
// together travelled the distance to it. So the scene keeps a bound on how far
// ordinary entities have moved, and lists the few that moved further.

// motion is what has happened to positions since the last send.
type motion struct {
	edges edges
	// inner and outer are the edges as distances. margin is how far past Low a view keeps watch.
	inner, outer [Dormant]float64
	margin       float64
	// stride is the longest step that was no jump. Until Commit it is squared, like jump.
	stride, jump float64
	capturing    bool
	// events happened somewhere. anywhere may concern a view wherever it looks.
	events   []event
	anywhere []store.Slot
}

// event is an entity that jumped, appeared, died or changed its rules.
type event struct {
	from, to Point
	slot     store.Slot
}

func (m *motion) init(ranges *Ranges) {
	m.edges, m.margin = ranges.edges(), ranges.Low/4
	m.jump = m.margin * m.margin / 144
	for i := range Dormant {
		m.inner[i], m.outer[i] = math.Sqrt(m.edges.in[i]), math.Sqrt(m.edges.out[i])
	}
}

// note takes a step, and the square of its length.
func (m *motion) note(slot store.Slot, from, to *Point, step float64) {
	// Between captures an entity can move more than once.
	if step <= m.jump && m.capturing {
		m.stride = max(m.stride, step)
	} else if *from != *to {
		m.events = append(m.events, event{from: *from, slot: slot})
	}
}

// watches are one view's on the entities that it sees, and on those that may soon come into view.
type watches struct {
	list []watch
	// alerted says, by handle, that a watch is due at the next send.
	alerted []bool
	// travel bounds how much any distance has changed since the last survey, which found surveyed watches.
	travel, margin float64
	surveyed       int
	from           []Point
}

// watch needs no look until the view's travel reaches due.
type watch struct {
	due    float32
	slot   store.Slot
	handle uint32
}

func (w *watches) add(slot store.Slot, handle uint32) {
	w.list = append(w.list, watch{0, slot, handle})
}

// alert has a visible entity's distance checked at the next send.
func (w *watches) alert(slot store.Slot, handle uint32, fresh bool) {
	w.alerted = buffer.Grow(w.alerted, int(handle)+1)
	if fresh || !w.alerted[handle] {
		w.alerted[handle] = true
		w.add(slot, handle)
	}
}

// Scratch is the memory that one goroutine reuses for the views that it updates.
type Scratch struct {
	// marks are a survey's, and decided the groups that an update has ruled on.
	marks, decided buffer.Marks
	shut           []bool
	cells          []*cell
	// fetched keeps the compiler from dropping reads that only warm the cache.
	fetched uint64
}

// lookAround brings distances, and so buckets and visibility, up to date.
func (v *View) lookAround(scratch *Scratch) {
	w, m := &v.watches, &v.scene.motion
	step := 0.0
	for i := range min(len(w.from), len(v.Viewpoints)) {
		step = max(step, w.from[i].squaredDistance(&v.Viewpoints[i]))
	}
	w.travel += m.stride + math.Sqrt(step)
	if v.lookout.travel += math.Sqrt(step); len(w.from) != len(v.Viewpoints) {
		v.lookout.travel = math.Inf(1)
	}
	if w.surveyed == 0 || len(w.from) != len(v.Viewpoints) || !(w.travel < w.margin) ||
		len(w.list) > 2*w.surveyed+64 || len(m.events) > 8*w.surveyed+256 {
		v.survey(scratch)
	} else {
		v.noteEvents()
	}
	w.from = append(w.from[:0], v.Viewpoints...)

	travel := float32(w.travel)
	scratch.fetched += fetchDue(w.list, travel, v.scene.places)
	for i := 0; i < len(w.list); i++ {
		if w.list[i].due > travel {
			continue
		}
		if slack, keep := v.look(w.list[i]); keep {
			// A little early, for what a float32 loses.
			w.list[i].due = float32((w.travel + slack) * 0.9999)
		} else {
			last := len(w.list) - 1
			w.list[i], w.list = w.list[last], w.list[:last]
			i--
		}
	}
}

// fetchDue reads the places that are about to be looked at. With no branch
// between the reads, the processor waits for their cache misses together.
func fetchDue(list []watch, travel float32, places []place) (sum uint64) {
	for _, at := range list {
		// Neither is negative, so their bits compare as they do.
		due := store.Slot(int32(math.Float32bits(at.due)-math.Float32bits(travel)-1) >> 31)
		sum += uint64(places[at.slot&due].flags)
	}
	return sum
}

// survey starts the watches afresh from the grid.
func (v *View) survey(scratch *Scratch) {
	s, w, marks := v.scene, &v.watches, &scratch.marks
	// Margins differ, so that views do not all survey at the same send.
	w.list, w.travel, w.margin = w.list[:0], 0, s.motion.margin*(1-float64(v.client*7%16)/32)
	marks.Reset(len(s.places))
	for handle := range v.ledger.Handles() {
		if slot := v.ledger.Slot(handle); slot != 0 {
			marks.Add(slot)
			w.add(slot, handle)
		}
	}
	reach := s.ranges.Low + w.margin
	for _, from := range v.Viewpoints {
		scratch.cells = s.grid.around(scratch.cells[:0], from, reach, v.instance)
		for _, c := range scratch.cells {
			for _, slot := range c.occupants {
				if !marks.Has(slot) && s.places[slot].position.squaredDistance(&from) <= reach*reach {
					marks.Add(slot)
					w.add(slot, ledger.None)
				}
			}
		}
	}
	w.surveyed = len(w.list) + 1
}

func (v *View) noteEvents() {
	m := &v.scene.motion
	reach := m.outer[Dormant-1] + v.watches.margin
	for i := range m.events {
		e := &m.events[i]
		if !(v.squaredDistance(&e.to) > reach*reach) || e.from != e.to && !(v.squaredDistance(&e.from) > reach*reach) {
			v.watches.add(e.slot, v.handle(e.slot))
		}
	}
}

// look checks one watch. It returns how far things may move before the next look, or false to end the watch.
func (v *View) look(at watch) (slack float64, keep bool) {
	p, m := &v.scene.places[at.slot], &v.scene.motion
	squared := v.squaredDistance(&p.position)
	if at.handle == ledger.None {
		if p.flags&placed == 0 || p.instance != v.instance {
			return 0, false
		} else if !(squared <= m.edges.in[Dormant-1]) {
			return math.Sqrt(squared) - m.inner[Dormant-1], true
		}
		if v.handle(at.slot) == ledger.None {
			v.consider(at.slot)
		}
		return 0, v.handle(at.slot) == ledger.None
	}
	if v.ledger.Slot(at.handle) != at.slot {
		return 0, false
	}
	terms := v.ledger.Terms(at.handle)
	if p.flags&(placed|ruled) == placed && terms == (ledger.Terms{Strategy: wire.Interpolate, Pace: terms.Pace}) &&
		(len(v.exceptions) == 0 || v.exceptions[v.store.ID(at.slot)] == exception{}) {
		if bucket := m.edges.bucket(squared, terms.Pace); bucket < Dormant {
			distance := math.Sqrt(squared)
			v.ledger.SetPace(at.handle, bucket)
			v.watches.alerted[at.handle], slack = false, m.outer[bucket]-distance
			if bucket > 0 {
				slack = min(slack, distance-m.inner[bucket-1])
			}
			return slack, true
		}
	}
	return v.lookByRules(at, squared)
}

// groupDistance returns the square of the distance that decides for an entity that stands alone or is a root.
func (v *View) groupDistance(root store.Slot) float64 {
	s := v.scene
	nearest := v.squaredDistance(&s.places[root].position)
	if !s.Spread {
		return nearest
	}
	for _, m := range s.members(root) {
		if p := &s.places[m.slot]; p.flags&placed != 0 {
			nearest = min(nearest, v.squaredDistance(&p.position))
		}
	}
	return nearest
}

// lookByRules is look for an entity that more than distance decides on. Any change but its distance is considered when it is made.
func (v *View) lookByRules(at watch, squared float64) (slack float64, keep bool) {
	s, m, alerted := v.scene, &v.scene.motion, &v.watches.alerted
	(*alerted)[at.handle] = true
	root := s.group(at.slot)
	if v.decide(at.slot, at.handle); s.Spread && root == at.slot {
		squared = v.groupDistance(root)
	} else if s.Spread && root != 0 {
		v.consider(root) // the member may have jumped
	}
	switch {
	case v.ledger.Slot(at.handle) == 0:
		return 0, false
	case len(v.exceptions) > 0 && (root != 0 || v.exceptions[v.store.ID(at.slot)].pins > 0):
		// A pin changes its meaning with no call.
		return 0, true
	case root != 0 && root != at.slot && v.handle(root) == ledger.None, s.places[at.slot].flags&ruled == 0 && !(squared <= m.edges.in[Dormant-1]):
		// Its death would be no event within reach.
		return 0, true
	}
	(*alerted)[at.handle], slack = false, m.margin
	if root != 0 && root != at.slot {
		return 0, false
	}
	for i, distance := 0, math.Sqrt(squared); i < Dormant && s.places[at.slot].flags&placed != 0; i++ {
		if gap := min(math.Abs(distance-m.inner[i]), math.Abs(distance-m.outer[i])); gap < slack {
			slack = gap
		}
	}
	return slack, true
}
