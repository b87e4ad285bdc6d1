package client

import (
	"slices"
	"time"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/input"
)

// feedback holds the inputs that the server may not have yet, and sends them with the acknowledgements.
type feedback struct {
	frames       [input.History]wire.InputFrame
	sentAt       [input.History]time.Duration
	batch        []*wire.InputFrame
	newest, sent netid.Tick
	// arrived is the newest that the server has said it has.
	arrived netid.Tick
	epoch   uint8
	// bursts is how many new inputs each of the last packets held.
	bursts [8]netid.Tick
	// ack is what the last packet acknowledged, and tick when it left.
	ack  wire.Ack
	tick netid.Tick
	out  bitio.Writer
}

func (f *feedback) add(tick netid.Tick) *wire.InputFrame {
	f.newest = tick
	return &f.frames[tick%input.History]
}

// frame returns the input of a recent tick, or nil.
func (f *feedback) frame(tick netid.Tick) *wire.InputFrame {
	if frame := &f.frames[tick%input.History]; frame.Tick == tick {
		return frame
	}
	return nil
}

// restart follows a clock that has gone back.
func (f *feedback) restart() { *f = feedback{epoch: (f.epoch + 1) % wire.Epochs} }

// burst returns how many ticks a frame runs, of which the first must be on time too. One long frame does not count.
func (f *feedback) burst() float64 {
	sorted := f.bursts
	slices.Sort(sorted[:])
	return float64(max(sorted[len(sorted)-2], 1))
}

// write returns the packet to send now, or nil. A tick has at most one, since each costs the server a system call.
func (f *feedback) write(ack wire.Ack, current netid.Tick, now time.Duration, limit int) []byte {
	if f.newest == f.sent && (ack == f.ack || current == f.tick) {
		return nil
	}
	f.batch = f.batch[:0]
	fresh := netid.Tick(0)
	for tick := f.newest; tick > f.arrived && len(f.batch) < wire.MaxRedundancy && f.frame(tick) != nil; tick-- {
		f.batch = append(f.batch, f.frame(tick))
		if tick > f.sent {
			f.sentAt[tick%input.History] = now
			fresh++
		}
	}
	if fresh > 0 {
		copy(f.bursts[1:], f.bursts[:])
		f.bursts[0] = fresh
	}
	f.sent, f.ack, f.tick = f.newest, ack, current
	wire.WriteFeedback(&f.out, ack, f.epoch, f.batch, limit)
	return f.out.Bytes()
}

// copy returns a packet for another zone, which has the inputs up to arrived.
func (f *feedback) copy(ack wire.Ack, arrived netid.Tick, limit int) []byte {
	f.batch = f.batch[:0]
	for tick := f.newest; tick > arrived && len(f.batch) < wire.MaxRedundancy && f.frame(tick) != nil; tick-- {
		f.batch = append(f.batch, f.frame(tick))
	}
	wire.WriteFeedback(&f.out, ack, f.epoch, f.batch, limit)
	return f.out.Bytes()
}

// sentTime returns when an input first left, if it has and that is still known.
func (f *feedback) sentTime(tick netid.Tick) (time.Duration, bool) {
	return f.sentAt[tick%input.History], tick <= f.sent && f.frame(tick) != nil
}
