package record_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/record"
)

func save(t testing.TB, g *game) []byte {
	var file bytes.Buffer
	require.NoError(t, record.Save(g.net, &file))
	return file.Bytes()
}

// load returns the loaded world's picture, with the IDs that it was saved under.
func load(t testing.TB, g *game, file []byte) string {
	made, err := record.Load(g.net, bytes.NewReader(file))
	require.NoError(t, err)
	old := map[ecs.Entity]aether.NetworkID{}
	for id, e := range made {
		old[e] = id
	}
	runtime.GC()
	return g.pictureBy(func(e ecs.Entity) aether.NetworkID { return old[e] })
}

func stirred(t testing.TB, seed uint64) *game {
	g, random := side(t, aether.RoleServer, setup), rand.New(rand.NewPCG(seed, 0))
	for range 100 {
		g.step(t)
		g.stir(random)
	}
	require.NoError(t, g.net.ChangeLevel("caves"))
	require.NoError(t, g.net.SetPaused(seed%2 == 1))
	return g
}

func TestASavedWorldLoadsIntoAFreshServerWithItsReferences(t *testing.T) {
	for seed := range uint64(10) {
		old, m := stirred(t, seed), aethertest.New(t, aethertest.Options{}, setup)
		require.Equal(t, old.picture(), load(t, m.Server.Game, save(t, old)))
		assert.Equal(t, old.app.Tick(), m.Server.App.Tick())
		client := m.Join()
		m.Sync()
		m.Converge()
		assert.Len(t, client.Entities(), len(old.entities()))
	}
}

func TestANewHostCarriesOnWithOwnersAndHiddenEntities(t *testing.T) {
	old := side(t, aether.RoleServer, setup)
	owner, relevance := ecs.ComponentID[components.NetworkOwner](old.world), ecs.ComponentID[components.Relevance](old.world)
	ship, mine := old.spawn(owner, old.secret.ID(), old.transform.ID()), old.spawn(relevance)
	*(*components.NetworkOwner)(old.world.Get(ship, owner)) = components.NetworkOwner{Client: 1, Persistent: true}
	*(*components.Relevance)(old.world.Get(mine, relevance)) = components.Relevance{Room: 4, With: ship}
	old.secret.Get(ship).Plan, old.transform.Get(ship).Position.X = 42, 0.00025

	m := aethertest.New(t, aethertest.Options{Host: true}, setup)
	made, err := record.Load(m.Server.Net, bytes.NewReader(save(t, old)))
	require.NoError(t, err)
	ship, mine = made[old.net.ID(ship)], made[old.net.ID(mine)]
	world := m.Server.World
	assert.InDelta(t, 0.00025, m.Server.Game.transform.Get(ship).Position.X, 1e-6, "a save is finer than the wire")
	assert.True(t, (*components.NetworkOwner)(world.Get(ship, ecs.ComponentID[components.NetworkOwner](world))).Persistent)
	rules := (*components.Relevance)(world.Get(mine, ecs.ComponentID[components.Relevance](world)))
	assert.Equal(t, components.Relevance{Room: 4, With: ship}, *rules)

	rules.With = ecs.Entity{}
	client := m.Join()
	m.Sync()
	m.Converge()
	assert.True(t, client.Net.Owns(m.On(client, ship)))
	assert.EqualValues(t, 42, client.Game.secret.Get(m.On(client, ship)).Plan)
	assert.Zero(t, m.On(client, mine))
}

func TestAFailedLoadChangesNothing(t *testing.T) {
	old := stirred(t, 1)
	good := save(t, old)
	old.cargo.Get(old.spawn(old.cargo.ID())).Code.Text = "!"
	g := side(t, aether.RoleServer, setup)
	empty := g.picture()
	for want, file := range map[string][]byte{
		"cut short":           good[:len(good)-40],
		"not a saved world":   film(t, 1, 2, often).file,
		"no exclamation mark": save(t, old),
	} {
		_, err := record.Load(g.net, bytes.NewReader(file))
		assert.ErrorContains(t, err, want)
		assert.Equal(t, empty, g.picture())
	}
	m := aethertest.New(t, aethertest.Options{Clients: 1}, setup)
	_, err := record.Load(m.Server.Net, bytes.NewReader(good))
	assert.ErrorContains(t, err, "while clients are in the match")
	_, err = record.Load(m.Clients[0].Net, bytes.NewReader(good))
	assert.ErrorContains(t, err, "only a server")
}

func TestSaveFileReplacesTheOldSaveAndLeavesNothingElse(t *testing.T) {
	dir, old := t.TempDir(), stirred(t, 2)
	path := filepath.Join(dir, "world.aerec")
	require.NoError(t, record.SaveFile(stirred(t, 3).net, path))
	require.NoError(t, record.SaveFile(old.net, path))
	require.NoError(t, os.Mkdir(filepath.Join(dir, "folder"), 0o700))
	assert.ErrorContains(t, record.SaveFile(old.net, filepath.Join(dir, "folder")), "not saved")
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, old.picture(), load(t, side(t, aether.RoleServer, setup), file))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 2)
}
