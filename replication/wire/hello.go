package wire

import (
	"math"
	"strings"
	"time"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
)

// Limits on what a session starts with.
const (
	MaxJoinBytes   = 16 << 10
	MaxLevelName   = 1024
	MaxSchemaBytes = 256 << 10
	// MaxTick is later than any server runs, and exact as a float with a fraction.
	MaxTick = 1 << 40
)

// Secret proves that a client is the one that was welcomed before.
type Secret [16]byte

// Intent is what a client wants done with the session that its secret names.
type Intent uint8

// The intents.
const (
	Replace Intent = iota // end it, and join afresh
	Resume                // carry it on
	Return                // keep its place, for a client that remembers nothing else
	Visit                 // follow a zone that the session may move to
	Follow                // go on with it in whichever zone has it, with snapshots that start afresh
)

// Hello is a client's first message on each connection.
type Hello struct {
	Hash uint64
	// Secret names a session that the client has had, or is zero.
	Secret Secret
	Intent Intent
	Join   schema.Payload
	// Version is the game's. Schema describes the client's types, once the server has asked for that.
	Version uint64
	Schema  []byte
}

// Write encodes the hello into w.
func (h *Hello) Write(w *bitio.Writer) []byte {
	w.Reset()
	w.Write(uint64(KindHello), 8)
	w.Write(h.Hash, 64)
	w.Append(h.Secret[:], 8*len(h.Secret))
	w.Write(uint64(h.Intent&3), 2)
	w.Block(h.Join.Data)
	if w.Bool(h.Version != 0 || len(h.Schema) > 0) {
		w.Sized(h.Version)
		w.Block(h.Schema)
	}
	w.Bool(h.Intent == Follow)
	return w.Bytes()
}

// Parse decodes a hello, and reports whether it was sound.
func (h *Hello) Parse(payload []byte) bool {
	var in bitio.Reader
	in.Reset(payload)
	kind := Kind(in.Read(8))
	h.Hash = in.Read(64)
	in.Fill(h.Secret[:])
	h.Intent = Intent(in.Read(2))
	h.Join.Data = in.Block(nil, MaxJoinBytes)
	// A hello of another revision may end here, and is to be told so.
	if in.Left() > 0 && in.Bool() {
		h.Version, h.Schema = in.Sized(), in.Block(nil, MaxSchemaBytes)
	}
	if in.Left() > 0 && in.Bool() {
		h.Intent = Follow
	}
	return kind == KindHello && in.Done()
}

// Welcome is the server's answer.
type Welcome struct {
	// Manifest is the server's schema if the client's differs, and then all that there is. Its first line alone asks for the client's.
	Manifest           []string
	Secret             Secret
	Tick               netid.Tick
	TickRate, Interval int
	Server             uint16
	Window             time.Duration
	// Term is zero unless the server has inherited the match.
	Term uint32
}

// Write encodes the welcome into w.
func (m *Welcome) Write(w *bitio.Writer) []byte {
	w.Reset()
	w.Write(uint64(KindWelcome), 8)
	if w.Bool(m.Manifest != nil) {
		text := strings.Join(m.Manifest, "\n")
		w.Block([]byte(text[:min(len(text), schema.MaxBytes)]))
		return w.Bytes()
	}
	w.Append(m.Secret[:], 8*len(m.Secret))
	for _, v := range []uint64{uint64(m.Tick), uint64(m.TickRate), uint64(m.Interval), uint64(m.Server), uint64(m.Window.Milliseconds())} {
		w.Sized(v)
	}
	if m.Term != 0 {
		w.Sized(uint64(m.Term))
	}
	return w.Bytes()
}

// Parse decodes a welcome, and reports whether it was sound.
func (m *Welcome) Parse(payload []byte) bool {
	var in bitio.Reader
	in.Reset(payload)
	in.Read(8)
	if in.Bool() {
		m.Manifest = strings.Split(string(in.Block(nil, schema.MaxBytes)), "\n")
		return in.Done()
	}
	in.Fill(m.Secret[:])
	m.Tick = netid.Tick(in.Sized())
	m.TickRate, m.Interval = in.Count(math.MaxUint8, 0), in.Count(math.MaxUint8, 0)
	m.Server, m.Window = uint16(in.Count(1<<16-1, 0)), time.Duration(in.Count(1<<31-1, 0))*time.Millisecond
	if !in.Done() {
		m.Term = uint32(in.Count(math.MaxInt32, 0))
	}
	return in.Done() && m.Tick < MaxTick && m.TickRate > 0 && m.Interval > 0
}
