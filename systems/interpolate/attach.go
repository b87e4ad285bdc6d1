package interpolate

import (
	"unsafe"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/apply"
	"github.com/aethernet-go/aether/systems/world"
)

// crossing blends a place from one parent to another, with both as they were at the time that is drawn.
type crossing struct {
	chain *world.Chain[netid.ID]
	at    float64
}

func (in *Interpolator) link(dst unsafe.Pointer, id netid.ID) (netid.ID, bool) {
	m := in.mirrors.ByID(id)
	if m == nil || m.Replica == nil {
		return 0, in.world.Departed(dst, id)
	}
	a, b, fraction, _ := in.between(m.Replica, in.crossing.at, 0)
	return in.parent(a, b, fraction), in.rows.DecodeBetween(dst, in.world.Types.Attachment.Place, &a.Row, &b.Row, fraction)
}

// parent returns what the place of DecodeBetween is relative to.
func (in *Interpolator) parent(a, b *replica.State, fraction float64) netid.ID {
	if fraction >= 1 {
		a = b
	}
	return in.rows.Parent(&a.Row)
}

// cross blends a place if either state has another parent than the result, and reports whether it did.
func (in *Interpolator) cross(place unsafe.Pointer, parent netid.ID, a, b *replica.State, fraction, at float64) bool {
	if in.rows.Parent(&a.Row) == parent && in.rows.Parent(&b.Row) == parent {
		return false
	}
	in.crossing.at = at
	in.rows.Cross(place, parent, &a.Row, &b.Row, fraction, in.crossing.chain)
	return true
}

// shownParent returns the parent that a mirror has in the world, which is none once that has departed.
func (in *Interpolator) shownParent(m *apply.Mirror) netid.ID {
	if id := in.rows.Parent(&m.State().Row); !in.world.Entity(id).IsZero() {
		return id
	}
	return 0
}

func (in *Interpolator) rebased(m *apply.Mirror) {
	if m.Moving && m.Strategy == wire.Interpolate {
		in.Wake(m)
		in.Blend(m)
	}
}
