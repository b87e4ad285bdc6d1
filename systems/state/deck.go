package state

import (
	"errors"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/systems/apply"
	"github.com/aethernet-go/aether/systems/client"
	"github.com/aethernet-go/aether/systems/message"
	"github.com/aethernet-go/aether/systems/player"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/transport"
)

// Deck plays one playback at a time into a client's world.
type Deck struct {
	client  *client.Client
	world   *world.World
	player  *player.Local
	match   *player.Match
	playing *Playback
}

// NewDeck returns the deck of a client.
func NewDeck(c *client.Client, w *world.World, local *player.Local, match *player.Match) *Deck {
	d := &Deck{client: c, world: w, player: local, match: match}
	w.OnReset(func() {
		if d.playing != nil {
			d.playing.reset = true
		}
	})
	return d
}

// Play puts a playback in the place of a server. drive runs early in each frame.
func (d *Deck) Play(drive func()) (*Playback, error) {
	if d.playing != nil && d.playing.closed {
		d.stop()
	}
	if d.player.State() != transport.Disconnected {
		return nil, errors.New("aether: a client that is in a match or a playback cannot start a playback; set Config.ManualConnect, or leave that first")
	}
	p := &Playback{client: d.client, world: d.world, player: d.player, match: d.match, drive: drive, adapter: newAdapter(d.world.Types.Replicated),
		replicas: map[netid.ID]*replica.Replica{}, resources: map[int]*apply.Mirror{},
		effects: effectPlayer{d.world, d.client.Codec.Show, map[*replication.StateType]*replication.Importer{}}}
	d.world.App.Defer(func() {
		d.stop()
		d.client.Clear()
		d.playing, p.started = p, true
		d.player.SetState(transport.Connected, transport.Reason{})
	})
	return p, nil
}

// stop ends the playback, and the client's session if that is still the playback's.
func (d *Deck) stop() {
	if p := d.playing; p != nil {
		d.playing, p.closed = nil, true
		if p.connected() {
			d.client.Connection.End(transport.Reason{Cause: transport.CauseLeft})
		}
	}
}

// Drive lets the playback, if there is one, write this frame's world.
func (d *Deck) Drive() {
	switch p := d.playing; {
	case p == nil:
	case p.Active():
		// Nobody is there to take what the game sends.
		d.client.Connection.Session = message.Session{}
		p.drive()
	default:
		d.stop()
		if d.client.Connection.Ended {
			d.client.Clear()
		}
	}
}
