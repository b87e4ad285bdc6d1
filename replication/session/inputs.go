package session

import (
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
)

const (
	// MaxInputLead is how many ticks ahead of the server an input may be stamped.
	MaxInputLead = 127
	// maxInputLag is how many ticks late an input's button presses still count.
	maxInputLag = wire.MaxRedundancy
	inputRing   = 256
)

// InputBuffer holds one client's inputs until their ticks. Each tick takes one, however many were sent.
type InputBuffer struct {
	ring          []wire.InputFrame
	taken, newest netid.Tick
	// forgotten is the last tick of which it may have taken a frame that it no longer has.
	forgotten netid.Tick
	late      []netid.Tick
	epoch     uint8
	// open takes any epoch as the next.
	open bool
}

// Follow takes a packet's epoch, and reports whether its frames count. The next epoch drops the inputs that wait.
func (b *InputBuffer) Follow(epoch uint8) bool {
	if ahead := (epoch - b.epoch) % wire.Epochs; ahead > 0 && (b.open || ahead < wire.Epochs/2) {
		*b = InputBuffer{taken: b.taken, forgotten: b.taken, epoch: epoch}
	}
	b.open = false
	return epoch == b.epoch
}

// Add stores a frame that has not come before. It returns false for one that is too far ahead.
func (b *InputBuffer) Add(frame *wire.InputFrame, now netid.Tick) bool {
	if frame.Tick > now+MaxInputLead {
		return false
	}
	b.newest = max(b.newest, frame.Tick)
	if frame.Tick+maxInputLag < now {
		return true
	}
	if b.ring == nil {
		b.ring = make([]wire.InputFrame, inputRing)
	}
	if slot := &b.ring[frame.Tick%inputRing]; slot.Tick != frame.Tick {
		slot.Set(frame)
		if frame.Tick <= b.taken {
			b.late = append(b.late, frame.Tick)
		}
	}
	return true
}

// Take returns the frame for a tick, or nil, and first hands late each frame that missed its own.
func (b *InputBuffer) Take(tick netid.Tick, late func(*wire.InputFrame)) *wire.InputFrame {
	for _, missed := range b.late {
		late(&b.ring[missed%inputRing])
	}
	if b.taken == 0 {
		b.forgotten = tick - 1
	}
	// A zone that has stalled skips ticks, to keep the count that all zones share.
	for skipped := max(b.taken+1, tick-min(tick, maxInputLag)); b.taken != 0 && skipped < tick; skipped++ {
		if frame := b.Peek(skipped); frame != nil {
			late(frame)
		}
	}
	b.late, b.taken = b.late[:0], tick
	return b.Peek(tick)
}

// Peek returns the frame for a tick, or nil.
func (b *InputBuffer) Peek(tick netid.Tick) *wire.InputFrame {
	if b.ring == nil || b.ring[tick%inputRing].Tick != tick {
		return nil
	}
	return &b.ring[tick%inputRing]
}

// Lead returns how far the newest input is ahead of a tick.
func (b *InputBuffer) Lead(tick netid.Tick) int8 {
	if b.newest == 0 {
		return wire.NoInput
	}
	return int8(min(max(int64(b.newest-tick), wire.NoInput), MaxInputLead))
}
