// Package fleet is "aether load --nodes": a cluster of real processes on loopback, whose players move from room to room while parts of it are killed.
package fleet
