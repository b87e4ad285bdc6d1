//go:build !js

package fleet

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster"
	"github.com/aethernet-go/aether/lobby"
)

const (
	kind     = "hall"
	tickRate = 10
	// itemsEach is how many children a hero has.
	itemsEach = 3
	// A player stays in a room for between one and three times this.
	shortestStay = 2 * time.Second
)

// Hero is a character. Birth is drawn when it is made, and Steps counts the ticks that it has lived.
type Hero struct {
	Whose        aether.ClientID
	Birth, Steps uint32
}

// Item is a hero's child. No two have the same Serial.
type Item struct {
	ecs.Relation
	Serial uint64
}

func register(net *aether.Plugin) (*aether.Component[Hero], *aether.Component[Item]) {
	return aether.Replicate[Hero](net), aether.Replicate[Item](net)
}

func roomName(i int) string { return fmt.Sprint(kind, i) }

// character is all that a hero holds.
type character struct {
	Hero
	Items []uint64
}

// game is what a node's rooms share.
type game struct {
	rooms int
	tell  func(event)
	// halted ends the transfers, and counting has each room list what it holds.
	halted, counting atomic.Bool
}

func (g *game) setup(room *cluster.Room) error {
	heroes, items := register(room.Net)
	world, id := room.App.World(), room.Info().ID
	leaves, counted := map[*aether.Client]time.Duration{}, false
	stay := func(player *aether.Client) { leaves[player] = room.App.Now() + shortestStay + rand.N(2*shortestStay) }
	everything := func() (all map[ecs.Entity]*character) {
		all = map[ecs.Entity]*character{}
		heroes.Each(func(e ecs.Entity, hero *Hero) { all[e] = &character{Hero: *hero} })
		items.Each(func(e ecs.Entity, item *Item) {
			parent := world.Relations().Get(e, items.ID())
			if all[parent] == nil {
				all[parent] = &character{}
			}
			all[parent].Items = append(all[parent].Items, item.Serial)
			slices.Sort(all[parent].Items)
		})
		return all
	}
	report := func(what string, player *aether.Client) {
		if all := everything(); all[room.Character(player)] != nil {
			g.tell(event{What: what, Room: id, Present: len(all), Characters: []*character{all[room.Character(player)]}})
		}
	}
	room.Net.OnJoin(func(player *aether.Client) {
		if room.Character(player).IsZero() {
			hero := player.Spawn(heroes.ID())
			*heroes.Get(hero) = Hero{Whose: player.ID(), Birth: rand.Uint32()}
			for range itemsEach {
				item := room.Net.Spawn(items.ID())
				items.Get(item).Serial = rand.Uint64()
				world.Relations().Set(item, items.ID(), hero)
			}
			_ = room.SetCharacter(player, hero) // it fails only for a player who is leaving already
		}
		report(entered, player)
		stay(player)
	})
	room.Net.OnLeave(func(player *aether.Client, _ aether.Reason) {
		report(left, player)
		delete(leaves, player)
	})
	room.App.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		heroes.Each(func(_ ecs.Entity, hero *Hero) { hero.Steps++ })
		for player, at := range leaves {
			if at < room.App.Now() && !g.halted.Load() {
				stay(player)
				room.Transfer(player, lobby.Request{Room: roomName(rand.N(g.rooms))}, func(error) {}) // a full room is tried no further
			}
		}
		if !counted && g.counting.Load() {
			counted = true
			census := event{What: census, Room: id}
			for _, c := range everything() {
				census.Characters = append(census.Characters, c)
			}
			g.tell(census)
		}
	})
	g.tell(event{What: started, Room: id})
	return nil
}
