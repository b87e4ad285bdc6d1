package box2d

import (
	"cmp"
	"math"

	b2 "github.com/ByteArena/box2d"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/physics"
)

// solver lends the members of a step to a Box2D world, which is empty between steps.
type solver struct {
	world      b2.B2World
	iterations b2.B2TimeStep
	sleepSpeed float64
	// remembers is for how many ticks impulses are kept.
	remembers int

	colliders, stack []*collider
	contacts         contacts
}

func newSolver(config Config, serves bool) *solver {
	s := &solver{world: b2.MakeB2World(b2.B2Vec2(config.Gravity)), sleepSpeed: cmp.Or(config.SleepSpeed, 0.05), remembers: clientTicks,
		iterations: b2.B2TimeStep{VelocityIterations: cmp.Or(config.VelocityIterations, 8), PositionIterations: cmp.Or(config.PositionIterations, 3)}}
	// Box2D's own timer for sleep is state that no replay would restore.
	s.world.M_allowSleep = false
	if serves {
		s.remembers = serverTicks
	}
	return s
}

// Step implements physics.Engine.
func (s *solver) Step(step *physics.Step[Body]) {
	s.load(step)
	s.collide(step)
	tick := s.iterations
	tick.Dt, tick.Inv_dt, tick.DtRatio, tick.WarmStarting = step.Seconds, 1/step.Seconds, 1, true
	s.world.Solve(tick)
	s.remember(step)
	if s.mayTunnel() {
		s.sweep(tick)
	}
	s.report(step)
	s.store(step)
	s.sleep(step)
}

func (s *solver) load(step *physics.Step[Body]) {
	s.colliders, s.world.M_bodyList, s.world.M_bodyCount = s.colliders[:0], nil, len(step.Members)
	for i := range step.Members {
		c := step.Members[i].Collider.(*collider)
		c.load(&step.Members[i], step.Seconds)
		if c.body.M_flags &^= b2.B2Body_Flags.E_awakeFlag; c.Activity(&c.before) == physics.Awake {
			c.body.M_flags |= b2.B2Body_Flags.E_awakeFlag
		}
		c.body.M_next, s.world.M_bodyList, s.colliders = s.world.M_bodyList, c.body, append(s.colliders, c)
	}
}

func (s *solver) collide(step *physics.Step[Body]) {
	manager := &s.world.M_contactManager
	manager.M_contactList, manager.M_contactCount = nil, 0
	s.contacts.reset()
	for _, pair := range step.Pairs {
		s.contacts.pair(s.colliders[pair[0]], s.colliders[pair[1]], pair[0], pair[1], step.Seconds)
	}
	for _, c := range s.contacts.all {
		if c.sensor {
			continue
		}
		if keeper := s.keeper(c); keeper.before.calm == sleeping {
			warm(c, keeper.memory.parked)
		} else {
			warm(c, keeper.memory.at(step.Tick-1))
		}
		c.link(manager)
	}
}

// keeper returns the body that remembers a contact's impulses.
func (s *solver) keeper(c *contact) *collider {
	if a := s.colliders[c.first]; a.dynamic() {
		return a
	}
	return s.colliders[c.second]
}

func (s *solver) remember(step *physics.Step[Body]) {
	for _, c := range s.colliders {
		if !c.ghost {
			c.memory.forget(step.Tick)
		}
	}
	for _, c := range s.contacts.all {
		if keeper := s.keeper(c); c.manifold.PointCount > 0 && !keeper.ghost && keeper.moved() {
			keeper.memory.keep(step.Tick, s.remembers, c)
		}
	}
}

// mayTunnel reports whether the step may have carried a body into a wall, or a bullet into anything.
func (s *solver) mayTunnel() bool {
	for _, c := range s.contacts.all {
		if a, b := s.colliders[c.first], s.colliders[c.second]; !c.sensor && swept(a, b) {
			if travel := a.travel() + b.travel(); travel > b2.B2_linearSlop && within(&c.a.box, &c.b.box, travel) {
				return true
			}
		}
	}
	return false
}

func (s *solver) sweep(tick b2.B2TimeStep) {
	globals.Lock()
	defer globals.Unlock()
	s.world.SolveTOI(tick)
}

func (s *solver) report(step *physics.Step[Body]) {
	for _, c := range s.contacts.all {
		a, b := s.colliders[c.first], s.colliders[c.second]
		if !c.touching() || !a.moved() && !b.moved() {
			continue
		}
		told := physics.Contact{Entity: step.Members[c.first].Entity, Other: step.Members[c.second].Entity, Sensor: c.sensor}
		if !c.sensor {
			var m b2.B2WorldManifold
			m.Initialize(c.manifold, a.body.M_xf, c.a.fixture.M_shape.GetRadius(), b.body.M_xf, c.b.fixture.M_shape.GetRadius())
			point := b2.B2Vec2MulScalar(0.5, b2.B2Vec2Add(m.Points[0], m.Points[c.manifold.PointCount-1]))
			told.Point, told.Normal = components.Vec3{X: point.X, Y: point.Y}, components.Vec3{X: m.Normal.X, Y: m.Normal.Y}
			told.Speed = b2.B2Vec2Dot(m.Normal, b2.B2Vec2Sub(a.speedAt(point), b.speedAt(point)))
		}
		step.Contacts = append(step.Contacts, told)
	}
}

// store writes the result to the members that moved, and marks those that have not been calm for half a second.
func (s *solver) store(step *physics.Step[Body]) {
	enough := uint8(min(max(math.Round(0.5/step.Seconds), 1), sleeping-1))
	s.stack = s.stack[:0]
	for i, c := range s.colliders {
		if !c.moved() {
			continue
		}
		b, calm := c.body, min(c.before.calm+1, enough)
		speed := max(b.M_linearVelocity.Length()+c.radius*math.Abs(b.M_angularVelocity), c.travel()/step.Seconds)
		pushed := c.before.calm == sleeping && c.before.moves()
		if speed > s.sleepSpeed || pushed || !c.dynamic() || b.M_flags&b2.B2Body_Flags.E_autoSleepFlag == 0 {
			calm = 0
		}
		*step.Members[i].Body = Body{Vec(b.M_xf.P), math.Remainder(b.M_sweep.A, 2*math.Pi), Vec(b.M_linearVelocity), b.M_angularVelocity, calm}
		if calm < enough {
			c.restless, s.stack = true, append(s.stack, c)
		}
	}
}

// sleep stops the islands that have no restless body.
func (s *solver) sleep(step *physics.Step[Body]) {
	for i := 0; i < len(s.stack); i++ {
		for edge := s.stack[i].body.M_contactList; edge != nil; edge = edge.Next {
			if other := edge.Other.M_userData.(*collider); !other.restless && other.moved() && edge.Contact.GetFlags()&b2.B2Contact_Flag.E_touchingFlag != 0 {
				other.restless, s.stack = true, append(s.stack, other)
			}
		}
	}
	for i, c := range s.colliders {
		if body := step.Members[i].Body; c.moved() && !c.restless && !c.ghost {
			body.Velocity, body.Spin, body.calm = Vec{}, 0, sleeping
			c.memory.parked = append(c.memory.parked[:0], c.memory.at(step.Tick)...)
		}
		c.body.M_next, c.body.M_contactList = nil, nil
	}
}
