package zones

import (
	"log/slog"
	"math"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/tests/slow"
)

func quiet() aether.Config { return aether.Config{Logger: slog.New(slog.DiscardHandler)} }

// route is back and forth over an edge, and then round the corner, a second each.
func route(frame int) Steer {
	legs := []Steer{{X: 1}, {X: -1}, {X: 1}, {X: -1}, {X: 1}, {Y: 1}, {X: -1}, {Y: -1}, {X: 1}, {Y: 1}, {X: -1}, {Y: -1}}
	return legs[frame/60%len(legs)]
}

// run is what a player saw on that route, among creatures that circle over the same edges.
type run struct{ frames, corrections, jerky, handovers int }

func runRoute(t *testing.T, layout aether.ZoneMap, seed uint64, delay time.Duration) (r run) {
	w := newWorld(t, aethertest.WorldOptions{Map: layout, Link: internet(seed)})
	w.Route = func(int, int) time.Duration { return delay }
	var watched []aether.NetworkID
	for i := range 8 {
		angle := float64(i) * math.Pi / 4
		_, id := w.Zones[0].Game.creature(Position{-3 + 6*math.Cos(angle), -3 + 6*math.Sin(angle)}, Velocity{-6 * math.Sin(angle), 6 * math.Cos(angle)})
		watched = append(watched, id)
	}
	for _, zone := range w.Zones {
		zone.App.AddFunc(aether.FixedUpdate, func(*ecs.World) {
			zone.Game.velocity.Each(func(e ecs.Entity, v *Velocity) {
				if sin, cos := math.Sincos(1.0 / 60); zone.Net.Owner(e) == nil {
					v.X, v.Y = v.X*cos-v.Y*sin, v.X*sin+v.Y*cos
				}
			})
		})
	}
	client, avatar := w.player(0, Position{-6, -6})
	w.Run(2 * time.Second)
	g, path := client.Game, map[aether.NetworkID][2]Position{}
	g.corrections, r.frames = 0, 1440
	for frame := range r.frames {
		g.steer.Set(route(frame))
		was := w.zoneOf(avatar)
		if w.Step(1); w.zoneOf(avatar) != was && was >= 0 {
			r.handovers++
		}
		jerky := false
		for _, id := range append(watched, avatar) {
			at, ok := g.position.Visual(client.Net.Entity(id))
			require.True(t, ok)
			// A creature's step is 0.1, and the avatar's changes by at most 0.05 a frame.
			limit, p := 0.03, path[id]
			if id == avatar {
				limit = 0.08
			}
			jerky = jerky || frame > 1 && math.Hypot(at.X-2*p[1].X+p[0].X, at.Y-2*p[1].Y+p[0].Y) > limit
			path[id] = [2]Position{p[1], at}
		}
		if jerky {
			r.jerky++
		}
	}
	assert.Empty(t, g.despawns)
	r.corrections = g.corrections
	return r
}

func TestCrossingIsAsSmoothAsOneServer(t *testing.T) {
	for seed := range uint64(slow.Pick(1, 5)) {
		one := runRoute(t, aether.ZoneMap{Cell: cell, Columns: 1, Rows: 1}, seed, 0)
		four := runRoute(t, fourZones(), seed, 10*time.Millisecond)
		t.Logf("one server %+v, four zones %+v", one, four)
		assert.GreaterOrEqual(t, four.handovers, 20)
		assert.LessOrEqual(t, four.corrections, one.corrections+one.frames/100)
		assert.LessOrEqual(t, four.jerky, one.jerky+one.frames/100)
	}
}

