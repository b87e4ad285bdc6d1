package aether

import (
	"errors"
	"iter"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/systems/server"
)

var errNoServer = errors.New("aether: only a server that has started can do that; check IsServer, and call app.Start first")

var errZonePause = errors.New("aether: a zone cannot pause, since its neighbours go on; have the game's own systems wait")

// Addr returns an address that clients can dial, once the app has started. With
// a self-signed certificate it carries the fingerprint, and so is an invitation.
func (p *Plugin) Addr() string {
	if addrs := p.Addrs(); len(addrs) > 0 {
		return addrs[0]
	}
	return ""
}

// Addrs returns an address for each transport.
func (p *Plugin) Addrs() []string {
	if p.server == nil {
		return nil
	}
	return p.server.Addrs()
}

// Clients yields a server's players in the order that they joined, with those that are reconnecting.
func (p *Plugin) Clients() iter.Seq[*Client] {
	return func(yield func(*Client) bool) {
		if p.server == nil {
			return
		}
		for _, peer := range p.server.Players() {
			if !yield(clientOf(peer)) {
				return
			}
		}
	}
}

// Client returns a server's player by ID, or nil.
func (p *Plugin) Client(id ClientID) *Client {
	if p.server == nil {
		return nil
	}
	return clientOf(p.server.Player(id))
}

// Owner returns, on a server, the player who owns an entity, or nil.
func (p *Plugin) Owner(e ecs.Entity) *Client { return p.Client(p.attached("Owner").OwnerOf(e)) }

// SetOwner gives an entity to a player, or with nil to the server. It is short
// for writing components.NetworkOwner, which it adds if it must. On a client it does nothing.
func (p *Plugin) SetOwner(e ecs.Entity, owner *Client) {
	var id ClientID
	if owner != nil {
		id = owner.ID()
	}
	if w := p.attached("SetOwner"); p.IsServer() {
		w.SetOwner(e, id)
	}
}

// ChangeLevel has every client drop its replicated entities and load a level,
// without disconnecting. The server's own world is the game's to change.
// Before the app starts, it names the first level.
func (p *Plugin) ChangeLevel(name string) error {
	if p.zone != nil && p.server != nil {
		return errors.New("aether: a world of zones has one level; name it in every zone, before the app starts")
	}
	return p.serving(func(s *server.Server) error { return s.ChangeLevel(name) })
}

// SetPaused stops or restarts the game's fixed systems on the server and on
// every client. Ticks still count, and messages and changes still flow. A match may start paused.
func (p *Plugin) SetPaused(paused bool) error {
	if p.zone != nil {
		return errZonePause
	}
	return p.serving(func(s *server.Server) error {
		if p.zone != nil {
			return errZonePause // it has become one since
		}
		s.Pause(paused)
		return nil
	})
}

// serving makes a change now, or as the server starts.
func (p *Plugin) serving(change func(*server.Server) error) error {
	switch {
	case !p.IsServer():
		return errors.New("aether: only a server can do that; check IsServer")
	case p.server == nil:
		p.early = append(p.early, change)
		return nil
	}
	return change(p.server)
}

// Shutdown tells every client why the match is over, and stops listening. Closing the app does it with no text.
func (p *Plugin) Shutdown(text string) error {
	if p.server == nil {
		return errNoServer
	}
	p.server.Shutdown(text)
	return nil
}

// OnJoin calls f on a server when a player has been admitted.
func (p *Plugin) OnJoin(f func(*Client)) { p.onClient(&p.events.Join, f) }

// OnReady calls f on a server when a player has loaded the level, and starts to get state:
// after joining, and after each ChangeLevel.
func (p *Plugin) OnReady(f func(*Client)) { p.onClient(&p.events.Ready, f) }

// OnAway calls f on a server when a player's connection is lost. The player's entities stay meanwhile.
func (p *Plugin) OnAway(f func(*Client)) { p.onClient(&p.events.Away, f) }

// OnResume calls f on a server when that player is back.
func (p *Plugin) OnResume(f func(*Client)) { p.onClient(&p.events.Resume, f) }

// OnLeave calls f on a server when a player is gone for good, before the player's entities are.
func (p *Plugin) OnLeave(f func(*Client, Reason)) {
	listen(p, &p.events.Leave, func(peer *server.Player, reason Reason) { f(clientOf(peer), reason) }, f == nil)
}

func (p *Plugin) onClient(callbacks *[]func(*server.Player), f func(*Client)) {
	listen(p, callbacks, func(peer *server.Player) { f(clientOf(peer)) }, f == nil)
}
