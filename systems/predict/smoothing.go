package predict

import (
	"math"
	"slices"
	"time"
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

const (
	// An offset decays at gentleDecay a second when it is small, and at briskDecay from largeError on, in metres or radians.
	gentleDecay, briskDecay = 6, 12
	smallError, largeError  = 0.2, 1.0
	// negligible is an offset that no screen shows.
	negligible = 1e-5
	// unwatched is how long a visual value that nobody reads is kept up.
	unwatched = time.Second
)

// Smoothing keeps visual values apart from the simulation. It follows only those that the game reads.
type Smoothing struct {
	world *world.World
	// ticks says whether a component of an entity moves by ticks here.
	ticks    func(*registry.Component, world.Entity) bool
	byEntity map[world.Entity][]*visual
	all      []*visual
	held     []*visual
}

type visual struct {
	*registry.Component
	entity world.Entity
	// previous is the value before the last tick. shown and actual are from before a correction.
	previous, shown, actual unsafe.Pointer
	offset, shift           []float64
	// Until calmAt, a teleport is recent.
	readAt, calmAt time.Duration
	// trail is nil unless it is an attached place.
	trail *trail
	// stepped says that the entity moves by ticks here, and so is blended between them.
	stepped, snapped, held bool
}

// NewSmoothing returns the smoothing of a world. ticks says which components move by its ticks, and not by render time.
func NewSmoothing(w *world.World, ticks func(*registry.Component, world.Entity) bool) *Smoothing {
	s := &Smoothing{world: w, ticks: ticks, byEntity: map[world.Entity][]*visual{}}
	w.OnReset(func() { s.byEntity, s.all, s.held = map[world.Entity][]*visual{}, nil, nil })
	return s
}

// Visual writes the value to draw into dst, and reports whether the entity has the component.
func (s *Smoothing) Visual(dst unsafe.Pointer, component *registry.Component, e world.Entity) bool {
	if s.world.Types.Attached(component) {
		return s.place(dst, e, 0) != nil
	}
	value := s.world.Get(e, component.ID)
	if value != nil {
		s.draw(dst, s.watch(component, e, value), value)
	}
	return value != nil
}

func (s *Smoothing) draw(dst unsafe.Pointer, v *visual, value unsafe.Pointer) {
	v.readAt = s.world.App.Now()
	s.base(dst, v, value)
	if !v.snapped {
		v.AddOffset(dst, v.offset)
	}
}

func (s *Smoothing) watch(component *registry.Component, e world.Entity, value unsafe.Pointer) *visual {
	for _, v := range s.byEntity[e] {
		if v.Component == component {
			return v
		}
	}
	v := &visual{Component: component, entity: e, previous: component.New(), shown: component.New(), actual: component.New(),
		offset: make([]float64, component.Lanes), shift: make([]float64, component.Lanes)}
	v.Copy(v.previous, value)
	v.stepped = s.steps(v)
	s.byEntity[e], s.all = append(s.byEntity[e], v), append(s.all, v)
	return v
}

func (s *Smoothing) steps(v *visual) bool { return v.Smooth && s.ticks(v.Component, v.entity) }

func (s *Smoothing) base(dst unsafe.Pointer, v *visual, value unsafe.Pointer) {
	v.Copy(dst, value)
	if v.stepped && !v.snapped {
		v.Interpolate(dst, v.previous, value, s.world.App.Fraction())
	}
}

// Remember notes the values that a tick starts from.
func (s *Smoothing) Remember() {
	now := s.world.App.Now()
	s.all = slices.DeleteFunc(s.all, func(v *visual) bool {
		if value := s.world.Get(v.entity, v.ID); value != nil && now-v.readAt <= unwatched {
			s.noticeParent(v)
			v.Copy(v.previous, value)
			v.stepped, v.snapped = s.steps(v), false
			return false
		}
		s.byEntity[v.entity] = slices.DeleteFunc(s.byEntity[v.entity], func(o *visual) bool { return o == v })
		if len(s.byEntity[v.entity]) == 0 {
			delete(s.byEntity, v.entity)
		}
		return true
	})
}

// Hold notes how an entity looks, before a correction or a change of strategy moves it.
func (s *Smoothing) Hold(e world.Entity) {
	for _, v := range s.byEntity[e] {
		if value := s.world.Get(e, v.ID); value != nil && !v.held {
			s.base(v.shown, v, value)
			v.Copy(v.actual, value)
			v.held, s.held = true, append(s.held, v)
		}
	}
}

// Release turns the moves of held entities into offsets, so that they look as they did.
func (s *Smoothing) Release() {
	for _, v := range s.held {
		value := s.world.Get(v.entity, v.ID)
		v.held = false
		s.noticeParent(v)
		if value == nil || v.snapped || !v.Smooth {
			continue
		}
		if stepped := s.steps(v); stepped && v.stepped {
			clear(v.shift)
			v.AddDifference(v.shift, value, v.actual)
			v.AddOffset(v.previous, v.shift)
		} else {
			v.stepped = stepped
			v.Copy(v.previous, value)
		}
		s.base(v.actual, v, value)
		v.AddDifference(v.offset, v.shown, v.actual)
	}
	clear(s.held)
	s.held = s.held[:0]
}

// Snap shows an entity where it is, until the next tick.
func (s *Smoothing) Snap(e world.Entity) {
	for _, v := range s.byEntity[e] {
		v.snapped, v.calmAt = true, s.world.App.Now()+jumpShadow
		clear(v.offset)
	}
}

// Decay eases the offsets out by one frame.
func (s *Smoothing) Decay() {
	dt := s.world.App.Delta().Seconds()
	for _, v := range s.all {
		v.decay(false, dt)
		v.decay(true, dt)
	}
}

func (v *visual) decay(rotations bool, dt float64) {
	each := func(visit func(offset *float64)) {
		for i := range v.Fields {
			if f := &v.Fields[i]; (f.Kind == schema.Rotation) == rotations {
				for lane := range f.Lanes() {
					visit(&v.offset[f.Lane+lane])
				}
			}
		}
	}
	var squared float64
	each(func(offset *float64) { squared += *offset * *offset })
	size, keep := math.Sqrt(squared), 0.0
	if rotations {
		size *= 2 // a rotation's offset holds half its angle
	}
	if size > negligible {
		urgency := min(max((size-smallError)/(largeError-smallError), 0), 1)
		keep = math.Exp(-dt * (gentleDecay + urgency*(briskDecay-gentleDecay)))
	}
	each(func(offset *float64) { *offset *= keep })
}
