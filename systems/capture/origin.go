package capture

import (
	"unsafe"

	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/systems/world"
)

// origin is the place in the world that a source's entities are relative to. An archetype's all have one parent.
type origin struct {
	place, next unsafe.Pointer
	exists      bool
}

// orient finds the origin of a source that holds an entity, and reports whether its located component must be read again.
func (s *source) orient(w *world.World, e world.Entity) bool {
	a, o := w.Types.Attachment, &s.origin
	if a == nil || s.relation != a.Parent {
		o.exists = false
		return false
	}
	if o.place == nil {
		o.place, o.next = a.Place.New(), a.Place.New()
	}
	existed := o.exists
	o.exists = w.Places().Origin(o.next, w.Parent(e)) && w.Types.Located == a.Place
	o.place, o.next = o.next, o.place
	size := a.Place.Size
	return s.located >= 0 && (o.exists != existed || o.exists && unsafe.String((*byte)(o.place), size) != unsafe.String((*byte)(o.next), size))
}

// position returns where a row is in the world.
func (s *source) position(w *world.World, row int) interest.Point {
	value := s.value(s.located, row)
	if o := &s.origin; o.exists {
		w.Types.Located.Copy(o.next, value)
		w.Types.Attachment.ToWorld(o.next, o.place)
		value = o.next
	}
	return w.Types.Locate(value)
}
