package flight

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/netid"
)

// checkReplay predicts and replays through the Model interface alone.
func checkReplay[I any, S comparable, A any](t *testing.T, model Model[I, S, A], input I, start S, aux A) {
	require.NoError(t, model.Check(aux))
	ground := Sphere{vec3{Y: -500}, 500}
	cache := NewTraceCache(mustSet(t, ground))
	field, err := NewVolumes(Volume{Field: Spherical{ground.Center, 500, testG, 1.2, 100}})
	require.NoError(t, err)

	var inputs [200]I
	var predicted, replayed S
	assert.Zero(t, testing.AllocsPerRun(1, func() {
		predicted, replayed = start, start
		for i := range inputs {
			inputs[i] = model.Sample(input, predicted, field)
			predicted = model.Step(inputs[i], predicted, aux, cache.At(netid.Tick(i)), testDT)
		}
		for i := range inputs {
			replayed = model.Step(inputs[i], replayed, aux, cache.At(netid.Tick(i)), testDT)
		}
	}))
	assert.Equal(t, predicted, replayed)
	assert.Less(t, model.Transform(predicted).Position.Y, 3.0)
}

func TestEitherModelReplaysExactlyWithoutAllocating(t *testing.T) {
	checkReplay(t, Ship{}, ShipInput{GearDown: true, Up: -1, Aim: bodyRight()}, ShipSync{Position: vec3{Y: 8}}, DefaultShip())
	checkReplay(t, Walker{}, WalkerInput{Forward: 1}, WalkerSync{Position: vec3{Y: 8}}, DefaultWalker())
}

func BenchmarkShipStep(b *testing.B) {
	shapes, _ := asteroids(vec3{Y: 2000}, 10_000)
	for name, input := range map[string]ShipInput{"flying": {Forward: 1, Aim: bodyRight()}, "landed": {GearDown: true, Up: -1}} {
		r := overPad(vec3{}, 5)
		r.world = mustSet(b, append(shapes, r.world)...)
		r.fly(5, input)
		if name == "flying" {
			r.Position = vec3{Y: 2000}
		}
		input = Ship{}.Sample(input, r.ShipSync, r.field)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Ship{}.Step(input, r.ShipSync, r.aux, r.world, testDT)
			}
		})
	}
}
