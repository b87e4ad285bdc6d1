package zones

import (
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
)

// Seat is a place on a parent.
type Seat struct {
	X float64 `net:"step=0.001"`
}

// newWorldAnd is newWorld with more done to each side's game.
func newWorldAnd(t *testing.T, options aethertest.WorldOptions, more func(*game)) *world {
	options.Map = fourZones()
	j := new(journal)
	w := &world{journal: j, t: t}
	w.World = aethertest.NewWorld(t, options, func(app *aether.App, net *aether.Plugin, restored bool) *game {
		g := j.setup(app, net, restored)
		more(g)
		return g
	})
	w.Step(10)
	return w
}

func (g *game) adopt(child, parent ecs.Entity) {
	g.world.Add(child, g.parent.ID())
	g.world.Relations().Set(child, g.parent.ID(), parent)
}

func TestWhatADeadLeaderHidStaysHiddenInEveryZone(t *testing.T) {
	for name, hide := range map[string]func(*game, ecs.Entity){
		"by its room": func(g *game, e ecs.Entity) { aether.Set(g.net, e, components.Relevance{Room: 9}) },
		"by Hide":     func(g *game, e ecs.Entity) { g.net.Client(1).Hide(e) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, aethertest.WorldOptions{Config: quiet()})
			client, avatar := w.player(0, Position{-10, -60})
			west := w.Zones[0].Game
			leader, _ := west.creature(Position{-5, -60}, Velocity{})
			child, orphan := west.creature(Position{-5, -60}, Velocity{})
			west.adopt(child, leader)
			hide(west, leader)
			w.Run(time.Second)
			west.net.Despawn(leader)
			w.Run(time.Second)

			client.Game.steer.Set(Steer{X: 1})
			w.until(func() bool { return w.zoneOf(avatar) == 1 })
			client.Game.steer.Set(Steer{})
			w.Run(time.Second)
			require.Zero(t, client.Game.spawns[orphan], "as a ghost")

			west.position.Get(child).X = 5
			w.Run(time.Second)
			w.Stop(1)
			w.Restart(1)
			w.Run(3 * time.Second)
			require.Equal(t, 1, w.zoneOf(orphan))
			require.Zero(t, client.Game.spawns[orphan], "after a hand-over and a checkpoint")

			east, e := w.Find(orphan)
			east.World.Relations().Set(e, east.Game.parent.ID(), ecs.Entity{})
			w.Run(time.Second)
			assert.Equal(t, 1, client.Game.spawns[orphan], "once the game has set it free")
		})
	}
}

func TestAChildThatIsOnItsWayToAParentWhichDiesKeepsItsPlaceAndItsSecrecy(t *testing.T) {
	seats, places := map[*game]*aether.Component[Seat]{}, map[*game]*aether.Attachments[Seat]{}
	w := newWorldAnd(t, aethertest.WorldOptions{}, func(g *game) {
		seats[g] = aether.Replicate[Seat](g.net)
		places[g] = aether.Attach(seats[g], g.parent, func(on, s Seat) Seat { return Seat{s.X + on.X} }, func(on, s Seat) Seat { return Seat{s.X - on.X} })
	})
	client, _ := w.player(1, Position{10, -60})
	west, east := w.Zones[0].Game, w.Zones[1].Game
	parent, parentID := east.creature(Position{5, -60}, Velocity{})
	aether.Set(east.net, parent, Seat{100})
	aether.Set(east.net, parent, components.Relevance{Room: 9})
	w.Run(time.Second)

	w.Route = func(int, int) time.Duration { return 100 * time.Millisecond }
	child, id := west.creature(Position{-5, -60}, Velocity{})
	aether.Set(west.net, child, Seat{101})
	require.NoError(t, places[west].SetParent(child, west.net.Entity(parentID)))
	w.Step(2)
	east.net.Despawn(parent)
	w.Run(2 * time.Second)

	home, e := w.Find(id)
	assert.InDelta(t, 101, seats[home.Game].Get(e).X, 0.01)
	assert.False(t, home.World.Alive(home.World.Relations().Get(e, home.Game.parent.ID())))
	assert.Zero(t, client.Game.spawns[id])
	assert.Empty(t, append(west.errs, east.errs...))
}
