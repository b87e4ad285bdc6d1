//go:build !js

package main

import (
	"errors"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster"
	"github.com/aethernet-go/aether/components"
)

// Heading is where a creature is going. Only the zones know it.
type Heading struct{ Angle float64 }

// downFor is how long a killed zone stays dead, so that its wall can be walked into.
const downFor = 5 * time.Second

// realm is a node's part of the world.
type realm struct {
	creatures int
	killedAt  [4]atomic.Int64
}

func (r *realm) kinds() map[string]cluster.Kind {
	return map[string]cluster.Kind{"realm": {
		Setup: r.setup,
		Zones: &aether.ZoneMap{Origin: components.Vec3{X: -half, Y: -half}, Cell: half, Columns: 2, Rows: 2},
	}}
}

func (r *realm) setup(room *cluster.Room) error {
	net, zone, g := room.Net, room.Net.Zone(), newGame(room.App, room.Net)
	time.Sleep(downFor - time.Since(time.Unix(0, r.killedAt[zone.Number()].Load())))
	aether.Carry[Heading](net)
	headings := ecs.ComponentID[Heading](room.App.World())
	for i := 0; !room.Restored && i < r.creatures; i++ {
		if at := (components.Vec3{X: (2*rand.Float64() - 1) * half, Y: (2*rand.Float64() - 1) * half}); zone.Holds(at) {
			e := net.Spawn(g.bodies.ID(), g.colours.ID())
			*g.bodies.Get(e) = Body{at.X, at.Y}
			aether.Set(net, e, Heading{2 * math.Pi * rand.Float64()})
		}
	}
	net.OnJoin(func(player *aether.Client) {
		*g.bodies.Get(player.Spawn(g.bodies.ID(), g.colours.ID())) = Body{-20, -20}
	})
	creatures := net.Filter(g.bodies.ID(), headings)
	room.App.AddFunc(aether.FixedUpdate, func(w *ecs.World) {
		for query := w.Query(creatures); query.Next(); {
			body, heading := (*Body)(query.Get(g.bodies.ID())), (*Heading)(query.Get(headings))
			if heading.Angle += (rand.Float64() - 0.5) / 10; max(math.Abs(body.X), math.Abs(body.Y)) == half {
				heading.Angle = math.Atan2(-body.Y, -body.X)
			}
			body.move(math.Cos(heading.Angle)/12, math.Sin(heading.Angle)/12)
		}
		g.colours.Each(func(_ ecs.Entity, c *Colour) { c.Zone = uint8(zone.Number()) })
	})

	// Any player may kill a zone. A real game would not allow it.
	orders := aether.Mail[Kill](net)
	g.kills.OnServer(func(_ *aether.Client, kill Kill) { _ = orders.SendAll(kill) })
	started := time.Now()
	orders.OnReceive(func(_ ecs.Entity, kill Kill) {
		// A zone that starts again gets the mail since its checkpoint again, and that has the order which killed it.
		if int(kill.Zone) == zone.Number() && time.Since(started) > 2*time.Second {
			r.killedAt[kill.Zone].Store(time.Now().UnixNano())
			room.App.Stop(errors.New("a player has killed it"))
		}
	})
	return nil
}
