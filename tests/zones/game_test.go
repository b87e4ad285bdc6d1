package zones

import (
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport/sim"
)

type (
	Position struct {
		X, Y float64 `net:"step=0.001"`
	}
	Velocity struct {
		X, Y float64 `net:"step=0.001"`
	}
	// Tally counts the presses, ticks of input and hits that an entity has had.
	Tally struct{ Presses, Moves, Hits int32 }
	Label struct {
		Name   string
		Secret int32 `net:"owner"`
		Friend ecs.Entity
		Bag    []int16
	}
	Parent struct{ ecs.Relation }
	// Mind is carried, and not replicated.
	Mind  struct{ Plan []string }
	Steer struct {
		X, Y  int8
		Press bool `net:"press"`
	}
	Hit     struct{ By ecs.Entity }
	Count   struct{ N int32 }
	Spark   struct{ N int32 }
	Who     struct{ Name string }
	Weather struct{ Zone int32 }
)

const (
	speed = 12
	view  = 40
	// The four zones meet at the origin.
	cell = 100
)

func fourZones() aether.ZoneMap {
	return aether.ZoneMap{Origin: components.Vec3{X: -cell, Y: -cell}, Cell: cell, Columns: 2, Rows: 2}
}

// game is one side of the test's game.
type game struct {
	net      *aether.Plugin
	world    *ecs.World
	position *aether.Component[Position]
	velocity *aether.Component[Velocity]
	tally    *aether.Component[Tally]
	label    *aether.Component[Label]
	parent   *aether.Component[Parent]
	steer    *aether.Inputs[Steer]
	hits     *aether.Mailbox[Hit]
	counts   *aether.Messages[Count]
	sparks   *aether.Effects[Spark]
	who      *aether.Joins[Who]

	// What a client has seen.
	heard, sparked   []int32
	spawns, despawns map[aether.NetworkID]int
	corrections      int
	avatar           ecs.Entity
	errs             []error
}

// journal is what all the zones have seen.
type journal struct {
	joins, readies, leaves, resumes int
	heard                           map[aether.ClientID][]int32
	start                           Position
}

func (j *journal) setup(app *aether.App, net *aether.Plugin, _ bool) *game {
	g := &game{net: net, world: app.World(), spawns: map[aether.NetworkID]int{}, despawns: map[aether.NetworkID]int{},
		position: aether.Replicate[Position](net), velocity: aether.Replicate[Velocity](net), tally: aether.Replicate[Tally](net),
		label: aether.Replicate[Label](net), parent: aether.Replicate[Parent](net), steer: aether.Input[Steer](net), hits: aether.Mail[Hit](net),
		counts: aether.Message[Count](net, aether.ReliableOrdered), sparks: aether.Effect[Spark](net), who: aether.Join[Who](net)}
	aether.Carry[Mind](net)
	aether.ReplicateResource[Weather](net)
	g.position.Locate(aether.Interest{Low: view}, func(p *Position) components.Vec3 { return components.Vec3{X: p.X, Y: p.Y} })
	net.AddPredictedFunc(func(*ecs.World) { g.move(app.Step().Seconds()) })
	net.OnError(func(err error) { g.errs = append(g.errs, err) })
	if net.IsServer() {
		j.serve(g)
		return g
	}
	g.who.Set(Who{"ada"})
	g.counts.OnClient(func(c Count) { g.heard = append(g.heard, c.N) })
	g.sparks.OnPlay(func(s Spark) { g.sparked = append(g.sparked, s.N) })
	net.OnReconcile(func(r aether.Reconciliation) { g.corrections += len(r.Corrections) })
	net.OnSpawn(func(e ecs.Entity) {
		if g.spawns[net.ID(e)]++; net.Owns(e) && g.tally.Get(e) != nil {
			g.avatar = e
		}
	})
	net.OnDespawn(func(e ecs.Entity) { g.despawns[net.ID(e)]++ })
	return g
}

