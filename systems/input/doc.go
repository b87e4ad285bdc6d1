// Package input samples the local player's inputs, remembers them for replays, and on a server gives each tick its own.
// It does not know how frames of input travel.
package input
