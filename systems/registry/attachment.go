package registry

import (
	"fmt"
	"unsafe"
)

// Attachment makes a place relative to the target of a relation.
type Attachment struct {
	Place, Parent *Component
	// ToWorld and ToLocal convert a place where it lies, given its parent's.
	ToWorld, ToLocal func(place, parent unsafe.Pointer)
}

// Attach sets the attachment.
func (r *Registry) Attach(a *Attachment) {
	var problem string
	switch {
	case r.Attachment != nil:
		problem = "it was called twice; call it once, with a component that holds the whole place"
	case a.Place.Local || a.Parent.Local:
		problem = "both components must be sent; register them with Replicate"
	case !a.Parent.Relation || a.Place.Relation:
		problem = "the second component must be a relation, and the first not; embed ecs.Relation as its first field"
	case a.Parent.Independent || a.Parent.OwnerOnly && !a.Place.OwnerOnly:
		problem = "whoever sees a place must see its parent; remove Independent and OwnerOnly from the relation"
	case a.Place.NoPredict != a.Parent.NoPredict:
		problem = "a place and its parent must be of the same tick; give NoPredict to both or to neither"
	case r.Open("Attach"):
		r.Attachment = a
	}
	if problem != "" {
		r.Refuse(fmt.Errorf("aether: Attach(%s, %s): %s", a.Place.Name, a.Parent.Name, problem))
	}
}

// Attached reports whether a component is a place that is relative to a parent.
func (r *Registry) Attached(c *Component) bool { return r.Attachment != nil && r.Attachment.Place == c }
