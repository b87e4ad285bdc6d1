package flight

import "github.com/aethernet-go/aether/components"

const earthGravity = 9.80665

// Ship is the Model of a craft with six degrees of freedom.
type Ship struct{}

// Sample implements Model.
func (Ship) Sample(input ShipInput, sync ShipSync, field Field) ShipInput {
	input.Environment = environmentAt(field, sync.Position)
	return input
}

// Transform implements Model.
func (Ship) Transform(sync ShipSync) components.Transform {
	return components.Transform{Position: sync.Position, Rotation: sync.Rotation}
}

// Step implements Model. A ship whose aux fails Check stays as it is.
func (m Ship) Step(input ShipInput, sync ShipSync, aux ShipAux, world Collider, dt float64) ShipSync {
	if positive("dt", dt) != nil || m.Check(aux) != nil {
		return sync
	}
	sync.Rotation = sync.Rotation.Normalize()
	s := shipStep{input: input.usable(), sync: sync, aux: aux, dt: dt, spin: sync.AngularVelocity}
	s.start = s.toShip(sync.Velocity)

	s.moveGear(world)
	s.smoothAim()
	s.coast()
	if !s.parked() {
		s.fireThrusters()
		s.steer()
	}
	s.standOnGear()

	next := s.sync
	hull := ball{aux.Hull.Radius, aux.Hull.Bounce, aux.Hull.Friction}
	// The change alone is rotated back, so a coasting ship keeps its exact velocity.
	velocity := sync.Velocity.Add(sync.Rotation.Rotate(s.velocity.Sub(s.start)))
	next.Position, next.Velocity = hull.slide(world, sync.Position, velocity, dt)
	next.Rotation = sync.Rotation.Mul(rotationBy(s.spin.Scale(dt))).Normalize()
	next.AngularVelocity = s.spin
	felt := next.Velocity.Sub(sync.Velocity).Scale(1 / dt).Sub(s.input.Environment.Gravity)
	next.GForce = felt.Length() / earthGravity
	next.AngleOfAttack = angleOfAttack(next.Rotation.Inverse().Rotate(next.Velocity))
	return next
}

// shipStep is one step under way. Its vectors are in the ship's frame.
type shipStep struct {
	input ShipInput
	sync  ShipSync
	aux   ShipAux
	dt    float64

	start          vec3 // the velocity before the step
	velocity, spin vec3
	feet           [legCount]foot // the first sync.Gear.Feet are in use
	groundGap      float64        // under the lowest foot
	groundNormal   vec3           // summed over the legs with ground in reach
}

func (s *shipStep) toShip(v vec3) vec3 { return s.sync.Rotation.Inverse().Rotate(v) }

// parked reports whether the thrusters are off, to leave the weight on the gear.
func (s *shipStep) parked() bool {
	in := &s.input
	return s.sync.Gear.Feet > 0 && in.Up <= 0 && in.Forward == 0 && in.Right == 0
}

func (in ShipInput) usable() ShipInput {
	in.Forward, in.Right, in.Up = axis(in.Forward), axis(in.Right), axis(in.Up)
	in.Pitch, in.Yaw, in.Roll = axis(in.Pitch), axis(in.Yaw), axis(in.Roll)
	in.Aim, in.Environment = direction(in.Aim), in.Environment.usable()
	return in
}
