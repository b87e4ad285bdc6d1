package workload

import (
	"math"

	"github.com/aethernet-go/aether/components"
)

const (
	swarmRate       = 30
	stepsPerTurn    = 60
	stepsPerWound   = 150
	wound           = 8
	fullHealth      = 100
	bankPerTurnRate = 0.3
)

type swarmPlan struct {
	entities, clients int
	movingPercent     int
	side, radius      float64
	churn             int // draws for replacement in each step
	outOfView         int // further entities, which rest beyond the field
}

// swarm is entities that drive in arcs over a square of rolling ground.
type swarm struct {
	stage
	plan    swarmPlan
	drivers []driver
	random  random
	steps   int
}

type driver struct{ heading, speed, turnRate float64 }

func newSwarm(name string, plan swarmPlan) *swarm {
	s := &swarm{plan: plan, random: 1, drivers: make([]driver, plan.entities)}
	s.spec = Spec{
		Name: name, StepsPerSecond: swarmRate, WarmUpSteps: 30, TimedSteps: 60,
		Clients: plan.clients, ViewRadius: plan.radius, HasHealth: true, HasRotation: true,
	}
	s.bodies = make([]Body, plan.entities+plan.outOfView)
	for slot := range s.drivers {
		s.spawn(slot)
	}
	s.placeOutOfView()
	return s
}

// placeOutOfView fills a strip beside the field at the field's density. It has
// its own random numbers, so the field moves as it does without the strip.
func (s *swarm) placeOutOfView() {
	r := random(2)
	start := s.plan.side + 4*s.plan.radius
	length := s.plan.side * float64(s.plan.outOfView) / float64(s.plan.entities)
	for slot := s.plan.entities; slot < len(s.bodies); slot++ {
		s.bodies[slot] = Body{
			Position: onGround(r.between(start, start+length), r.between(0, s.plan.side)),
			Rotation: driver{heading: r.between(0, 2*math.Pi)}.rotation(),
			Health:   fullHealth, Alive: true, Generation: 1,
		}
	}
}

func (s *swarm) spawn(slot int) {
	r := &s.random
	position := onGround(r.between(0, s.plan.side), r.between(0, s.plan.side))
	d := driver{heading: r.between(0, 2*math.Pi), speed: r.between(2, 10), turnRate: r.between(-1, 1)}
	s.drivers[slot] = d
	s.bodies[slot] = Body{position, d.rotation(), fullHealth, true, s.bodies[slot].Generation + 1}
}

func (s *swarm) Step() {
	s.steps++
	for slot := range s.drivers {
		if slot%100 < s.plan.movingPercent {
			s.drive(slot)
		}
	}
	for range s.plan.churn {
		if slot := int(s.random.next() * float64(s.plan.entities)); slot%slotsPerClient != 0 {
			s.spawn(slot)
		}
	}
}

func (s *swarm) drive(slot int) {
	const dt = 1.0 / swarmRate
	d, body := &s.drivers[slot], &s.bodies[slot]
	if (s.steps+slot)%stepsPerTurn == 0 {
		d.turnRate = s.random.between(-1, 1)
	}
	if (s.steps+slot)%stepsPerWound == 0 {
		body.Health = (body.Health + fullHealth + 1 - wound) % (fullHealth + 1)
	}
	d.heading += d.turnRate * dt
	sin, cos := math.Sincos(d.heading)
	x, z := body.Position.X+cos*d.speed*dt, body.Position.Z+sin*d.speed*dt
	if min(x, z) < 0 || max(x, z) > s.plan.side {
		d.heading += math.Pi
	} else {
		body.Position = onGround(x, z)
	}
	body.Rotation = d.rotation()
}

func onGround(x, z float64) components.Vec3 {
	return components.Vec3{X: x, Y: Height(x, z), Z: z}
}

func (d driver) rotation() components.Quat {
	yaw := components.AxisAngle(components.Vec3{Y: 1}, d.heading)
	return yaw.Mul(components.AxisAngle(components.Vec3{X: 1}, bankPerTurnRate*d.turnRate))
}

// Height returns that of a swarm's ground.
func Height(x, z float64) float64 { return 2*math.Sin(x/20) + 2*math.Cos(z/20) }
