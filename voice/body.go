package voice

import (
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/voice/internal/wire"
)

// body is the entity that a player speaks and hears from. It stays the same
// while it qualifies, so that a voice does not jump to a thrown grenade.
type body struct {
	entity, previous ecs.Entity
	pose             components.Transform
	found            bool
}

// lose comes before each search.
func (b *body) lose() { b.previous, b.found = b.entity, false }

// isWith reports whether an entity is in a player's instance. A guest, who has no handle on the player, cannot tell.
func isWith(net *aether.Plugin, player *aether.Client, e ecs.Entity) bool {
	return player == nil || net.InstanceOf(e) == player.Instance()
}

// bodies finds the players' bodies in a world.
type bodies struct {
	world  *ecs.World
	owner  ecs.ID
	filter ecs.Filter
	pose   func(ecs.Entity) (components.Transform, bool)
}

func (b *bodies) init(world *ecs.World, pose func(ecs.Entity) (components.Transform, bool)) {
	b.world, b.owner, b.pose = world, ecs.ComponentID[components.NetworkOwner](world), pose
	b.filter = ecs.All(b.owner)
	if pose != nil {
		return
	}
	transform := ecs.ComponentID[components.Transform](world)
	b.pose = func(e ecs.Entity) (components.Transform, bool) {
		if !world.Has(e, transform) {
			return components.Transform{}, false
		}
		return *(*components.Transform)(world.Get(e, transform)), true
	}
}

// locate updates the bodies that bodyOf gives for an owner and an entity.
// It goes by a query, because asking arche about an entity from before a reset of the world is not safe.
func (b *bodies) locate(bodyOf func(aether.ClientID, ecs.Entity) *body) {
	for query := b.world.Query(b.filter); query.Next(); {
		e := query.Entity()
		own := bodyOf((*components.NetworkOwner)(query.Get(b.owner)).Client, e)
		if own == nil || own.found && e != own.previous {
			continue
		}
		if pose, ok := b.pose(e); ok && wire.Carries(pose.Position) {
			own.entity, own.pose, own.found = e, pose, true
		}
	}
}
