package box2d

import (
	"math"
	"slices"

	b2 "github.com/ByteArena/box2d"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/physics"
)

// collider is a Box2D body that holds no motion of its own between steps.
type collider struct {
	body *b2.B2Body
	kind uint8
	// parts are its fixtures, and each link of a chain, in the order made.
	parts []part
	// at and angle are the pose that the parts' boxes, their union and pose are of.
	at    Vec
	angle float64
	pose  b2.B2Transform
	box   b2.B2AABB
	// radius is how far it reaches from its centre of mass, and swing the same for what turning moves.
	radius, swing float64

	memory memory
	// before is its motion at the start of the step.
	before   Body
	ghost    bool
	restless bool
}

type part struct {
	fixture *b2.B2Fixture
	child   int
	box     b2.B2AABB
}

func newCollider(body *b2.B2Body) *collider {
	c := &collider{body: body, kind: body.M_type, angle: math.NaN()}
	for f := body.M_fixtureList; f != nil; f = f.M_next {
		// This port's MakeB2FixtureDef leaves out the default filter.
		if filter := &f.M_filter; filter.CategoryBits|filter.MaskBits == 0 {
			filter.CategoryBits, filter.MaskBits = 1, math.MaxUint16
		}
		for child := f.M_shape.GetChildCount() - 1; child >= 0; child-- {
			c.parts = append(c.parts, part{fixture: f, child: child})
		}
	}
	slices.Reverse(c.parts)
	c.place(Vec{}, 0)
	centre := body.M_sweep.LocalCenter
	for _, p := range c.parts {
		far := math.Hypot(max(centre.X-p.box.LowerBound.X, p.box.UpperBound.X-centre.X), max(centre.Y-p.box.LowerBound.Y, p.box.UpperBound.Y-centre.Y))
		swing := far
		if circle, ok := p.fixture.M_shape.(*b2.B2CircleShape); ok {
			swing = b2.B2Vec2Distance(circle.M_p, centre)
			far = swing + circle.M_radius
		}
		c.radius, c.swing = max(c.radius, far), max(c.swing, swing)
	}
	body.M_flags |= b2.B2Body_Flags.E_activeFlag
	body.M_userData = c
	return c
}

func (c *collider) place(at Vec, angle float64) {
	if at == c.at && angle == c.angle {
		return
	}
	if angle != c.angle {
		c.pose.Q.S, c.pose.Q.C = math.Sincos(angle)
	}
	c.at, c.angle, c.pose.P = at, angle, b2.B2Vec2(at)
	c.box = b2.B2AABB{LowerBound: c.pose.P, UpperBound: c.pose.P}
	for i := range c.parts {
		p := &c.parts[i]
		if p.fixture.M_shape.ComputeAABB(&p.box, c.pose, p.child); i == 0 {
			c.box = p.box
		} else {
			c.box.CombineInPlace(p.box)
		}
	}
}

// Bounds implements physics.Collider.
func (c *collider) Bounds(body *Body, seconds float64) physics.Box {
	c.place(body.Position, body.Angle)
	if c.kind == b2.B2BodyType.B2_staticBody {
		seconds = 0
	}
	x, y, turn := body.Velocity.X*seconds, body.Velocity.Y*seconds, c.swing*min(math.Abs(body.Spin*seconds), 1)
	return physics.Box{
		Min: components.Vec3{X: c.box.LowerBound.X + min(x, 0) - turn, Y: c.box.LowerBound.Y + min(y, 0) - turn},
		Max: components.Vec3{X: c.box.UpperBound.X + max(x, 0) + turn, Y: c.box.UpperBound.Y + max(y, 0) + turn},
	}
}

// Activity implements physics.Collider.
func (c *collider) Activity(body *Body) physics.Activity {
	switch {
	case c.kind == b2.B2BodyType.B2_staticBody || c.kind == b2.B2BodyType.B2_kinematicBody && !body.moves():
		return physics.Fixed
	case body.calm == sleeping && !body.moves():
		return physics.Asleep
	}
	return physics.Awake
}

// Wake implements physics.Collider.
func (*collider) Wake(body *Body) { body.calm = 0 }

// Destroy implements physics.Collider. The garbage collector frees the body, since no world lists it between steps.
func (c *collider) Destroy() { c.memory = memory{} }

// load gives the Box2D body its motion at the start of a step.
func (c *collider) load(member *physics.Member[Body], seconds float64) {
	b, from := c.body, *member.Body
	b.M_type, b.M_contactList = c.kind, nil
	if c.Activity(&from) == physics.Fixed {
		// A kinematic body would join all that rests on it in one island.
		b.M_type, from.Velocity, from.Spin = b2.B2BodyType.B2_staticBody, Vec{}, 0
	}
	if member.Ghost {
		from.Position = Vec{from.Position.X - from.Velocity.X*seconds, from.Position.Y - from.Velocity.Y*seconds}
		from.Angle -= from.Spin * seconds
	}
	c.before, c.ghost, c.restless = from, member.Ghost, false
	c.place(from.Position, from.Angle)
	centre := b2.B2TransformVec2Mul(c.pose, b.M_sweep.LocalCenter)
	b.M_xf, b.M_sweep = c.pose, b2.B2Sweep{LocalCenter: b.M_sweep.LocalCenter, C0: centre, C: centre, A0: from.Angle, A: from.Angle}
	b.M_linearVelocity, b.M_angularVelocity = b2.B2Vec2(from.Velocity), from.Spin
}

// moved reports whether the step has had the body in an island.
func (c *collider) moved() bool {
	return c.body.M_flags&b2.B2Body_Flags.E_awakeFlag != 0 && c.body.M_type != b2.B2BodyType.B2_staticBody
}

// travel bounds how far any point of the body has gone in this step.
func (c *collider) travel() float64 {
	b := c.body
	return b2.B2Vec2Distance(b.M_xf.P, b2.B2Vec2(c.before.Position)) + c.radius*math.Abs(b.M_sweep.A-c.before.Angle)
}

// speedAt returns the velocity that a point of the body had before the step.
func (c *collider) speedAt(point b2.B2Vec2) b2.B2Vec2 {
	return b2.B2Vec2Add(b2.B2Vec2(c.before.Velocity), b2.B2Vec2CrossScalarVector(c.before.Spin, b2.B2Vec2Sub(point, c.body.M_sweep.C)))
}

// speed bounds how fast any point of its outline moved before the step.
func (c *collider) speed() float64 {
	return b2.B2Vec2(c.before.Velocity).Length() + c.swing*math.Abs(c.before.Spin)
}

func (c *collider) dynamic() bool { return c.kind == b2.B2BodyType.B2_dynamicBody }
