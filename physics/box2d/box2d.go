package box2d

import (
	"errors"
	"fmt"
	"math"

	b2 "github.com/ByteArena/box2d"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/physics"
)

// Vec is a place or a speed in the plane. It converts to and from Box2D's own.
type Vec struct{ X, Y float64 }

// Body is a body's motion. Predicted code pushes it by changing Velocity or Spin, which wakes it.
type Body struct {
	Position Vec     `net:"step=0.001,tolerance=0.01"`
	Angle    float64 `net:"step=0.001,angle,tolerance=0.01"`
	// Velocity is that of the centre of mass. Spin is in radians a second.
	Velocity Vec     `net:"step=0.01,tolerance=0.1"`
	Spin     float64 `net:"step=0.01,tolerance=0.1"`
	// calm counts the ticks for which it has hardly moved, or says that it sleeps. The sides need not agree on when that starts.
	calm uint8 `net:"min=0,max=127,tolerance=127"`
}

const sleeping = 127

// Asleep reports whether the body has come to rest, and costs nothing until something wakes it.
func (b Body) Asleep() bool { return b.calm == sleeping && !b.moves() }

func (b *Body) moves() bool { return b.Velocity != Vec{} || b.Spin != 0 }

// Config holds Box2D's settings and the kit's. The zero value is a world seen from above, in metres.
type Config struct {
	Gravity Vec
	// VelocityIterations and PositionIterations are the solver's: 8 and 3.
	VelocityIterations, PositionIterations int
	// SleepSpeed is the speed that touching bodies must all stay under for half a second to fall asleep: 0.05.
	SleepSpeed float64
	// Physics holds the kit's settings.
	Physics physics.Config
}

// New returns the physics plugin on Box2D. S is the game's component that says what a body is, often just a kind.
//
// Every side calls build for each body, so it must depend on the shape alone. It is handed a dynamic body with no fixtures, and
// may give it any, and set its type, damping, gravity scale and flags. It must not keep the body, or make joints.
func New[S comparable](net *aether.Plugin, config Config, build func(shape S, body *b2.B2Body)) *physics.World[Body, S] {
	err := config.check()
	if build == nil {
		err = errors.New("box2d: the function that builds bodies is nil; pass one")
	}
	return physics.New(net, &engine[S]{solver: newSolver(config, net.IsServer()), build: build, err: err}, config.Physics)
}

func (c *Config) check() error {
	switch sum := c.Gravity.X + c.Gravity.Y + c.SleepSpeed; {
	case math.IsNaN(sum) || math.IsInf(sum, 0) || c.SleepSpeed < 0:
		return fmt.Errorf("box2d: Config.Gravity is %v and SleepSpeed %v; both must be finite, and the speed not negative", c.Gravity, c.SleepSpeed)
	case min(c.VelocityIterations, c.PositionIterations) < 0 || max(c.VelocityIterations, c.PositionIterations) > 1000:
		return fmt.Errorf("box2d: Config has %d velocity and %d position iterations; use 1 to 1,000, or zero for the default", c.VelocityIterations, c.PositionIterations)
	}
	return nil
}

type engine[S any] struct {
	*solver
	build func(S, *b2.B2Body)
	err   error
}

// Err returns the mistake in the config.
func (e *engine[S]) Err() error { return e.err }

// Create implements physics.Engine.
func (e *engine[S]) Create(shape S) (_ physics.Collider[Body], err error) {
	// Box2D panics at a shape that it cannot use.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("box2d: building the body panicked with %q; check its sizes, and that each polygon is convex", fmt.Sprint(cause))
		}
	}()
	def := b2.MakeB2BodyDef()
	// An inactive body stays out of Box2D's own broad phase.
	def.Type, def.Active = b2.B2BodyType.B2_dynamicBody, false
	body := b2.NewB2Body(&def, &e.world)
	e.build(shape, body)
	return newCollider(body), nil
}
