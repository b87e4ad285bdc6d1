package conduit

import (
	"encoding/binary"
	"time"

	"github.com/aethernet-go/aether/transport/internal/mailbox"
)

// shelfLife is how long an unreliable payload may wait for a blocked link.
const shelfLife = 50 * time.Millisecond

// perishable is a queue of unreliable payloads that drops the oldest when it is
// full, and those that have waited too long.
type perishable struct {
	queue mailbox.Queue
	// Of the payloads that waited at the time marked, this many still do.
	old    int
	marked time.Duration
}

func (p *perishable) Len() int   { return p.queue.Len() }
func (p *perishable) Bytes() int { return p.queue.Bytes() }

func (p *perishable) push(head, payload []byte) (dropped uint64) {
	dropped = mailbox.MakeRoom(&p.queue, len(payload))
	p.old = max(p.old-int(dropped), 0)
	p.queue.Push(0, head, payload)
	return dropped
}

func (p *perishable) pop() []byte {
	p.old = max(p.old-1, 0)
	_, payload := p.queue.Pop()
	return payload
}

func (p *perishable) dropStale(now time.Duration) (dropped uint64) {
	for ; p.old > 0 && now-p.marked > shelfLife; p.old-- {
		p.queue.Drop()
		dropped++
	}
	if p.old == 0 {
		p.old, p.marked = p.queue.Len(), now
	}
	return dropped
}

const (
	initialWindow = 64 << 10
	minWindow     = 4 << 10
	maxWindow     = 2 << 20
	// Below minWindow, so that a full window always has a ping on its way.
	pingEvery = 2 << 10
	// queueSlack is how long the stream may queue beyond its shortest round trip.
	queueSlack = 100 * time.Millisecond
)

// window tells when the stream is backed up. Write cannot, since the kernel and
// proxies buffer seconds of a slow link. So pings in the stream measure how much
// is under way, and how much the link delivers in one round trip.
type window struct {
	written, pinged, acknowledged uint32 // stream offsets, which wrap
	size                          uint32
	shortest                      time.Duration
}

func (w *window) room() int  { return int(w.size) - int(w.written-w.acknowledged) }
func (w *window) full() bool { return w.room() < 0 }

// wrote counts bytes, and reports whether a ping should follow them.
func (w *window) wrote(n int) bool {
	w.written += uint32(n)
	return w.written-w.pinged >= pingEvery
}

func (w *window) ping(now time.Duration) (body [pingSize]byte) {
	w.pinged = w.written
	binary.LittleEndian.PutUint32(body[0:], uint32(now.Microseconds()))
	binary.LittleEndian.PutUint32(body[4:], w.written)
	binary.LittleEndian.PutUint32(body[8:], w.acknowledged)
	return body
}

// acknowledge takes an echoed ping. A forged one only misjudges the forger's own link.
func (w *window) acknowledge(body []byte, now time.Duration) (rtt time.Duration, ok bool) {
	micros := int32(uint32(now.Microseconds()) - binary.LittleEndian.Uint32(body))
	offset := binary.LittleEndian.Uint32(body[4:])
	if micros < 0 || offset-w.acknowledged > w.written-w.acknowledged {
		return 0, false
	}
	rtt = time.Duration(max(micros, 1)) * time.Microsecond
	if w.shortest == 0 || rtt < w.shortest {
		w.shortest = rtt
	}
	delivered := float64(offset - binary.LittleEndian.Uint32(body[8:]))
	size := max(float64(w.size), 2*delivered)
	if target := w.shortest + queueSlack; rtt > target {
		size = delivered * float64(target) / float64(rtt)
	}
	w.acknowledged, w.size = offset, uint32(min(max(size, minWindow), maxWindow))
	return rtt, true
}
