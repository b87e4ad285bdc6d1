package systems

import (
	"slices"
	"time"
	"unsafe"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication"
)

// MaxInputRepeat is how long a missing input repeats the last one, before it reads as zero.
const MaxInputRepeat = 250 * time.Millisecond

// peerInput is one client's input of one type: as last received, and as it applies in this tick.
type peerInput[T any] struct {
	received []latched[T]
	active   []addressed[T]
}

func (s *Server) takeInputs() {
	if !s.steers() {
		return
	}
	tick := s.App.Tick()
	if s.Host != nil && s.Host.ending == nil {
		s.sample(&s.hostFrame)
		s.Host.inputs.Add(&s.hostFrame, tick)
	}
	for _, p := range s.Peers {
		frame := p.inputs.Take(tick, p.readInput)
		if frame != nil {
			p.readInput(frame)
		} else if p.inputTick != 0 && p.conn != nil {
			p.Counts.MissedInputs++
		}
		for _, in := range s.inputs {
			in.activate(p, frame == nil)
		}
	}
}

// readInput takes a frame's presses, and its other values if none are newer.
func (p *Peer) readInput(frame *replication.InputFrame) {
	s, newest := p.Server, frame.Tick > p.inputTick
	if newest {
		p.inputTick, p.behind = frame.Tick, frame.Behind
	}
	s.from = p
	s.in.Reset(frame.Data)
	for _, in := range s.inputs {
		if !in.read(p, &s.in, newest) {
			p.malformed++
			return
		}
	}
}

func (in *Input[T]) read(p *Peer, bits *bitio.Reader, newest bool) bool {
	c, from := in.core, in.peers[p]
	if from == nil {
		from = new(peerInput[T])
		in.peers[p] = from
	}
	for i := 0; newest && i < len(from.received); i++ {
		from.received[i].idle = gone
	}
	for bits.Bool() {
		replication.ReadPayload(bits, &c.payload, c.ServerID)
		if bits.Failed() || len(c.payload.Refs) == 0 {
			return false
		}
		e := c.Entity(c.payload.Refs[0])
		if c.payload.Refs[0] != 0 && c.OwnerOf(e) != p.ID {
			p.Counts.RejectedInputs++
			continue
		}
		in.scratch = *new(T)
		if c.decoder.Value(in.t, unsafe.Pointer(&in.scratch), schema.Payload{Data: c.payload.Data, Refs: c.payload.Refs[1:]}, 0) != nil {
			return false
		}
		entry := entryFor(&from.received, e)
		if entry.note(in.buttons, unsafe.Pointer(&in.scratch), false); newest {
			entry.value, entry.idle = in.scratch, 0
		}
	}
	return !bits.Failed()
}

// gone is the idle count of an entry that the client no longer sends.
const gone = 1 << 30

func (in *Input[T]) activate(p *Peer, repeated bool) {
	c, from := in.core, in.peers[p]
	if from == nil {
		return
	}
	limit := int(c.ticks(MaxInputRepeat))
	from.received = slices.DeleteFunc(from.received, func(r latched[T]) bool {
		return r.idle >= gone || repeated && r.idle > limit || !r.entity.IsZero() && c.OwnerOf(r.entity) != p.ID
	})
	from.active = from.active[:0]
	for i := range from.received {
		r := &from.received[i]
		r.idle++
		from.active = append(from.active, r.addressed)
		value := &from.active[i].value
		if r.take(in.buttons, unsafe.Pointer(value)); in.Check != nil {
			in.check(p, value)
		}
	}
}

func (in *Input[T]) check(p *Peer, value *T) {
	defer in.core.contain(in.t.Name, p)
	// An input whose check panics reads as zero.
	in.scratch, *value = *value, *new(T)
	in.Check(p, &in.scratch)
	*value = in.scratch
}

func (in *Input[T]) forget(p *Peer) { delete(in.peers, p) }
