package world

import (
	"errors"
	"fmt"
	"maps"
	"time"
	"unsafe"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/netid"
)

// attachments is what a world keeps for places that are relative to parents.
type attachments struct {
	chain *Chain[Entity]
	// departed has the last places of parents that are gone, since states from before that are still shown and rewound to.
	departed map[netid.ID]departure
	swept    int
}

type departure struct {
	place unsafe.Pointer
	at    time.Duration
}

// departureMemory outlasts any interpolation delay and any rewind.
const departureMemory = 30 * time.Second

// Places returns the chain of the places that the world holds now.
func (w *World) Places() *Chain[Entity] {
	if w.attached.chain == nil {
		w.attached.chain = NewChain(w, w.Link)
	}
	return w.attached.chain
}

// Link is the link of the places that the world holds now.
func (w *World) Link(dst unsafe.Pointer, e Entity) (Entity, bool) {
	return w.Parent(e), w.Current(dst, w.Types.Attachment.Place, e)
}

// Parent returns the living entity that another is attached to, or zero.
func (w *World) Parent(e Entity) Entity { return w.Target(e, w.Types.Attachment.Parent) }

// Departed writes the last place of a parent that has left the world, and reports whether that is known.
func (w *World) Departed(dst unsafe.Pointer, parent netid.ID) bool {
	d, ok := w.attached.departed[parent]
	if ok {
		w.Types.Attachment.Place.Copy(dst, d.place)
	}
	return ok
}

// Resolve returns the entity for the parent that a state names. If it has departed, the place becomes one in the world.
func (w *World) Resolve(place unsafe.Pointer, parent netid.ID) Entity {
	e := w.Entity(parent)
	if d, ok := w.attached.departed[parent]; ok && e.IsZero() {
		w.Types.Attachment.ToWorld(place, d.place)
	}
	return e
}

// CheckParent says why an entity cannot be attached to another, or with zero detached.
func (w *World) CheckParent(e, parent Entity) error {
	a := w.Types.Attachment
	switch {
	case w.Get(e, a.Place.ID) == nil:
		return fmt.Errorf("aether: SetParent was given an entity that is dead or has no %s; give it one first", a.Place.Name)
	case !parent.IsZero() && w.Get(parent, w.Tags.Network) == nil:
		return errors.New("aether: SetParent was given a parent that is dead or does not replicate; pass one from Spawn, or the zero entity to detach")
	}
	if held, ok := w.relationOf(e); ok && held.ID != a.Parent.ID {
		return fmt.Errorf("aether: SetParent was given an entity with the relation %s, and arche allows only one; remove that first", held.Type.Name())
	}
	for depth := 0; !parent.IsZero(); depth, parent = depth+1, w.Parent(parent) {
		if parent == e || depth == MaxDepth {
			return ErrCycle
		}
	}
	return nil
}

// SetParent attaches an entity once no query is open. It keeps its place in the world, as a chain has that.
func (w *World) SetParent(e, parent Entity, chain *Chain[Entity]) {
	w.Later(e, func(e Entity) {
		a, parent := w.Types.Attachment, w.Living(parent)
		// Other changes may have come first.
		if err := w.CheckParent(e, parent); err != nil {
			w.Log.ReportOnce(err.Error(), err)
			return
		}
		if old := w.Parent(e); old != parent {
			chain.Rebase(w.Get(e, a.Place.ID), old, parent)
			w.rebased(e)
		}
		if !parent.IsZero() || w.Has(e, a.Parent.ID) {
			w.Ensure(e, a.Parent.ID)
			w.Relate(e, a.Parent, parent)
		}
	})
}

// rebased follows a change of what a place is relative to. The writes of a client with authority that are on their way mean nothing now.
func (w *World) rebased(e Entity) {
	if granted := (*components.Authority)(w.Get(e, w.Types.Authority.ID)); granted != nil && granted.Client != 0 && w.Serves {
		w.Teleport(e, true)
	}
}

// orphan leaves the children of an entity that is about to be destroyed where they are in the world.
func (w *World) orphan(parent Entity) {
	a := w.Types.Attachment
	if a == nil {
		return
	}
	// States that name it may still be on their way to the screen.
	origin := a.Place.New()
	if !w.Places().Origin(origin, parent) {
		return
	}
	w.depart(w.IDs.ID(parent), origin)
	for _, child := range w.Children(nil, parent, a.Parent) {
		if place := w.Get(child, a.Place.ID); place != nil && child != parent {
			if a.ToWorld(place, origin); w.IsGhost(child) {
				w.OnGhostMoved(child)
			} else {
				w.rebased(child)
			}
		}
	}
}

func (w *World) depart(id netid.ID, place unsafe.Pointer) {
	s, now := &w.attached, w.App.Now()
	if s.departed == nil {
		s.departed = map[netid.ID]departure{}
	}
	if len(s.departed) > 2*s.swept+64 {
		maps.DeleteFunc(s.departed, func(_ netid.ID, d departure) bool { return now-d.at > departureMemory })
		s.swept = len(s.departed)
	}
	if id != 0 {
		s.departed[id] = departure{place, now}
	}
}
