// Package session holds what outlasts a connection: numbered messages, inputs that wait for their tick, and rate limits.
// It knows nothing of entities.
package session
