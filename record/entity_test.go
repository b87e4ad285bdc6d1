package record_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/record"
	"github.com/aethernet-go/aether/transport/sim"
)

func part[T any](g *game, e ecs.Entity) *T { return (*T)(g.world.Get(e, ecs.ComponentID[T](g.world))) }

func (g *game) childOf(parent ecs.Entity, ids ...ecs.ID) ecs.Entity {
	e := g.spawn(append(ids, g.child.ID())...)
	g.world.Relations().Set(e, g.child.ID(), parent)
	return e
}

// hero rides a cart, and has a bag with a gem in it, a pet, and another player on his back.
func (g *game) hero() ecs.Entity {
	cart := g.spawn(g.flag.ID())
	hero := g.childOf(cart, g.transform.ID(), g.unit.ID(), g.secret.ID())
	bag, pet, passenger := g.childOf(hero, g.cargo.ID()), g.spawn(g.unit.ID()), g.childOf(hero)
	gem := g.childOf(bag, g.flag.ID())
	g.childOf(passenger, g.flag.ID())
	aether.Set(g.net, hero, components.NetworkOwner{Client: 77, Persistent: true})
	aether.Set(g.net, hero, components.Authority{Client: 77})
	aether.Set(g.net, pet, components.NetworkOwner{Client: 77})
	aether.Set(g.net, pet, components.Authority{Client: 78})
	aether.Set(g.net, pet, components.Relevance{With: hero})
	aether.Set(g.net, passenger, components.NetworkOwner{Client: 78})
	aether.Set(g.net, bag, Cargo{Name: "bag", Items: []Item{{1.25, "gem", gem, []uint16{3}}, {2, "wheel", cart, nil}}})
	*g.unit.Get(hero), *g.unit.Get(pet) = Unit{Health: 80, Ammo: 12, Hunting: pet}, Unit{Health: 5, Hunting: cart}
	g.secret.Get(hero).Plan, g.transform.Get(hero).Position.X = 42, 1.5
	g.score.Set(Score{Points: 9})
	return hero
}

func saveHero(t testing.TB) []byte {
	g := side(t, aether.RoleServer, setup)
	data, err := record.SaveEntity(g.net, g.hero())
	require.NoError(t, err)
	return data
}

// requireHero checks a world that has loaded a hero, or the world of the client that owns him.
func requireHero(t *testing.T, g *game, hero ecs.Entity, owner aether.ClientID) {
	t.Helper()
	runtime.GC()
	parent := func(e ecs.Entity) ecs.Entity { return g.world.Relations().Get(e, g.child.ID()) }
	require.Len(t, g.entities(), 4)
	bag := g.entities()[slices.IndexFunc(g.entities(), func(e ecs.Entity) bool { return g.cargo.Get(e) != nil })]
	pet, gem := g.unit.Get(hero).Hunting, g.cargo.Get(bag).Items[0].From
	assert.Equal(t, Unit{Health: 80, Ammo: 12, Hunting: pet}, *g.unit.Get(hero))
	assert.Equal(t, Unit{Health: 5}, *g.unit.Get(pet))
	assert.Equal(t, Cargo{Name: "bag", Items: []Item{{1.25, "gem", gem, []uint16{3}}, {Weight: 2, Label: "wheel"}}}, *g.cargo.Get(bag))
	assert.Equal(t, []ecs.Entity{{}, hero, bag}, []ecs.Entity{parent(hero), parent(bag), parent(gem)})
	assert.Equal(t, []any{int32(42), 1.5}, []any{g.secret.Get(hero).Plan, g.transform.Get(hero).Position.X})
	assert.Equal(t, []aether.ClientID{owner, owner, owner, 0}, []aether.ClientID{part[components.NetworkOwner](g, hero).Client,
		part[components.NetworkOwner](g, pet).Client, part[components.Authority](g, hero).Client, part[components.Authority](g, pet).Client})
	assert.Nil(t, part[components.NetworkOwner](g, bag))
	assert.Nil(t, g.score.Get())
	if g.net.IsServer() {
		assert.Equal(t, hero, part[components.Relevance](g, pet).With)
		assert.True(t, part[components.NetworkOwner](g, hero).Persistent)
	}
}

func TestACharacterLoadsIntoARunningMatchWithItsChildrenAndSecrets(t *testing.T) {
	for _, host := range []bool{false, true} {
		m := aethertest.New(t, aethertest.Options{Clients: 2, Host: host, Link: sim.Link{Latency: 40 * time.Millisecond, Loss: 0.1, Seed: 1}}, setup)
		owner, other, tick := m.Clients[0], m.Clients[1], m.Server.App.Tick()
		hero, err := record.LoadEntity(m.Server.Net, saveHero(t), m.Player(owner).ID())
		require.NoError(t, err)
		assert.Equal(t, tick, m.Server.App.Tick())
		m.Converge()
		requireHero(t, m.Server.Game, hero, m.Player(owner).ID())
		requireHero(t, owner.Game, m.On(owner, hero), m.Player(owner).ID())
		assert.Zero(t, other.Game.unit.Get(m.On(other, hero)).Ammo)
		assert.Nil(t, other.Game.secret.Get(m.On(other, hero)))
	}
}

