package flight

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHighestPriorityVolumeWins(t *testing.T) {
	hangar := Directional{Gravity: vec3{X: 3}, AirDensity: 1}
	room := Box{Center: vec3{Y: 300}, HalfSize: vec(10, 10, 10)}
	volumes, err := NewVolumes(
		Volume{Region: Sphere{Radius: 1000}, Field: Spherical{Radius: 100, Gravity: 8, AirDensity: 1.2, AirHeight: 200}},
		Volume{Region: room, Field: hangar, Priority: 1},
		Volume{Region: room, Field: Directional{}, Priority: 1},
	)
	require.NoError(t, err)
	for height, want := range map[float64]Environment{
		0:    {AirDensity: 1.2},
		50:   {vec3{Y: -4}, 1.2},
		200:  {vec3{Y: -2}, 0.3},
		300:  Environment(hangar),
		400:  {Gravity: vec3{Y: -0.5}},
		1001: {},
	} {
		got := volumes.At(vec3{Y: height})
		requireNear(t, want.Gravity, got.Gravity, 1e-12)
		assert.InDelta(t, want.AirDensity, got.AirDensity, 1e-12)
	}
}

func TestBadVolumeIsRefusedByName(t *testing.T) {
	for want, volume := range map[string]Volume{
		"volume 0 has no Field":        {},
		"Spherical.Radius is 0":        {Field: Spherical{}},
		"Spherical.AirHeight is 0":     {Field: Spherical{Radius: 1, AirDensity: 1}},
		"Directional.AirDensity is -1": {Field: Directional{AirDensity: -1}},
		"Sphere.Radius is 0":           {Region: Sphere{}, Field: Directional{}},
	} {
		_, err := NewVolumes(volume)
		assert.ErrorContains(t, err, want)
	}
}

func TestFacingPointsForwardWithItsTopUp(t *testing.T) {
	random := seeded()
	for i := range 200 {
		forward, up := randomVec(random, 5), randomVec(random, 5)
		if i == 0 {
			forward = vec3{Z: 1}
		}
		q := Facing(forward, up)
		requireNear(t, forward.Normalize(), q.Rotate(bodyForward()), 1e-9)
		requireNear(t, flatten(up, forward.Normalize()).Normalize(), q.Rotate(bodyUp()), 1e-8)
	}
}
