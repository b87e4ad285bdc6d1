// Package input samples the local player's inputs, remembers them for replays, and on a server gives each tick its own.
// Shared inputs go from the server to the clients who predict the entities that they drive.
// It does not know how frames of input travel.
package input
