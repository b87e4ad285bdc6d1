package aether

import (
	"fmt"
	"slices"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/systems"
	"github.com/aethernet-go/aether/transport"
)

// Client is a server's handle on one player, from join to leave, across reconnections. It can key a map.
type Client struct{ peer systems.Peer }

// ID returns the player's ID.
func (c *Client) ID() ClientID { return c.peer.ID }

// State is Connected, Reconnecting or Disconnected.
func (c *Client) State() State { return c.peer.State() }

// IsHost reports whether this is the server's own local player.
func (c *Client) IsHost() bool { return c.peer.IsHost() }

// Ready reports whether the player has loaded the level.
func (c *Client) Ready() bool { return c.peer.Ready() }

// Kick ends the player's session before the next tick. The client gets the text, and does not try again.
func (c *Client) Kick(text string) { c.peer.End(Reason{Cause: transport.CauseKicked, Text: text}) }

// Spawn makes a replicated entity that the player owns, with the given components. Like World.NewEntity, it cannot run inside a query.
func (c *Client) Spawn(ids ...ecs.ID) ecs.Entity { return spawn(c.peer.Server.Core, c.peer.ID, ids) }

// SetBudget sets the bytes of state a second that the player may be sent.
func (c *Client) SetBudget(bytesPerSecond int) error {
	if err := checkBudget("the budget", bytesPerSecond); err != nil {
		return err
	}
	c.peer.View.SetBudget(bytesPerSecond)
	return nil
}

// Sees reports whether the player was being sent an entity at the last snapshot. A dormant one is not seen.
func (c *Client) Sees(e ecs.Entity) bool { return c.peer.Sees(e) }

// Show sends the player an entity whatever the distance and the rules.
func (c *Client) Show(e ecs.Entity) { c.peer.SetVisibility(e, replication.Shown) }

// Hide keeps an entity from the player, even from its owner.
func (c *Client) Hide(e ecs.Entity) { c.peer.SetVisibility(e, replication.Hidden) }

// ResetVisibility undoes Show and Hide.
func (c *Client) ResetVisibility(e ecs.Entity) { c.peer.SetVisibility(e, replication.ByRules) }

// JoinRoom lets the player see the entities whose Relevance names a room. A team is a room.
func (c *Client) JoinRoom(room uint32) { c.peer.View.SetRoom(room, true) }

// LeaveRoom undoes JoinRoom.
func (c *Client) LeaveRoom(room uint32) { c.peer.View.SetRoom(room, false) }

// InRoom reports whether the player is in a room. Everyone is in room zero.
func (c *Client) InRoom(room uint32) bool { return c.peer.View.InRoom(room) }

// SetStrategy chooses how this player shows an entity, over its Strategies component. Automatic undoes it.
func (c *Client) SetStrategy(e ecs.Entity, strategy components.Strategy) {
	c.peer.SetStrategy(e, strategy)
}

// LookFrom sets fixed viewpoints, as for a spectator. With none, and none
// followed, the player looks from the entities that the player owns.
func (c *Client) LookFrom(points ...components.Vec3) error {
	if err := checkViewpoints(len(points) + len(c.peer.Followed)); err != nil {
		return err
	}
	c.peer.Points = c.peer.Points[:0]
	for _, point := range points {
		c.peer.Points = append(c.peer.Points, replication.Point(point))
	}
	return nil
}

// Follow sets viewpoints that move with entities.
func (c *Client) Follow(entities ...ecs.Entity) error {
	if err := checkViewpoints(len(entities) + len(c.peer.Points)); err != nil {
		return err
	}
	c.peer.Followed = slices.Clone(entities)
	return nil
}

func checkViewpoints(count int) error {
	if count > systems.MaxViewpoints {
		return fmt.Errorf("aether: a client was given %d viewpoints and the limit is %d; give fewer", count, systems.MaxViewpoints)
	}
	return nil
}
