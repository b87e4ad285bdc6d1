// Package hub is the server behind package invite: it gives out codes, pairs guests with hosts, relays for those whose routers allow no
// direct path, and serves WebRTC's signalling, STUN and TURN. It keeps nothing on disk, needs no NATS, and sees no plaintext of a match.
package hub
