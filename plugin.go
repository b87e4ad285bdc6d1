package aether

import (
	"fmt"
	"time"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/systems/client"
	"github.com/aethernet-go/aether/systems/input"
	"github.com/aethernet-go/aether/systems/message"
	"github.com/aethernet-go/aether/systems/migration"
	"github.com/aethernet-go/aether/systems/player"
	"github.com/aethernet-go/aether/systems/predict"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/server"
	"github.com/aethernet-go/aether/systems/state"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/systems/zone"
)

// Plugin makes an app multiplayer. Add it with App.AddPlugin, and register
// what it sends before the first Update. Mistakes in its Config or in a
// registration come back from the app's Start, Update and Run.
type Plugin struct {
	role     Role
	settings settings

	types     *registry.Registry
	world     *world.World
	match     player.Match
	player    *player.Local
	changes   *player.Changes
	calls     *message.Calls
	inputs    *input.Set
	smoothing *predict.Smoothing
	feeds     *state.Feeds
	hooks     predict.Hooks
	events    server.Events

	// Once the app has started, there is a server, or else a client and its deck.
	server *server.Server
	client *client.Client
	deck   *state.Deck
	// zone is nil unless the server is one.
	zone  *Zone
	zoned zone.Registered

	// refusals is nil until a request is registered.
	refusals *Messages[message.Refusal]
	// succession is nil unless the game has called Migrate.
	succession *Succession
	// forgotten warns of a plugin that has no app.
	forgotten *time.Timer

	// pending waits for the plugin to be given its app, sealing for the end of registration, and early for the server to start.
	pending, sealing []func()
	early            []func(*server.Server) error
}

// step is one of the plugin's systems, with what it does on a server and on a client.
type step struct {
	phase          Phase
	rank           int
	name           string
	server, client func()
}

// forgottenAfter is how long a plugin waits for its app before it warns.
const forgottenAfter = 3 * time.Second

// The ranks of the plugin's systems, around the game's at zero.
const first, last = -100, 100

// schedule is a frame. Each system goes by its name after "aether.".
func (p *Plugin) schedule() []step {
	s, c := p.server, p.client
	return []step{
		{EarlyUpdate, first, "receive", s.Receive, c.Receive},
		{EarlyUpdate, first, "apply", nil, c.Apply},
		{EarlyUpdate, first, "reconcile", nil, c.Reconcile},
		{EarlyUpdate, first, "playback", nil, p.deck.Drive},
		{EarlyUpdate, first, "requests", p.calls.Expire, p.calls.Expire},

		{FixedUpdate, first, "remember", p.smoothing.Remember, p.smoothing.Remember},
		{FixedUpdate, first, "input", s.Input, c.Input},
		// Twice, because the game may also write between ticks.
		{FixedUpdate, first, "round", s.Round, nil},
		{FixedUpdate, last, "round", s.Round, nil},
		{FixedUpdate, last, "record", nil, c.Record},

		{Update, first, "interpolate", nil, c.Interpolate},
		{Update, first, "changes", nil, p.changes.Announce},

		{LateUpdate, last, "capture", s.Capture, nil},
		{LateUpdate, last, "interest", s.Interest, nil},
		{LateUpdate, last, "priority", s.Priority, nil},
		{LateUpdate, last, "send", s.Send, c.Send},
		// A host's player hears of its entities in the sending.
		{LateUpdate, last + 1, "changes", p.changes.Announce, nil},
		// After the sending, so that work which a frame starts does not take a core from it.
		{LateUpdate, last + 1, "feed", p.feeds.Deliver, p.feedScreen},
	}
}

// NewServer returns the plugin for a dedicated server.
func NewServer(config Config) *Plugin { return New(RoleServer, config) }

// NewClient returns the plugin for a client, which connects when its app starts.
func NewClient(config Config) *Plugin { return New(RoleClient, config) }

// NewHost returns the plugin for a server with a local player.
func NewHost(config Config) *Plugin { return New(RoleHost, config) }

// NewSinglePlayer returns the plugin for a host that opens no port.
func NewSinglePlayer(config Config) *Plugin { return New(RoleSinglePlayer, config) }

// New returns the plugin for a role.
func New(role Role, config Config) *Plugin {
	settings, err := config.settings(role)
	p := newPlugin(role, settings, config)
	if role > RoleSinglePlayer {
		err = fmt.Errorf("aether: there is no role %d; use one of the four", role)
	}
	if err != nil {
		p.types.Refuse(err)
	}
	return p
}

