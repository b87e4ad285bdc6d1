package flight

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func walk(sync WalkerSync, input WalkerInput, world Collider, field Field, ticks int) WalkerSync {
	for range ticks {
		sync = Walker{}.Step(Walker{}.Sample(input, sync, field), sync, DefaultWalker(), world, testDT)
	}
	return sync
}

func TestWalkerCirclesAPlanetoidOnItsFeet(t *testing.T) {
	nearAndFar(t, func(t *testing.T, origin vec3) {
		world, field := Sphere{origin, 20}, Spherical{Center: origin, Radius: 20, Gravity: 5}
		sync := walk(WalkerSync{Position: origin.Add(vec3{Y: 22})}, WalkerInput{}, world, field, 120)
		for range int(math.Round(math.Pi * 20.5 / DefaultWalker().Speed * testRate)) {
			sync = walk(sync, WalkerInput{Forward: 1}, world, field, 1)
			require.True(t, sync.Grounded)
		}
		requireNear(t, vec3{Y: -20.5}, sync.Position.Sub(origin), 0.6)
		requireNear(t, vec3{Y: -1}, sync.Rotation.Rotate(bodyUp()), 0.05)
	})
}

func TestWalkerJumpsToVSquaredOverTwoG(t *testing.T) {
	world, field := Plane{Normal: bodyUp()}, Directional{Gravity: vec3{Y: -testG}}
	sync := walk(WalkerSync{Position: vec3{Y: 1}}, WalkerInput{}, world, field, 60)
	peak, speed := 0.0, DefaultWalker().JumpSpeed
	for tick := range 90 {
		sync = walk(sync, WalkerInput{Jump: tick == 0 || tick == 20}, world, field, 1)
		peak = max(peak, sync.Position.Y-0.5)
	}
	assert.InDelta(t, speed*speed/(2*testG), peak, speed*testDT)
	assert.True(t, sync.Grounded)
}

func TestWalkerStandsOnASlopeAndStopsAtAWall(t *testing.T) {
	world := mustSet(t, Plane{Normal: vec(-0.5, 1, 0)}, Plane{vec3{X: 5}, vec3{X: -1}})
	field := Directional{Gravity: vec3{Y: -testG}}
	standing := walk(WalkerSync{Position: vec3{Y: 1}}, WalkerInput{}, world, field, 60)
	requireNear(t, standing.Position, walk(standing, WalkerInput{}, world, field, 600).Position, 1e-4)
	blocked := walk(standing, WalkerInput{Forward: 1, Aim: bodyRight()}, world, field, 180)
	assert.InDelta(t, 4.5, blocked.Position.X, 0.005)
	assert.InDelta(t, 2.81, blocked.Position.Y, 0.05)
}
