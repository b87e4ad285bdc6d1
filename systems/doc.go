// Package systems holds, in its folders, the bridge between an arche world and the protocol.
// They are outside the compatibility promise: games import package aether instead.
package systems
