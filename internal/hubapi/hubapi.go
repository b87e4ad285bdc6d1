// Package hubapi is what a lobby and a hub say to each other, as JSON over HTTP. It knows neither.
package hubapi

import (
	"fmt"
	"unicode/utf8"

	"github.com/aethernet-go/aether/netid"
)

// Limits on a call.
const (
	MaxCall       = 16 << 10
	MaxParty      = 16
	MaxProperties = 8
	MaxText       = 64
	MaxListed     = 100
)

// The reasons for which a node ends a connection and a lobby acts.
const (
	// Moving is followed by the ID of the room to ask for.
	Moving = "moving to room "
	NoSeat = "the ticket has been used or has expired; ask the hub for another"
)

// Request is lobby.Request.
type Request struct {
	Kind       string            `json:"kind,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
	Create     bool              `json:"create,omitempty"`
	Private    bool              `json:"private,omitempty"`
	Room       string            `json:"room,omitempty"`
	Party      []netid.ClientID  `json:"party,omitempty"`
	Leader     netid.ClientID    `json:"leader,omitempty"`
}

// Room is lobby.Room. The directory stores it, so its names are for good.
type Room struct {
	ID         string            `json:"id"`
	Kind       string            `json:"kind"`
	Version    string            `json:"version,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
	Players    int               `json:"players"`
	MaxPlayers int               `json:"max_players"`
	Private    bool              `json:"private,omitempty"`
	Locked     bool              `json:"locked,omitempty"`
	Lasting    bool              `json:"lasting,omitempty"`
}

// Call is the body of a POST to "join" or "rooms".
type Call struct {
	Request
	Client  netid.ClientID `json:"client"`
	Token   []byte         `json:"token,omitempty"`
	Version string         `json:"version,omitempty"`
	// Key is a lobby's own secret. Where there are no tokens, it tells a player from one who claims the same ID.
	Key string `json:"key,omitempty"`
	// Auto is a call that the player did not ask for. It never takes over from another client.
	Auto bool `json:"auto,omitempty"`
	// From is the Run of a room that the client is still trying to reach, and so wants no seat in.
	From string `json:"from,omitempty"`
}

// Answer is the hub's reply: an error, a list, or a seat.
type Answer struct {
	Error  *Error `json:"error,omitempty"`
	Rooms  []Room `json:"rooms,omitempty"`
	Room   Room   `json:"room,omitzero"`
	Addr   string `json:"addr,omitempty"`
	Ticket []byte `json:"ticket,omitempty"`
	// Run changes each time that a room starts.
	Run string `json:"run,omitempty"`
}

// Code is a kind of failure, and the error to test for.
type Code string

// The codes. Only Unavailable may pass by itself.
const (
	Invalid     Code = "invalid"
	Refused     Code = "refused"
	Full        Code = "full"
	NotFound    Code = "not found"
	Version     Code = "wrong version"
	Unavailable Code = "unavailable"
)

func (c Code) Error() string { return string(c) }

// Errorf returns an error of this kind.
func (c Code) Errorf(format string, args ...any) *Error {
	return &Error{c, fmt.Sprintf(format, args...)}
}

// Error is a failure in words for a player or a programmer.
type Error struct {
	Code Code   `json:"code"`
	Text string `json:"text"`
}

func (e *Error) Error() string { return e.Text }
func (e *Error) Unwrap() error { return e.Code }

// Check says what is wrong with a request, if anything is.
func (r *Request) Check() *Error {
	switch {
	case len(r.Kind) > MaxText || len(r.Room) > MaxText:
		return Invalid.Errorf("a kind or a room's ID is over %d bytes; check it", MaxText)
	case len(r.Party) >= MaxParty:
		return Invalid.Errorf("a party has at most %d players; split it", MaxParty)
	case (r.Create || r.Private || len(r.Properties) > 0) && r.Kind == "":
		return Invalid.Errorf("Create, Private and Properties need a Kind; name one")
	case r.Leader != 0 && (r.Kind != "" || r.Room != "" || len(r.Party) > 0):
		return Invalid.Errorf("a party's member names the Leader and nothing else; the leader chooses the room")
	}
	return CheckProperties(r.Properties)
}

// CheckProperties holds a room's properties to their limits.
func CheckProperties(properties map[string]string) *Error {
	if len(properties) > MaxProperties {
		return Invalid.Errorf("a room has at most %d properties; use fewer", MaxProperties)
	}
	for name, value := range properties {
		if name == "" || max(len(name), len(value)) > MaxText || !utf8.ValidString(name) || !utf8.ValidString(value) {
			return Invalid.Errorf("a property has a name and a value, each of at most %d bytes of UTF-8; shorten it", MaxText)
		}
	}
	return nil
}
