package interpolate

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/apply"
	"github.com/aethernet-go/aether/systems/registry"
)

// A glide is the fast path of Draw, for an entity between two states that differ only in what is blended.
// It keeps both states decoded, so a frame reads neither the replica nor its rows.

// mover is an entity that is drawn on each frame.
type mover struct {
	mirror *apply.Mirror
	plan   *plan
	// to is the state that it glides towards, or nil. Its draw time is from start to before end.
	to         *replica.State
	start, end float64
	// behind is its delay, and negative while that changes.
	behind float64
	delay  wire.Delay
	// ends holds the blended components of both states, and of the one before if the plan curves. Those of the latest begin at later.
	ends  []uint64
	later int
	// earlier is the tick of that third state, or zero.
	earlier float64
}

// plan lists the blended components of a shape. It has none if the shape cannot glide.
type plan struct {
	parts []blended
	// words is the size of one state, and size that of all in a mover.
	words, size int
	// onward says that a routine state changes nothing else.
	onward bool
	// curved is one of the parts that are drawn along a curve, or nil.
	curved *registry.Component
	spare  buffer.Free[[]uint64]
}

// back returns where the state before one lies in a mover's ends.
func (p *plan) back(at int) int { return cmp.Or(at, p.size) - p.words }

type blended struct {
	*registry.Component
	lane, word, words int
}

// maxPlans bounds what shapes that have come and gone leave behind.
const maxPlans = 1024

type glides struct {
	plans map[*store.Shape]*plan
	// fetched keeps the compiler from dropping reads that only warm the cache.
	fetched uint64
}

func (g *glides) plan(types *registry.Registry, shape *store.Shape) *plan {
	if p := g.plans[shape]; p != nil {
		return p
	}
	if len(g.plans) == maxPlans {
		clear(g.plans)
	}
	p := &plan{onward: true}
	g.plans[shape] = p
	for i := range shape.Parts {
		c := types.Of(&shape.Parts[i])
		switch {
		case !c.Smooth:
			p.onward = p.onward && !c.Blends()
		case c.Mix != nil || c.HasOwnerFields && !shape.Owner:
			p.parts = nil
			return p
		default:
			p.parts = append(p.parts, blended{c, shape.Parts[i].Lane, p.words, int(c.Size+7) / 8})
			p.words += int(c.Size+7) / 8
			if c.Curved {
				p.curved = c
			}
		}
	}
	if p.size = 2 * p.words; p.curved != nil {
		p.size += p.words
	}
	return p
}

// release takes a mover that has stopped off the list.
func (*glides) release(v *mover) {
	if v.plan != nil {
		v.plan.spare.Put(v.ends)
	}
	*v = mover{}
}

// launch follows a Draw, and starts a glide if the entity is between two states that allow one.
func (in *Interpolator) launch(v *mover) {
	m, r := v.mirror, v.mirror.Replica
	at := in.DrawTime(m)
	if r.Gone != 0 || at < float64(max(m.Born, m.Floor)) {
		return
	}
	from := r.Shown(netid.Tick(at))
	if from.Next == nil || from.Tick != m.Shown || at < float64(from.Tick) || in.rows.Parent(&from.Row) != in.shownParent(m) {
		return
	}
	if p := in.glides.plan(in.world.Types, from.Shape); p != v.plan {
		in.glides.release(v)
		v.mirror, v.plan = m, p
		v.ends, _ = p.spare.Take()
		v.ends = buffer.Grow(v.ends, p.size)
		clear(v.ends)
	}
	if len(v.plan.parts) == 0 {
		return
	}
	v.delay, v.behind = r.Delay, -1
	if v.end = 0; v.plan.curved != nil {
		// Draw makes the curve from a state of another shape.
		if i := r.Before(from.Tick); i > 0 && r.States[i-1].Shape != from.Shape {
			return
		}
		if earlier := in.bend(v.plan.curved, r, from, from.Next); earlier != nil {
			in.aim(v, earlier)
		}
	}
	in.aim(v, from)
	in.aim(v, from.Next)
}

// aim makes a state the later end of a glide, and the one before it the earlier.
func (in *Interpolator) aim(v *mover, to *replica.State) {
	if v.to, v.earlier, v.start, v.end, v.later = to, v.start, v.end, float64(to.Tick), v.later+v.plan.words; v.later == v.plan.size {
		v.later = 0
	}
	for _, c := range v.plan.parts {
		in.rows.UnpackLanes(unsafe.Pointer(&v.ends[v.later+c.word]), c.Type, to.Lanes[c.lane:c.lane+c.Lanes], to.Shape.Shift)
	}
}

// glide draws a mover, or returns false if that takes Draw.
func (in *Interpolator) glide(v *mover) bool {
	m := v.mirror
	if v.to == nil || m.Woken || m.Gone || m.Written != 0 || m.Strategy != wire.Interpolate {
		return false
	}
	at := in.Render - v.behind
	if v.behind < 0 {
		if at = in.Render - v.delay.At(in.Render); v.delay.Settled(in.Render) {
			v.behind = v.delay.At(in.Render)
		}
	}
	for at >= v.end {
		if !v.plan.onward || v.to.Next == nil {
			return false
		}
		m.Shown = v.to.Tick
		in.aim(v, v.to.Next)
	}
	if at < v.start {
		return false
	}
	fraction, earlier := (at-v.start)/(v.end-v.start), v.plan.back(v.later)
	for _, c := range v.plan.parts {
		value := in.world.Get(m.Entity, c.ID)
		if value == nil {
			return false
		}
		a, b := v.ends[earlier+c.word:][:c.words], v.ends[v.later+c.word:][:c.words]
		if c.Curved && v.earlier != 0 && !slices.Equal(a, b) {
			third := unsafe.Pointer(&v.ends[v.plan.back(earlier)+c.word])
			c.Curve(value, third, unsafe.Pointer(&a[0]), unsafe.Pointer(&b[0]), (v.start-v.earlier)/(v.end-v.start), fraction)
		} else {
			c.Blend(value, unsafe.Pointer(&a[0]), unsafe.Pointer(&b[0]), fraction)
		}
	}
	return true
}

const prefetchBatch = 24

// prefetch reads what some glides will. With few branches between the reads, the processor waits for their cache misses together.
func (in *Interpolator) prefetch(movers []mover) {
	var next [prefetchBatch]*replica.State
	n, sum := 0, uint64(0)
	for i := range movers {
		v := &movers[i]
		if v.to == nil {
			continue
		}
		sum += uint64(v.mirror.Entity.ID()) + uint64(v.mirror.Written) + v.ends[0] + v.ends[len(v.ends)/2] + v.ends[len(v.ends)-1]
		if in.Render-v.behind >= v.end {
			next[n], n = v.to.Next, n+1
		}
	}
	for _, state := range next[:n] {
		if state != nil {
			sum += uint64(state.Touch())
		}
	}
	in.glides.fetched += sum
}
