package aether

import (
	"unsafe"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/server"
	"github.com/aethernet-go/aether/transport"
)

// Client is a server's handle on one player, from join to leave, across reconnections. It can key a map.
type Client struct{ player server.Player }

// ID returns the player's ID.
func (c *Client) ID() ClientID { return c.player.ID }

// State is Connected, Reconnecting or Disconnected.
func (c *Client) State() State { return c.player.State() }

// IsHost reports whether this is the server's own local player.
func (c *Client) IsHost() bool { return c.player.IsHost() }

// Ready reports whether the player has loaded the level.
func (c *Client) Ready() bool { return c.player.Ready() }

// Kick ends the player's session before the next tick. The client gets the text, and does not try again.
func (c *Client) Kick(text string) { c.player.End(Reason{Cause: transport.CauseKicked, Text: text}) }

// Spawn makes a replicated entity that the player owns, with the given components, in the player's instance.
// Like World.NewEntity, it cannot run inside a query.
func (c *Client) Spawn(ids ...ecs.ID) ecs.Entity {
	e := spawn(c.player.World(), c.player.ID, ids)
	c.player.World().PutInRoom(e, c.Instance())
	return e
}

// SetBudget sets the bytes of state a second that the player may be sent.
func (c *Client) SetBudget(bytesPerSecond int) error {
	if err := checkBudget("the budget", bytesPerSecond); err != nil {
		return err
	}
	c.player.SetBudget(bytesPerSecond)
	return nil
}

// Sees reports whether the player was being sent an entity at the last snapshot. A dormant one is not seen.
func (c *Client) Sees(e ecs.Entity) bool { return c.player.Sees(e) }

// Show sends the player an entity whatever the distance and the rules.
func (c *Client) Show(e ecs.Entity) { c.player.SetVisibility(e, interest.Shown) }

// Hide keeps an entity from the player, even from its owner.
func (c *Client) Hide(e ecs.Entity) { c.player.SetVisibility(e, interest.Hidden) }

// ResetVisibility undoes Show and Hide.
func (c *Client) ResetVisibility(e ecs.Entity) { c.player.SetVisibility(e, interest.ByRules) }

// JoinRoom lets the player see the entities whose Relevance names a room. A team is a room, and so is an instance: see [Plugin.SetInstance].
func (c *Client) JoinRoom(room uint32) { c.player.SetRoom(room, true) }

// LeaveRoom undoes JoinRoom.
func (c *Client) LeaveRoom(room uint32) { c.player.SetRoom(room, false) }

// InRoom reports whether the player is in a room. Everyone is in room zero.
func (c *Client) InRoom(room uint32) bool { return c.player.View.InRoom(room) }

// SetStrategy chooses how this player shows an entity, over its Strategies component. Automatic undoes it.
func (c *Client) SetStrategy(e ecs.Entity, strategy components.Strategy) {
	c.player.SetStrategy(e, wire.Strategy(strategy))
}

// LookFrom sets fixed viewpoints, as for a spectator. With none, and none
// followed, the player looks from the entities that the player owns.
func (c *Client) LookFrom(points ...components.Vec3) error { return c.player.LookFrom(points) }

// Follow sets viewpoints that move with entities.
func (c *Client) Follow(entities ...ecs.Entity) error { return c.player.Follow(entities) }

// A Client is a server's player and nothing more, so each converts to the other for free,
// and the player's exported fields stay out of the API.

func clientOf(player *server.Player) *Client { return (*Client)(unsafe.Pointer(player)) }

func playerOf(client *Client) *server.Player { return (*server.Player)(unsafe.Pointer(client)) }
