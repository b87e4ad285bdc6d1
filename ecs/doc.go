// Package ecs runs systems over an arche world: four phases, a fixed step and hooks. It finds the
// columns that arche keeps private, for package systems to read and write, and knows nothing of
// the network. Games use it through the aliases in package aether.
package ecs
