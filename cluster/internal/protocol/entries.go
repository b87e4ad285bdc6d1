package protocol

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/aethernet-go/aether/internal/hubapi"
	"github.com/aethernet-go/aether/netid"
)

// format is the version of all that this file stores. Fields may be added to it.
const format = 1

// The prefixes of the directory's keys.
const nodeKey, roomKey = "node.", "room."

// Kind is what other processes need to know of a kind of room.
type Kind struct {
	MaxPlayers int  `json:"max_players"`
	MaxRooms   int  `json:"max_rooms"`
	Lasting    bool `json:"lasting,omitempty"`
	// EmptyFor is how long an empty room runs, or negative for ever.
	EmptyFor time.Duration `json:"-"`
	// Zones is how many rooms the kind has, if it is one world.
	Zones int `json:"zones,omitempty"`
}

// NodeEntry is a node's lease. Its key is the process's name and a number, and once Dead it never lives again.
type NodeEntry struct {
	Format   int             `json:"format"`
	Dead     bool            `json:"dead,omitempty"`
	Lease    time.Duration   `json:"lease_ns,omitempty"`
	Version  string          `json:"version,omitempty"`
	Addr     string          `json:"addr,omitempty"`
	Kinds    map[string]Kind `json:"kinds,omitempty"`
	MaxRooms int             `json:"max_rooms,omitempty"`
	Draining bool            `json:"draining,omitempty"`
}

// Holder says who writes a key.
type Holder struct {
	Format int `json:"format"`
	// Node is a lease, or empty if the key is free.
	Node string `json:"node,omitempty"`
	// Stamp is new with each taking of the key, so that a writer knows its own writes.
	Stamp string `json:"stamp,omitempty"`
}

// RoomEntry is a room in the directory.
type RoomEntry struct {
	Holder
	hubapi.Room
	// Asleep keeps a free room from starting until it is asked for. Broken keeps it out of matchmaking too.
	Asleep bool `json:"asleep,omitempty"`
	Broken bool `json:"broken,omitempty"`
	// Checkpoint names an object, and Saves counts those that this holder has stored.
	Checkpoint string `json:"checkpoint,omitempty"`
	Saves      int    `json:"saves,omitempty"`
}

// nextCheckpoint is the only object of the room that can exist besides Checkpoint.
func (e *RoomEntry) nextCheckpoint() string {
	return fmt.Sprintf("%s/%s/%d", e.ID, e.Stamp, e.Saves+1)
}

// Record is what the cluster keeps of a player.
type Record struct {
	Holder
	// Room is where the player is, or would return to.
	Room   string `json:"room,omitempty"`
	Moving bool   `json:"moving,omitempty"`
	Proof  string `json:"proof,omitempty"`
	// Kept says that there has been a character. Such a record is never deleted, so that a stale writer cannot make it anew.
	Kept      bool   `json:"kept,omitempty"`
	Character []byte `json:"character,omitempty"`
}

// A proof names the client that asked for a seat. Vouched goes before that of one whose token was accepted,
// and who may therefore take over from any other.
const Vouched = "*"

func (r *Record) provenBy(proof string) bool {
	return strings.HasPrefix(proof, Vouched) || proof != "" && proof == strings.TrimPrefix(r.Proof, Vouched)
}

func playerKey(id netid.ClientID) string { return strconv.FormatUint(uint64(id), 10) }

// processOf returns the name under which the holder of a lease listens.
func processOf(node string) string {
	name, _, _ := strings.Cut(node, "-")
	return name
}

func encode[T any](value T) []byte {
	data, _ := json.Marshal(value) // these types cannot fail
	return data
}

func (h Holder) version() int    { return h.Format }
func (e NodeEntry) version() int { return e.Format }

func decode[T interface{ version() int }](data []byte) (value T, err error) {
	if err = json.Unmarshal(data, &value); err == nil && value.version() != format {
		err = fmt.Errorf("it has format %d, and this build reads %d; update the build", value.version(), format)
	}
	return value, err
}

// codeLetters have no vowels, and none that look alike.
const codeLetters, codeLength = "BCDFGHJKMNPQRSTVWXZ23456789", 6

// isCode reports whether a room's ID was drawn at random, and so is known only to those who were told.
func isCode(id string) bool { return len(id) == codeLength && strings.Trim(id, codeLetters) == "" }

// IsName reports whether a game may give that name to a room or a kind.
func IsName(name string) bool {
	return name != "" && len(name) <= hubapi.MaxText && name[0] >= 'a' && name[0] <= 'z' &&
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
}
