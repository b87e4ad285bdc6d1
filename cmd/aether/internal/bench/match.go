package bench

import (
	"fmt"
	"math"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

// The game of the workload match. Players run and shoot among the scene's bodies. Each has a name, and carries a weapon and a pack.
type (
	controls struct {
		Heading uint8
		Fire    bool `net:"press"`
	}
	runner struct{ Name string }
	purse  struct{ Ammo uint8 }
	shot   struct{ Left uint8 }
	partOf struct{ ecs.Relation }
	muzzle struct{ Heading uint8 }
	chat   struct{ Text string }
)

const (
	matchSight = 100
	fireEvery  = 20
	shotTicks  = 24
	chatEvery  = 10
)

// controlsAt has a player walk a circle, and shoot now and then.
func controlsAt(id aether.ClientID, tick aether.Tick) controls {
	return controls{uint8(tick/2) + uint8(id), (uint64(tick)+uint64(id))%fireEvery == 0}
}

func (c controls) payload() []byte {
	if c.Fire {
		return []byte{c.Heading, 1}
	}
	return []byte{c.Heading, 0}
}

// Start returns where a player begins, on a field with so long a side.
func Start(id aether.ClientID, side float64) components.Vec3 {
	return components.Vec3{X: math.Mod(float64(id)*0.7548777, 1) * side, Z: math.Mod(float64(id)*0.5698403, 1) * side}
}

// Advance turns a transform to a heading, in 256ths of a turn, and moves it that way.
func Advance(t *components.Transform, heading uint8, distance float64) {
	t.Rotation = components.AxisAngle(components.Vec3{Y: 1}, float64(heading)*math.Pi/128)
	t.Position = t.Position.Add(t.Rotation.Rotate(components.Vec3{Z: distance}))
}

func (s *Side) addMatch() {
	net, step := s.Net, 1/float64(s.App.TickRate())
	aether.Replicate[runner](net, aether.NoPredict())
	purses := aether.Replicate[purse](net, aether.OwnerOnly())
	shots, parts := aether.Replicate[shot](net), aether.Replicate[partOf](net)
	input, flash, talk := aether.Input[controls](net), aether.Effect[muzzle](net), aether.Message[chat](net, aether.ReliableOrdered)
	input.Sample(func(c *controls) { *c = controlsAt(net.ClientID(), s.App.Tick()) })
	net.OnJoin(func(player *aether.Client) {
		e := player.Spawn(s.Transform.ID(), s.Health.ID(), purses.ID())
		s.Transform.Get(e).Position = Start(player.ID(), 560)
		aether.Set(net, e, runner{fmt.Sprint("player ", player.ID())})
		for range 2 {
			s.World.Relations().Set(net.Spawn(parts.ID(), s.Health.ID()), parts.ID(), e)
		}
	})
	net.AddPredictedFunc(func(*ecs.World) {
		purses.Each(func(e ecs.Entity, p *purse) {
			c, t := input.For(e), s.Transform.Get(e)
			if Advance(t, c.Heading, 5*step); c.Fire {
				from := *t
				p.Ammo--
				net.SpawnPredicted(e, 0, func(e ecs.Entity) { *s.Transform.Get(e), shots.Get(e).Left = from, shotTicks }, s.Transform.ID(), shots.ID())
				_ = flash.Play(e, muzzle{c.Heading}) // a lost effect changes no state
			}
		})
		shots.Each(func(e ecs.Entity, flying *shot) {
			t := s.Transform.Get(e)
			t.Position = t.Position.Add(t.Rotation.Rotate(components.Vec3{Z: 40 * step}))
			if flying.Left--; flying.Left == 0 {
				net.Despawn(e)
			}
		})
	})
	s.App.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		if tick := s.App.Tick(); net.IsServer() && tick%chatEvery == 0 {
			_ = talk.Broadcast(chat{fmt.Sprint("player ", tick%100, " says hello")}) // nobody has left
		}
	})
}
