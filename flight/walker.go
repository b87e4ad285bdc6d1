package flight

import (
	"cmp"
	"fmt"

	"github.com/aethernet-go/aether/components"
)

// Walker is the Model of someone on foot. It stands against the local gravity,
// so it can walk around a planetoid. Air does not slow it.
type Walker struct{}

// WalkerInput is what the player asks for in one tick.
type WalkerInput struct {
	Forward, Right float64 `net:"min=-1,max=1,bits=8"`
	// Aim is the unit direction, in the world, to face; zero for no change.
	Aim  components.Vec3 `net:"min=-1,max=1,bits=16"`
	Jump bool            `net:"press"`
	// Environment is set by Sample. It is not sent: each side samples its own.
	Environment Environment `net:"-"`
}

// WalkerSync is the state that changes every tick.
type WalkerSync struct {
	Position components.Vec3 `net:"step=0.001,tolerance=0.02"`
	Rotation components.Quat `net:"bits=10,tolerance=0.05"`
	Velocity components.Vec3 `net:"step=0.01,tolerance=1000000"`
	Grounded bool
}

// WalkerAux is the state that seldom changes. Start from DefaultWalker.
type WalkerAux struct {
	// Radius is that of the sphere that collides, around Position.
	Radius           float64
	Speed, JumpSpeed float64
	Acceleration     float64
}

// DefaultWalker returns a person at a run.
func DefaultWalker() WalkerAux {
	return WalkerAux{Radius: 0.5, Speed: 6, JumpSpeed: 5, Acceleration: 40}
}

const (
	// minWalkableCos allows slopes up to about 45°.
	minWalkableCos = 0.7
	// stepDown is the drop that a walker follows without leaving the ground.
	stepDown = 0.2
)

// Step implements Model. A walker whose aux fails Check stays as it is.
func (m Walker) Step(input WalkerInput, sync WalkerSync, aux WalkerAux, world Collider, dt float64) WalkerSync {
	if positive("dt", dt) != nil || m.Check(aux) != nil {
		return sync
	}
	env := input.Environment.usable()
	up, known := env.up()
	if !known {
		up = sync.Rotation.Rotate(bodyUp()).Normalize()
	}
	sync.Rotation = standing(sync.Rotation, direction(input.Aim), up)

	probe := Sweep{sync.Position, up.Scale(-2 * skin), aux.Radius}
	if sync.Grounded {
		probe.Move = up.Scale(-stepDown)
	}
	ground, ok := trace(world, probe)
	sync.Grounded = ok && ground.Normal.Dot(up) >= minWalkableCos && sync.Velocity.Dot(ground.Normal) < aux.Speed/2

	if sync.Grounded {
		gap := mul(ground.Fraction, probe.Move.Length())
		sync.Position = sync.Position.Add(up.Scale(skin + ground.Depth - gap))
		stick := sync.Rotation.Rotate(limitLength(vec(axis(input.Right), 0, -axis(input.Forward)), 1))
		wanted := flatten(stick, ground.Normal).Normalize().Scale(aux.Speed * stick.Length())
		along := flatten(sync.Velocity, ground.Normal)
		sync.Velocity = along.Add(limitLength(wanted.Sub(along), aux.Acceleration*dt))
		if input.Jump {
			sync.Velocity, sync.Grounded = sync.Velocity.Add(up.Scale(aux.JumpSpeed)), false
		}
	} else {
		sync.Velocity = sync.Velocity.Add(env.Gravity.Scale(dt))
	}
	sync.Position, sync.Velocity = ball{radius: aux.Radius}.slide(world, sync.Position, sync.Velocity, dt)
	return sync
}

// standing returns the upright rotation that faces the aim, or else keeps its heading.
func standing(rotation quat, aim, up vec3) quat {
	for _, forward := range [...]vec3{aim, rotation.Rotate(bodyForward())} {
		if level := flatten(forward, up); level.Length() > 1e-3 {
			return Facing(level, up)
		}
	}
	return Facing(flatten(rotation.Rotate(bodyUp()), up), up)
}

// Sample implements Model.
func (Walker) Sample(input WalkerInput, sync WalkerSync, field Field) WalkerInput {
	input.Environment = environmentAt(field, sync.Position)
	return input
}

// Transform implements Model.
func (Walker) Transform(sync WalkerSync) components.Transform {
	return components.Transform{Position: sync.Position, Rotation: sync.Rotation}
}

// Check implements Model.
func (Walker) Check(a WalkerAux) error {
	err := cmp.Or(positive("Radius", a.Radius), positive("Speed", a.Speed),
		notNegative("JumpSpeed", a.JumpSpeed), notNegative("Acceleration", a.Acceleration))
	if err != nil {
		return fmt.Errorf("flight: WalkerAux.%w (start from DefaultWalker)", err)
	}
	return nil
}
