package systems

import (
	"errors"
	"log/slog"
	"time"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/idmap"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/transport"
)

// Entity is arche's.
type Entity = arche.Entity

// Settings are the plugin's configuration, checked and with defaults filled in.
type Settings struct {
	// Serves says that there is a server here, and Plays that there is a player.
	Serves, Plays bool
	Transports    []transport.Transport
	Listen        transport.ListenConfig
	Dial          transport.DialConfig

	SendRate, Budget, MaxClients, MessageRate, Workers int
	ServerID                                           uint16
	ReconnectTimeout, InterpolationDelay, MaxRewind    time.Duration

	AdaptiveDelay, ManualConnect, ManualReady, CheckDeterminism bool
	Logger                                                      *slog.Logger
}

// Events are the game's callbacks.
type Events struct {
	Join, Ready, Away, Resume []func(*Peer)
	Leave                     []func(*Peer, transport.Reason)

	State          []func(transport.State, transport.Reason)
	Level          []func(string)
	Pause          []func(bool)
	Synced         []func()
	Spawn, Despawn []func(Entity)
	Ownership      []func(Entity, bool)
	Reconcile      []func(*Reconciliation)
	Divergence     []func(Divergence)
	Error          []func(error)
}

// Core is what every role has.
type Core struct {
	Settings
	Registry
	Events Events

	App    *ecs.App
	World  *arche.World
	Memory *ecs.Memory
	// After Start exactly one of these is set.
	Server *Server
	Client *Client

	player    player
	smoothing smoothing
	faults    faults
	ids       idmap.Map
	tags      tags
	level     string
	pause     pause
	taps      taps

	encoder schema.Encoder
	decoder schema.Decoder
	// rows decodes what the server has said, whoever it is that sent the last message.
	rows    schema.Decoder
	payload schema.Payload
	out     bitio.Writer
	in      bitio.Reader
	// inputBits is apart from out, since sampling an input may send a message.
	inputBits bitio.Writer
}

// tags are the IDs of the components that the plugin reads or sets and never sends.
type tags struct {
	network, relevance, strategies                        arche.ID
	predicted, interpolated, simulated, disabled, dormant arche.ID
}

// The ranks of the plugin's systems, around the game's at zero.
const (
	first = -100
	last  = 100
)

// NewCore returns a core with the built-in components registered.
func NewCore(settings Settings) *Core {
	c := &Core{Settings: settings}
	c.registerBuiltins()
	return c
}

// Attach gives the core its app. Registration stays open until Start.
func (c *Core) Attach(app *ecs.App) (err error) {
	if c.App != nil {
		return errors.New("aether: the plugin was added twice; make one plugin for each app")
	}
	w := app.World()
	if c.Memory, err = ecs.NewMemory(w); err != nil {
		return err
	}
	c.App, c.World = app, w
	c.tags = tags{
		arche.ComponentID[components.NetworkEntity](w), arche.ComponentID[components.Relevance](w),
		arche.ComponentID[components.Strategies](w), arche.ComponentID[components.Predicted](w),
		arche.ComponentID[components.Interpolated](w), arche.ComponentID[components.Simulated](w),
		arche.ComponentID[components.Disabled](w), arche.ComponentID[components.Dormant](w),
	}
	for _, component := range c.registered {
		component.bind(w)
	}
	return nil
}

// Start closes registration, adds the role's systems, and listens or connects.
func (c *Core) Start() error {
	if err := c.seal(); err != nil {
		return err
	}
	c.faults.init(c)
	c.smoothing.core, c.rows.Env = c, &schema.Env{Entity: c.Entity}
	c.Memory.WasReset()
	c.system(ecs.FixedUpdate, first, "remember", c.smoothing.remember)
	if c.Serves {
		c.Server = newServer(c)
		c.App.OnClose(func() { c.Server.Shutdown("") })
		return c.Server.listen()
	}
	c.Client = newClient(c)
	c.App.OnClose(c.Client.close)
	if c.ManualConnect {
		return nil
	}
	return c.Client.Connect("")
}

// system adds one of the plugin's systems, which a reset of the world must not surprise.
func (c *Core) system(phase ecs.Phase, rank int, name string, run func()) {
	c.App.AddFunc(phase, func(*arche.World) {
		c.noticeReset()
		run()
	}, ecs.Named("aether."+name), ecs.Rank(rank))
}

func (c *Core) noticeReset() {
	if !c.Memory.WasReset() {
		return
	}
	if c.Server != nil {
		c.Server.capture.forgetWorld()
	} else if c.Client != nil {
		c.Client.forgetWorld()
	}
	c.ids, c.smoothing = idmap.Map{}, smoothing{core: c}
}

// ID returns an entity's network ID, or zero if it has none.
func (c *Core) ID(e Entity) netid.ID {
	if c.Server == nil && c.Client == nil {
		return 0
	}
	if c.noticeReset(); c.Server != nil {
		return c.Server.capture.identify(e)
	}
	return c.ids.ID(e)
}

// Entity returns the living entity that has an ID, or the zero entity.
func (c *Core) Entity(id netid.ID) Entity {
	if e := c.ids.Entity(id); !e.IsZero() && c.Memory.Alive(e) {
		return e
	}
	return Entity{}
}

// OwnerOf returns the client that owns an entity, or zero.
func (c *Core) OwnerOf(e Entity) netid.ClientID {
	if owner := (*components.NetworkOwner)(c.Memory.Get(e, c.owner.ID)); owner != nil {
		return owner.Client
	}
	return 0
}

// Owns reports whether the local player owns an entity.
func (c *Core) Owns(e Entity) bool {
	if c.Client != nil {
		m := c.Client.mirrorOf(e)
		return m != nil && m.owned
	}
	return c.Plays && c.OwnerOf(e) == c.Dial.Client
}

// Level returns the name of the current level.
func (c *Core) Level() string { return c.level }

func (c *Core) ticks(d time.Duration) float64 { return float64(d) / float64(c.App.Step()) }

func (c *Core) serverID() uint16 {
	if c.Client != nil {
		return c.Client.welcome.Server
	}
	return c.ServerID
}

// component returns the registration behind a part of a row.
func (c *Core) component(part *replication.Part) *Component { return c.Replicated[part.Index] }

func emit[T any](callbacks []func(T), value T) {
	for _, callback := range callbacks {
		callback(value)
	}
}
