//go:build js

package main

import (
	"bytes"
	"slices"
	"syscall/js"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/examples/arena/game"
	"github.com/aethernet-go/aether/record"
)

// replay is a recording that plays into the client's world in place of a server.
type replay struct {
	*record.Player
	game *game.Game
	// chosen is the ship to follow whenever it exists.
	chosen aether.NetworkID
}

// timeline is where a replay has got to. Times are in seconds from its start.
type timeline struct {
	At, Length, Speed float64
	Paused, Ended     bool
	Error             string
}

// watch plays the bytes of a Uint8Array, and gives the page the controls.
func watch(g *game.Game, recording, bridge js.Value) (*replay, error) {
	file := make([]byte, recording.Length())
	js.CopyBytesToGo(file, recording)
	if err := g.App.Start(); err != nil {
		return nil, err
	}
	player, err := record.Play(g.Net, bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	r := &replay{Player: player, game: g}
	export(bridge, "pause", func(paused bool) bool { r.SetPaused(paused); return true })
	export(bridge, "speed", func(speed float64) bool { return r.SetSpeed(speed) == nil })
	export(bridge, "seek", r.seek)
	export(bridge, "followNext", r.followNext)
	return r, nil
}

func (r *replay) seek(seconds float64) bool {
	info := r.Info()
	r.SeekTick(info.First + aether.Tick(max(seconds, 0)*float64(info.TickRate)))
	return true
}

func (r *replay) timeline() *timeline {
	info := r.Info()
	t := &timeline{
		At: (r.Position() - float64(info.First)) / float64(info.TickRate), Length: info.Duration().Seconds(),
		Speed: r.Speed(), Paused: r.Paused(), Ended: r.Ended(),
	}
	if err := r.Err(); err != nil {
		t.Error = err.Error()
	}
	return t
}

// ships returns them in an order that a seek does not change, and the place of the followed one.
func (r *replay) ships() (ships []aether.NetworkID, followed int) {
	game.All(r.game, r.game.Pilots, func(e ecs.Entity, _ *game.Pilot) { ships = append(ships, r.game.Net.ID(e)) })
	slices.Sort(ships)
	return ships, max(slices.Index(ships, r.chosen), 0)
}

func (r *replay) followed() ecs.Entity {
	ships, i := r.ships()
	if len(ships) == 0 {
		return ecs.Entity{}
	}
	return r.game.Net.Entity(ships[i])
}

func (r *replay) followNext(struct{}) bool {
	ships, i := r.ships()
	if len(ships) > 0 {
		r.chosen = ships[(i+1)%len(ships)]
	}
	return len(ships) > 0
}
