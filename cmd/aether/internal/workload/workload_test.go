package workload

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/cmd/aether/internal/track"
	"github.com/aethernet-go/aether/components"
)

func after(t *testing.T, name string, steps int) Scene {
	t.Helper()
	scene, err := New(name)
	require.NoError(t, err)
	for range steps {
		scene.Step()
	}
	return scene
}

func TestSwarmsEndWhereTheReferenceDoes(t *testing.T) {
	for name, want := range map[string]struct {
		slot1 components.Vec3
		seen  int
	}{
		"room":  {components.Vec3{X: 60.420, Y: -1.720, Z: 58.867}, 1000},
		"siege": {components.Vec3{X: 103.819, Y: -1.441, Z: 97.609}, 318},
		"world": {components.Vec3{X: 565.541, Y: 1.218, Z: 484.402}, 142},
	} {
		scene := after(t, name, 90)
		spec, bodies, seen := scene.Spec(), scene.Bodies(), 0
		for slot := range bodies {
			if spec.Sees(bodies, 0, slot) {
				seen++
			}
		}
		assert.Equal(t, 90, spec.WarmUpSteps+spec.TimedSteps, name)
		assert.Less(t, bodies[1].Position.Sub(want.slot1).Length(), 0.0009, name)
		assert.Equal(t, want.seen, seen, name)
	}
}

func TestSwarmReplacesEntitiesButNeverAViewer(t *testing.T) {
	bodies, replaced := after(t, "siege", 30).Bodies(), 0
	for slot, body := range bodies {
		replaced += int(body.Generation) - 1
		if slot%slotsPerClient == 0 {
			require.EqualValues(t, 1, body.Generation)
		}
	}
	assert.InDelta(t, 297, replaced, 6)
}

func TestExtraRestingEntitiesChangeNoView(t *testing.T) {
	world, resting := after(t, "world", 3).Bodies(), after(t, "world-resting", 3).Bodies()
	assert.True(t, slices.Equal(world, resting[:len(world)]))
	assert.Equal(t, 800_000, len(resting)-len(world))
	assert.False(t, slices.ContainsFunc(resting[len(world):], func(b Body) bool { return b.Position.X <= 3300 || !b.Alive }))
}

func TestBobAndSwayReachTheirAmplitudes(t *testing.T) {
	reach := func(name string) (farthest components.Vec3) {
		scene := after(t, name, 0)
		start := slices.Clone(scene.Bodies())
		for range 100 {
			scene.Step()
			for slot, body := range scene.Bodies() {
				d := body.Position.Sub(start[slot].Position)
				farthest = components.Vec3{X: max(farthest.X, math.Abs(d.X)), Y: max(farthest.Y, math.Abs(d.Y)), Z: max(farthest.Z, math.Abs(d.Z))}
			}
		}
		return farthest
	}
	assert.Less(t, reach("bob").Sub(components.Vec3{Y: 1}).Length(), 0.01)
	assert.Less(t, reach("sway").Sub(components.Vec3{X: 50, Y: 50, Z: 50}).Length(), 1.0)
}

func TestWanderersTurnAndFaceTheWayTheyMove(t *testing.T) {
	scene := after(t, "wander", 200)
	before := slices.Clone(scene.Bodies())
	scene.Step()
	turned := 0.0
	for slot, body := range scene.Bodies() {
		velocity := body.Position.Sub(before[slot].Position).Scale(unityRate)
		require.LessOrEqual(t, velocity.Length(), 3+1e-9)
		require.InDelta(t, 1, body.Rotation.Rotate(components.Vec3{Z: 1}).Dot(velocity.Normalize()), 1e-9)
		turned += body.Rotation.Angle(before[slot].Rotation) / unityObjects
	}
	assert.Greater(t, turned, 0.02)
}

func TestTrackEntityExistsOnlyWhereItHasARow(t *testing.T) {
	recorded, err := track.Read(strings.NewReader("time,entity,x,y,z\n0,a,1,0,0\n0,b,2,0,0\n0.1,b,3,0,0\n0.2,a,4,0,0\n"))
	require.NoError(t, err)
	scene := FromTrack("walk", recorded)
	assert.Equal(t, Spec{Name: "walk", StepsPerSecond: 10, TimedSteps: 3, Clients: 1}, scene.Spec())
	body := func(x float64, alive bool, generation uint32) Body {
		return Body{components.Vec3{X: x}, components.Identity(), 0, alive, generation}
	}
	for _, want := range [][]Body{
		{body(1, true, 1), body(2, true, 1)},
		{body(1, false, 1), body(3, true, 1)},
		{body(4, true, 2), body(3, false, 1)},
		{body(4, true, 2), body(3, false, 1)},
	} {
		scene.Step()
		assert.Equal(t, want, scene.Bodies())
	}
	assert.Zero(t, testing.AllocsPerRun(1, FromTrack("walk", recorded).Step))
}

func TestStepAllocatesNothing(t *testing.T) {
	for _, name := range Names() {
		scene := after(t, name, 0)
		assert.Equal(t, name, scene.Spec().Name)
		assert.Zero(t, testing.AllocsPerRun(2, scene.Step), name)
	}
}

func TestUnknownNameListsTheKnownOnes(t *testing.T) {
	_, err := New("rom")
	assert.EqualError(t, err, `unknown workload "rom"; choose one of room, siege, world, world-resting, match, bob, sway, wander`)
}
