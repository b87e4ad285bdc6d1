package replication

import "math"

// Checking every distance for every client on every send would cost more than
// all the rest. But nothing crosses an edge before it and the viewpoint have
// together travelled the distance to it. So the store keeps a bound on how far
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
	// events happened somewhere. unplaced may concern a view wherever it looks.
	events   []event
	unplaced []Slot
}

// event is an entity that jumped, appeared, died or changed its rules.
type event struct {
	from, to Point
	slot     Slot
}

func (m *motion) init(interest *Interest) {
	m.edges, m.margin = interest.edges(), interest.Low/4
	m.jump = m.margin * m.margin / 144
	for i := range Dormant {
		m.inner[i], m.outer[i] = math.Sqrt(m.edges.in[i]), math.Sqrt(m.edges.out[i])
	}
}

func (m *motion) note(slot Slot, from, to *Point) {
	// Between captures an entity can move more than once.
	if step := from.squaredDistance(to); step <= m.jump && m.capturing {
		if step > m.stride {
			m.stride = step
		}
	} else if *from != *to {
		m.events = append(m.events, event{from: *from, slot: slot})
	}
}

func (m *motion) commit(s *Store) {
	m.stride, m.capturing = math.Sqrt(m.stride), false
	for _, slot := range s.touched {
		summary := &s.summaries[slot]
		if s.Interest == nil || summary.flags&(ruled|dead) == ruled {
			m.unplaced = append(m.unplaced, slot)
		}
		if s.Interest != nil && summary.flags&(placed|dead) != 0 {
			m.events = append(m.events, event{from: summary.position, slot: slot})
		}
	}
	for i := range m.events {
		m.events[i].to = s.summaries[m.events[i].slot].position
	}
}

func (m *motion) reset() { m.stride, m.events, m.unplaced = 0, m.events[:0], m.unplaced[:0] }

// lookout is one view's watch on the entities that it sees, and on those that may soon come into view.
type lookout struct {
	watches []watch
	// travel bounds how much any distance has changed since the last survey, which found surveyed watches.
	travel, margin float64
	surveyed       int
	from           []Point
}

// watch needs no look until the view's travel reaches due.
type watch struct {
	due    float32
	slot   Slot
	handle uint32
}

const noHandle = math.MaxUint32

func (l *lookout) add(slot Slot, handle uint32) {
	l.watches = append(l.watches, watch{0, slot, handle})
}

// lookAround brings distances, and so buckets and visibility, up to date.
func (v *View) lookAround(w *Worker) {
	l, m := &v.lookout, &v.store.motion
	step := 0.0
	for i := range min(len(l.from), len(v.Viewpoints)) {
		step = max(step, l.from[i].squaredDistance(&v.Viewpoints[i]))
	}
	l.travel += m.stride + math.Sqrt(step)
	if l.surveyed == 0 || len(l.from) != len(v.Viewpoints) || !(l.travel < l.margin) ||
		len(l.watches) > 2*l.surveyed+64 || len(m.events) > 8*l.surveyed+256 {
		v.survey(w)
	} else {
		v.noteEvents()
	}
	l.from = append(l.from[:0], v.Viewpoints...)

	travel := float32(l.travel)
	w.fetched += fetchDue(l.watches, travel, v.store.summaries)
	for i := 0; i < len(l.watches); i++ {
		if l.watches[i].due > travel {
			continue
		}
		if slack, keep := v.look(l.watches[i]); keep {
			// A little early, for what a float32 loses.
			l.watches[i].due = float32((l.travel + slack) * 0.9999)
		} else {
			last := len(l.watches) - 1
			l.watches[i], l.watches = l.watches[last], l.watches[:last]
			i--
		}
	}
}

// fetchDue reads the summaries that are about to be looked at. With no branch
// between the reads, the processor waits for their cache misses together.
func fetchDue(watches []watch, travel float32, summaries []summary) (sum uint64) {
	for _, at := range watches {
		// Neither is negative, so their bits compare as they do.
		due := Slot(int32(math.Float32bits(at.due)-math.Float32bits(travel)-1) >> 31)
		s := &summaries[at.slot&due]
		sum += uint64(s.flags) + math.Float64bits(s.position.Z)
	}
	return sum
}

// survey starts the watch afresh from the grid.
func (v *View) survey(w *Worker) {
	s, l := v.store, &v.lookout
	// Margins differ, so that views do not all survey at the same send.
	l.watches, l.travel, l.margin = l.watches[:0], 0, s.motion.margin*(1-float64(v.Client*7%16)/32)
	marks, stamp := w.freshMarks()
	for handle := range v.pairs {
		if p := &v.pairs[handle]; p.flags&(vacant|leaving) == 0 {
			marks[p.slot] = stamp
			l.add(p.slot, uint32(handle))
		}
	}
	reach := s.Interest.Low + l.margin
	for _, from := range v.Viewpoints {
		w.cells = s.grid.around(w.cells[:0], from, reach)
		for _, c := range w.cells {
			for _, slot := range c.occupants {
				if marks[slot] != stamp && s.summaries[slot].position.squaredDistance(&from) <= reach*reach {
					marks[slot] = stamp
					l.add(slot, noHandle)
				}
			}
		}
	}
	l.surveyed = len(l.watches) + 1
}

func (v *View) noteEvents() {
	s, m := v.store, &v.store.motion
	reach := m.outer[Dormant-1] + v.lookout.margin
	for i := range m.events {
		e := &m.events[i]
		if v.squaredDistance(&e.to) > reach*reach && (e.from == e.to || v.squaredDistance(&e.from) > reach*reach) {
			continue
		}
		if handle, p := v.find(s.entities[e.slot].id); p != nil {
			v.lookout.add(e.slot, handle)
		} else {
			v.lookout.add(e.slot, noHandle)
		}
	}
}

// look checks one watch. It returns how far things may move before the next look, or false to end the watch.
func (v *View) look(at watch) (slack float64, keep bool) {
	s, m := v.store, &v.store.motion
	summary := &s.summaries[at.slot]
	squared := v.squaredDistance(&summary.position)
	if at.handle == noHandle {
		if summary.flags&placed == 0 {
			return 0, false
		} else if !(squared <= m.edges.in[Dormant-1]) {
			return math.Sqrt(squared) - m.inner[Dormant-1], true
		}
		id := s.entities[at.slot].id
		if !v.Sees(id) {
			v.consider(at.slot)
		}
		return 0, !v.Sees(id)
	}
	p := &v.pairs[at.handle]
	if p.slot != at.slot || p.flags&(vacant|leaving) != 0 {
		return 0, false
	}
	if summary.flags&(dead|ruled) == 0 && p.flags&(excepted|frozen|personal|owned|inGroup) == 0 && p.strategy == Interpolate {
		if bucket := m.edges.bucket(squared, p.pace); bucket < Dormant {
			distance := math.Sqrt(squared)
			if p.pace, p.flags, slack = bucket, p.flags&^alert, m.outer[bucket]-distance; bucket > 0 {
				slack = min(slack, distance-m.inner[bucket-1])
			}
			return slack, true
		}
	}
	p.flags |= alert
	v.decide(at.slot, at.handle, p)
	return 0, v.pairs[at.handle].flags&(vacant|leaving) == 0
}
