package conduit

import (
	"time"

	"github.com/aethernet-go/aether/internal/deque"
)

const (
	// packetOverhead is about what a link's header and encryption add to a datagram.
	packetOverhead = 32
	// patience is how long a datagram may wait inside a link before no more are handed over.
	patience = 30 * time.Millisecond
	// givenUp is when a datagram that was never seen to leave is taken to have been discarded.
	givenUp = time.Second
	// pacerPoll is how often a datagram that is held asks again. Links do not say when their window opens.
	pacerPoll = 4 * time.Millisecond
)

// Congestion is the state of a link's congestion control.
type Congestion struct {
	// Window is how many bytes it sends in one RTT.
	Window int
	RTT    time.Duration
	// Sent counts the bytes of every packet that has left.
	Sent uint64
}

// pacer keeps datagrams out of a link's own queue, where they would grow old and
// could not be dropped. It is a token bucket that fills at a window per round trip.
type pacer struct {
	credit float64
	owed   float64 // for what the streams have sent
	at     time.Duration
	sent   uint64
	unsent deque.Deque[handed]
}

// handed is a datagram that the link has.
type handed struct {
	size uint64
	at   time.Duration
}

// room returns how many bytes may be handed over now.
func (p *pacer) room(link Congestion, now time.Duration) int {
	rate := float64(link.Window) / max(link.RTT, time.Millisecond).Seconds()
	earned := rate * (now - p.at).Seconds()
	p.at = now
	if p.stuck(link.Sent, now) {
		return 0
	}
	// A link sends datagrams first, so busy streams are left half of the rate.
	paid := min(p.owed, earned/2)
	depth := max(float64(link.Window), rate*patience.Seconds())
	p.owed = min(p.owed-paid, depth+MaxWrite)
	p.credit = min(p.credit+earned-paid, depth)
	return int(p.credit)
}

// stuck tells from the bytes sent which datagrams have left. One leaves whole, so
// no remainder is carried over: it belongs to headers, acknowledgements and streams.
func (p *pacer) stuck(sent uint64, now time.Duration) bool {
	left := sent - p.sent
	p.sent = sent
	for p.unsent.Len() > 0 {
		oldest := p.unsent.At(0)
		if oldest.size <= left {
			left -= oldest.size
		} else if now-oldest.at < givenUp {
			return now-oldest.at > patience
		}
		p.unsent.Skip(1)
	}
	return false
}

func (p *pacer) hand(size int, now time.Duration) {
	p.credit -= float64(size + packetOverhead)
	p.unsent.Push(handed{uint64(size), now})
}

func (p *pacer) streamed(size int) { p.owed += float64(size) }

// forget stops waiting for datagrams to leave, since the link refused one.
func (p *pacer) forget() { p.unsent.Clear() }
