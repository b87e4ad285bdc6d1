package wire

import (
	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
)

// WriteHeader comes before a value that a client with authority sends.
type WriteHeader struct {
	Tick      netid.Tick
	Component uint64
	Fine      bool
	// Forced is the server's count of its own teleports of the entity, as the client knows it. Jumps counts the client's.
	Forced, Jumps uint8
}

// Write starts a message in w.
func (h *WriteHeader) Write(w *bitio.Writer) {
	w.Reset()
	w.Sized(uint64(h.Tick))
	w.Small(h.Component)
	w.Bool(h.Fine)
	w.Write(uint64(h.Forced)<<8|uint64(h.Jumps), 16)
}

// Read undoes Write.
func (h *WriteHeader) Read(r *bitio.Reader) {
	h.Tick, h.Component, h.Fine = netid.Tick(r.Sized()), r.Small(), r.Bool()
	h.Jumps, h.Forced = uint8(r.Read(8)), uint8(r.Read(8))
}
