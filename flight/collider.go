package flight

import "github.com/aethernet-go/aether/components"

// Collider is solid scenery. Sphere, Box, Plane and Set are ready; a game with
// terrain or meshes writes its own.
type Collider interface {
	// Trace returns the first contact of a moving sphere. A sphere that starts
	// in contact hits at Fraction 0, whichever way it moves. The same sweep
	// must give the same bits on the server and on its clients.
	Trace(sweep Sweep) (hit Hit, ok bool)
}

// Bounded is a Collider of limited size, which a Set can pass over when a sweep
// is far from it.
type Bounded interface {
	Collider
	// Bounds returns the corners of a box along the world's axes that holds it.
	Bounds() (low, high components.Vec3)
}

// Sweep is a sphere that moves from From to From + Move. With no Radius it is a ray.
type Sweep struct {
	From, Move components.Vec3
	Radius     float64
}

// At returns the sphere's centre a fraction of the way along.
func (s Sweep) At(fraction float64) components.Vec3 { return s.From.Add(s.Move.Scale(fraction)) }

// Hit is where a sweep first touches.
type Hit struct {
	// Fraction is the part of the move before contact, from 0 to 1.
	Fraction float64
	// Normal has length 1 and points out of the surface.
	Normal components.Vec3
	// Depth is how far along Normal a sphere that starts inside must go to get out.
	Depth float64
	// Index is the place in a Set of the collider that was hit.
	Index int
}

func trace(world Collider, sweep Sweep) (Hit, bool) {
	if world == nil {
		return Hit{}, false
	}
	return world.Trace(sweep)
}
