package box2d

import (
	"sync"

	b2 "github.com/ByteArena/box2d"
)

// globals guards what Box2D shares between all worlds: the table of contact types, and the counters in its searches for distance and time of impact.
var globals sync.Mutex

// contact is a Box2D contact that is used again from step to step.
type contact struct {
	b2.B2ContactInterface
	manifold *b2.B2Manifold
	a, b     *part
	// first and second are the indices of the members that a and b belong to.
	first, second int
	sensor        bool
}

// contacts makes the contacts of a step.
type contacts struct {
	all []*contact
	// pools has the contacts for each two types of shape.
	pools [4][4]pool
}

type pool struct {
	made []*contact
	used int
}

func (cs *contacts) reset() {
	cs.all = cs.all[:0]
	for i := range cs.pools {
		for j := range cs.pools[i] {
			cs.pools[i][j].used = 0
		}
	}
}

// pair adds the contacts between two members. Those that do not touch yet are kept only where Box2D sweeps, to stop tunnelling.
func (cs *contacts) pair(a, b *collider, first, second int, seconds float64) {
	if !a.dynamic() && !b.dynamic() {
		return
	}
	margin, swept := 2*b2.B2_polygonRadius, swept(a, b)
	if swept {
		margin += blow + seconds*(a.speed()+b.speed())
	}
	for i := range a.parts {
		if !within(&a.parts[i].box, &b.box, margin) {
			continue
		}
		for j := range b.parts {
			if p, q := &a.parts[i], &b.parts[j]; within(&p.box, &q.box, margin) && (*b2.B2ContactFilter).ShouldCollide(nil, p.fixture, q.fixture) {
				cs.add(p, q, first, second, swept)
			}
		}
	}
}

// swept reports whether Box2D looks for the time of impact between two bodies.
func swept(a, b *collider) bool {
	return !a.dynamic() || !b.dynamic() || (a.body.M_flags|b.body.M_flags)&b2.B2Body_Flags.E_bulletFlag != 0
}

// blow is how far a body may be thrown, within a step, by what hits it in that step.
const blow = 0.5

func within(a, b *b2.B2AABB, margin float64) bool {
	return max(a.LowerBound.X-b.UpperBound.X, b.LowerBound.X-a.UpperBound.X, a.LowerBound.Y-b.UpperBound.Y, b.LowerBound.Y-a.UpperBound.Y) <= margin
}

func (cs *contacts) add(a, b *part, first, second int, swept bool) {
	from := &cs.pools[a.fixture.M_shape.GetType()][b.fixture.M_shape.GetType()]
	if from.used == len(from.made) {
		globals.Lock()
		made := b2.B2ContactFactory(a.fixture, a.child, b.fixture, b.child)
		globals.Unlock()
		if made == nil {
			return // edges pass through each other
		}
		from.made = append(from.made, &contact{B2ContactInterface: made, manifold: made.GetManifold()})
	}
	c := from.made[from.used]
	// Each type of contact wants its shapes in one order.
	if c.GetFixtureA().M_shape.GetType() != a.fixture.M_shape.GetType() {
		a, b, first, second = b, a, second, first
	}
	c.a, c.b, c.first, c.second, c.sensor = a, b, first, second, a.fixture.M_isSensor || b.fixture.M_isSensor
	if touching := c.evaluate(); touching || swept && !c.sensor {
		from.used++
		cs.all = append(cs.all, c)
	}
}

// evaluate reports whether the parts touch.
func (c *contact) evaluate() (touching bool) {
	a, b := c.a.fixture, c.b.fixture
	c.SetFixtureA(a)
	c.SetFixtureB(b)
	c.SetChildIndexA(c.a.child)
	c.SetChildIndexB(c.b.child)
	c.SetFriction(b2.B2MixFriction(a.M_friction, b.M_friction))
	c.SetRestitution(b2.B2MixRestitution(a.M_restitution, b.M_restitution))
	c.manifold.PointCount = 0
	switch {
	case !within(&c.a.box, &c.b.box, 2*b2.B2_polygonRadius):
	case c.sensor:
		globals.Lock()
		defer globals.Unlock()
		touching = b2.B2TestOverlapShapes(a.M_shape, c.a.child, b.M_shape, c.b.child, a.M_body.M_xf, b.M_body.M_xf)
	default:
		c.Evaluate(c.manifold, a.M_body.M_xf, b.M_body.M_xf)
		touching = c.manifold.PointCount > 0
	}
	if c.SetFlags(b2.B2Contact_Flag.E_enabledFlag); touching {
		c.SetFlags(b2.B2Contact_Flag.E_enabledFlag | b2.B2Contact_Flag.E_touchingFlag)
	}
	return touching
}

func (c *contact) touching() bool { return c.GetFlags()&b2.B2Contact_Flag.E_touchingFlag != 0 }

// link puts the contact at the head of the lists of a world and of its two bodies.
func (c *contact) link(to *b2.B2ContactManager) {
	c.SetNext(to.M_contactList)
	to.M_contactList, to.M_contactCount = c.B2ContactInterface, to.M_contactCount+1
	a, b := c.a.fixture.M_body, c.b.fixture.M_body
	*c.GetNodeA() = b2.B2ContactEdge{Other: b, Contact: c.B2ContactInterface, Next: a.M_contactList}
	*c.GetNodeB() = b2.B2ContactEdge{Other: a, Contact: c.B2ContactInterface, Next: b.M_contactList}
	a.M_contactList, b.M_contactList = c.GetNodeA(), c.GetNodeB()
}
