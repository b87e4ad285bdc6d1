package input

import (
	"slices"

	"github.com/aethernet-go/aether/netid"
)

// A zone hears the shared inputs of its ghosts as a client would, and makes outlooks of them for its own clients.

// copyOf returns the outlook of an entity that is a ghost, or just was. It is nil if no inputs have come for it.
func (in *Input[T]) copyOf(id netid.ID) *outlook {
	t, now := in.relayed.byID[id], in.side.world.App.Tick()
	if t == nil {
		return nil
	}
	if t.outlook == nil {
		t.outlook = new(outlook)
	}
	o := t.outlook
	from := o.through + 1
	if t.revised != 0 {
		from, t.revised = min(from, t.revised), 0
	}
	for tick := max(from, now-min(now, hindsight)); tick <= max(t.through, now, o.through) && tick < now+maxLine-hindsight; tick++ {
		in.repeat(&in.early, t, tick)
		in.publish(o, 0, &in.early)
		o.commit(tick)
	}
	return o
}

// ForgetGhosts ends a zone's frame. It drops the inputs of the ghosts that have gone, or have been its own for some ticks.
func (s *Set) ForgetGhosts() {
	for _, k := range s.kinds {
		k.forgetGhosts()
	}
}

func (in *Input[T]) forgetGhosts() {
	r, w, now := &in.relayed, in.side.world, in.side.world.App.Tick()
	r.tracks = slices.DeleteFunc(r.tracks, func(t *track[T]) bool {
		if e := w.Entity(t.id); e.IsZero() || w.IsGhost(e) {
			t.foreign = now
		}
		over := t.heard+History < now || max(t.foreign, t.heard)+hindsight < now
		if over {
			delete(r.byID, t.id)
		}
		return over
	})
}
