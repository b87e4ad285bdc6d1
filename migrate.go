package aether

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"time"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/replication/handover"
	"github.com/aethernet-go/aether/systems/migration"
	"github.com/aethernet-go/aether/systems/server"
	"github.com/aethernet-go/aether/transport"
)

// Migration holds the settings of host migration. Only Setup is required.
type Migration struct {
	// Setup is the game's setup function. An heir who takes over calls it with a new app and a server's plugin, which has been added to that app.
	Setup func(*App, *Plugin)
	// OnInherit is called on that server before its first frame, once the old host's entities have replaced those that Setup made.
	// It stands for OnJoin and OnAway of each of Plugin.Clients, and is where the game rebuilds what is not replicated.
	// If Setup calls Migrate, the OnInherit of that call is the one. Otherwise this one is, and finds the server by Succession.Server.
	OnInherit func()
	// Eligible says whether a player may be an heir, who is sent all that is hidden. It is asked on every frame. Nil allows anyone.
	Eligible func(*Client) bool
	// Heirs is how many guests are kept ready: 2, and at most 4.
	Heirs int
	// Timeout is how long a host may be silent before an heir takes over: 3 s, and from 2 s to Config.ReconnectTimeout less 5 s.
	Timeout time.Duration
	// BindAddr is where this player listens as an heir. The default is a free port on the host of Config.BindAddr.
	BindAddr string
}

// Succession is the handle on host migration.
type Succession struct {
	plugin   *Plugin
	settings Migration
	config   migration.Config
	// Once the app has started, there is a host or else a guest.
	host      *migration.Host
	guest     *migration.Guest
	inherited *Plugin
}

// Migrate lets a match go on when its host's app closes or dies. Call it on every role, before the app starts. The host sends
// its heirs the whole state, hidden parts and the players' secrets included. One of them then runs the server inside its own
// app's frames, and stays a client of that. All guests keep their worlds. Shutdown still ends the match for everyone.
func Migrate(p *Plugin, m Migration) *Succession {
	s := &Succession{plugin: p, settings: m}
	if err := s.configure(); err != nil {
		p.types.Refuse(err)
		return s
	}
	if p.succession = s; !p.types.Open("Migrate") || p.role == RoleSinglePlayer {
		return s
	}
	// Twice removed, so that it follows the plugin's own start.
	if attach := func() { p.world.App.OnStart(func() error { p.world.App.OnStart(s.start); return nil }) }; p.world.App != nil {
		attach()
	} else {
		p.pending = append(p.pending, attach)
	}
	return s
}

// Succession returns the handle that Migrate returned, or nil.
func (p *Plugin) Succession() *Succession { return p.succession }

// Server returns the plugin of the server that this player has inherited, or nil. Its Addr is the match's, and its Shutdown ends that.
func (s *Succession) Server() *Plugin {
	if s == nil || s.guest == nil || !s.guest.Hosts() {
		return nil
	}
	return s.inherited
}

// Heirs lists the players who are ready to take over, in their order. While there is none, the match ends with its host.
func (s *Succession) Heirs() (ids []ClientID) {
	var heirs []handover.Heir
	if s.host != nil {
		heirs = s.host.Heirs()
	} else if s.guest != nil {
		heirs = s.guest.Heirs()
	}
	for _, heir := range heirs {
		ids = append(ids, heir.ID)
	}
	return ids
}

func (s *Succession) configure() (err error) {
	m, own := s.settings, &s.plugin.settings
	s.config = migration.Config{Heirs: cmp.Or(m.Heirs, 2), Timeout: cmp.Or(m.Timeout, 3*time.Second), Transports: own.client.Transports, Dial: &own.client.Dial}
	switch {
	case s.plugin.succession != nil:
		return errors.New("aether: Migrate was called twice; call it once")
	case m.Setup == nil:
		return errors.New("aether: Migration.Setup is nil; pass the game's setup function")
	case m.Heirs < 0 || m.Heirs > handover.MaxHeirs:
		return fmt.Errorf("aether: Migration.Heirs is %d; use 1 to %d, or zero for the default", m.Heirs, handover.MaxHeirs)
	case s.config.Timeout < 2*time.Second || s.config.Timeout > own.client.ReconnectTimeout-5*time.Second:
		return fmt.Errorf("aether: Migration.Timeout is %v and Config.ReconnectTimeout %v; the first must be at least 2 s, and the second 5 s longer",
			s.config.Timeout, own.client.ReconnectTimeout)
	}
	listen := own.listen
	if listen.KeyPath == "" {
		listen.CertPath = "" // on a client, that alone names those whom it trusts
	}
	if host, _, err := net.SplitHostPort(cmp.Or(listen.Addr, "0.0.0.0:0")); err == nil {
		listen.Addr = net.JoinHostPort(host, "0")
	} else {
		listen.Addr = fmt.Sprintf("%s-%d", listen.Addr, own.client.Dial.Client) // a name on a local transport
	}
	listen.Addr = cmp.Or(m.BindAddr, listen.Addr)
	s.config.Listen, err = listen.WithDefaults()
	return err
}

func (s *Succession) start() error {
	p := s.plugin
	var update, done func()
	if p.IsServer() {
		s.host = migration.NewHost(&s.config, p.server, p.world, &p.match)
		if eligible := s.settings.Eligible; eligible != nil {
			s.host.Eligible = func(player *server.Player) bool { return eligible(clientOf(player)) }
		}
		update, done = s.host.Update, s.host.Close
	} else {
		s.guest = migration.NewGuest(&s.config, p.client, p.player, p.world, s.startServer)
		update, done = s.guest.Update, s.guest.Close
		p.world.App.AddFunc(EarlyUpdate, func(*arche.World) { s.guest.Follow() }, Named("aether.follow"), ecs.Rank(first-1))
	}
	p.world.App.AddFunc(LateUpdate, func(*arche.World) { update() }, Named("aether.migrate"), ecs.Rank(last+2))
	p.world.App.OnClose(done)
	return nil
}

// startServer is a migration.Starter.
func (s *Succession) startServer(first uint16, term handover.Term, tickRate int, transports []transport.Transport) (*migration.Host, func(), error) {
	own := s.plugin.settings
	own.player, own.server.ID, own.server.Term, own.server.Transports, own.server.Listen = 0, first, term, transports, s.config.Listen
	own.server.Listen.Authenticate = own.listen.Authenticate
	world, p := arche.NewWorld(), newPlugin(RoleServer, own, Config{})
	app := NewApp(&world)
	app.AddPlugin(p)
	started := false
	defer func() {
		if !started { // Setup may panic too
			app.Close()
		}
	}()
	if s.settings.Setup(app, p); p.succession == nil {
		Migrate(p, s.settings)
	}
	err := cmp.Or(app.SetTickRate(tickRate), app.Start())
	if err == nil && p.SchemaHash() != s.plugin.SchemaHash() {
		err = errors.New("aether: Migration.Setup registers other types than this client has; have it register all of them")
	}
	if err != nil {
		return nil, nil, err
	}
	p.succession.config.Dial, s.inherited, started = s.config.Dial, p, true
	return p.succession.host, p.succession.settings.OnInherit, nil
}
