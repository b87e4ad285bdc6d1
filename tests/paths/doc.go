// Package paths plays whole games over every transport, on a network that drops, delays
// and narrows the IP packets under them. It has no code but its tests, which need Linux.
package paths
