//go:build !js

package cluster_test

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/lobby"
)

// Step is a walker's place on a line, whose zones meet at zero.
type Step struct{ X float64 }

func steps(net *aether.Plugin) *aether.Component[Step] {
	c := aether.Replicate[Step](net)
	c.Locate(aether.Interest{}, func(s *Step) components.Vec3 { return components.Vec3{X: s.X} })
	return c
}

func realm(joins *atomic.Int32) map[string]cluster.Kind {
	setup := func(room *cluster.Room) error {
		g, place := newGame(room.Net), steps(room.Net)
		room.Net.OnJoin(func(player *aether.Client) {
			joins.Add(1)
			place.Get(player.Spawn(place.ID())).X = -10
		})
		g.orders.OnServer(func(from *aether.Client, order Order) {
			if order.Verb == "fail" {
				room.App.Stop(errors.New("it was told to"))
				return
			}
			place.Each(func(_ ecs.Entity, s *Step) { s.X = map[string]float64{"west": -10, "east": 10}[order.Verb] })
		})
		return nil
	}
	return map[string]cluster.Kind{"realm": {Setup: setup, Zones: &aether.ZoneMap{Origin: components.Vec3{X: -100}, Cell: 100, Columns: 2, Rows: 1}}}
}

func TestAPlayerKeepsOneWorldAsZonesFailAndMove(t *testing.T) {
	r, joins, despawns := newRig(t, cluster.Config{}), new(atomic.Int32), 0
	r.register = func(net *aether.Plugin) {
		steps(net)
		net.OnDespawn(func(ecs.Entity) { despawns++ })
	}
	first := r.node(cluster.Config{Kinds: realm(joins)})
	p := r.player(1)
	p.enter(lobby.Request{Kind: "realm"})
	// A message that is under way as a zone stops is lost, so it is repeated.
	walk := func(zone int, side string) {
		r.Helper()
		r.until("the player is in the "+side, func() bool {
			p.order(side, "")
			home, ok := p.net.HomeZone()
			at := all[Step](&p.world)
			return ok && home == zone && p.net.State() == aether.Connected && len(at) == 1 && at[0].X == float64(20*zone-10)
		})
	}
	walk(0, "west")
	walk(1, "east")
	p.order("fail", "")
	r.until("the zone has gone", func() bool { return p.net.State() == aether.Reconnecting })
	walk(0, "west")

	second := r.node(cluster.Config{Kinds: realm(joins)})
	r.until("a zone has moved", func() bool { return first.Status().Rooms == 1 && second.Status().Rooms == 1 })
	walk(1, "east")
	first.Drain()
	r.until("both have", func() bool { return second.Status().Rooms == 2 })
	walk(0, "west")
	walk(1, "east")

	assert.Equal(t, []int{1, 0}, []int{int(joins.Load()), despawns})
	assert.Empty(t, p.errors)
	assert.Equal(t, 1, strings.Count(r.log.String(), "level=ERROR"))
}

func TestAKindWithZonesIsChecked(t *testing.T) {
	for text, kind := range map[string]cluster.Kind{
		"set Cell, Columns and Rows": {Zones: &aether.ZoneMap{}},
		"no Characters":              {Zones: &aether.ZoneMap{Cell: 1, Columns: 1, Rows: 1}, Characters: true},
	} {
		kind.Setup, kind.SaveEvery = verbs{}.setup, time.Second
		_, err := cluster.Start(cluster.Config{Kinds: map[string]cluster.Kind{"realm": kind}})
		require.ErrorContains(t, err, text)
	}
}

func TestANodeWhoseZonesCannotStartIsNotReady(t *testing.T) {
	r := newRig(t, cluster.Config{})
	node := r.start(cluster.Config{NATSURL: r.hub.Status().NATSURL, Kinds: map[string]cluster.Kind{
		"realm": {Setup: verbs{}.setup, Zones: &aether.ZoneMap{Cell: 1, Columns: 1, Rows: 1}}}})
	r.until("it says why", func() bool { return strings.Contains(r.log.String(), "call Locate") && !node.Status().Ready })
	assert.True(t, node.Status().Healthy)
}
