package record_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/record"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
)

// Between them these have every kind of field.
type (
	Unit struct {
		Health  uint8 `net:"min=0,max=100"`
		Score   int64
		Serial  uint64
		Angry   bool
		Heat    float32
		Mass    float64
		Trim    float64 `net:"min=-1,max=3,bits=7"`
		Ammo    uint16  `net:"owner"`
		Hunting ecs.Entity
	}
	Item struct {
		Weight float64 `net:"step=0.01"`
		Label  string
		From   ecs.Entity
		Marks  []uint16
	}
	Cargo struct {
		Name  string
		Raw   []byte
		Code  Code
		Items []Item
	}
	Code    struct{ Text string }
	Secret  struct{ Plan int32 }
	ChildOf struct{ ecs.Relation }
	Flag    struct{}
	Bang    struct {
		Power float64 `net:"step=0.5"`
		By    ecs.Entity
		Items []Item
	}
	Score struct {
		Points int32
		Leader ecs.Entity
		Motto  string
	}
)

func (c *Code) EncodeNet(dst []byte) []byte { return append(dst, c.Text...) }

func (c *Code) DecodeNet(src []byte) error {
	if c.Text = string(src); strings.Contains(c.Text, "!") {
		return errors.New("a code has no exclamation mark")
	}
	return nil
}

type game struct {
	app       *aether.App
	net       *aether.Plugin
	world     *ecs.World
	transform *aether.Component[components.Transform]
	unit      *aether.Component[Unit]
	cargo     *aether.Component[Cargo]
	secret    *aether.Component[Secret]
	child     *aether.Component[ChildOf]
	flag      *aether.Component[Flag]
	score     *aether.Resource[Score]
	bang      *aether.Effects[Bang]
	// bangs are those that were shown.
	bangs []string
	// alive keeps what components point to from the collector.
	alive []Cargo
}

func setup(app *aether.App, net *aether.Plugin) *game {
	g := &game{app: app, net: net, world: app.World(),
		transform: aether.Replicate[components.Transform](net), unit: aether.Replicate[Unit](net), cargo: aether.Replicate[Cargo](net),
		secret: aether.Replicate[Secret](net, aether.OwnerOnly()), child: aether.Replicate[ChildOf](net),
		flag: aether.Replicate[Flag](net), score: aether.ReplicateResource[Score](net), bang: aether.Effect[Bang](net)}
	g.bang.OnPlay(func(b Bang) { g.bangs = append(g.bangs, g.describe(b)) })
	app.OnClose(func() { runtime.KeepAlive(g) })
	return g
}

var quiet = slog.New(slog.DiscardHandler)

// side starts an app that is in no match.
func side[G any](t testing.TB, role aether.Role, setup func(*aether.App, *aether.Plugin) G) G {
	t.Helper()
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.New(role, aether.Config{ManualConnect: true, Logger: quiet, Transports: []transport.Transport{local.New()}})
	app.AddPlugin(net)
	g := setup(app, net)
	require.NoError(t, app.Start())
	t.Cleanup(app.Close)
	return g
}

func watch(t testing.TB, file []byte) (*game, *record.Player) {
	t.Helper()
	g := side(t, aether.RoleClient, setup)
	player, err := record.Play(g.net, bytes.NewReader(file))
	require.NoError(t, err)
	return g, player
}

func (g *game) step(t testing.TB) { require.NoError(t, g.app.Update(g.app.Step())) }

func (g *game) spawn(ids ...ecs.ID) ecs.Entity {
	return g.world.NewEntity(append(ids, ecs.ComponentID[components.NetworkEntity](g.world))...)
}

func (g *game) entities() (all []ecs.Entity) {
	for query := g.world.Query(ecs.All(ecs.ComponentID[components.NetworkEntity](g.world))); query.Next(); {
		all = append(all, query.Entity())
	}
	return all
}

func (g *game) toggle(e ecs.Entity, id ecs.ID) {
	if g.world.Has(e, id) {
		g.world.Remove(e, id)
	} else {
		g.world.Add(e, id)
	}
}