func TestNothingIsLostOrDoubledAsAPlayerCrosses(t *testing.T) {
	for seed := range uint64(slow.Pick(2, 9)) {
		link := internet(seed)
		link.Loss, link.Duplicate, link.Reorder = 0.1, 0.05, 0.05
		w := newWorld(t, aethertest.WorldOptions{Link: link})
		w.Route = func(int, int) time.Duration { return time.Duration(seed%3) * 20 * time.Millisecond }
		_, torch := w.Zones[3].Game.creature(Position{5, 5}, Velocity{})
		client, avatar := w.player(0, Position{-6, -6})
		w.Run(2 * time.Second)
		g, sent := client.Game, int32(0)
		for frame := range 720 {
			steer := route(frame)
			steer.Press = frame%3 == 0
			g.steer.Set(steer)
			require.NoError(t, g.counts.Send(Count{sent}))
			require.NoError(t, w.Zones[3].Game.sparks.Play(w.Zones[3].Net.Entity(torch), Spark{sent}))
			sent++
			w.Step(1)
		}
		g.steer.Set(Steer{})
		w.Run(2 * time.Second)

		zone, e := w.Find(avatar)
		assert.GreaterOrEqual(t, w.handovers(), 8)
		assert.Equal(t, upTo(sent), w.heard[1])
		assert.Equal(t, upTo(sent), g.heard)
		assert.ElementsMatch(t, upTo(sent), g.sparked)
		assert.EqualValues(t, 240, zone.Game.tally.Get(e).Presses)
		assert.Equal(t, *zone.Game.tally.Get(e), *g.tally.Get(g.avatar))
		assert.Equal(t, []int{1, 1, 0, 0}, []int{w.joins, w.readies, w.leaves, w.resumes})
		assert.Empty(t, g.despawns)
	}
}

func TestAPlayersRulesAndThingsMoveAlong(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{Link: internet(3)})
	west, east := w.Zones[0].Game, w.Zones[1].Game
	teammate, team := east.creature(Position{20, -60}, Velocity{})
	aether.Set(east.net, teammate, components.Relevance{Room: 5})
	spy, hidden := west.creature(Position{-5, -60}, Velocity{})
	west.net.OnJoin(func(c *aether.Client) {
		c.JoinRoom(5)
		c.Hide(spy)
	})
	client, avatar := w.player(0, Position{-15, -60})
	stale := west.net.Client(1)
	purse := stale.Spawn(west.label.ID())
	aether.Set(west.net, purse, components.Relevance{OwnerOnly: true})
	purseID, arrivals := west.net.ID(purse), 0
	east.net.Zone().OnArrive(func(*aether.Client) { arrivals++ })
	assert.Equal(t, &Weather{0}, ecs.GetResource[Weather](client.World))

	client.Game.steer.Set(Steer{X: 1})
	w.until(func() bool { return w.zoneOf(avatar) == 1 })
	require.NoError(t, west.counts.SendTo(stale, Count{4}), "the old handle passes a message on")
	w.Run(time.Second)

	player := east.net.Client(1)
	assert.Nil(t, west.net.Client(1))
	assert.True(t, player.InRoom(5))
	assert.Equal(t, "ada", east.who.Of(player).Name)
	assert.Equal(t, []int{1, 1}, []int{w.zoneOf(purseID), arrivals})
	assert.Equal(t, []int{1, 1, 0}, []int{client.Game.spawns[team], client.Game.spawns[purseID], client.Game.spawns[hidden]})
	assert.EqualValues(t, 7, client.Game.label.Get(client.Game.avatar).Secret)
	assert.Equal(t, &Weather{1}, ecs.GetResource[Weather](client.World))
	assert.Equal(t, []int32{4}, client.Game.heard)
	home, _ := client.Net.HomeZone()
	assert.Equal(t, 1, home)

	w.Run(4 * time.Second)
	assert.Zero(t, west.net.Zone().Stats().Visitors)
	require.NoError(t, client.Net.Disconnect())
	w.Run(time.Second)
	assert.Equal(t, []int{1, 1, -1, -1}, []int{w.joins, w.leaves, w.zoneOf(avatar), w.zoneOf(purseID)})
}

func TestASpectatorMovesWithTheViewpoint(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{})
	client, avatar := w.player(0, Position{-50, -50})
	west := w.Zones[0].Game
	west.net.Despawn(west.net.Entity(avatar))
	_, id := w.Zones[3].Game.creature(Position{90, 90}, Velocity{})
	require.NoError(t, west.net.Client(1).LookFrom(components.Vec3{X: 80, Y: 80}))
	w.until(func() bool { return !client.Net.Entity(id).IsZero() })
	assert.NotNil(t, w.Zones[3].Net.Client(1))
}

func TestASecondJoinEndsTheSessionInAnotherZone(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{Config: quiet()})
	first, avatar := w.player(0, Position{-50, -50})
	w.start = Position{50, 50}
	second := w.Join(3, func(c *aether.Config) { c.ClientID = 1 })
	w.Run(time.Second)
	assert.Equal(t, aether.CauseReplaced, first.Net.Reason().Cause)
	assert.Equal(t, aether.Connected, second.Net.State())
	assert.Equal(t, []int{2, 1, -1}, []int{w.joins, w.leaves, w.zoneOf(avatar)})
}
