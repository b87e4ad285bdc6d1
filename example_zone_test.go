package aether_test

import (
	"bytes"
	"fmt"
	"log"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
)

func ExampleMail() {
	type (
		Vitals struct{ Health int32 }
		Damage struct{ Amount int32 }
		Plans  struct{ Route []int32 }
	)
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewSinglePlayer(aether.Config{})
	app.AddPlugin(net)
	defer app.Close()
	vitals := aether.Replicate[Vitals](net)

	aether.Carry[Plans](net)

	damage := aether.Mail[Damage](net)
	damage.OnReceive(func(to ecs.Entity, hit Damage) { vitals.Get(to).Health -= hit.Amount })

	_ = app.Update(time.Second / 60)
	target := net.Spawn(vitals.ID())
	err := damage.Send(target, Damage{Amount: 10})
	fmt.Println(vitals.Get(target).Health, err)
	// Output: -10 <nil>
}

func ExamplePerPlayer() {
	type (
		Standing struct{ Gagged bool }
		Shout    struct{ Text string }
	)
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewSinglePlayer(aether.Config{})
	app.AddPlugin(net)
	defer app.Close()

	standing := aether.PerPlayer[Standing](net)
	shouts := aether.Message[Shout](net, aether.Unreliable)

	hear := func(from *aether.Client, shout Shout) {
		if !standing.Of(from).Gagged {
			_ = shouts.Broadcast(shout)
		}
	}
	shouts.OnSpread(hear)
	shouts.OnServer(func(from *aether.Client, shout Shout) {
		hear(from, shout)
		_ = shouts.Spread(from, ecs.Entity{}, 0, shout)
	})

	shouts.OnClient(func(shout Shout) {
		fmt.Println(shout.Text, standing.Set(net.Client(net.ClientID()), Standing{Gagged: true}))
	})
	for range 9 {
		_ = app.Update(time.Second / 30)
		if net.Synced() && app.Tick()%6 == 0 {
			_ = shouts.Send(Shout{"hello"})
		}
	}
	// Output: hello <nil>
}

// twoZones is a host that runs both zones of a world in one goroutine, and keeps their checkpoints in memory.
type twoZones struct {
	zones       [2]*aether.Zone
	checkpoints [2][]byte
}

// seat is the ZoneHost of one of them.
type seat struct {
	*twoZones
	net *aether.Plugin
}

func (s seat) Send(zone int, packet []byte) { s.zones[zone].Receive(bytes.Clone(packet)) }

func (s seat) Store(checkpoint []byte, stored func()) {
	s.checkpoints[s.net.Zone().Number()] = checkpoint
	stored()
}

func (s seat) Pass(aether.ClientID) (addr string, token []byte) { return s.net.Addr(), nil }

func (seat) Admits(aether.ClientID) bool { return true }

// A game uses package cluster, which is such a host.
func ExampleNewZone() {
	host, layout := new(twoZones), aether.ZoneMap{Cell: 100, Columns: 2, Rows: 1}
	for number := range host.zones {
		world := ecs.NewWorld()
		app, net := aether.NewApp(&world), aether.NewServer(aether.Config{Transports: []transport.Transport{local.New()}})
		app.AddPlugin(net)
		defer app.Close()
		zone, err := aether.NewZone(net, aether.ZoneConfig{Map: layout, Number: number, Host: seat{host, net}, Checkpoint: host.checkpoints[number]})
		if err != nil {
			log.Fatal(err)
		}
		host.zones[number] = zone

		transform := aether.Replicate[components.Transform](net)
		transform.Locate(aether.Interest{Low: 40}, func(t *components.Transform) components.Vec3 { return t.Position })
		app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
			transform.Each(func(_ ecs.Entity, t *components.Transform) { t.Position.X++ })
		})
		if start := (components.Vec3{X: 80}); zone.Holds(start) {
			transform.Get(net.Spawn(transform.ID())).Position = start
		}
	}
	for now := time.Hour; now < time.Hour+time.Second/2; now += time.Second / 60 {
		for _, zone := range host.zones {
			if err := zone.Update(now); err != nil {
				log.Fatal(err)
			}
		}
	}
	for _, zone := range host.zones {
		fmt.Println("zone", zone.Number(), "owns", zone.Stats().Entities, "and has ghosts of", zone.Stats().Ghosts)
	}
	// Output:
	// zone 0 owns 0 and has ghosts of 1
	// zone 1 owns 1 and has ghosts of 0
}
