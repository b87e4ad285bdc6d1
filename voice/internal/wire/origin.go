package wire

import (
	"encoding/binary"
	"math"

	"github.com/aethernet-go/aether/netid"
)

// Origin goes before a frame that one zone passes on to another. It says where and when the frame was taken, and what it was spoken from.
type Origin struct {
	Zone uint16
	Tick netid.Tick
	Body netid.ID
}

// Append appends the origin's bytes to dst.
func (o Origin) Append(dst []byte) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(dst, uint64(o.Zone)), uint64(o.Tick)), uint64(o.Body))
}

// ParseOrigin undoes Append, and returns what follows.
func ParseOrigin(data []byte) (o Origin, rest []byte, ok bool) {
	in := reader{rest: data}
	o = Origin{uint16(in.number(math.MaxUint16)), netid.Tick(in.number(math.MaxInt64)), netid.ID(in.number(math.MaxUint64))}
	return o, in.rest, !in.failed
}