func (g *game) move(dt float64) {
	g.velocity.Each(func(e ecs.Entity, v *Velocity) {
		if tally := g.tally.Get(e); tally != nil && g.world.Has(e, ecs.ComponentID[components.NetworkOwner](g.world)) {
			in := g.steer.For(e)
			v.X, v.Y = v.X+(float64(in.X)*speed-v.X)/8, v.Y+(float64(in.Y)*speed-v.Y)/8
			if in.Press {
				tally.Presses++
			}
			if in.X != 0 || in.Y != 0 {
				tally.Moves++
			}
		}
		if at := g.position.Get(e); at != nil {
			at.X, at.Y = at.X+v.X*dt, at.Y+v.Y*dt
		}
	})
}

func (j *journal) serve(g *game) {
	if zone := g.net.Zone(); zone != nil {
		ecs.AddResource(g.world, &Weather{int32(zone.Number())})
	}
	g.hits.OnReceive(func(to ecs.Entity, _ Hit) {
		if tally := g.tally.Get(to); tally != nil {
			tally.Hits++
		}
	})
	g.counts.OnServer(func(from *aether.Client, c Count) {
		if j.heard == nil {
			j.heard = map[aether.ClientID][]int32{}
		}
		j.heard[from.ID()] = append(j.heard[from.ID()], c.N)
		_ = g.counts.SendTo(from, c)
	})
	g.net.OnJoin(func(c *aether.Client) {
		j.joins++
		e := c.Spawn(g.position.ID(), g.velocity.ID(), g.tally.ID(), g.label.ID())
		*g.position.Get(e), *g.label.Get(e) = j.start, Label{Name: g.who.Of(c).Name, Secret: 7}
	})
	g.net.OnReady(func(*aether.Client) { j.readies++ })
	g.net.OnResume(func(*aether.Client) { j.resumes++ })
	g.net.OnLeave(func(*aether.Client, aether.Reason) { j.leaves++ })
}

// creature spawns what moves in a straight line.
func (g *game) creature(at Position, v Velocity) (ecs.Entity, aether.NetworkID) {
	e := g.net.Spawn(g.position.ID(), g.velocity.ID(), g.tally.ID(), g.label.ID())
	*g.position.Get(e), *g.velocity.Get(e) = at, v
	return e, g.net.ID(e)
}

func (g *game) isGhost(e ecs.Entity) bool {
	return g.world.Has(e, ecs.ComponentID[components.Ghost](g.world))
}

type (
	node  = aethertest.Node[*game]
	world struct {
		*aethertest.World[*game]
		*journal
		t testing.TB
	}
)

func internet(seed uint64) sim.Link {
	return sim.Link{Latency: 40 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.02, Seed: seed}
}

func newWorld(t testing.TB, options aethertest.WorldOptions) *world {
	if options.Map.Cell == 0 {
		options.Map = fourZones()
	}
	j := &journal{start: Position{-30, -30}}
	w := &world{aethertest.NewWorld(t, options, j.setup), j, t}
	w.Step(10)
	return w
}

// player joins at a place, and waits for the avatar.
func (w *world) player(zone int, at Position) (*node, aether.NetworkID) {
	w.start = at
	client := w.Join(zone)
	w.until(func() bool { return client.Net.Synced() && !client.Game.avatar.IsZero() })
	return client, client.Net.ID(client.Game.avatar)
}

func (w *world) until(done func() bool) {
	w.t.Helper()
	w.Until(done)
}

// zoneOf returns the number of the zone that owns an entity, or -1.
func (w *world) zoneOf(id aether.NetworkID) int {
	if n, _ := w.Find(id); n != nil {
		return n.Net.Zone().Number()
	}
	return -1
}

func (w *world) handovers() (count int) {
	for _, n := range w.Zones {
		if n != nil {
			count += int(n.Net.Zone().Stats().Arrivals)
		}
	}
	return count
}

func upTo(n int32) (all []int32) {
	for i := range n {
		all = append(all, i)
	}
	return all
}
