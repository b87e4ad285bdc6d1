package stream

import (
	"encoding/binary"
	"time"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/internal/deque"
	"github.com/aethernet-go/aether/internal/erasure"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/link"
	"github.com/aethernet-go/aether/replication/wire"
)

const (
	// maxLag is the most ticks that a frame may wait. A client keeps a despawned entity for longer.
	maxLag = 60
	// pause is how long a broken chain waits before the next starts.
	pause = 300 * time.Millisecond
)

// Emit sends a segment in the link's next datagram, or returns false if the budget lacks room for it.
type Emit func(segment []byte) bool

// Sender sends a chain of frames, each of which may depend on those before it. It gives a chain up when repair would take too long.
type Sender struct {
	link   *link.Link
	policy policy
	// since is the tick at which the chain began, or zero if there is none. settled is that of the last frame that was decoded.
	since, settled netid.Tick
	first          serial
	pending        deque.Deque[segment]
	begun          bool
	// heardAt is when the client last acknowledged anything, and usualGap how often it does.
	heardAt, usualGap time.Duration
	retryAt           time.Duration
	// open is how many of the newest segments have no parity yet, and openFor for how many sends.
	open, openFor int
	parity        []block
	spare         blocks
	wire          []byte
}

type segment struct {
	block
	tick     netid.Tick
	sequence uint64
	// made is when its frame was, and at when it, or parity that covers it, last left.
	made, at time.Duration
	repeated bool
}

// NewSender returns a sender that has no chain yet.
func NewSender(over *link.Link) *Sender { return &Sender{link: over, policy: newPolicy(over)} }

// Since returns the first tick of the present chain, or zero if there is none.
func (s *Sender) Since() netid.Tick { return s.since }

// Settled returns a tick up to which the client has decoded every frame of the chain.
func (s *Sender) Settled() netid.Tick { return s.settled }

// Acknowledge takes what a client says that it has.
func (s *Sender) Acknowledge(ack *wire.Ack, now time.Duration) {
	if now > s.heardAt {
		s.heardAt, s.usualGap = now, s.usualGap+(min(now-s.heardAt, pause)-s.usualGap)/16
	}
	s.policy.slack = time.Duration(ack.Slack) * s.link.Config().Step
	count := serial(ack.Stream).minus(s.first)
	if ack.Stream == 0 || count <= 0 || count > s.pending.Len() || s.pending.At(count-1).flags()&lastOfFrame == 0 {
		return
	}
	s.settled = s.pending.At(count - 1).tick
	s.drop(count)
}

func (s *Sender) drop(count int) {
	for range count {
		s.spare.Put(s.pending.Pop().block)
	}
	s.first, s.open = s.first.plus(count), min(s.open, s.pending.Len())
}

// Break gives up the chain.
func (s *Sender) Break() {
	s.drop(s.pending.Len())
	s.dropParity()
	s.since, s.begun = 0, false
}

func (s *Sender) dropParity() {
	for _, b := range s.parity {
		s.spare.Put(b)
	}
	s.parity = s.parity[:0]
}

// Plan starts a send, and decides whether it has a frame.
func (s *Sender) Plan(tick netid.Tick, now time.Duration) {
	pays := s.policy.decide(now, s.since != 0)
	switch {
	case s.since != 0 && (!pays || s.stuck(tick, now)):
		s.Break()
		s.retryAt = now + pause
	case s.since == 0 && pays && now >= s.retryAt && !s.link.Down(now):
		s.since, s.settled = tick, tick-1
	}
}

func (s *Sender) stuck(tick netid.Tick, now time.Duration) bool {
	if s.pending.Len() == 0 {
		return false
	}
	oldest, round := s.pending.At(0), s.link.Stats().RTT+s.link.Config().Period()
	if tick-oldest.tick > maxLag || now-oldest.made > 3*round+s.policy.slack+100*time.Millisecond ||
		s.pending.Len() > maxPending-wire.MaxPackets || s.link.Down(now) {
		return true
	}
	// A frame that has all arrived, and is not acknowledged with that, could not be decoded.
	for i := 0; s.link.Arrived(s.pending.At(i).sequence); i++ {
		if s.pending.At(i).flags()&lastOfFrame != 0 {
			return true
		}
	}
	return false
}

