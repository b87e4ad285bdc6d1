package flight

import (
	"cmp"
	"errors"
	"math"

	"github.com/aethernet-go/aether/components"
)

// Sphere is a solid ball, or a round Region.
type Sphere struct {
	Center components.Vec3
	Radius float64
}

// Trace implements Collider.
func (s Sphere) Trace(sweep Sweep) (Hit, bool) {
	sweep.From = sweep.From.Sub(s.Center)
	return traceConvex(sweep, func(p vec3) (float64, vec3) {
		length := p.Length()
		if length == 0 {
			return -s.Radius, bodyUp()
		}
		return length - s.Radius, p.Scale(1 / length)
	})
}

// Bounds implements Bounded.
func (s Sphere) Bounds() (low, high components.Vec3) {
	reach := vec(s.Radius, s.Radius, s.Radius)
	return s.Center.Sub(reach), s.Center.Add(reach)
}

// Contains implements Region.
func (s Sphere) Contains(p components.Vec3) bool { return p.Sub(s.Center).Length() <= s.Radius }

func (s Sphere) check() error {
	return cmp.Or(point("Sphere.Center", s.Center), positive("Sphere.Radius", s.Radius))
}

// Box is a solid block, or a Region of that shape.
type Box struct {
	Center components.Vec3
	// HalfSize is the distance from the centre to the faces, before Rotation.
	HalfSize components.Vec3
	Rotation components.Quat
}

// Trace implements Collider.
func (b Box) Trace(sweep Sweep) (Hit, bool) {
	sweep.From, sweep.Move = b.local(sweep.From), b.Rotation.Inverse().Rotate(sweep.Move)
	hit, ok := traceConvex(sweep, b.surface)
	if !ok {
		return Hit{}, false
	}
	hit.Normal = b.Rotation.Rotate(hit.Normal)
	return hit, true
}

func (b Box) local(p vec3) vec3 { return b.Rotation.Inverse().Rotate(p.Sub(b.Center)) }

func (b Box) surface(p vec3) (distance float64, normal vec3) {
	beyond := absVec(p).Sub(b.HalfSize)
	outside := maxVec(beyond, vec3{})
	switch distance = max(beyond.X, beyond.Y, beyond.Z); {
	case distance > contactGap:
		distance, normal = outside.Length(), outside.Normalize()
	case distance == beyond.Y:
		normal.Y = 1
	case distance == beyond.X:
		normal.X = 1
	default:
		normal.Z = 1
	}
	return distance, vec(math.Copysign(normal.X, p.X), math.Copysign(normal.Y, p.Y), math.Copysign(normal.Z, p.Z))
}

// Bounds implements Bounded.
func (b Box) Bounds() (low, high components.Vec3) {
	reach := absVec(b.Rotation.Rotate(vec3{X: b.HalfSize.X})).
		Add(absVec(b.Rotation.Rotate(vec3{Y: b.HalfSize.Y}))).
		Add(absVec(b.Rotation.Rotate(vec3{Z: b.HalfSize.Z})))
	return b.Center.Sub(reach), b.Center.Add(reach)
}

// Contains implements Region.
func (b Box) Contains(p components.Vec3) bool {
	distance, _ := b.surface(b.local(p))
	return distance <= 0
}

func (b Box) check() error {
	q := b.Rotation
	if length := hypot(hypot(q.X, q.Y), hypot(q.Z, q.W)); q != (quat{}) && !(math.Abs(length-1) < 1e-6) {
		return errors.New("Box.Rotation is not of length 1; call Normalize on it")
	}
	return cmp.Or(point("Box.Center", b.Center), positive("Box.HalfSize.X", b.HalfSize.X),
		positive("Box.HalfSize.Y", b.HalfSize.Y), positive("Box.HalfSize.Z", b.HalfSize.Z))
}

// Plane is endless ground: everything behind it is solid, or in its Region.
type Plane struct {
	Point components.Vec3
	// Normal points out of the ground. It may have any length but zero.
	Normal components.Vec3
}

// Trace implements Collider.
func (p Plane) Trace(sweep Sweep) (Hit, bool) {
	normal := p.Normal.Normalize()
	sweep.From = sweep.From.Sub(p.Point)
	return traceConvex(sweep, func(at vec3) (float64, vec3) { return at.Dot(normal), normal })
}

// Contains implements Region.
func (p Plane) Contains(at components.Vec3) bool { return at.Sub(p.Point).Dot(p.Normal) <= 0 }

func (p Plane) check() error {
	return cmp.Or(point("Plane.Point", p.Point), positive("the length of Plane.Normal", p.Normal.Length()))
}

const (
	contactGap = 1e-6
	// A graze halves its gap with each advance; anything else takes a few.
	maxAdvances = 64
)

// traceConvex advances the sphere to the plane that touches the shape's nearest
// point, again and again. A convex shape lies wholly behind that plane, so no
// speed can skip it. surface gives the signed distance and the outward normal.
// Shapes pass a sweep relative to themselves, which keeps its precision far
// from the origin.
func traceConvex(sweep Sweep, surface func(vec3) (float64, vec3)) (Hit, bool) {
	fraction := 0.0
	for advance := 0; ; advance++ {
		distance, normal := surface(sweep.At(fraction))
		gap := distance - sweep.Radius
		if gap <= contactGap || advance == maxAdvances {
			hit := Hit{Fraction: fraction, Normal: normal}
			if advance == 0 {
				hit.Depth = max(-gap, 0)
			}
			return hit, true
		}
		closing := -sweep.Move.Dot(normal)
		fraction += gap / closing
		if approaches := closing > 0 && fraction <= 1; !approaches {
			return Hit{}, false
		}
	}
}

func absVec(v vec3) vec3    { return vec(math.Abs(v.X), math.Abs(v.Y), math.Abs(v.Z)) }
func minVec(a, b vec3) vec3 { return vec(min(a.X, b.X), min(a.Y, b.Y), min(a.Z, b.Z)) }
func maxVec(a, b vec3) vec3 { return vec(max(a.X, b.X), max(a.Y, b.Y), max(a.Z, b.Z)) }
