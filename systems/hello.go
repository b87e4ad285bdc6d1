package systems

import (
	"strings"
	"time"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
)

// Limits on what a session starts with.
const (
	MaxJoinBytes = 16 << 10
	MaxLevelName = 1024
	// maxTick is later than any server runs, and exact as a float with a fraction.
	maxTick = 1 << 40
)

// Secret proves that a client is the one that was welcomed before.
type Secret [16]byte

// Hello is a client's first message on each connection.
type Hello struct {
	Hash uint64
	// With Resume, Secret names the session to carry on. Without, it names one that the client has left, or is zero.
	Secret Secret
	Resume bool
	Join   schema.Payload
}

// Write encodes the hello into w.
func (h *Hello) Write(w *bitio.Writer) []byte {
	w.Reset()
	w.Write(uint64(replication.KindHello), 8)
	w.Write(h.Hash, 64)
	w.Append(h.Secret[:], 8*len(h.Secret))
	w.Bool(h.Resume)
	w.Block(h.Join.Data)
	return w.Bytes()
}

// Parse decodes a hello, and reports whether it was sound.
func (h *Hello) Parse(payload []byte) bool {
	var in bitio.Reader
	in.Reset(payload)
	kind := replication.Kind(in.Read(8))
	h.Hash = in.Read(64)
	in.Fill(h.Secret[:])
	h.Resume = in.Bool()
	h.Join.Data = in.Block(nil, MaxJoinBytes)
	return kind == replication.KindHello && in.Done()
}

// Welcome is the server's answer.
type Welcome struct {
	// Manifest is the server's schema if the client's differs, and then all that there is.
	Manifest           []string
	Secret             Secret
	Tick               netid.Tick
	TickRate, Interval int
	Server             uint16
	Window             time.Duration
}

// Write encodes the welcome into w.
func (m *Welcome) Write(w *bitio.Writer) []byte {
	w.Reset()
	w.Write(uint64(replication.KindWelcome), 8)
	if w.Bool(m.Manifest != nil) {
		text := strings.Join(m.Manifest, "\n")
		w.Block([]byte(text[:min(len(text), schema.MaxBytes)]))
		return w.Bytes()
	}
	w.Append(m.Secret[:], 8*len(m.Secret))
	for _, v := range []uint64{uint64(m.Tick), uint64(m.TickRate), uint64(m.Interval), uint64(m.Server), uint64(m.Window.Milliseconds())} {
		w.Sized(v)
	}
	return w.Bytes()
}

// Parse decodes a welcome, and reports whether it was sound.
func (m *Welcome) Parse(payload []byte) bool {
	var in bitio.Reader
	in.Reset(payload)
	if in.Read(8); in.Bool() {
		m.Manifest = strings.Split(string(in.Block(nil, schema.MaxBytes)), "\n")
		return in.Done()
	}
	in.Fill(m.Secret[:])
	m.Tick = netid.Tick(in.Sized())
	m.TickRate, m.Interval = in.Count(ecs.MaxTickRate, 0), in.Count(ecs.MaxTickRate, 0)
	m.Server, m.Window = uint16(in.Count(1<<16-1, 0)), time.Duration(in.Count(1<<31-1, 0))*time.Millisecond
	return in.Done() && m.Tick < maxTick && m.TickRate > 0 && m.Interval > 0
}
