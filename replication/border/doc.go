// Package border is the protocol between the zones of one world: who owns which cell, the streams of ghosts,
// the letters that carry entities and players across, and how a zone that starts again settles with the others.
// It has no I/O, no clock and no world. Packets may be lost, doubled or reordered.
package border
