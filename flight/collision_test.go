package flight

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/netid"
)

func TestShapesAreHitWhereGeometrySays(t *testing.T) {
	nearAndFar(t, func(t *testing.T, origin vec3) {
		cube := Box{Center: origin, HalfSize: vec(1, 1, 1)}
		turned := Box{origin, vec(1, 1, 3), Facing(bodyRight(), bodyUp())}
		for name, c := range map[string]struct {
			shape          Collider
			from           vec3
			radius, travel float64
			normal         vec3
		}{
			"sphere":     {Sphere{origin, 4}, vec(10, 3, 0), 1, 6, vec(0.8, 0.6, 0)},
			"plane":      {Plane{origin, vec3{X: 5}}, vec(10, 3, 0), 1, 9, bodyRight()},
			"face":       {cube, vec(10, 0.5, 0), 1, 8, bodyRight()},
			"ray":        {cube, vec(10, 0.5, 0), 0, 9, bodyRight()},
			"edge":       {cube, vec(10, -1.6, 0), 1, 8.2, vec(0.8, -0.6, 0)},
			"corner":     {cube, vec(10, 3, 3), 3, 8, vec(1, 2, 2).Normalize()},
			"turned box": {turned, vec(10, 0, 0), 1, 6, bodyRight()},
		} {
			hit, ok := c.shape.Trace(Sweep{origin.Add(c.from), vec3{X: -100}, c.radius})
			require.True(t, ok, name)
			assert.InDelta(t, c.travel, 100*hit.Fraction, 1e-5, name)
			requireNear(t, c.normal, hit.Normal, 1e-5)
			for _, move := range []float64{100, 0, 0.01 - c.travel} {
				_, ok = c.shape.Trace(Sweep{origin.Add(c.from), vec3{X: move}, c.radius})
				assert.False(t, ok, name)
			}
		}
		_, ok := cube.Trace(Sweep{origin.Add(vec(10, 1.8, 1.8)), vec3{X: -100}, 1})
		assert.False(t, ok, "a sphere passes an edge that its bounding cube would hit")
	})
}

func TestNothingTunnelsAtTenKilometresASecond(t *testing.T) {
	nearAndFar(t, func(t *testing.T, origin vec3) {
		random := seeded()
		for _, wall := range []Collider{Box{Center: origin, HalfSize: vec(0.005, 50, 50)}, Sphere{origin, 0.1}, Plane{origin, bodyRight()}} {
			for range 200 {
				r := inSpace(origin.Add(vec3{X: 10 + 500*random.Float64()}))
				r.world, r.Velocity = mustSet(t, wall), vec3{X: -10_000}.Add(randomVec(random, 5))
				r.fly(0.2, ShipInput{Decoupled: true})
				require.Greater(t, r.Position.X, origin.X)
				require.Positive(t, r.Velocity.X)
			}
		}
	})
}

func TestShipNeverLeavesAClosedRoomOfThinWalls(t *testing.T) {
	nearAndFar(t, func(t *testing.T, origin vec3) {
		var walls []Collider
		for _, side := range []vec3{{X: 1}, {X: -1}, {Y: 1}, {Y: -1}, {Z: 1}, {Z: -1}} {
			walls = append(walls, Box{Center: origin.Add(side.Scale(10)), HalfSize: vec(11, 11, 11).Sub(absVec(side).Scale(10.99))})
		}
		random, r := seeded(), inGravity(origin, 1.2)
		r.world = mustSet(t, walls...)
		for range 200 {
			r.Velocity = randomVec(random, 1).Normalize().Scale(10_000)
			r.fly(0.5, ShipInput{Forward: 1, Aim: randomVec(random, 1), GearDown: random.IntN(2) == 0}, func() {
				at := absVec(r.Position.Sub(origin))
				require.LessOrEqual(t, max(at.X, at.Y, at.Z), 8.0)
			})
		}
	})
}

func TestShipThatStartsInsideSceneryIsPutOutside(t *testing.T) {
	r := inSpace(vec3{X: 3})
	r.world = Sphere{Radius: 10}
	r.fly(testDT, ShipInput{})
	requireNear(t, vec3{X: 12}, r.Position, 0.002)
	assert.Zero(t, r.Velocity.Length())
}

