package aethertest

import (
	"log/slog"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
	"github.com/aethernet-go/aether/transport/sim"
)

// Options set up a match. The zero value is a dedicated server with no clients.
type Options struct {
	// Clients is how many join at the start.
	Clients int
	// Host gives the server a local player.
	Host bool
	// Link is each client's network. Every client gets a seed of its own from Link.Seed.
	Link sim.Link
	// Config is for every side. The match sets the addresses, the transports and the client IDs, and logs to the test.
	Config aether.Config
}

// Setup is the game's setup function. It is called for each side, with the plugin
// already added to the app, and returns whatever the test needs of that side.
type Setup[G any] func(app *aether.App, net *aether.Plugin) G

// Node is one side of a match.
type Node[G any] struct {
	World *ecs.World
	App   *aether.App
	Net   *aether.Plugin
	// Game is what the setup function returned.
	Game G
	// Link is a client's network, which a test can change or cut. It is nil for the server.
	Link *sim.Transport
	// Suspended skips the node's frames, as in a hitch or a hidden tab. Its next frame is as long as they all were.
	Suspended bool

	owed time.Duration
	// gone says that it has crashed, or that its app is closed.
	gone bool
	// heir is the client that runs an inherited server, and serves the server that a client has last inherited.
	heir, serves *Node[G]
}

// Match is a server and its clients. Any error of an app fails the test.
type Match[G any] struct {
	// Server becomes another node when an heir takes over. That one's Game is zero, since Migration.Setup returns none.
	Server  *Node[G]
	Clients []*Node[G]

	// servers are all that there have been, in order.
	servers []*Node[G]

	t       testing.TB
	options Options
	setup   Setup[G]
	network *local.Transport
}

// New starts a server, and steps until the first clients are in sync with it.
// With Config.ManualReady or ManualConnect it takes no step. The test's end closes the match.
func New[G any](t testing.TB, options Options, setup Setup[G]) *Match[G] {
	t.Helper()
	m := &Match[G]{t: t, options: options, setup: setup, network: local.New()}
	role := aether.RoleServer
	if options.Host {
		role = aether.RoleHost
	}
	config := m.config(m.network)
	config.ClientID = HostID
	m.Server = m.start(role, config)
	m.servers = append(m.servers, m.Server)
	for range options.Clients {
		m.Join()
	}
	if !options.Config.ManualReady && !options.Config.ManualConnect {
		m.Sync()
	}
	return m
}

// HostID is the client ID of a host's player. Clients are numbered from 1.
const HostID aether.ClientID = 1 << 20

