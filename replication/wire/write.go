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
	// Forced is the server's count of its own teleports of the entity, as the client knows it.
	Forced uint8
	// Jumped is the tick of the client's own last teleport of it, or zero.
	Jumped netid.Tick
}

// Write starts a message in w.
func (h *WriteHeader) Write(w *bitio.Writer) {
	w.Reset()
	w.Sized(uint64(h.Tick))
	w.Small(h.Component)
	w.Bool(h.Fine)
	w.Write(uint64(h.Forced), 8)
	w.Sized(uint64(h.Jumped))
}

// Read undoes Write.
func (h *WriteHeader) Read(r *bitio.Reader) {
	h.Tick, h.Component, h.Fine = netid.Tick(r.Sized()), r.Small(), r.Bool()
	h.Forced, h.Jumped = uint8(r.Read(8)), netid.Tick(r.Sized())
}
