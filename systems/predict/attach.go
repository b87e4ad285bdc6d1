package predict

import (
	"time"
	"unsafe"

	"github.com/aethernet-go/aether/systems/apply"
	"github.com/aethernet-go/aether/systems/world"
)

const (
	// An entity's parents are drawn at other times than it is, so for jumpShadow after a teleport, a change of parent may span it.
	jumpShadow = 500 * time.Millisecond
	// A place that was drawn over staleTrail ago says nothing of where the eye expects it.
	staleTrail = 250 * time.Millisecond
)

// trail is where an attached place was drawn in the world on the last two frames, newest first.
type trail struct {
	places [2]unsafe.Pointer
	times  [2]time.Duration
	frames int
	parent world.Entity
	// moved says that it has had another parent since it was drawn, so its previous value and its offset mean nothing.
	moved bool
}

// InWorld is Visual for the place in the world.
func (s *Smoothing) InWorld(dst unsafe.Pointer, e world.Entity) bool {
	v := s.place(dst, e, 0)
	if v != nil {
		v.Copy(dst, v.trail.places[0])
	}
	return v != nil
}

// noticeParent must precede any use of an attached place's previous value.
func (s *Smoothing) noticeParent(v *visual) {
	if t := v.trail; t != nil {
		parent := s.world.Parent(v.entity)
		t.parent, t.moved = parent, t.moved || parent != t.parent
	}
}

// place writes the place to draw, relative to the parent as that is drawn. It returns nil if there is none.
func (s *Smoothing) place(dst unsafe.Pointer, e world.Entity, depth int) *visual {
	a, now := s.world.Types.Attachment, s.world.App.Now()
	value := s.world.Get(e, a.Place.ID)
	if value == nil {
		return nil
	}
	var origin *visual
	for parent := s.world.Parent(e); origin == nil && !parent.IsZero(); parent = s.world.Parent(parent) {
		if depth++; depth > world.MaxDepth {
			s.world.Log.ReportOnce("cycle", world.ErrCycle)
			break
		}
		origin = s.place(dst, parent, depth)
	}
	v := s.watch(a.Place, e, value)
	if v.trail == nil {
		v.trail = &trail{places: [...]unsafe.Pointer{v.New(), v.New()}, parent: s.world.Parent(e)}
	}
	if origin != nil {
		v.calmAt = max(v.calmAt, origin.calmAt)
	}
	t := v.trail
	if s.noticeParent(v); t.moved {
		t.moved = false
		v.Copy(v.previous, value)
		if clear(v.offset); v.Smooth && now >= v.calmAt && now-t.times[0] <= staleTrail {
			s.carryOver(v, value, origin)
		}
	}
	s.draw(dst, v, value)
	if t.frames == 0 || t.times[0] != now {
		t.places[0], t.places[1], t.times[0], t.times[1], t.frames = t.places[1], t.places[0], now, t.times[0], t.frames+1
	}
	if v.Copy(t.places[0], dst); origin != nil {
		a.ToWorld(t.places[0], origin.trail.places[0])
	}
	return v
}

// carryOver gives a place with a new parent the least offset that draws it between where it last was and where it was heading.
func (s *Smoothing) carryOver(v *visual, value unsafe.Pointer, origin *visual) {
	t, last, next := v.trail, v.Scratch[0], v.Scratch[1]
	v.Copy(last, t.places[0])
	v.Copy(next, last)
	if t.frames > 1 {
		v.Interpolate(next, t.places[1], last, float64(s.world.App.Now()-t.times[1])/float64(t.times[0]-t.times[1]))
	}
	if origin != nil {
		s.world.Types.Attachment.ToLocal(last, origin.trail.places[0])
		s.world.Types.Attachment.ToLocal(next, origin.trail.places[0])
	}
	clear(v.shift)
	v.AddDifference(v.offset, last, value)
	v.AddDifference(v.shift, next, value)
	var along, squared float64
	for i, offset := range v.offset {
		v.shift[i] -= offset
		along, squared = along-offset*v.shift[i], squared+v.shift[i]*v.shift[i]
	}
	for i := 0; along > 0 && i < len(v.offset); i++ {
		v.offset[i] += v.shift[i] * min(along/squared, 1)
	}
}

// ParentAt returns the parent that goes with the place of At.
func (pr *Predictor) ParentAt(m *apply.Mirror) world.Entity {
	p, tick := pr.of[m], pr.world.App.Tick()
	if !pr.sitsOut(p) {
		return pr.world.Parent(m.Entity)
	}
	if t := p.track(pr.world.Types.Attachment.Parent); t != nil {
		return pr.world.Living(t.target(slotOf(tick)))
	}
	return world.Entity{}
}

// Simulating reports whether predicted code is running.
func (pr *Predictor) Simulating() bool { return pr.simulating }
