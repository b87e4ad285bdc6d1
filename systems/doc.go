// Package systems is the bridge between an arche world and the protocol, with
// one file per stage. A position leaves a server through capture and send, and
// reaches a client through receive, apply, and interpolate or predict.
//
// It is the machinery behind package aether and is outside the compatibility
// promise: games import aether instead.
package systems
