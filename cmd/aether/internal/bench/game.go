package bench

import (
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cmd/aether/internal/workload"
	"github.com/aethernet-go/aether/components"
)

// Health is the third thing that a swarm's entity has.
type Health struct {
	Points uint8 `net:"min=0,max=100"`
}

// Side is a server or a client of the game that every scene is.
type Side struct {
	World     ecs.World
	App       *aether.App
	Net       *aether.Plugin
	Transform *aether.Component[components.Transform]
	Health    *aether.Component[Health]
}

// NewSide registers the game. Without buckets, all that is in view is sent on every step.
func NewSide(role aether.Role, config aether.Config, spec workload.Spec, buckets bool) *Side {
	s := &Side{World: ecs.NewWorld(), Net: aether.New(role, config)}
	s.App = aether.NewApp(&s.World)
	s.App.AddPlugin(s.Net)
	s.Transform, s.Health = aether.Replicate[components.Transform](s.Net), aether.Replicate[Health](s.Net)
	if spec.Played {
		s.addMatch()
		spec.ViewRadius = matchSight
	}
	if spec.ViewRadius > 0 {
		interest := aether.Interest{Critical: spec.ViewRadius, Low: spec.ViewRadius, Hysteresis: -1}
		if buckets {
			interest = aether.Interest{Low: spec.ViewRadius}
		}
		s.Transform.Locate(interest, func(t *components.Transform) components.Vec3 {
			return components.Vec3{X: t.Position.X, Z: t.Position.Z}
		})
	}
	return s
}

// Stage keeps a server's world equal to a scene.
type Stage struct {
	*Side
	Scene workload.Scene
	// Entities are by slot, and zero where there is none.
	Entities []ecs.Entity
	// Changed lists the slots that the last Sync changed.
	Changed []int

	last []workload.Body
	ids  []ecs.ID
}

// NewStage spawns the scene's bodies on a server.
func NewStage(side *Side, scene workload.Scene) *Stage {
	count := len(scene.Bodies())
	s := &Stage{Side: side, Scene: scene, Entities: make([]ecs.Entity, count), last: make([]workload.Body, count),
		ids: []ecs.ID{ecs.ComponentID[components.NetworkEntity](&side.World), side.Transform.ID()}}
	if scene.Spec().HasHealth {
		s.ids = append(s.ids, side.Health.ID())
	}
	s.Sync()
	return s
}

// Sync writes what has changed in the scene into the world, as a game's own systems would.
func (s *Stage) Sync() {
	s.Changed = s.Changed[:0]
	for slot, body := range s.Scene.Bodies() {
		last, e := &s.last[slot], &s.Entities[slot]
		if body == *last {
			continue
		}
		if !e.IsZero() && (!body.Alive || body.Generation != last.Generation) {
			s.World.RemoveEntity(*e)
			*e = ecs.Entity{}
		}
		if *last = body; !body.Alive {
			continue
		}
		if e.IsZero() {
			*e = s.World.NewEntity(s.ids...)
		}
		*s.Transform.Get(*e) = components.Transform{Position: body.Position, Rotation: body.Rotation}
		if health := s.Health.Get(*e); health != nil {
			health.Points = body.Health
		}
		s.Changed = append(s.Changed, slot)
	}
}
