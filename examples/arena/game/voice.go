package game

import (
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/voice"
)

// A voice is at full volume within voiceNear, and carries across the whole fight.
const voiceNear, voiceRange = 150, 1500

func (g *Game) addVoice(codec voice.Codec) {
	g.Voice = voice.New(g.Net, voice.Config{Codec: codec, Pose: g.pose, Near: voiceNear, Range: voiceRange})
	g.App.AddPlugin(g.Voice)
}

// pose has players speak and hear from their ships, and not from their bolts or the crate.
func (g *Game) pose(e ecs.Entity) (components.Transform, bool) {
	ship := g.Ships.Sync.Get(e)
	if ship == nil {
		return components.Transform{}, false
	}
	return components.Transform{Position: ship.Position, Rotation: ship.Rotation}, true
}

// Speaking reports whether the local player is hearing a ship's pilot, or is that pilot and is talking.
func (g *Game) Speaking(ship ecs.Entity) bool {
	world := g.App.World()
	owner := ecs.ComponentID[components.NetworkOwner](world)
	return world.Has(ship, owner) && g.Voice.Speaking((*components.NetworkOwner)(world.Get(ship, owner)).Client)
}