func TestARiderIsSavedAtItsPlaceInTheWorld(t *testing.T) {
	type place struct{ X int32 }
	var places *aether.Component[place]
	g := side(t, aether.RoleServer, func(app *aether.App, net *aether.Plugin) *game {
		g := setup(app, net)
		places = aether.Replicate[place](net)
		aether.Attach(places, g.child, func(parent, p place) place { return place{p.X + parent.X} }, func(parent, p place) place { return place{p.X - parent.X} })
		return g
	})
	ship := g.spawn(places.ID())
	cart := g.childOf(ship, places.ID())
	rider := g.childOf(cart, places.ID())
	sword := g.childOf(rider, places.ID())
	for e, x := range map[ecs.Entity]int32{ship: 1000, cart: 200, rider: 30, sword: 4} {
		places.Get(e).X = x
	}
	data, err := record.SaveEntity(g.net, rider)
	require.NoError(t, err)
	_, err = record.LoadEntity(g.net, data, 0)
	require.NoError(t, err)
	var all []int32
	places.Each(func(_ ecs.Entity, p *place) { all = append(all, p.X) })
	assert.ElementsMatch(t, []int32{1000, 200, 30, 4, 1230, 4}, all)
}

func TestACharacterLoadsAfterAPatch(t *testing.T) {
	type Unit struct {
		Mana   int32
		Ammo   float32 `net:"owner"`
		Health int64
	}
	var unit *aether.Component[Unit]
	net := side(t, aether.RoleServer, func(_ *aether.App, net *aether.Plugin) *aether.Plugin {
		unit = aether.Replicate[Unit](net)
		return net
	})
	hero, err := record.LoadEntity(net, saveHero(t), 0)
	require.NoError(t, err)
	assert.Equal(t, Unit{Ammo: 12, Health: 80}, *unit.Get(hero))
}

func TestDamagedBytesOfACharacterAreAnErrorAndChangeNothing(t *testing.T) {
	good, g := saveHero(t), side(t, aether.RoleServer, setup)
	refuse := func(data []byte) {
		_, err := record.LoadEntity(g.net, data, 1)
		require.Error(t, err)
		require.Empty(t, g.entities())
	}
	for at := range good {
		refuse(good[:at])
		for bit := range 8 {
			bad := bytes.Clone(good)
			bad[at] ^= 1 << bit
			refuse(bad)
		}
	}
	refuse(append(good, 0))
	refuse(save(t, stirred(t, 1)))
	_, err := record.Load(g.net, bytes.NewReader(good))
	assert.ErrorContains(t, err, "give it to LoadEntity")
}

func TestSavingACharacterSaysWhatIsWrong(t *testing.T) {
	g := side(t, aether.RoleServer, setup)
	hero := g.hero()
	query := g.world.Query(ecs.All())
	data, err := record.SaveEntity(g.net, hero)
	require.NoError(t, err)
	_, err = record.LoadEntity(g.net, data, 1)
	assert.ErrorContains(t, err, "inside a query")
	query.Close()

	aether.Set(g.net, hero, Cargo{Items: []Item{{Marks: make([]uint16, 1<<16+1)}}})
	_, err = record.SaveEntity(g.net, hero)
	assert.ErrorContains(t, err, "Cargo.Items is over its limit")
	var file bytes.Buffer
	assert.ErrorContains(t, record.Save(g.net, &file), "Cargo.Items is over its limit")
	assert.Zero(t, file.Len())
	g.world.RemoveEntity(hero)
	_, err = record.SaveEntity(g.net, hero)
	assert.ErrorContains(t, err, "dead")
	_, err = record.LoadEntity(side(t, aether.RoleClient, setup).net, data, 1)
	assert.ErrorContains(t, err, "only a server")
}

func TestEntitiesThatAreEachOthersParentsAreSavedOnce(t *testing.T) {
	g := side(t, aether.RoleServer, setup)
	a := g.childOf(ecs.Entity{})
	g.world.Relations().Set(a, g.child.ID(), g.childOf(a))
	frame, err := g.net.ExportEntity(a)
	require.NoError(t, err)
	_, err = g.net.ImportEntity(frame, 0)
	require.NoError(t, err)
	assert.Len(t, g.entities(), 4)
}

func TestTheCharactersOfEveryVersionStillLoad(t *testing.T) {
	if path := filepath.Join("testdata", fmt.Sprintf("v%d-entity.aerec", record.Version)); *keep {
		require.NoFileExists(t, path, "what a release wrote is never replaced")
		require.NoError(t, os.WriteFile(path, saveHero(t), 0o600))
	}
	for version := 2; version <= record.Version; version++ {
		g := side(t, aether.RoleServer, setup)
		hero, err := record.LoadEntity(g.net, read(t, fmt.Sprintf("v%d-entity.aerec", version)), 5)
		require.NoError(t, err)
		requireHero(t, g, hero, 5)
	}
}

func FuzzLoadEntity(f *testing.F) {
	schema, frames, err := record.Unwrap(saveHero(f))
	require.NoError(f, err)
	f.Add(schema, frames)
	wrap := record.Wrapper()
	f.Fuzz(func(t *testing.T, schema, frames []byte) {
		g := side(t, aether.RoleServer, setup)
		hero, err := record.LoadEntity(g.net, wrap(schema, frames), 1)
		if g.step(t); err != nil {
			require.Empty(t, g.entities())
			return
		}
		_, err = record.SaveEntity(g.net, hero)
		require.NoError(t, err)
	})
}

func BenchmarkSaveAndLoadEntity(b *testing.B) {
	g := side(b, aether.RoleServer, setup)
	hero := g.hero()
	for b.Loop() {
		data, err := record.SaveEntity(g.net, hero)
		require.NoError(b, err)
		_, err = record.LoadEntity(g.net, data, 1)
		require.NoError(b, err)
		b.ReportMetric(float64(len(data)), "bytes")
	}
}
