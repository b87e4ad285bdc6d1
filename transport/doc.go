// Package transport defines how bytes travel between a server and its clients:
// the interface, the handshake, connection states and delivery modes. Each
// subpackage is one way to carry them. Nothing here knows what the bytes mean.
package transport
