// Package flight moves ships and walkers with steps that a client can predict.
// A step is a pure function of an input, the state that changes every tick
// (Sync) and the state that seldom does (Aux). It allocates nothing, and gives
// the same bits on amd64, arm64 and js/wasm. The package uses Aether's public
// API alone.
//
// Units are metres, seconds, kilograms and radians. In a body's own frame, +X is
// right, +Y is up and -Z is forward.
package flight
