// Package local connects a server and its clients inside one process, for hosts,
// single player and tests. It starts no goroutines and reads no clock, so a run
// repeats exactly. It loses nothing that fits its queues; for a bad network,
// wrap it with package sim.
package local
