package wire

import (
	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
)

// MaxInputsPacket bounds a packet of shared inputs.
const MaxInputsPacket = 1200

// WriteInputsHeader starts the packet of shared inputs of a tick.
func WriteInputsHeader(w *bitio.Writer, tick netid.Tick) {
	w.Reset()
	w.Write(uint64(KindInputs), 8)
	w.Write(uint64(tick)&(1<<tickBits-1), tickBits)
}

// ReadInputsHeader undoes WriteInputsHeader, for a packet whose tick is near the given one.
func ReadInputsHeader(r *bitio.Reader, payload []byte, near netid.Tick) netid.Tick {
	r.Reset(payload)
	r.Read(8)
	return netid.Tick(unwrap(r.Read(tickBits), uint64(near), tickBits))
}
