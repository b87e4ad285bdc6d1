// Package wire writes and parses a voice frame, which has one format in both
// directions. It never looks inside the audio.
package wire

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/netid"
)

const (
	// MaxPacket bounds 20 ms of coded audio.
	MaxPacket = 255
	// MaxFrame bounds a frame with every field at its longest.
	MaxFrame = 3 + 10 + 5 + 3*10 + 1 + 2*MaxPacket
	// Spurts is where a frame's Spurt wraps.
	Spurts = 16

	stepsPerUnit = 1000
	maxSteps     = 1 << 53
)

const (
	flagFirst = Spurts << iota
	flagLocated
	flagPrevious
	flagReserved
)

// ErrMalformed is bytes that are not a frame.
var ErrMalformed = errors.New("voice: malformed frame")

// Frame is 20 ms of one speaker.
type Frame struct {
	// Sender and Position are the server's to set.
	Sender   netid.ClientID
	Position components.Vec3
	Located  bool
	Channel  uint32
	// Sequence counts the frames sent, so a gap is never silence.
	Sequence uint16
	// Spurt counts the stretches of speech, and First marks the start of one.
	Spurt uint8
	First bool
	// Audio is empty in the frame that ends a spurt.
	Audio []byte
	// Previous repeats the audio before, where the codec's own correction does not cover it.
	Previous []byte
}

// Ends reports whether the frame closes its spurt.
func (f *Frame) Ends() bool { return len(f.Audio) == 0 }

// Carries reports whether a position fits in a frame. One with a NaN does not.
func Carries(p components.Vec3) bool {
	return max(math.Abs(p.X), math.Abs(p.Y), math.Abs(p.Z)) <= maxSteps/stepsPerUnit
}

// Append appends the frame's bytes to dst.
func (f *Frame) Append(dst []byte) []byte {
	flags := f.Spurt % Spurts
	if f.First {
		flags |= flagFirst
	}
	if f.Located {
		flags |= flagLocated
	}
	if len(f.Previous) > 0 {
		flags |= flagPrevious
	}
	dst = binary.LittleEndian.AppendUint16(append(dst, flags), f.Sequence)
	dst = binary.AppendUvarint(dst, uint64(f.Sender))
	dst = binary.AppendUvarint(dst, uint64(f.Channel))
	if f.Located {
		for _, axis := range [...]float64{f.Position.X, f.Position.Y, f.Position.Z} {
			dst = binary.AppendVarint(dst, int64(math.Round(axis*stepsPerUnit)))
		}
	}
	if len(f.Previous) > 0 {
		dst = append(append(dst, byte(len(f.Previous))), f.Previous...)
	}
	return append(dst, f.Audio...)
}

// Parse undoes Append. The frame's audio points into data.
func Parse(data []byte) (Frame, error) {
	if len(data) < 3 || data[0]&flagReserved != 0 {
		return Frame{}, ErrMalformed
	}
	flags, in := data[0], reader{rest: data[3:]}
	f := Frame{
		Spurt: flags % Spurts, First: flags&flagFirst != 0, Located: flags&flagLocated != 0,
		Sequence: binary.LittleEndian.Uint16(data[1:]),
		Sender:   netid.ClientID(in.number(math.MaxUint64)),
		Channel:  uint32(in.number(math.MaxUint32)),
	}
	if f.Located {
		f.Position = components.Vec3{X: in.axis(), Y: in.axis(), Z: in.axis()}
	}
	if flags&flagPrevious != 0 {
		f.Previous = in.block()
	}
	if f.Audio = in.rest; in.failed || len(f.Audio) > MaxPacket || !Carries(f.Position) {
		return Frame{}, ErrMalformed
	}
	return f, nil
}

type reader struct {
	rest   []byte
	failed bool
}

func (r *reader) number(limit uint64) uint64 {
	value, n := binary.Uvarint(r.rest)
	r.rest, r.failed = r.rest[max(n, 0):], r.failed || n <= 0 || value > limit
	return value
}

func (r *reader) axis() float64 {
	steps, n := binary.Varint(r.rest)
	r.rest, r.failed = r.rest[max(n, 0):], r.failed || n <= 0
	return float64(steps) / stepsPerUnit
}

func (r *reader) block() []byte {
	if len(r.rest) == 0 || r.rest[0] == 0 || int(r.rest[0]) >= len(r.rest) {
		r.failed = true
		return nil
	}
	end := 1 + int(r.rest[0])
	block := r.rest[1:end]
	r.rest = r.rest[end:]
	return block
}