func newPlugin(role Role, settings settings, config Config) *Plugin {
	p := &Plugin{role: role, settings: settings, types: registry.New(), hooks: predict.Hooks{CheckDeterminism: config.CheckDeterminism}}
	p.world = world.New(p.types, settings.logger)
	p.world.Serves = p.IsServer()
	p.player, p.inputs = player.New(p.world, settings.player, config.ManualReady), input.NewSet(p.world, p.IsServer())
	p.smoothing = predict.NewSmoothing(p.world, func(*registry.Component, world.Entity) bool { return true })
	p.feeds = state.NewFeeds(p.world, &p.match, settings.player)
	p.changes, p.calls = player.NewChanges(p.world), message.NewCalls(p.world, p.player.Ended)
	// No app knows of the plugin yet, so only real time can tell that none ever will.
	p.forgotten = time.AfterFunc(forgottenAfter, func() {
		settings.logger.Warn("aether: a plugin was made and not added to an app, so it does nothing; call app.AddPlugin", "role", role.String())
	})
	return p
}

// Build is called by App.AddPlugin.
func (p *Plugin) Build(app *App) error {
	p.forgotten.Stop()
	if err := p.world.Attach(app); err != nil {
		return err
	}
	if p.settings.tickRate != 0 && p.types.Err() == nil {
		_ = app.SetTickRate(p.settings.tickRate) // the config was checked
	}
	for _, step := range p.pending {
		step()
	}
	p.pending = nil
	app.OnStart(p.start)
	return nil
}

// start closes registration, adds the role's systems, and listens or connects.
func (p *Plugin) start() error {
	for _, step := range p.sealing {
		step()
	}
	if err := p.types.Seal(p.world.App.Stop); err != nil {
		return err
	}
	p.world.Log.Start(p.types)
	p.world.NoticeReset()
	p.world.App.OnClose(p.calls.Close)
	if p.IsServer() {
		return p.startServer()
	}
	p.client = client.New(&p.settings.client, p.world, p.player, &p.match, p.inputs, &p.hooks)
	p.smoothing, p.deck = p.client.Screen.Smoothing, state.NewDeck(p.client, p.world, p.player, &p.match)
	p.client.Codec.OnShow = p.feeds.ReadEffect
	p.client.OnNote = func([]byte) bool { return migration.Unexpected(p.world) }
	p.addSystems()
	p.world.App.OnClose(p.client.Close)
	if p.settings.manualConnect {
		return nil
	}
	return p.client.Connection.Connect("")
}

func (p *Plugin) startServer() error {
	p.server = server.New(&p.settings.server, &p.events, p.world, p.player, &p.match, p.inputs, p.smoothing)
	p.server.OnCapture, p.server.OnEffect = p.feeds.ReadCapture, p.feeds.ReadEffect
	p.server.OnNote = func(*server.Player, []byte) bool { return migration.Unexpected(p.world) }
	p.server.PerPlayer = p.zoned.PerPlayer
	if p.zone != nil {
		if err := p.zone.start(p.server); err != nil {
			return err
		}
	}
	p.addSystems()
	p.world.App.OnClose(p.server.Close)
	err := p.server.Listen()
	for i := 0; err == nil && i < len(p.early); i++ {
		err = p.early[i](p.server)
	}
	return err
}

func (p *Plugin) addSystems() {
	var before step
	for _, s := range append(p.schedule(), p.zone.schedule()...) {
		run, order := s.client, []Order{Named("aether." + s.name), ecs.Rank(s.rank)}
		if p.IsServer() {
			run = s.server
		}
		if run == nil {
			continue
		}
		// A game's system that holds one of these back holds back those that work on its result.
		if s.phase == LateUpdate && before.phase == LateUpdate && s.rank == before.rank {
			order = append(order, After("aether."+before.name))
		}
		before = s
		p.world.App.AddFunc(s.phase, func(*arche.World) {
			p.world.NoticeReset()
			run()
		}, order...)
	}
}

func (p *Plugin) feedScreen() {
	if p.player.Level() != 0 && !p.client.Connection.Ended {
		p.feeds.ReadScreen()
	}
	p.feeds.Deliver()
}
