// Package zones plays worlds of several zones on the virtual clock: stories, a seeded simulation with crashes and
// partitions, and the benchmark of what borders cost.
package zones
