package workload

import (
	"math"

	"github.com/aethernet-go/aether/components"
)

// These scenes are rebuilt from a description of the three motions in
// StinkySteak's unity-netcode-benchmark.

const (
	unityRate    = 20
	unityObjects = 500
)

func unityStage(name string) stage {
	s := stage{bodies: make([]Body, unityObjects), spec: Spec{
		Name: name, StepsPerSecond: unityRate, WarmUpSteps: 10 * unityRate, TimedSteps: 30 * unityRate,
		Clients: 1, HasRotation: true,
	}}
	for slot := range s.bodies {
		s.bodies[slot] = Body{Rotation: components.Identity(), Alive: true, Generation: 1}
	}
	return s
}

// waves is bodies at centre + amplitude sin(speed t).
type waves struct {
	stage
	waves []wave
	steps int
}

type wave struct {
	centre, amplitude components.Vec3
	speed             float64
}

func newBob() *waves {
	return newWaves("bob", func(r *random) wave {
		return wave{r.inCube(100), components.Vec3{Y: r.between(0.5, 1)}, r.between(0.5, 1)}
	})
}

func newSway() *waves {
	return newWaves("sway", func(r *random) wave {
		return wave{amplitude: r.inCube(1).Scale(50), speed: r.between(0.5, 1)}
	})
}

func newWaves(name string, draw func(*random) wave) *waves {
	s := &waves{stage: unityStage(name), waves: make([]wave, unityObjects)}
	r := random(1)
	for slot := range s.waves {
		s.waves[slot] = draw(&r)
		s.bodies[slot].Position = s.waves[slot].centre
	}
	return s
}

func (s *waves) Step() {
	s.steps++
	t := float64(s.steps) / unityRate
	for slot, w := range s.waves {
		s.bodies[slot].Position = w.centre.Add(w.amplitude.Scale(math.Sin(w.speed * t)))
	}
}

const (
	wanderChance   = 0.05
	wanderSpread   = 35
	wanderMaxSpeed = 3
	wanderMaxForce = 15
	wanderMass     = 15
)

// wander is bodies that steer towards a goal which now and then swings aside.
type wander struct {
	stage
	wanderers []wanderer
	random    random
}

type wanderer struct{ velocity, goal components.Vec3 }

func newWander() *wander {
	s := &wander{stage: unityStage("wander"), wanderers: make([]wanderer, unityObjects), random: 1}
	for slot := range s.wanderers {
		direction := s.random.direction()
		s.wanderers[slot] = wanderer{direction, direction}
		s.bodies[slot].Position = s.random.inCube(100)
		s.bodies[slot].Rotation = facing(direction)
	}
	return s
}

func (s *wander) Step() {
	for slot := range s.wanderers {
		w, body := &s.wanderers[slot], &s.bodies[slot]
		if s.random.next() < wanderChance {
			x, y := s.random.inDisc()
			across := body.Rotation.Rotate(components.Vec3{X: x, Y: y})
			w.goal = w.velocity.Normalize().Add(across.Scale(wanderSpread)).Normalize()
		}
		force := cut(w.goal.Scale(wanderMaxSpeed).Sub(w.velocity), wanderMaxForce)
		w.velocity = cut(w.velocity.Add(force.Scale(1.0/wanderMass)), wanderMaxSpeed)
		body.Position = body.Position.Add(w.velocity.Scale(1.0 / unityRate))
		body.Rotation = facing(w.velocity)
	}
}

func cut(v components.Vec3, limit float64) components.Vec3 {
	if length := v.Length(); length > limit {
		return v.Scale(limit / length)
	}
	return v
}

// facing turns +z along v without roll, as Unity's LookRotation does.
func facing(v components.Vec3) components.Quat {
	yaw := components.AxisAngle(components.Vec3{Y: 1}, math.Atan2(v.X, v.Z))
	return yaw.Mul(components.AxisAngle(components.Vec3{X: 1}, math.Atan2(-v.Y, math.Hypot(v.X, v.Z))))
}
