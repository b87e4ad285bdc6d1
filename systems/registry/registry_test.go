package registry_test

import (
	"math"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/tests/fixture"
)

var position, health = fixture.Register[fixture.Position], fixture.Register[fixture.Health]

func manifest(t *testing.T, types ...func(*registry.Registry) *registry.Component) *registry.Manifest {
	r := registry.New()
	for _, register := range types {
		register(r)
	}
	require.NoError(t, r.Seal(func(error) {}))
	return &r.Manifest
}

func TestOrderOfRegistrationDoesNotMatter(t *testing.T) {
	assert.Equal(t, manifest(t, position, health), manifest(t, health, position))
}

func TestManifestsThatDifferNameWhere(t *testing.T) {
	type Health struct {
		Points int16 `net:"min=0,max=200"`
	}
	ours := manifest(t, health)
	for want, theirs := range map[string]*registry.Manifest{
		`the server has "Position"`: manifest(t, health, position),
		"this client has Health":    manifest(t),
		"Health.Points is":          manifest(t, fixture.Register[Health]),
	} {
		assert.NotEqual(t, ours.Hash, theirs.Hash)
		assert.Contains(t, ours.Difference(theirs.Lines), want)
	}
}

func TestEveryMistakeIsReportedAndALateOneStopsTheApp(t *testing.T) {
	type Pipe struct{ C chan int }
	r := registry.New()
	fixture.Register[Pipe](r)
	health(r)
	health(r)
	var stopped error
	err := r.Seal(func(err error) { stopped = err })
	assert.ErrorContains(t, err, "Pipe.C")
	assert.ErrorContains(t, err, "Health is registered twice")
	assert.NotContains(t, r.Components, position(r))
	assert.ErrorContains(t, stopped, "Position was registered after the app started")
}

func TestDifferenceNamesTheFieldAndLetsNaNEqualItself(t *testing.T) {
	c := position(registry.New())
	a, b := fixture.Position{X: math.NaN()}, fixture.Position{X: math.NaN()}
	assert.Empty(t, c.Difference(unsafe.Pointer(&a), unsafe.Pointer(&b)))
	b.Y++
	assert.Equal(t, "Position.Y", c.Difference(unsafe.Pointer(&a), unsafe.Pointer(&b)))
}
