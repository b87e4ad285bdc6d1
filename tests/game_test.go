package tests

import (
	"bytes"
	"log/slog"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport/sim"
)

// The game that most tests play.
type (
	Position struct {
		X, Y, Z float64 `net:"step=0.001"`
	}
	Health struct {
		Points int16 `net:"min=0,max=100"`
		Ammo   uint8 `net:"owner"`
	}
	Label   struct{ Text string }
	Target  struct{ Entity ecs.Entity }
	Burning struct{}
	ChildOf struct{ ecs.Relation }
	Terrain struct{ Cells []byte }
	Score   struct{ Red, Blue int }

	Controls struct {
		X, Z float64 `net:"min=-1,max=1,bits=8"`
		Fire bool    `net:"press"`
	}
	Chat struct {
		Number int
		Text   string
		About  ecs.Entity
	}
)

type game struct {
	position *aether.Component[Position]
	health   *aether.Component[Health]
	label    *aether.Component[Label]
	target   *aether.Component[Target]
	burning  *aether.Component[Burning]
	childOf  *aether.Component[ChildOf]
	terrain  *aether.Component[Terrain]
	score    *aether.Resource[Score]
	controls *aether.Inputs[Controls]
	chat     *aether.Messages[Chat]

	// heard is from the server, and told from clients.
	heard, told      []Chat
	spawns, despawns []ecs.Entity
	states           []aether.State
	corrections      []aether.Correction
}

type (
	match = aethertest.Match[*game]
	node  = aethertest.Node[*game]
	// extra adds to the game on each side.
	extra func(app *aether.App, net *aether.Plugin, g *game)
)

func setup(extras ...extra) aethertest.Setup[*game] {
	return func(app *aether.App, net *aether.Plugin) *game {
		g := &game{
			position: aether.Replicate[Position](net), health: aether.Replicate[Health](net, aether.NoPredict()),
			label: aether.Replicate[Label](net), target: aether.Replicate[Target](net), burning: aether.Replicate[Burning](net),
			childOf: aether.Replicate[ChildOf](net), terrain: aether.Replicate[Terrain](net),
			score: aether.ReplicateResource[Score](net), chat: aether.Message[Chat](net, aether.ReliableOrdered),
		}
		g.chat.OnClient(func(c Chat) { g.heard = append(g.heard, c) })
		g.chat.OnServer(func(_ *aether.Client, c Chat) { g.told = append(g.told, c) })
		net.OnSpawn(func(e ecs.Entity) { g.spawns = append(g.spawns, e) })
		net.OnDespawn(func(e ecs.Entity) { g.despawns = append(g.despawns, e) })
		net.OnState(func(state aether.State, _ aether.Reason) { g.states = append(g.states, state) })
		for _, add := range extras {
			add(app, net, g)
		}
		return g
	}
}

// speed is in metres a second.
const speed = 5

// walking moves owned entities by their owners' input.
func walking(app *aether.App, net *aether.Plugin, g *game) {
	g.controls = aether.Input[Controls](net)
	net.AddPredictedFunc(func(*ecs.World) {
		g.position.Each(func(e ecs.Entity, p *Position) {
			input := g.controls.For(e)
			p.X += input.X * speed * app.Step().Seconds()
			p.Z += input.Z * speed * app.Step().Seconds()
		})
	}, aether.Named("walk"))
	net.OnReconcile(func(r aether.Reconciliation) { g.corrections = append(g.corrections, r.Corrections...) })
}

func located(interest aether.Interest) extra {
	return func(_ *aether.App, _ *aether.Plugin, g *game) {
		g.position.Locate(interest, func(p *Position) components.Vec3 { return components.Vec3(*p) })
	}
}

var (
	// badLink has 200 ms RTT, 20 ms jitter and 5% loss.
	badLink = sim.Link{Latency: 100 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.05, Seed: 1}
	// awfulLink loses, doubles and reorders.
	awfulLink = sim.Link{Latency: 50 * time.Millisecond, Jitter: 40 * time.Millisecond, Loss: 0.25, Duplicate: 0.2, Reorder: 0.2, Seed: 2}
	slowLink  = sim.Link{Latency: 100 * time.Millisecond}
	outage    = sim.Link{Loss: 1}
)

// duo starts a server and one client.
func duo(t testing.TB, link sim.Link, extras ...extra) (m *match, server, client *node) {
	t.Helper()
	m = aethertest.New(t, aethertest.Options{Clients: 1, Link: link}, setup(extras...))
	return m, m.Server, m.Clients[0]
}

// overLinks runs a story on a clean link and on several seeds of an awful one.
func overLinks(t *testing.T, story func(t *testing.T, link sim.Link)) {
	t.Run("clean", func(t *testing.T) { story(t, slowLink) })
	for seed := range slow.Pick[uint64](2, 5) {
		link := awfulLink
		link.Seed = seed
		t.Run("awful", func(t *testing.T) { story(t, link) })
	}
}

// put sets a component, and adds it if it must.
func put[T any](n *node, e ecs.Entity, value T) {
	id := ecs.ComponentID[T](n.World)
	if !n.World.Has(e, id) {
		n.World.Add(e, id)
	}
	*(*T)(n.World.Get(e, id)) = value
}

func has[T any](n *node, e ecs.Entity) bool { return n.World.Has(e, ecs.ComponentID[T](n.World)) }

func spawnAt(m *match, at Position) ecs.Entity {
	e := m.Spawn()
	put(m.Server, e, at)
	return e
}

// avatar gives a client an entity, and returns it as the server and as the client have it.
func avatar(m *match, client *node) (onServer, onClient ecs.Entity) {
	onServer = m.Player(client).Spawn(m.Server.Game.position.ID())
	m.Until(func() bool { return !m.On(client, onServer).IsZero() })
	m.Run(time.Second)
	return onServer, m.On(client, onServer)
}

// stateBytes returns the bytes of state that a client is sent while run runs.
func stateBytes(m *match, client *node, run func()) uint64 {
	before := m.Player(client).Stats().StateBytes
	run()
	return m.Player(client).Stats().StateBytes - before
}

// heartbeats is the bytes in a second of a server that has nothing to say.
const heartbeats = 10 * 8

func logTo(buffer *bytes.Buffer) *slog.Logger { return slog.New(slog.NewTextHandler(buffer, nil)) }

var quiet = slog.New(slog.DiscardHandler)