// stir changes the world in every way that it can change. Its numbers lie on their fields' steps.
func (g *game) stir(random *rand.Rand) {
	all := g.entities()
	for len(all) < 8 {
		all = append(all, g.spawn(g.transform.ID(), g.unit.ID()))
		g.transform.Get(all[len(all)-1]).Rotation = components.Quat{W: 1}
		g.unit.Get(all[len(all)-1]).Trim = 3
	}
	pick := func() ecs.Entity { return all[random.IntN(len(all))] }
	for _, e := range all[:5] {
		at := &g.transform.Get(e).Position
		at.X = (math.Round(at.X*1000) + float64(random.IntN(200)-50)) / 1000
	}
	switch e := pick(); random.IntN(12) {
	case 0:
		g.world.RemoveEntity(e)
	case 1:
		*g.unit.Get(e) = Unit{uint8(random.IntN(101)), random.Int64() - 1<<62, random.Uint64(), random.IntN(2) == 0,
			random.Float32() - 0.5, random.NormFloat64(), []float64{-1, 0, 3}[random.IntN(3)], 7, pick()}
	case 2:
		g.unit.Get(e).Ammo++
	case 3:
		g.toggle(e, g.secret.ID())
	case 4:
		g.toggle(e, g.flag.ID())
	case 5:
		if g.toggle(e, g.child.ID()); g.world.Has(e, g.child.ID()) && e != all[0] {
			g.world.Relations().Set(e, g.child.ID(), all[0])
		}
	case 6, 7:
		if g.toggle(e, g.cargo.ID()); g.cargo.Get(e) == nil {
			e = pick()
		}
		if cargo := g.cargo.Get(e); cargo != nil {
			g.alive = append(g.alive, Cargo{fmt.Sprint("crate ", random.IntN(99)), []byte{0, 255}, Code{"k9"},
				[]Item{{1.25, "rope", pick(), []uint16{1, uint16(random.IntN(9))}}, {}}[:1+random.IntN(2)]})
			*cargo = g.alive[len(g.alive)-1]
		}
	case 8:
		g.score.Set(Score{random.Int32(), e, "onward"})
	case 9:
		if secret := g.secret.Get(e); secret != nil {
			secret.Plan++
		} else if g.score.Get() != nil {
			g.world.Resources().Remove(ecs.ResourceID[Score](g.world))
		}
	case 10:
		g.transform.Get(e).Rotation = []components.Quat{{X: 1}, {Y: 1}, {W: 1}}[random.IntN(3)]
	case 11:
		g.toggle(e, ecs.ComponentID[components.NetworkOwner](g.world))
		if owner := ecs.ComponentID[components.NetworkOwner](g.world); g.world.Has(e, owner) {
			(*components.NetworkOwner)(g.world.Get(e, owner)).Client = 1
		}
	}
}

// picture prints the world from the game's own values, and so owes nothing to the code under test.
func (g *game) picture() string { return g.pictureBy(g.net.ID) }

func (g *game) pictureBy(id func(ecs.Entity) aether.NetworkID) string {
	var lines []string
	for _, e := range g.entities() {
		line := fmt.Sprint(id(e), g.transform.Get(e), g.secret.Get(e), g.flag.Get(e))
		if unit := g.unit.Get(e); unit != nil {
			plain := *unit
			plain.Hunting = ecs.Entity{}
			line += fmt.Sprint(plain, id(unit.Hunting))
		}
		if cargo := g.cargo.Get(e); cargo != nil {
			line += fmt.Sprintf("%s%v %v", cargo.Name, cargo.Raw, cargo.Code)
			for _, item := range cargo.Items {
				line += fmt.Sprint(item.Weight, item.Label, id(item.From), item.Marks)
			}
		}
		if g.world.Has(e, g.child.ID()) {
			line += fmt.Sprint(" child of ", id(g.world.Relations().Get(e, g.child.ID())))
		}
		lines = append(lines, line+fmt.Sprint((*components.NetworkOwner)(g.world.Get(e, ecs.ComponentID[components.NetworkOwner](g.world)))))
	}
	if slices.Sort(lines); g.score.Get() != nil {
		lines = append(lines, fmt.Sprint(g.score.Get().Points, id(g.score.Get().Leader), g.score.Get().Motto))
	}
	return strings.Join(append(lines, fmt.Sprintf("level %q, paused %v\n", g.net.Level(), g.net.Paused())), "\n")
}

func (g *game) describe(b Bang) string {
	line := fmt.Sprint(b.Power, g.net.ID(b.By))
	for _, item := range b.Items {
		line += fmt.Sprint(" ", item.Weight, item.Label, g.net.ID(item.From), item.Marks)
	}
	return line
}

// take is a recording, and how the server's world looked at each of its ticks.
type take struct {
	file     []byte
	pictures map[aether.Tick]string
	bangs    []string
}

func film(t testing.TB, seed uint64, ticks int, options record.Config) take {
	t.Helper()
	m := aethertest.New(t, aethertest.Options{Clients: 1}, setup)
	g, random, pictures := m.Server.Game, rand.New(rand.NewPCG(seed, 0)), map[aether.Tick]string{}
	for range 20 {
		g.stir(random)
		m.Step(1)
	}
	var file bytes.Buffer
	recorder, err := record.Start(g.net, &file, options)
	require.NoError(t, err)
	var bangs []string
	for i := range ticks {
		g.stir(random)
		g.stir(random)
		require.NoError(t, g.net.SetPaused(i%50 > 44))
		if i == ticks/2 {
			require.NoError(t, g.net.ChangeLevel("caves"))
		}
		for n := 0; n < i%3 && !g.net.Paused(); n++ {
			by := g.entities()[n]
			bang := Bang{float64(i) / 2, by, []Item{{1.25, "spark", by, []uint16{7}}}[:n]}
			require.NoError(t, g.bang.Play(by, bang))
			bangs = append(bangs, g.describe(bang))
		}
		m.Step(1)
		pictures[g.app.Tick()] = g.picture()
	}
	require.NoError(t, recorder.Close())
	return take{file.Bytes(), pictures, bangs}
}
