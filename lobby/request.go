package lobby

import (
	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/internal/hubapi"
)

// Request says which room is wanted. The zero value is the one that the player is in, or the lasting room that they were last in.
type Request struct {
	// Kind asks for the fullest public room of a kind that has a seat and all the Properties, or else a new one with them.
	Kind string
	// Properties are up to 8 names and values, of up to 64 bytes each. They come from players, so show them as text only.
	Properties map[string]string
	// Create makes a new room even if another fits. Private makes one that is not listed or matched, and is joined by its code.
	Create, Private bool
	// Room asks for one room, by its code or its name.
	Room string
	// Party holds seats in the same room for up to 15 more players. Each of them then asks with only the Leader, who is this player.
	Party  []aether.ClientID
	Leader aether.ClientID
}

// Room describes a room.
type Room struct {
	// ID is a code of six characters, or the name that a server gave the room.
	ID, Kind, Version string
	Properties        map[string]string
	// Players counts the seats that are taken or held.
	Players, MaxPlayers      int
	Private, Locked, Lasting bool
}

// Why a request failed. Test for them with errors.Is: the error's own text says more.
var (
	// ErrFull is a room that has too few seats or is locked, or a cluster that has all the rooms it can take.
	ErrFull error = hubapi.Full
	// ErrNotFound is a room, a kind or a player that is not there.
	ErrNotFound error = hubapi.NotFound
	// ErrRefused comes from the game's authenticator, or from its choice of room.
	ErrRefused error = hubapi.Refused
	// ErrVersion is a build that no server, or not that room, runs.
	ErrVersion error = hubapi.Version
	// ErrUnavailable may pass: the hub, a node or NATS does not answer, or the player asks too often.
	ErrUnavailable error = hubapi.Unavailable
)
