package replication

import "github.com/aethernet-go/aether/netid"

const (
	// MaxInputLead is how many ticks ahead of the server an input may be stamped.
	MaxInputLead = 127
	// maxInputLag is how many ticks late an input's button presses still count.
	maxInputLag = MaxRedundancy
	inputRing   = 256
)

// InputBuffer holds one client's inputs until their ticks. Each tick takes one, however many were sent.
type InputBuffer struct {
	ring          []InputFrame
	taken, newest netid.Tick
	late          []netid.Tick
}

// Add stores a frame that has not come before. It returns false for one that is too far ahead.
func (b *InputBuffer) Add(frame *InputFrame, now netid.Tick) bool {
	if frame.Tick > now+MaxInputLead {
		return false
	}
	if b.newest = max(b.newest, frame.Tick); frame.Tick+maxInputLag < now {
		return true
	}
	if b.ring == nil {
		b.ring = make([]InputFrame, inputRing)
	}
	if slot := &b.ring[frame.Tick%inputRing]; slot.Tick != frame.Tick {
		if slot.Set(frame); frame.Tick <= b.taken {
			b.late = append(b.late, frame.Tick)
		}
	}
	return true
}

// Take returns the frame for a tick, or nil, and first hands late each frame that missed its own.
func (b *InputBuffer) Take(tick netid.Tick, late func(*InputFrame)) *InputFrame {
	for _, missed := range b.late {
		late(&b.ring[missed%inputRing])
	}
	b.late, b.taken = b.late[:0], tick
	if b.ring == nil || b.ring[tick%inputRing].Tick != tick {
		return nil
	}
	return &b.ring[tick%inputRing]
}

// Lead returns how far the newest input is ahead of a tick.
func (b *InputBuffer) Lead(tick netid.Tick) int8 {
	if b.newest == 0 {
		return NoInput
	}
	return int8(min(max(int64(b.newest-tick), NoInput), MaxInputLead))
}
