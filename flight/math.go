package flight

import (
	"math"

	"github.com/aethernet-go/aether/components"
)

// This package keeps to + - * / and Sqrt, which IEEE 754 defines to the bit.
// Go's Sin, Atan, Exp and Pow differ between processors.

type (
	vec3 = components.Vec3
	quat = components.Quat
)

func vec(x, y, z float64) vec3 { return vec3{X: x, Y: y, Z: z} }

func bodyRight() vec3   { return vec3{X: 1} }
func bodyUp() vec3      { return vec3{Y: 1} }
func bodyForward() vec3 { return vec3{Z: -1} }

// mul is for a product that goes into a sum. The conversion stops the compiler
// from fusing the two, which it does on some processors only.
func mul(a, b float64) float64 { return float64(a * b) }

func hypot(a, b float64) float64 { return math.Sqrt(mul(a, a) + mul(b, b)) }

func clamp(v, low, high float64) float64 { return min(max(v, low), high) }

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func finiteVec(v vec3) bool { return finite(v.Dot(v)) }

// axis returns a control from -1 to 1, whatever a client put in it.
func axis(v float64) float64 {
	if math.IsNaN(v) {
		return 0
	}
	return clamp(v, -1, 1)
}

// direction returns v at length 1, or zero if v points nowhere.
func direction(v vec3) vec3 {
	if !finiteVec(v) {
		return vec3{}
	}
	return v.Normalize()
}

func limitLength(v vec3, limit float64) vec3 {
	if length := v.Length(); length > limit {
		return v.Scale(limit / length)
	}
	return v
}

// flatten returns v without its part along the unit vector normal.
func flatten(v, normal vec3) vec3 { return v.Sub(normal.Scale(v.Dot(normal))) }

// atan2 is math.Atan2 to within 1e-10.
func atan2(y, x float64) float64 {
	radius := hypot(x, y)
	if radius == 0 {
		return 0
	}
	// Halving the angle three times makes the series short.
	tan := math.Abs(y) / (radius + math.Abs(x))
	tan /= 1 + hypot(1, tan)
	tan /= 1 + hypot(1, tan)
	series := 0.0
	for n := 13.0; n > 0; n -= 2 {
		series = 1/n - mul(tan*tan, series)
	}
	angle := mul(8*tan, series)
	if x < 0 {
		angle = math.Pi - angle
	}
	return math.Copysign(angle, y)
}

// turnBetween returns the axis, scaled by the angle, that turns one unit vector
// to another. Opposite vectors turn about fallback.
func turnBetween(from, to, fallback vec3) vec3 {
	cross, cos := from.Cross(to), from.Dot(to)
	if cos < 0 && cross.Length() < 1e-6 {
		return fallback.Scale(math.Pi)
	}
	return cross.Normalize().Scale(atan2(cross.Length(), cos))
}

// rotationBy returns the rotation about turn by its length, to within 1e-13 up
// to half a revolution.
func rotationBy(turn vec3) quat {
	halfSquared := turn.Dot(turn) / 4
	sinOverHalf, cos := 1.0, 1.0
	for n := 18.0; n > 0; n -= 2 {
		sinOverHalf = 1 - mul(halfSquared, sinOverHalf)/(n*(n+1))
		cos = 1 - mul(halfSquared, cos)/(n*(n-1))
	}
	v := turn.Scale(sinOverHalf / 2)
	return quat{X: v.X, Y: v.Y, Z: v.Z, W: cos}.Normalize()
}

// Facing returns the rotation that points a body along forward, with its top as
// near to up as that allows. Unlike components.AxisAngle, it gives the same bits
// on every platform, so use it for scenery that each side builds for itself.
func Facing(forward, up components.Vec3) components.Quat {
	if forward = direction(forward); forward == (vec3{}) {
		forward = bodyForward()
	}
	pointed := rotationBy(turnBetween(bodyForward(), forward, bodyUp()))
	top := pointed.Inverse().Rotate(direction(up))
	if hypot(top.X, top.Y) < 1e-6 {
		return pointed
	}
	return pointed.Mul(rotationBy(vec3{Z: atan2(-top.X, top.Y)}))
}