func (m *Match[G]) config(network transport.Transport) aether.Config {
	config := m.options.Config
	config.Transports, config.BindAddr, config.ServerAddr = []transport.Transport{network}, "match", "match"
	if config.Logger == nil {
		config.Logger = slog.New(slog.NewTextHandler(m.t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	}
	return config
}

func (m *Match[G]) start(role aether.Role, config aether.Config) *Node[G] {
	m.t.Helper()
	world := ecs.NewWorld()
	n := &Node[G]{World: &world, App: aether.NewApp(&world), Net: aether.New(role, config)}
	n.App.AddPlugin(n.Net)
	n.Game = m.setup(n.App, n.Net)
	n.App.OnClose(func() { n.gone = true })
	m.t.Cleanup(n.App.Close)
	if err := n.App.Start(); err != nil {
		m.t.Fatal(err)
	}
	return n
}

// Join adds a client, which connects over the next steps. Each function may change its config.
func (m *Match[G]) Join(adjust ...func(*aether.Config)) *Node[G] {
	m.t.Helper()
	link := m.options.Link
	link.Seed = link.Seed<<16 + uint64(len(m.Clients))
	network := sim.Wrap(m.network, link)
	config := m.config(network)
	config.ClientID = aether.ClientID(len(m.Clients) + 1)
	if m.Server.heir != nil {
		config.ServerAddr = m.Server.Net.Addr()
	}
	for _, change := range adjust {
		change(&config)
	}
	n := m.start(aether.RoleClient, config)
	n.Link, m.Clients = network, append(m.Clients, n)
	return n
}

// SetLink changes every client's network.
func (m *Match[G]) SetLink(link sim.Link) {
	m.t.Helper()
	if err := link.Validate(); err != nil {
		m.t.Fatal(err)
	}
	for _, client := range m.Clients {
		client.Link.SetLink(link)
	}
}

// Frame runs a frame of any length on the server and then on each client.
func (m *Match[G]) Frame(dt time.Duration) {
	m.t.Helper()
	m.frame(m.servers[0], dt)
	for _, client := range m.Clients {
		m.frame(client, dt)
	}
	m.followHeir()
}

func (m *Match[G]) frame(n *Node[G], dt time.Duration) {
	if n.owed += dt; n.Suspended || n.gone || n.serves != nil && n.serves.Suspended {
		return
	}
	if err := n.App.Update(n.owed); err != nil {
		m.t.Helper()
		m.t.Fatal(err)
	}
	n.owed = 0
}

// Step runs frames of one tick each.
func (m *Match[G]) Step(ticks int) {
	m.t.Helper()
	for range ticks {
		m.Frame(m.Server.App.Step())
	}
}

// Run steps for a length of virtual time.
func (m *Match[G]) Run(d time.Duration) {
	m.t.Helper()
	m.Step(int(d / m.Server.App.Step()))
}

// patience is how much virtual time Until and Converge allow.
const patience = 60 * time.Second

// Until steps until done returns true, and returns how many steps that took. It fails the test after a virtual minute.
func (m *Match[G]) Until(done func() bool) int {
	m.t.Helper()
	return m.await(done, m.Step)
}

func (m *Match[G]) await(done func() bool, step func(int)) int {
	m.t.Helper()
	steps, ok := m.until(done, step)
	if !ok {
		m.t.Fatalf("aethertest: the condition did not hold within %v of virtual time", patience)
	}
	return steps
}

func (m *Match[G]) until(done func() bool, step func(int)) (steps int, ok bool) {
	m.t.Helper()
	for ; !done(); steps++ {
		if time.Duration(steps)*m.Server.App.Step() > patience {
			return steps, false
		}
		step(1)
	}
	return steps, true
}

// Sync steps until every player has the full state of the server's level, or is disconnected or gone.
func (m *Match[G]) Sync() {
	m.t.Helper()
	m.Step(1)
	m.Until(func() bool {
		for _, n := range append(m.Clients[:len(m.Clients):len(m.Clients)], m.Server) {
			// After ChangeLevel, only the server knows at first that a player's state is of the old level.
			player := m.Player(n)
			if n.playing() && (m.awaitsHost(n) || !n.Net.Synced() || player != nil && !player.Ready()) {
				return false
			}
		}
		return true
	})
}

// Spawn makes a replicated entity on the server, with the given components.
func (m *Match[G]) Spawn(ids ...ecs.ID) ecs.Entity { return m.Server.Net.Spawn(ids...) }

// Player returns the server's handle on a client, or nil if it has none.
func (m *Match[G]) Player(client *Node[G]) *aether.Client {
	return m.Server.Net.Client(client.Net.ClientID())
}

// On returns a client's entity for one of the server's, or the zero entity.
func (m *Match[G]) On(client *Node[G], e ecs.Entity) ecs.Entity {
	return client.Net.Entity(m.Server.Net.ID(e))
}

// Entities returns the node's replicated entities.
func (n *Node[G]) Entities() []ecs.Entity { return entities(n.World) }

func entities(world *ecs.World) (all []ecs.Entity) {
	for query := world.Query(ecs.All(ecs.ComponentID[components.NetworkEntity](world))); query.Next(); {
		all = append(all, query.Entity())
	}
	return all
}
