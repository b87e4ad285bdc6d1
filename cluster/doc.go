// Package cluster runs a game on many servers: rooms, matchmaking, messages between rooms, and characters and worlds
// that outlast a crash. NATS is its engine, embedded unless a URL names one. Clients use package lobby, and never import this.
package cluster
