package components

import "math"

// Quat is a rotation. It replicates as its three smallest components. The zero
// value counts as no rotation.
type Quat struct{ X, Y, Z, W float64 }

// Identity returns the rotation that changes nothing.
func Identity() Quat { return Quat{W: 1} }

// AxisAngle returns the rotation by angle radians about axis.
func AxisAngle(axis Vec3, angle float64) Quat {
	sin, cos := math.Sincos(angle / 2)
	v := axis.Normalize().Scale(sin)
	return Quat{v.X, v.Y, v.Z, cos}
}

func (q Quat) vector() Vec3 { return Vec3{q.X, q.Y, q.Z} }

func (q Quat) dot(o Quat) float64 { return q.vector().Dot(o.vector()) + float64(q.W*o.W) }

func (q Quat) orIdentity() Quat {
	if q == (Quat{}) {
		return Identity()
	}
	return q
}

// Mul returns the rotation that applies o and then q.
func (q Quat) Mul(o Quat) Quat {
	q, o = q.orIdentity(), o.orIdentity()
	a, b := q.vector(), o.vector()
	v := b.Scale(q.W).Add(a.Scale(o.W)).Add(a.Cross(b))
	return Quat{v.X, v.Y, v.Z, float64(q.W*o.W) - a.Dot(b)}
}

// Inverse returns the rotation that undoes q.
func (q Quat) Inverse() Quat { return Quat{-q.X, -q.Y, -q.Z, q.W} }

// Rotate returns v turned by q.
func (q Quat) Rotate(v Vec3) Vec3 {
	t := q.vector().Cross(v).Scale(2)
	return v.Add(t.Scale(q.W)).Add(q.vector().Cross(t))
}

// Normalize returns q at length 1.
func (q Quat) Normalize() Quat {
	length := math.Sqrt(q.dot(q))
	if length == 0 {
		return Identity()
	}
	return Quat{q.X / length, q.Y / length, q.Z / length, q.W / length}
}

// Angle returns the radians between two rotations, from 0 to π.
func (q Quat) Angle(o Quat) float64 {
	between := q.Inverse().Mul(o)
	return 2 * math.Atan2(between.vector().Length(), math.Abs(between.W))
}

// Slerp returns the rotation a fraction t of the short way from q to o. A t
// above 1 carries on past o.
func (q Quat) Slerp(o Quat, t float64) Quat {
	between := q.Inverse().Mul(o)
	axis := between.vector()
	if between.W < 0 {
		axis = axis.Scale(-1)
	}
	angle := 2 * math.Atan2(axis.Length(), math.Abs(between.W))
	return q.Mul(AxisAngle(axis, angle*t))
}