// Observe takes the bytes of this send that were in a frame, or could have been. With needed, some fit nothing else.
func (s *Sender) Observe(bytes int, needed bool, now time.Duration) {
	s.policy.observe(bytes, s.since != 0, needed, now)
}

// Repair sends again what was lost, and the parity that the last send had no room for.
func (s *Sender) Repair(now time.Duration, emit Emit) {
	for i := range s.pending.Len() {
		if seg := s.pending.At(i); !s.link.Arrived(seg.sequence) && s.due(seg, now) && !s.emit(i, now, emit) {
			break
		}
	}
	s.sendParity(emit)
	s.dropParity()
}

// due reports whether to send a segment again that is not known to have arrived.
func (s *Sender) due(seg *segment, now time.Duration) bool {
	period, age, silence := s.link.Config().Period(), now-seg.made, now-s.heardAt
	switch way := s.link.Stats().RTT / 2; {
	case s.link.Overdue(seg.at, now):
		return true
	case seg.repeated:
		return false
	case s.policy.echo != 0:
		return age > s.policy.echo-period/2
	default:
		// An outage takes both ways, so silence tells of it half a round trip before any acknowledgement does.
		return silence > max(s.usualGap, period)*7/4 && age > way-period && age < way+silence
	}
}

func (s *Sender) emit(index int, now time.Duration, emit Emit) bool {
	seg, sequence := s.pending.At(index), s.link.Next()
	s.wire = append(binary.LittleEndian.AppendUint16(s.wire[:0], uint16(s.first.plus(index))), seg.block[2:]...)
	if !emit(s.wire) {
		return false
	}
	// A guess must not put off the repair of a loss that is then found.
	if s.policy.echo != 0 || s.link.Overdue(seg.at, now) {
		seg.at = now
	}
	seg.sequence, seg.repeated = sequence, now > seg.made
	return true
}

// Send cuts a frame into segments of at most so many bytes of data. The budget must have room for them.
func (s *Sender) Send(frame []byte, most int, tick netid.Tick, now time.Duration, emit Emit) {
	most = min(most, maxData)
	// Equal lengths make the least parity.
	for left := (len(frame) + most - 1) / most; left > 0; left-- {
		size, flags := (len(frame)+left-1)/left, byte(0)
		if !s.begun {
			flags, s.begun = firstOfChain, true
		}
		if left == 1 {
			flags |= lastOfFrame
		}
		s.pending.Push(segment{block: s.spare.of(flags, frame[:size]), tick: tick, sequence: link.Never, made: now, at: now})
		s.emit(s.pending.Len()-1, now, emit)
		frame, s.open = frame[size:], s.open+1
	}
}

// Protect ends a send. It adds parity for the segments that cannot wait for the next.
func (s *Sender) Protect(now time.Duration, emit Emit) {
	if s.policy.echo != 0 {
		s.open = 0
	}
	if s.openFor++; s.open > 0 && s.openFor < s.policy.span() && s.open < maxGroup {
		return
	}
	for groups := (s.open + maxGroup - 1) / maxGroup; groups > 0; groups-- {
		count := s.open / groups
		s.cover(s.pending.Len()-s.open, count, now)
		s.open -= count
	}
	s.openFor = 0
	s.sendParity(emit)
}

func (s *Sender) cover(from, count int, now time.Duration) {
	longest := 0
	for i := range count {
		longest = max(longest, len(s.pending.At(from+i).block))
	}
	rows, _ := s.policy.protection(count, float64(longest))
	for row := range rows {
		parity := append(binary.LittleEndian.AppendUint16(s.spare.empty(longest), uint16(s.first.plus(from))|parityBit), byte(count), byte(row))
		parity = buffer.Grow(parity, parityHeader+longest)
		for i := range count {
			erasure.Add(parity[parityHeader:], row, s.pending.At(from+i).block, i)
			s.pending.At(from + i).at = now
		}
		s.parity = append(s.parity, parity)
	}
}

func (s *Sender) sendParity(emit Emit) {
	for n := len(s.parity); n > 0 && emit(s.parity[n-1]); n-- {
		s.spare.Put(s.parity[n-1])
		s.parity = s.parity[:n-1]
	}
}
