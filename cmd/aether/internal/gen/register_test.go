package gen_test

import (
	"reflect"
	"testing"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethergen"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/cmd/aether/internal/gen/sample"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/internal/schema"
)

// edited had its tag changed after its code was generated.
type edited struct {
	X float64 `net:"step=0.5"`
}

func (*edited) AetherCode() aethergen.Code {
	before, _ := schema.Compile(reflect.TypeFor[struct {
		X float64 `net:"step=0.25"`
	}](), schema.Options{})
	return aethergen.Funcs[edited]{Fingerprint: before.Fingerprint()}.Code()
}

func TestStaleCodeIsRefusedAtRegistration(t *testing.T) {
	net := aether.NewSinglePlayer(aether.Config{})
	aether.Replicate[edited](net)
	assert.ErrorContains(t, net.Err(), "edited: its generated code is stale; run go generate")
}

func TestCodeIsLeftAsideWhereItWasNotWrittenFor(t *testing.T) {
	type flagship struct {
		sample.Ship
		Crew int
	}
	embedding, err := schema.Compile(reflect.TypeFor[flagship](), schema.Options{})
	require.NoError(t, err)
	assert.Nil(t, embedding.Generated)

	retagged, err := schema.Compile(reflect.TypeFor[sample.Ship](), schema.Options{Tags: map[string]string{"Position": "step=1"}})
	require.NoError(t, err)
	assert.Nil(t, retagged.Generated)

	renamed, err := schema.Compile(reflect.TypeFor[sample.Ship](), schema.Options{Name: "Boat"})
	require.NoError(t, err)
	assert.NotNil(t, renamed.Generated)
}

// plainShip has Ship's fields and none of its methods.
type plainShip sample.Ship

func TestServerWithGeneratedCodePlaysWithAClientWithout(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Clients: 1}, func(app *aether.App, net *aether.Plugin) func(ecs.Entity) *sample.Ship {
		if !net.IsServer() {
			ships := aether.Replicate[plainShip](net, aether.Name("Ship"))
			return func(e ecs.Entity) *sample.Ship { return (*sample.Ship)(ships.Get(e)) }
		}
		return aether.Replicate[sample.Ship](net).Get
	})
	e := m.Spawn(ecs.ComponentID[sample.Ship](m.Server.World))
	want := sample.Ship{Position: components.Vec3{X: 12.345}, Velocity: components.Vec3{Z: -50}, Rotation: components.Identity(), Health: 70}
	*m.Server.Game(e) = want
	m.Step(30)
	assert.Equal(t, want, *m.Clients[0].Game(m.On(m.Clients[0], e)))
}