func TestSetFindsWhatTryingEveryShapeFindsAndTriesFew(t *testing.T) {
	nearAndFar(t, func(t *testing.T, origin vec3) {
		const sweeps = 300
		shapes, half := asteroids(origin, 2000)
		tried, hits := 0, 0
		watched := make([]Collider, len(shapes))
		for i, shape := range shapes {
			watched[i] = counted{shape, &tried}
		}
		set, random := mustSet(t, watched...), seeded()
		for range sweeps {
			sweep := Sweep{origin.Add(randomVec(random, half)), randomVec(random, 300), 4 * random.Float64()}
			want, wantOK := Hit{}, false
			for i, shape := range shapes {
				hit, ok := shape.Trace(sweep)
				if hit.Index = i; ok && (!wantOK || hit.before(want)) {
					want, wantOK = hit, true
				}
			}
			got, ok := set.Trace(sweep)
			require.Equal(t, wantOK, ok)
			require.Equal(t, want, got)
			if ok {
				hits++
			}
		}
		assert.Greater(t, hits, sweeps/10)
		assert.Less(t, tried, 2*sweeps)
	})
}

func TestBadShapeIsRefusedByName(t *testing.T) {
	for want, shape := range map[string]Collider{
		"collider 1: it is nil":           nil,
		"Sphere.Radius is -1":             Sphere{Radius: -1},
		"Sphere.Center is {NaN 0 0}":      Sphere{vec3{X: math.NaN()}, 1},
		"Box.HalfSize.Y is 0":             Box{HalfSize: vec(1, 0, 1)},
		"Box.Rotation is not of length 1": Box{HalfSize: vec(1, 1, 1), Rotation: quat{Y: 90}},
		"Plane.Normal is 0":               Plane{},
	} {
		_, err := NewSet(Sphere{Radius: 1}, shape)
		assert.ErrorContains(t, err, want)
	}
}

func TestReplayRepeatsNoTraceAndChangesNoResult(t *testing.T) {
	traces := 0
	pad := overPad(vec3{}, 0).world
	cache := NewTraceCache(counted{pad, &traces})
	// run returns how many traces reached the world.
	run := func(start vec3, ticks netid.Tick) int {
		traces = 0
		cached, direct := inGravity(start, 0), inGravity(start, 0)
		direct.world = pad
		for tick := range ticks {
			cached.world = cache.At(tick + 1)
			cached.fly(testDT, ShipInput{GearDown: true, Up: -1})
			direct.fly(testDT, ShipInput{GearDown: true, Up: -1})
			require.Equal(t, direct.ShipSync, cached.ShipSync)
		}
		require.Equal(t, ticks == cachedTicks, cached.Landed())
		return traces
	}
	assert.Positive(t, run(vec3{Y: 10}, cachedTicks))
	assert.Zero(t, run(vec3{Y: 10}, cachedTicks), "the same landing")
	assert.Positive(t, run(vec3{Y: 9.5}, cachedTicks), "a corrected landing finds the ground anew")
	assert.Positive(t, run(vec3{Y: 100}, 60))
	assert.Zero(t, run(vec(1, 101, 1), 60), "a corrected flight in the open")
	cache.Reset(counted{pad, &traces})
	assert.Positive(t, run(vec3{Y: 100}, 60))
}

func TestCacheAgreesWithTheWorldOnNearbySweeps(t *testing.T) {
	nearAndFar(t, func(t *testing.T, origin vec3) {
		shapes, half := asteroids(origin, 100)
		world, random := mustSet(t, shapes...), seeded()
		cache := NewTraceCache(world)
		for tick := range netid.Tick(1000) {
			from, move := origin.Add(randomVec(random, half)), randomVec(random, 200)
			for range 10 {
				sweep := Sweep{from.Add(randomVec(random, 1)), move.Add(randomVec(random, 1)), 2 * random.Float64()}
				want, wantOK := world.Trace(sweep)
				got, ok := cache.At(tick).Trace(sweep)
				require.True(t, want == got && wantOK == ok, "%+v", sweep)
			}
		}
	})
}

func BenchmarkTrace(b *testing.B) {
	for _, count := range []int{100, 10_000} {
		shapes, half := asteroids(vec3{}, count)
		set, random := mustSet(b, shapes...), seeded()
		b.Run(fmt.Sprintf("set of %d", count), func(b *testing.B) {
			for b.Loop() {
				set.Trace(Sweep{randomVec(random, half), randomVec(random, 2), 2})
			}
		})
		b.Run(fmt.Sprintf("each of %d", count), func(b *testing.B) {
			for b.Loop() {
				sweep := Sweep{randomVec(random, half), randomVec(random, 2), 2}
				for _, shape := range shapes {
					shape.Trace(sweep)
				}
			}
		})
	}
}
