// Package aether makes an arche ECS game multiplayer: a server's world is
// replicated to its clients, with prediction, interpolation and interest
// management.
//
// A game makes an [App] for its world, adds a [Plugin] for its role, and
// registers what it sends with [Replicate], [Input] and [Message]. An entity
// replicates when it has components.NetworkEntity, which [Plugin.Spawn] and
// [Client.Spawn] give it. The same setup code serves a server, a client, a host
// and single player.
//
// Everything here is for the app's own goroutine, and every callback runs on it.
package aether
