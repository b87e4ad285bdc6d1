package game

import (
	"fmt"
	"math"

	b2 "github.com/ByteArena/box2d"

	"github.com/aethernet-go/aether/physics/box2d"
)

// Sizes are in metres.
const (
	HalfWidth, HalfHeight, HalfGoal = 20.0, 12.0, 4.0
	BallRadius, HalfCrate           = 1.0, 0.5
	HalfCarLength, HalfCarWidth     = 1.0, 0.6
	maxCrates                       = 260
)

// Kind is what a body is.
type Kind uint8

// The kinds.
const (
	Car Kind = iota
	Ball
	Crate
	Walls
)

// Shape is all that a side needs to build a body and draw it.
type Shape struct {
	Kind Kind  `net:"enum=4"`
	Team uint8 `net:"enum=2"`
}

// Check refuses more crates than fit on the pitch.
func (r Rules) Check() error {
	if r.Crates < 0 || r.Crates > maxCrates {
		return fmt.Errorf("-crates %d is out of range; use 0 to %d", r.Crates, maxCrates)
	}
	return nil
}

// Corners returns the outline of the pitch.
func Corners() []box2d.Vec {
	const w, h, cut = HalfWidth, HalfHeight, 4
	return []box2d.Vec{
		{X: cut - w, Y: -h}, {X: w - cut, Y: -h}, {X: w, Y: cut - h}, {X: w, Y: h - cut},
		{X: w - cut, Y: h}, {X: cut - w, Y: h}, {X: -w, Y: h - cut}, {X: -w, Y: cut - h},
	}
}

func build(shape Shape, body *b2.B2Body) {
	fixture, box, circle := b2.MakeB2FixtureDef(), b2.MakeB2PolygonShape(), b2.MakeB2CircleShape()
	switch shape.Kind {
	case Car:
		box.SetAsBox(HalfCarLength, HalfCarWidth)
		fixture.Shape, fixture.Density = &box, 2
		body.SetLinearDamping(1.5)
		body.SetAngularDamping(6)
	case Ball:
		circle.M_radius = BallRadius
		fixture.Shape, fixture.Density, fixture.Restitution = &circle, 0.3, 0.7
		body.SetLinearDamping(0.4)
		body.SetAngularDamping(0.5)
	case Crate:
		box.SetAsBox(HalfCrate, HalfCrate)
		fixture.Shape, fixture.Density, fixture.Friction = &box, 0.5, 0.6
		body.SetLinearDamping(1)
		body.SetAngularDamping(1)
	case Walls:
		body.SetType(b2.B2BodyType.B2_staticBody)
		corners := Corners()
		for i, from := range corners {
			edge := b2.MakeB2EdgeShape()
			edge.Set(b2.B2Vec2(from), b2.B2Vec2(corners[(i+1)%len(corners)]))
			body.CreateFixture(&edge, 0)
		}
		return
	}
	body.CreateFixtureFromDef(&fixture)
}

// accelerate applies a tick of a car's engine, steering and grip.
func accelerate(car *box2d.Body, keys Controls, seconds float64) {
	sin, cos := math.Sincos(car.Angle)
	forward, sideways := float64(keys.Throttle)*20, -8*(car.Velocity.Y*cos-car.Velocity.X*sin)
	car.Velocity.X += (forward*cos - sideways*sin) * seconds
	car.Velocity.Y += (forward*sin + sideways*cos) * seconds
	car.Spin += float64(keys.Steer) * 20 * seconds
}
