package wire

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
	epochBits = 3
	// Epochs is how many epochs there are before they repeat.
	Epochs = 1 << epochBits
)

// InputFrame is a client's inputs for one tick.
type InputFrame struct {
	Tick netid.Tick
	Sight
	Data []byte
}

// Sight is how many ticks before an input's own the world was that the player saw.
type Sight struct {
	// Interpolated is for the entities that are drawn at render time, and Direct for those that show their newest state.
	Interpolated float64
	Direct       int64
}

// Set copies another frame into f's own memory.
func (f *InputFrame) Set(from *InputFrame) {
	f.Tick, f.Sight, f.Data = from.Tick, from.Sight, append(f.Data[:0], from.Data...)
}

// WriteFeedback writes an acknowledgement and as many frames as fit in limit bytes.
// The frames are of consecutive ticks, newest first.
func WriteFeedback(w *bitio.Writer, ack Ack, epoch uint8, frames []*InputFrame, limit int) {
	w.Reset()
	w.Write(uint64(KindFeedback), 8)
	ack.write(w)
	w.Write(uint64(epoch%Epochs), epochBits)
	var later InputFrame
	for i, frame := range frames {
		before := *w
		w.Bool(true)
		if i == 0 {
			w.Write(uint64(frame.Tick)&(1<<tickBits-1), tickBits)
		}
		w.Sized(bitio.Zigzag(toViewUnits(frame.Interpolated) - toViewUnits(later.Interpolated)))
		if w.Bool(frame.Direct != later.Direct) {
			w.Sized(bitio.Zigzag(frame.Direct))
		}
		if !w.Bool(bytes.Equal(frame.Data, later.Data)) {
			WriteXOR(w, frame.Data, later.Data)
		}
		later = *frame
		if w.Len() >= limit*8 {
			*w = before
			break
		}
	}
	w.Bool(false)
}

// RoundTime returns the nearest render time that an input can state exactly.
func RoundTime(ticks float64) float64 { return float64(toViewUnits(ticks)) / viewUnits }

func toViewUnits(ticks float64) int64 { return int64(math.Round(ticks * viewUnits)) }

// Feedback is a parsed feedback packet. It reuses its memory.
type Feedback struct {
	Ack Ack
	// Epoch changes when the client's clock goes back, after which it stamps the same ticks again.
	Epoch  uint8
	Frames []InputFrame
	in     bitio.Reader
}

// Parse reads a packet that arrived when the server was at tick.
func (f *Feedback) Parse(payload []byte, tick netid.Tick) error {
	in := &f.in
	in.Reset(payload)
	in.Read(8)
	f.Ack.read(in)
	f.Epoch, f.Frames = uint8(in.Read(epochBits)), f.Frames[:0]
	var later []byte
	for behind, direct := int64(0), int64(0); in.Bool(); tick-- {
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
		if in.Bool() {
			direct = bitio.Unzigzag(in.Sized())
		}
		frame.Tick, frame.Sight = tick, Sight{float64(behind) / viewUnits, direct}
		if in.Bool() {
			frame.Data = append(frame.Data[:0], later...)
		} else {
			frame.Data = ReadXOR(in, frame.Data, later, MaxInputBytes)
		}
		later = frame.Data
	}
	if !in.Done() {
		return ErrMalformed
	}
	return nil
}
