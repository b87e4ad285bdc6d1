package workload

import (
	"math"

	"github.com/aethernet-go/aether/components"
)

// random is Marsaglia's 32-bit xorshift, which is easy to repeat exactly in
// another language when comparing with another library.
type random uint32

// next returns a number from 0 up to 1.
func (r *random) next() float64 {
	*r ^= *r << 13
	*r ^= *r >> 17
	*r ^= *r << 5
	return float64(*r) / (1 << 32)
}

func (r *random) between(low, high float64) float64 { return low + (high-low)*r.next() }

func (r *random) inCube(half float64) components.Vec3 {
	return components.Vec3{X: r.between(-half, half), Y: r.between(-half, half), Z: r.between(-half, half)}
}

func (r *random) direction() components.Vec3 {
	y := r.between(-1, 1)
	x, z := r.onCircle(math.Sqrt(1 - y*y))
	return components.Vec3{X: x, Y: y, Z: z}
}

func (r *random) inDisc() (x, y float64) { return r.onCircle(math.Sqrt(r.next())) }

func (r *random) onCircle(radius float64) (x, y float64) {
	sin, cos := math.Sincos(r.between(0, 2*math.Pi))
	return radius * cos, radius * sin
}
