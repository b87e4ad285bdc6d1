package aether

import (
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/systems/server"
)

// SetInstance makes a room a place apart, such as one party's copy of a dungeon, or with false an ordinary room again.
// A player who joins it leaves any other instance, and no longer sees, hears or looks from what stands outside it.
// What that player spawns starts inside it, and so does a predicted spawn of any entity there.
func (p *Plugin) SetInstance(room uint32, apart bool) error {
	return p.serving(func(s *server.Server) error { return s.SetInstance(room, apart) })
}

// InstanceOf returns, on a server, the instance that an entity is in: by its own
// Relevance.Room, or else by what it goes with. Zero is the open world.
func (p *Plugin) InstanceOf(e ecs.Entity) uint32 {
	if p.server == nil {
		return 0
	}
	return p.server.InstanceOf(e)
}

// Instance returns the instance that the player has joined, or zero for the open world.
func (c *Client) Instance() uint32 { return c.player.View.Instance() }
