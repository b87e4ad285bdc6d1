// Package aethertest steps a server and its clients in one goroutine on a
// virtual clock, over a simulated network, and names the first field on which
// they disagree. The same seed gives the same run. It uses the public API alone.
package aethertest
