// Package protocol is what the processes of a cluster agree on: leases, the directory, seats, players' records and
// checkpoints. It has no I/O, no clock and no world. NATS drives it in production, and a simulator in its tests.
//
// Two rules keep it sound. Every write to a room's entry or a player's record names the revision that it replaces, so
// a writer who has been superseded stores nothing. And a key is taken from a node only if that node gives it up, or
// its lease has been ended, which cannot happen while the node still counts on it.
package protocol
