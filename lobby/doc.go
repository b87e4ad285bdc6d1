// Package lobby is a client's way into a cluster: it asks a hub for a room, connects, and follows the player from room to room.
// No call blocks a frame, natively or in a browser. It links nothing of NATS.
package lobby
