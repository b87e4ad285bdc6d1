// Package duel is the small game that both ends of the socket and browser tests play.
package duel

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

// Stick is a player's input.
type Stick struct {
	X float64 `net:"min=-1,max=1,bits=8"`
}

// Note is a numbered reliable message, which the server sends back.
type Note struct{ N int }

// Goal is where a player who pushes the stick comes to rest.
const Goal = 2

// Side is one end of the game.
type Side struct {
	World     ecs.World
	App       *aether.App
	Net       *aether.Plugin
	Transform *aether.Component[components.Transform]
	Stick     *aether.Inputs[Stick]
	Notes     *aether.Messages[Note]
	Echoes    []int
}

// New sets a side up. A server has 300 rocks, which take several datagrams.
func New(role aether.Role, config aether.Config) *Side {
	s := &Side{World: ecs.NewWorld(), Net: aether.New(role, config)}
	s.App = aether.NewApp(&s.World)
	s.App.AddPlugin(s.Net)
	return s.SetUp(s.App, s.Net)
}

// SetUp adds the game to an app that has the plugin.
func (s *Side) SetUp(app *aether.App, net *aether.Plugin) *Side {
	s.App, s.Net = app, net
	s.Transform, s.Stick = aether.Replicate[components.Transform](s.Net), aether.Input[Stick](s.Net)
	s.Notes = aether.Message[Note](s.Net, aether.ReliableOrdered)
	s.Notes.OnServer(func(from *aether.Client, note Note) { _ = s.Notes.SendTo(from, note) }) // a test misses one that fails
	s.Notes.OnClient(func(note Note) { s.Echoes = append(s.Echoes, note.N) })
	s.Net.OnJoin(func(player *aether.Client) { player.Spawn(s.Transform.ID()) })
	s.Net.AddPredictedFunc(func(*ecs.World) {
		s.Transform.Each(func(e ecs.Entity, t *components.Transform) {
			t.Position.X = min(t.Position.X+s.Stick.For(e).X/8, Goal)
		})
	})
	for i := 0; s.Net.IsServer() && i < 300; i++ {
		rock := app.World().NewEntity(ecs.ComponentID[components.NetworkEntity](app.World()), s.Transform.ID())
		*s.Transform.Get(rock) = components.Transform{
			Position: components.Vec3{X: -1, Y: float64(i) / 3, Z: 1e9}, Rotation: components.AxisAngle(components.Vec3{X: 1, Z: 2}, float64(i)),
		}
	}
	return s
}

// Arrived counts the players who have reached the goal.
func (s *Side) Arrived() (count int) {
	for query := s.World.Query(ecs.All(s.Transform.ID())); query.Next(); {
		if s.Transform.Get(query.Entity()).Position.X == Goal {
			count++
		}
	}
	return count
}

// Describe lists the world by network ID, with the values that a function gives for each entity.
func (s *Side) Describe(values func(ecs.Entity) []aether.Value) string {
	lines := map[aether.NetworkID]string{}
	for query := s.World.Query(ecs.All(s.Transform.ID())); query.Next(); {
		lines[s.Net.ID(query.Entity())] = fmt.Sprintln(s.Net.ID(query.Entity()), values(query.Entity()))
	}
	return strings.Join(slices.Sorted(maps.Values(lines)), "")
}
