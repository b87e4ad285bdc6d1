package flight

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	testRate = 60
	testDT   = 1.0 / testRate
	testG    = 9.8
)

// rig flies a ship as a predicting peer does: it samples, steps, and rounds the
// state to 1/1024 of each field's step.
type rig struct {
	ShipSync
	aux   ShipAux
	world Collider
	field Field
	dt    float64
}

func inSpace(at vec3) *rig {
	return &rig{ShipSync: ShipSync{Position: at}, aux: DefaultShip(), dt: testDT}
}

func inGravity(at vec3, air float64) *rig {
	r := inSpace(at)
	r.field = Directional{Gravity: vec3{Y: -testG}, AirDensity: air}
	return r
}

// overPad starts above a pad whose top is at origin.
func overPad(origin vec3, height float64) *rig {
	r := inGravity(origin.Add(vec3{Y: height}), 1.2)
	r.world = Box{Center: origin.Sub(vec3{Y: 1}), HalfSize: vec(15, 1, 15)}
	return r
}

func (r *rig) fly(seconds float64, input ShipInput, afterTick ...func()) {
	for range int(math.Round(seconds / r.dt)) {
		r.ShipSync = roundShip(Ship{}.Step(Ship{}.Sample(input, r.ShipSync, r.field), r.ShipSync, r.aux, r.world, r.dt))
		for _, watch := range afterTick {
			watch()
		}
	}
}

func (r *rig) nose() vec3 { return r.Rotation.Rotate(bodyForward()) }
func (r *rig) top() vec3  { return r.Rotation.Rotate(bodyUp()) }

func roundShip(s ShipSync) ShipSync {
	round := func(v, step float64) float64 { return math.Round(v/(step/1024)) * (step / 1024) }
	roundVec := func(v vec3, step float64) vec3 { return vec(round(v.X, step), round(v.Y, step), round(v.Z, step)) }
	s.Position, s.Velocity = roundVec(s.Position, 0.001), roundVec(s.Velocity, 0.01)
	s.AngularVelocity, s.Aim = roundVec(s.AngularVelocity, 0.001), roundVec(s.Aim, 0.001)
	s.GForce, s.AngleOfAttack = round(s.GForce, 0.01), round(s.AngleOfAttack, 0.001)
	s.Gear.Extension = round(s.Gear.Extension, 0.01)
	const step = math.Sqrt2 / 4094
	q := s.Rotation
	s.Rotation = quat{X: round(q.X, step), Y: round(q.Y, step), Z: round(q.Z, step), W: round(q.W, step)}.Normalize()
	return s
}

func nearAndFar(t *testing.T, test func(t *testing.T, origin vec3)) {
	t.Run("at the origin", func(t *testing.T) { test(t, vec3{}) })
	t.Run("1e9 m out", func(t *testing.T) { test(t, vec(1e9, 1e9, -1e9)) })
}

func requireNear(t *testing.T, want, got vec3, within float64) {
	t.Helper()
	require.LessOrEqual(t, got.Sub(want).Length(), within, "want %v, got %v", want, got)
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(6, 6)) }

func randomVec(r *rand.Rand, half float64) vec3 {
	return vec(2*r.Float64()-1, 2*r.Float64()-1, 2*r.Float64()-1).Scale(half)
}

// asteroids returns balls and blocks, about one to each 100 m cube.
func asteroids(origin vec3, count int) (shapes []Collider, half float64) {
	r, half := seeded(), 50*math.Cbrt(float64(count))
	for i := range count {
		at := origin.Add(randomVec(r, half))
		if i%2 == 0 {
			shapes = append(shapes, Sphere{at, 2 + 20*r.Float64()})
		} else {
			shapes = append(shapes, Box{at, absVec(randomVec(r, 20)), Facing(randomVec(r, 1), randomVec(r, 1))})
		}
	}
	return shapes, half
}

func mustSet(t testing.TB, shapes ...Collider) *Set {
	set, err := NewSet(shapes...)
	require.NoError(t, err)
	return set
}

// counted counts the traces that reach a collider.
type counted struct {
	Collider
	traces *int
}

func (c counted) Trace(sweep Sweep) (Hit, bool) {
	*c.traces++
	return c.Collider.Trace(sweep)
}

func (c counted) Bounds() (low, high vec3) { return c.Collider.(Bounded).Bounds() }
