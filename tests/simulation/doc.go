// Package simulation is the seeded whole-system test. It has no code but its tests.
package simulation
