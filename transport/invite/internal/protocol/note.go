package protocol

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/transport"
)

const (
	// The last parts of a hub's paths.
	LinePath, BrokerPath = "invite", "signal"

	// Version is that of the notes and the packets.
	Version = 1
	// MaxNote bounds the bytes of a note, and MaxLocal the addresses that a peer gives on its own network.
	MaxNote, MaxLocal = 8 << 10, 4
	// Heartbeat is how often the hub sends a host an empty note, which the host answers with another.
	Heartbeat = 5 * time.Second
	// Patience is how long either side waits for a note.
	Patience = 3 * Heartbeat

	maxKey, roomLength = 64, 32
)

// Note is one message on a line, the WebSocket to a hub. The hub opens with Greeting. A guest sends Call, and gets Pairing. A host sends
// Host and then Claims, and gets a Verdict on each and a Pairing for each guest. Refusal ends a line.
type Note struct {
	Greeting *Greeting         `json:",omitempty"`
	Call     *Call             `json:",omitempty"`
	Host     *Host             `json:",omitempty"`
	Claim    *Claim            `json:",omitempty"`
	Verdict  *Verdict          `json:",omitempty"`
	Pairing  *Pairing          `json:",omitempty"`
	Refusal  *transport.Reason `json:",omitempty"`
}

// Greeting says where the hub takes UDP. An empty Host stands for the one in the hub's URL.
type Greeting struct {
	Version int
	Host    string
	Port    uint16
}

// Call asks for the host of a code, or with Peek only whether the hub knows it.
type Call struct {
	Code       string
	Peek, QUIC bool
	Local      []netip.AddrPort
}

// Host introduces a listener.
type Host struct {
	// Key is the listener's secret, by which the hub knows it again.
	Key    string
	Client netid.ClientID
	Token  []byte
	Ways
}

// Ways are how a host can be reached.
type Ways struct {
	// Pin is the SHA-256 of its QUIC certificate. A browser has none.
	Pin   []byte
	Local []netip.AddrPort
	// Room is its room at the hub's WebRTC broker.
	Room string
}

// Claim asks for one epoch of the code that Secret holds.
type Claim struct {
	Secret string
	Epoch  uint64
}

// Valid reports whether a hub would read the claim.
func (c Claim) Valid() bool { return isKey(c.Secret) && c.Epoch > 0 }

// Outcome is what came of a claim.
type Outcome string

// The outcomes. The hub sends Superseded and Void unasked, too.
const (
	Granted    Outcome = "granted"
	Superseded Outcome = "superseded"
	Vacant     Outcome = "vacant" // superseded, by a host whose line has ended
	Void       Outcome = "void"   // the code has expired, or another secret holds it
	Busy       Outcome = "busy"
)

// Verdict is the outcome for an Epoch of a code.
type Verdict struct {
	Code    string
	Epoch   uint64
	Outcome Outcome
}

// Pairing brings a guest and a host together: by a Ticket for QUIC, or else by a Login for WebRTC. Ways are the other side's.
type Pairing struct {
	Ticket *Ticket `json:",omitempty"`
	Login  Login
	Ways
}

// ErrMalformed is the error for bytes that are no note.
var ErrMalformed = errors.New("that is not the protocol of an Aether hub; check the hub's URL, and update the older side")

// ParseNote reads a note, and drops local addresses that lie outside private networks.
func ParseNote(data []byte) (n Note, _ error) {
	if len(data) > MaxNote || json.Unmarshal(data, &n) != nil {
		return Note{}, ErrMalformed
	}
	if n.Call != nil {
		n.Call.Local = private(n.Call.Local)
	}
	if n.Host != nil && (!isKey(n.Host.Key) || len(n.Host.Token) > transport.MaxToken || !n.Host.tidy()) ||
		n.Claim != nil && !n.Claim.Valid() ||
		n.Pairing != nil && (!n.Pairing.tidy() || n.Pairing.Ticket != nil && n.Pairing.Ticket.Side > HostSide) {
		return Note{}, ErrMalformed
	}
	return n, nil
}

func isKey(key string) bool { return key != "" && len(key) <= maxKey }

func (w *Ways) tidy() bool {
	w.Local = private(w.Local)
	return (len(w.Pin) == 0 || len(w.Pin) == sha256.Size) &&
		(w.Room == "" || len(w.Room) == roomLength && strings.Trim(w.Room, "0123456789abcdef") == "")
}

func private(addrs []netip.AddrPort) []netip.AddrPort {
	addrs = slices.DeleteFunc(addrs, func(a netip.AddrPort) bool { return !a.Addr().IsPrivate() || !a.Addr().Is4() || a.Port() < 1024 })
	return addrs[:min(len(addrs), MaxLocal)]
}

// Read waits for a note, for Patience at most.
func Read(ctx context.Context, line *websocket.Conn) (Note, error) {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	_, data, err := line.Read(ctx)
	if err != nil {
		return Note{}, err
	}
	return ParseNote(data)
}

// Write sends a note.
func Write(ctx context.Context, line *websocket.Conn, n Note) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	data, err := json.Marshal(n)
	if err != nil {
		return err
	}
	return line.Write(ctx, websocket.MessageText, data)
}
