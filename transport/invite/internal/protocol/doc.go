// Package protocol is what hosts, guests and a hub say to each other: codes, notes on a WebSocket, and packets.
// It keeps no state, and knows nothing of the game's bytes.
package protocol
