package schema

import "math"

// The conversions around products keep processors from fusing them with the
// next sum, so that every machine gets the same lanes.

// PackRotation writes the index of the largest component and the other three,
// as steps of which top make 1/√2. It leaves them and returns false if q is not finite.
func PackRotation(lanes *[4]int64, q *[4]float64, top int64, real int) bool {
	x, y, z, w := float64(q[0]*q[0]), float64(q[1]*q[1]), float64(q[2]*q[2]), float64(q[3]*q[3])
	squared := x + y + z + w
	if !(squared > 1e-24 && squared < math.MaxFloat64) {
		if squared <= 1e-24 {
			*lanes = [4]int64{int64(real)}
		}
		return squared <= 1e-24
	}
	largest, a, b, c, most := 3, q[0], q[1], q[2], w
	if z > most {
		largest, c, most = 2, q[3], z
	}
	if y > most {
		largest, b, c, most = 1, q[2], q[3], y
	}
	if x > most {
		largest, a, b, c = 0, q[1], q[2], q[3]
	}
	scale := math.Copysign(float64(top)*math.Sqrt(2/squared), q[largest])
	*lanes = [4]int64{int64(largest), round(a * scale), round(b * scale), round(c * scale)}

	// Rounding can leave the dropped component no longer the largest, and
	// then packing the result again would give other lanes.
	for {
		i, j, k := lanes[1]*lanes[1], lanes[2]*lanes[2], lanes[3]*lanes[3]
		rival := max(i, j, k)
		if 2*top*top-i-j-k > rival+rival>>20 {
			return true
		}
		lane := &lanes[3]
		switch rival {
		case i:
			lane = &lanes[1]
		case j:
			lane = &lanes[2]
		}
		*lane -= *lane>>63 | 1
	}
}

func round(v float64) int64 { return int64(math.RoundToEven(v)) }

// quat is four components that travel in registers, which an array's do not.
type quat struct{ a, b, c, d float64 }

// expand returns all four components, in steps.
func expand(lanes *[4]int64, top int64) quat {
	i, j, k := lanes[1], lanes[2], lanes[3]
	a, b, c, dropped := float64(i), float64(j), float64(k), math.Sqrt(float64(max(0, 2*top*top-i*i-j*j-k*k)))
	switch lanes[0] {
	case 0:
		return quat{dropped, a, b, c}
	case 1:
		return quat{a, dropped, b, c}
	case 2:
		return quat{a, b, dropped, c}
	}
	return quat{a, b, c, dropped}
}

// UnpackRotation undoes PackRotation.
func UnpackRotation(lanes *[4]int64, top int64) [4]float64 {
	var q [4]float64
	unpackRotation(&q, lanes, top)
	return q
}

func unpackRotation(dst *[4]float64, lanes *[4]int64, top int64) {
	q, unit := expand(lanes, top), math.Sqrt(float64(2*top*top))
	dst[0], dst[1], dst[2], dst[3] = q.a/unit, q.b/unit, q.c/unit, q.d/unit
}

// Turn returns the angle between two packed rotations.
func Turn(a, b *[4]int64, top int64) float64 {
	_, half := arc(UnpackRotation(a, top), UnpackRotation(b, top))
	return 2 * half
}

// Reframe returns the lanes that a rotation would have with another component dropped.
func Reframe(lanes [4]int64, dropped, top int64) [4]int64 {
	for i := 1; i < 4; i++ {
		lanes[i] = min(max(lanes[i], -2*top), 2*top)
	}
	all := expand(&lanes, top)
	q := [4]float64{all.a, all.b, all.c, all.d}
	sign, next := math.Copysign(1, q[dropped&3]), 1
	for i, v := range q {
		if int64(i) != dropped&3 {
			lanes[next] = round(sign * v)
			next++
		}
	}
	lanes[0] = dropped
	return lanes
}

func dot(a, b [4]float64) float64 {
	return float64(a[0]*b[0]) + float64(a[1]*b[1]) + float64(a[2]*b[2]) + float64(a[3]*b[3])
}

func combine(a [4]float64, s float64, b [4]float64, t float64) [4]float64 {
	return [4]float64{
		float64(a[0]*s) + float64(b[0]*t), float64(a[1]*s) + float64(b[1]*t),
		float64(a[2]*s) + float64(b[2]*t), float64(a[3]*s) + float64(b[3]*t),
	}
}

// unit normalizes q, and takes zero for no rotation.
func unit(q [4]float64, real int) [4]float64 {
	length := math.Sqrt(dot(q, q))
	if length == 0 {
		q[real], length = 1, 1
	}
	return combine(q, 1/length, q, 0)
}

// arc returns b on a's side of the sphere, and the angle between them there,
// which is half the angle between the rotations.
func arc(a, b [4]float64) ([4]float64, float64) {
	if dot(a, b) < 0 {
		b = combine(b, -1, b, 0)
	}
	apart, together := combine(a, 1, b, -1), combine(a, 1, b, 1)
	return b, 2 * math.Atan2(math.Sqrt(dot(apart, apart)), math.Sqrt(dot(together, together)))
}

// Slerp turns a towards b by a fraction t. real is the position of W.
func Slerp(a, b [4]float64, t float64, real int) [4]float64 {
	slerp(&a, &b, t, real)
	return a
}

// slerp leaves the result in p. The small turn between two snapshots takes a short series, where any other takes trigonometry.
func slerp(p, q *[4]float64, t float64, real int) {
	a, b := quat{p[0], p[1], p[2], p[3]}, quat{q[0], q[1], q[2], q[3]}
	if a == b {
		return
	}
	cosine := a.dot(b)
	x := math.Abs(cosine) - 1
	if !(x > -0.02 && math.Abs(a.dot(a)-1)+math.Abs(b.dot(b)-1) < 1e-6 && math.Abs(t-0.5) <= 1) {
		*p = slerpFar(*p, *q, t, real)
		return
	}
	s := sineRatio(1-t, x)
	if t = sineRatio(t, x); cosine < 0 {
		t = -t
	}
	p[0], p[1] = float64(a.a*s)+float64(b.a*t), float64(a.b*s)+float64(b.b*t)
	p[2], p[3] = float64(a.c*s)+float64(b.c*t), float64(a.d*s)+float64(b.d*t)
}

func (p quat) dot(q quat) float64 {
	return float64(p.a*q.a) + float64(p.b*q.b) + float64(p.c*q.c) + float64(p.d*q.d)
}

// sineRatio returns sin(t θ) / sin θ, to eight places, from x = cos θ - 1.
func sineRatio(t, x float64) float64 {
	square := float64(t * t)
	sum := 1 + float64((square-9)*x*(1.0/21))
	sum = 1 + float64((square-4)*x*(1.0/10)*sum)
	return t * (1 + float64((square-1)*x*(1.0/3)*sum))
}

func slerpFar(a, b [4]float64, t float64, real int) [4]float64 {
	a = unit(a, real)
	b, angle := arc(a, unit(b, real))
	if angle < 1e-6 {
		return unit(combine(a, 1-t, b, t), real)
	}
	return unit(combine(a, math.Sin((1-t)*angle), b, math.Sin(t*angle)), real)
}
