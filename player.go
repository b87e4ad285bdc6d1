package aether

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/transport"
)

var errNoClient = errors.New("aether: only a client that has started can do that; check Role, and call app.Start first")

// ClientID returns the local player's ID, or zero on a dedicated server.
func (p *Plugin) ClientID() ClientID { return p.player.ID }

// State returns where the local player's connection stands.
func (p *Plugin) State() State { return p.player.State() }

// Reason says why the local player is Reconnecting or Disconnected.
func (p *Plugin) Reason() Reason { return p.player.Reason() }

// Synced reports whether the local player has all that was in view on becoming ready.
func (p *Plugin) Synced() bool { return p.player.Synced() }

// Owns reports whether the local player owns an entity.
func (p *Plugin) Owns(e ecs.Entity) bool {
	w := p.attached("Owns")
	if p.client != nil {
		return p.client.Screen.Owns(e)
	}
	return p.HasPlayer() && w.OwnerOf(e) == p.player.ID
}

// MarkReady tells the server that the level is loaded. Only Config.ManualReady makes it necessary.
func (p *Plugin) MarkReady() { p.player.MarkReady() }

// Connect joins a match, and first leaves the present one. An empty address is the one last used.
func (p *Plugin) Connect(addr string) error {
	if p.client == nil {
		return errNoClient
	}
	return p.client.Connection.Connect(addr)
}

// Reconnect carries the session over to a new connection, which may use another
// transport. An empty address is the one last used. A lost connection does this by itself.
func (p *Plugin) Reconnect(addr string) error {
	if p.client == nil {
		return errNoClient
	}
	return p.client.Connection.Reconnect(addr)
}

// Disconnect leaves the match. The replicated entities go when the state reaches Disconnected.
func (p *Plugin) Disconnect() error {
	if p.client == nil {
		return errNoClient
	}
	p.client.Connection.Disconnect()
	return nil
}

// SetToken replaces the token for later connections, so that a resume can outlast the first one's expiry.
func (p *Plugin) SetToken(token []byte) error {
	if len(token) > transport.MaxToken {
		return fmt.Errorf("aether: the token has %d bytes and the limit is %d; shorten it", len(token), transport.MaxToken)
	}
	p.settings.client.Dial.Token = slices.Clone(token)
	return nil
}

// Secret returns what proves a client's session, or nil. A game that stores it beside its ClientID can give both to
// its Config after a crash, and has its place back at once. It changes with each join, so store it when the state becomes Connected.
func (p *Plugin) Secret() []byte {
	if p.client == nil || p.client.Connection.Welcome.Secret == (wire.Secret{}) {
		return nil
	}
	return slices.Clone(p.client.Connection.Welcome.Secret[:])
}

// OnState calls f when the local player's state changes. The reason is for Reconnecting, Disconnecting and Disconnected.
func (p *Plugin) OnState(f func(State, Reason)) { listen(p, &p.player.OnState, f, f == nil) }

// OnLevel calls f when the local player should load a level: on joining, and after each ChangeLevel.
func (p *Plugin) OnLevel(f func(name string)) { listen(p, &p.player.OnLevel, f, f == nil) }

// OnSynced calls f when the local player's world holds the full state of the level.
func (p *Plugin) OnSynced(f func()) { listen(p, &p.player.OnSynced, f, f == nil) }

// OnPause calls f for the local player when the match is paused or goes on.
func (p *Plugin) OnPause(f func(paused bool)) { listen(p, &p.player.OnPause, f, f == nil) }

// OnSpawn calls f for the local player when a replicated entity appears, with all its components in place.
func (p *Plugin) OnSpawn(f func(ecs.Entity)) { listen(p, &p.player.OnSpawn, f, f == nil) }

// OnDespawn calls f for the local player when a replicated entity goes: just
// before on a client, and just after on a host, whose own code removed it.
func (p *Plugin) OnDespawn(f func(ecs.Entity)) { listen(p, &p.player.OnDespawn, f, f == nil) }

// OnOwnership calls f when the local player gains or loses an entity.
func (p *Plugin) OnOwnership(f func(e ecs.Entity, owned bool)) {
	listen(p, &p.player.OnOwnership, f, f == nil)
}
