package replication

import (
	"bytes"
	"math"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
)

const (
	// MaxInputBytes bounds all of a client's inputs for one tick.
	MaxInputBytes = 256
	// MaxRedundancy bounds the ticks of input in one packet.
	MaxRedundancy = 64
	// viewUnits is the parts of a tick in which a render time is sent.
	viewUnits = 256
)

// InputFrame is a client's inputs for one tick.
type InputFrame struct {
	Tick netid.Tick
	// Behind is how many ticks before Tick the world was that the player saw.
	Behind float64
	Data   []byte
}

// Set copies another frame into f's own memory.
func (f *InputFrame) Set(from *InputFrame) {
	f.Tick, f.Behind, f.Data = from.Tick, from.Behind, append(f.Data[:0], from.Data...)
}

// WriteFeedback writes an acknowledgement and as many frames as fit in limit bytes.
// The frames are of consecutive ticks, newest first.
func WriteFeedback(w *bitio.Writer, ack Ack, frames []*InputFrame, limit int) {
	w.Reset()
	w.Write(uint64(KindFeedback), 8)
	w.Write(uint64(ack.Newest), sequenceBits)
	if !w.Bool(ack.Earlier == math.MaxUint64) {
		w.Write(ack.Earlier, ackSpan)
	}
	var later InputFrame
	for i, frame := range frames {
		before := *w
		if w.Bool(true); i == 0 {
			w.Write(uint64(frame.Tick)&(1<<tickBits-1), tickBits)
		}
		w.Sized(bitio.Zigzag(toViewUnits(frame.Behind) - toViewUnits(later.Behind)))
		if !w.Bool(bytes.Equal(frame.Data, later.Data)) {
			writeXOR(w, frame.Data, later.Data)
		}
		if later = *frame; w.Len() >= limit*8 {
			*w = before
			break
		}
	}
	w.Bool(false)
}

func toViewUnits(ticks float64) int64 { return int64(math.Round(ticks * viewUnits)) }

// Feedback is a parsed feedback packet. It reuses its memory.
type Feedback struct {
	Ack    Ack
	Frames []InputFrame
	in     bitio.Reader
}

// Parse reads a packet that arrived when the server was at tick.
func (f *Feedback) Parse(payload []byte, tick netid.Tick) error {
	in := &f.in
	in.Reset(payload)
	in.Read(8)
	f.Ack, f.Frames = Ack{uint16(in.Read(sequenceBits)), math.MaxUint64}, f.Frames[:0]
	if !in.Bool() {
		f.Ack.Earlier = in.Read(ackSpan)
	}
	var later []byte
	for behind := int64(0); in.Bool(); tick-- {
		if len(f.Frames) == 0 {
			tick = netid.Tick(unwrap(in.Read(tickBits), uint64(tick), tickBits))
		}
		if len(f.Frames) == MaxRedundancy || tick == 0 {
			return ErrMalformed
		}
		if len(f.Frames) == cap(f.Frames) {
			f.Frames = append(f.Frames, InputFrame{})
		} else {
			f.Frames = f.Frames[:len(f.Frames)+1]
		}
		frame := &f.Frames[len(f.Frames)-1]
		behind += bitio.Unzigzag(in.Sized())
		if frame.Tick, frame.Behind = tick, float64(behind)/viewUnits; in.Bool() {
			frame.Data = append(frame.Data[:0], later...)
		} else {
			frame.Data = readXOR(in, frame.Data, later, MaxInputBytes)
		}
		later = frame.Data
	}
	if !in.Done() {
		return ErrMalformed
	}
	return nil
}
