package aether

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/transport"
)

var errNoClient = errors.New("aether: only a client that has started can do that; check Role, and call app.Start first")

// ClientID returns the local player's ID, or zero on a dedicated server.
func (p *Plugin) ClientID() ClientID {
	if !p.core.Plays {
		return 0
	}
	return p.core.Dial.Client
}

// State returns where the local player's connection stands.
func (p *Plugin) State() State {
	state, _ := p.core.State()
	return state
}

// Reason says why the local player is Reconnecting or Disconnected.
func (p *Plugin) Reason() Reason {
	_, reason := p.core.State()
	return reason
}

// Synced reports whether the local player has all that was in view on becoming ready.
func (p *Plugin) Synced() bool { return p.core.Synced() }

// Owns reports whether the local player owns an entity.
func (p *Plugin) Owns(e ecs.Entity) bool { return p.attached("Owns").Owns(e) }

// MarkReady tells the server that the level is loaded. Only Config.ManualReady makes it necessary.
func (p *Plugin) MarkReady() { p.core.Ready() }

// Connect joins a match, and first leaves the present one. An empty address is the one last used.
func (p *Plugin) Connect(addr string) error {
	if p.core.Client == nil {
		return errNoClient
	}
	return p.core.Client.Connect(addr)
}

// Reconnect carries the session over to a new connection, which may use another
// transport. An empty address is the one last used. A lost connection does this by itself.
func (p *Plugin) Reconnect(addr string) error {
	if p.core.Client == nil {
		return errNoClient
	}
	return p.core.Client.Reconnect(addr)
}

// Disconnect leaves the match. The replicated entities go when the state reaches Disconnected.
func (p *Plugin) Disconnect() error {
	if p.core.Client == nil {
		return errNoClient
	}
	p.core.Client.Disconnect()
	return nil
}

// SetToken replaces the token for later connections, so that a resume can outlast the first one's expiry.
func (p *Plugin) SetToken(token []byte) error {
	if len(token) > transport.MaxToken {
		return fmt.Errorf("aether: the token has %d bytes and the limit is %d; shorten it", len(token), transport.MaxToken)
	}
	p.core.Dial.Token = slices.Clone(token)
	return nil
}

// OnState calls f when the local player's state changes. The reason is for Reconnecting, Disconnecting and Disconnected.
func (p *Plugin) OnState(f func(State, Reason)) { listen(p, &p.core.Events.State, f, f == nil) }

// OnLevel calls f when the local player should load a level: on joining, and after each ChangeLevel.
func (p *Plugin) OnLevel(f func(name string)) { listen(p, &p.core.Events.Level, f, f == nil) }

// OnSynced calls f when the local player's world holds the full state of the level.
func (p *Plugin) OnSynced(f func()) { listen(p, &p.core.Events.Synced, f, f == nil) }

// OnPause calls f for the local player when the match is paused or goes on.
func (p *Plugin) OnPause(f func(paused bool)) { listen(p, &p.core.Events.Pause, f, f == nil) }

// OnSpawn calls f for the local player when a replicated entity appears, with all its components in place.
func (p *Plugin) OnSpawn(f func(ecs.Entity)) { listen(p, &p.core.Events.Spawn, f, f == nil) }

// OnDespawn calls f for the local player when a replicated entity goes: just
// before on a client, and just after on a host, whose own code removed it.
func (p *Plugin) OnDespawn(f func(ecs.Entity)) { listen(p, &p.core.Events.Despawn, f, f == nil) }

// OnOwnership calls f when the local player gains or loses an entity.
func (p *Plugin) OnOwnership(f func(e ecs.Entity, owned bool)) {
	listen(p, &p.core.Events.Ownership, f, f == nil)
}
