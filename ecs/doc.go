// Package ecs runs systems over an arche world: four phases, a fixed step and
// hooks. It is the only code that touches arche's memory directly, and knows
// nothing of the network. Games use it through the aliases in package aether.
package ecs
