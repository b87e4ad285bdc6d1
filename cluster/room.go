//go:build !js

package cluster

import (
	"errors"
	"fmt"
	"maps"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster/internal/protocol"
	"github.com/aethernet-go/aether/cluster/internal/task"
	"github.com/aethernet-go/aether/internal/hubapi"
	"github.com/aethernet-go/aether/lobby"
	"github.com/aethernet-go/aether/record"
)

var errNotHere = errors.New("aether: that player is not in this room")

// Room is the game's handle on one room. Use it on the room's goroutine: in Setup, systems and callbacks.
// App.Stop(nil) ends the room for good. A panic, or Stop with an error, ends it as a crash would.
type Room struct {
	App *aether.App
	Net *aether.Plugin
	// Restored says that a checkpoint is loaded right after Setup, which should then spawn nothing that replicates.
	Restored bool

	runner *runner
	info   lobby.Room
	// moving holds the players for whom a transfer is under way.
	moving map[*aether.Client]bool
}

// Info returns the room's ID, which is its code, and its kind and properties.
func (r *Room) Info() lobby.Room {
	info := publicRoom(hubapi.Room(r.info))
	info.Players = int(r.runner.players.Load())
	return info
}

// SetProperties replaces the properties by which the room is listed and matched.
func (r *Room) SetProperties(properties map[string]string) error {
	if failure := hubapi.CheckProperties(properties); failure != nil {
		return asError(failure)
	}
	r.info.Properties = maps.Clone(properties)
	r.describe()
	return nil
}

// SetLocked keeps newcomers out, as when a match has begun. Transfers and those who hold a seat still get in.
func (r *Room) SetLocked(locked bool) {
	if r.info.Locked != locked {
		r.info.Locked = locked
		r.describe()
	}
}

func (r *Room) describe() {
	info := r.info
	r.runner.report(func() { r.runner.listed.Describe(info.Properties, info.Locked) })
}

// Character returns a player's character, which is loaded before OnJoin. It is the zero entity for a player who has none.
func (r *Room) Character(player *aether.Client) ecs.Entity {
	if g := r.runner.guests.of(player); g != nil && !g.entity.IsZero() && r.App.World().Alive(g.entity) {
		return g.entity
	}
	return ecs.Entity{}
}

// SetCharacter names the entity that is saved for a player, with its children, and that leaves with the player.
// It is first saved as the frame ends. While it is dead, its last save stands. The zero entity erases that.
func (r *Room) SetCharacter(player *aether.Client, e ecs.Entity) error {
	g := r.runner.guests.of(player)
	switch {
	case !r.runner.kind.Characters:
		return errors.New("aether: this kind of room keeps no characters; set Kind.Characters")
	case g == nil:
		return errNotHere
	case !e.IsZero() && (!r.App.World().Alive(e) || r.Net.ID(e) == 0):
		return errors.New("aether: a character must be a live entity that replicates; make it with Client.Spawn")
	}
	r.runner.guests.setCharacter(g, e)
	return nil
}

// Transfer sends a player and their character to another room, with those of to.Party who are here. It can make a room by name, as
// Node.Open does. done, which may be nil, is called between frames: with nil once they have seats and are leaving, or else they stay.
func (r *Room) Transfer(player *aether.Client, to lobby.Request, done func(error)) {
	run, done := r.runner, r.orLog("a transfer", done)
	err := errNotHere
	switch {
	case to.Kind == "" && to.Room == "":
		err = errors.New("aether: a transfer needs a Kind or a Room; name one")
	case r.moving[player]:
		err = errors.New("aether: that player is being transferred already; wait for the outcome")
	case run.guests.of(player) != nil:
		err = nil
	}
	if err != nil {
		r.later(func() { done(err) })
		return
	}
	if r.moving == nil {
		r.moving = map[*aether.Client]bool{}
	}
	r.moving[player] = true
	q := protocol.Query{Request: plainRequest(to), Player: player.ID(), Version: run.version, Trusted: true}
	run.driver.spawn(func(t *task.Task) {
		a, until := run.peer.Find(t, q), run.driver.now()+protocol.Timeout
		// A room that is just going to rest, or moving, can be had in a moment.
		for q.Room != "" && a.Error != nil && a.Error.Code == hubapi.Unavailable && run.driver.now() < until {
			t.Sleep(5 * poll)
			a = run.peer.Find(t, q)
		}
		r.later(func() {
			delete(r.moving, player)
			if a.Error != nil {
				done(asError(a.Error))
			} else {
				done(r.send(player, q.Party, a.Room.ID))
			}
		})
	})
}

// send has a party leave for a room in which it has seats, unless a character could not go along.
func (r *Room) send(leader *aether.Client, party []aether.ClientID, room string) error {
	gs := r.runner.guests
	going := []*guest{gs.of(leader)}
	if going[0] == nil || leader.State() == aether.Disconnected {
		return errNotHere
	}
	for _, id := range party {
		if g := gs.of(r.Net.Client(id)); g != nil && !g.moving {
			going = append(going, g)
		}
	}
	for _, g := range going {
		frame, err := gs.export(g)
		if frame != nil && frame.Size() > maxCharacter/2 { // rare enough to encode on the tick
			_, err = encodeWithin(record.EncodeEntity, frame, maxCharacter)
		}
		if err != nil {
			return fmt.Errorf("aether: the character of player %d cannot be saved: %w", g.seat.Player, err)
		}
	}
	for _, g := range going {
		g.next, g.moving = room, true
		g.client.Kick(hubapi.Moving + room)
	}
	r.runner.metrics.transfers.Add(float64(len(going)))
	return nil
}

// Locate finds the room that a player is in, on any node, and calls done between frames.
func (r *Room) Locate(player aether.ClientID, done func(room string, err error)) {
	r.post(protocol.Letter{Player: player}, func(receipt protocol.Receipt) { done(receipt.Room, asError(receipt.Error)) })
}

// later calls the game between frames, from any goroutine, unless the room has ended by then.
func (r *Room) later(f func()) {
	r.runner.tell(func() {
		if r.runner.guests.closed == nil {
			f()
		}
	})
}

func (r *Room) orLog(what string, done func(error)) func(error) {
	if done != nil {
		return done
	}
	return func(err error) {
		if err != nil {
			r.runner.log.Warn("aether: "+what+" failed", "error", err)
		}
	}
}
