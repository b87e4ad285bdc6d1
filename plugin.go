package aether

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/aethernet-go/aether/systems"
)

// Role is what a plugin does in a match.
type Role uint8

// The roles.
const (
	RoleServer Role = iota
	RoleClient
	// RoleHost is a server with a local player.
	RoleHost
	// RoleSinglePlayer is a host that listens on nothing.
	RoleSinglePlayer
)

// String returns the role in lower case.
func (r Role) String() string {
	return [...]string{"server", "client", "host", "single player", "unknown"}[min(r, RoleSinglePlayer+1)]
}

// Plugin makes an app multiplayer. Add it with App.AddPlugin, and register
// what it sends before the first Update. Mistakes in its Config or in a
// registration come back from the app's Start, Update and Run.
type Plugin struct {
	core     *systems.Core
	role     Role
	tickRate int
	// pending waits for the plugin to be given its app.
	pending []func()
	// early waits for the server to start.
	early []func(*systems.Server) error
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
	p := &Plugin{core: systems.NewCore(settings), role: role, tickRate: config.TickRate}
	if role > RoleSinglePlayer {
		err = fmt.Errorf("aether: there is no role %d; use one of the four", role)
	}
	if err != nil {
		p.core.Refuse(err)
	}
	return p
}

// Build is called by App.AddPlugin.
func (p *Plugin) Build(app *App) error {
	if err := p.core.Attach(app); err != nil {
		return err
	}
	if p.tickRate != 0 && p.core.Err() == nil {
		_ = app.SetTickRate(p.tickRate) // the config was checked
	}
	for _, step := range p.pending {
		step()
	}
	p.pending = nil
	app.OnStart(p.start)
	return nil
}

func (p *Plugin) start() error {
	if err := p.core.Start(); err != nil {
		return err
	}
	for _, change := range p.early {
		if err := change(p.core.Server); err != nil {
			return err
		}
	}
	p.early = nil
	return nil
}

// Err returns the mistakes in the config and the registrations so far.
func (p *Plugin) Err() error { return p.core.Err() }

// App returns the app that the plugin was added to, or nil.
func (p *Plugin) App() *App { return p.core.App }

// Logger returns the plugin's logger, for a kit to share.
func (p *Plugin) Logger() *slog.Logger { return p.core.Logger }

// Role returns the plugin's role.
func (p *Plugin) Role() Role { return p.role }

// IsServer reports whether this world is the authoritative one: a server's, a host's or a single player's.
func (p *Plugin) IsServer() bool { return p.core.Serves }

// HasPlayer reports whether somebody plays here: on any role but a dedicated server.
func (p *Plugin) HasPlayer() bool { return p.core.Plays }

// SchemaHash identifies all that was registered, once the app has started. Peers can play together only if theirs are equal.
func (p *Plugin) SchemaHash() uint64 { return p.core.Hash() }

// Level returns the name that ChangeLevel last gave.
func (p *Plugin) Level() string { return p.core.Level() }

// Paused reports whether the server has paused the match.
func (p *Plugin) Paused() bool { return p.core.Paused() }

// OnError calls f with errors that no call could return, such as a panic in a handler. They are logged too.
func (p *Plugin) OnError(f func(error)) { listen(p, &p.core.Events.Error, f, f == nil) }

// attached returns the core, and stops a program that needs a world before there is one.
func (p *Plugin) attached(what string) *systems.Core {
	if p.core.App == nil {
		panic("aether: " + what + " was called before the plugin had a world; call app.AddPlugin first")
	}
	return p.core
}

func listen[F any](p *Plugin, callbacks *[]F, f F, isNil bool) {
	if isNil {
		p.core.Refuse(errors.New("aether: a callback is nil; pass a function, or leave the call out"))
		return
	}
	*callbacks = append(*callbacks, f)
}
