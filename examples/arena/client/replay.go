//go:build js

package main

import (
	"bytes"
	"cmp"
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
	// chosen is the ship to follow whenever it exists, and name its pilot's.
	chosen aether.NetworkID
	name   string
}

// timeline is where a replay has got to. Times are in seconds from its start.
type timeline struct {
	At, Length, Speed float64
	// Cut says that the file stops before the match did.
	Paused, Ended, Cut bool
	// Absent names the chosen pilot while the camera is on another, for want of that one.
	Absent, Error string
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
		Speed: r.Speed(), Paused: r.Paused(), Ended: r.Ended(), Cut: info.Cut,
	}
	if pilot := r.game.Pilots.Get(r.followed()); pilot == nil || pilot.Name() != r.name {
		t.Absent = r.name
	}
	if err := r.Err(); err != nil {
		t.Error = err.Error()
	}
	return t
}

// ships returns them in an order that a seek does not change, and the place of the followed one.
// A pilot who has come back in another ship is known by name.
func (r *replay) ships() (ships []ecs.Entity, followed int) {
	g := r.game
	game.All(g, g.Pilots, func(e ecs.Entity, _ *game.Pilot) { ships = append(ships, e) })
	slices.SortFunc(ships, func(a, b ecs.Entity) int { return cmp.Compare(g.Net.ID(a), g.Net.ID(b)) })
	if followed = slices.Index(ships, g.Net.Entity(r.chosen)); followed < 0 {
		followed = slices.IndexFunc(ships, func(e ecs.Entity) bool { return g.Pilots.Get(e).Name() == r.name })
	}
	return ships, max(followed, 0)
}

func (r *replay) followed() ecs.Entity {
	ships, i := r.ships()
	if len(ships) == 0 {
		return ecs.Entity{}
	}
	if r.chosen == 0 {
		r.choose(ships[i])
	}
	return ships[i]
}

func (r *replay) followNext(struct{}) bool {
	ships, i := r.ships()
	if len(ships) > 0 {
		r.choose(ships[(i+1)%len(ships)])
	}
	return len(ships) > 0
}

func (r *replay) choose(ship ecs.Entity) {
	r.chosen, r.name = r.game.Net.ID(ship), r.game.Pilots.Get(ship).Name()
}
