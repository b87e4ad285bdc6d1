package sim

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"sort"
	"time"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/mailbox"
)

const (
	// bottleneckQueue is the longest that an unreliable payload waits for bandwidth.
	bottleneckQueue = 200 * time.Millisecond
	// resendSlack is what a sender waits beyond a round trip before it resends.
	resendSlack = 25 * time.Millisecond
	// reorderDelay, up to twice over, lets later payloads overtake one.
	reorderDelay = 25 * time.Millisecond
	maxResends   = 64
	// maxInFlight bounds the datagrams in one direction.
	maxInFlight = 16384
)

type packet struct {
	due      time.Duration
	mode     transport.Mode
	sequence uint64
	payload  []byte
}

// pipe is one direction of a connection.
type pipe struct {
	random    *rand.Rand
	busyUntil time.Duration // when the bottleneck is free
	resumeAt  time.Duration // nothing leaves the stream before it
	losing    bool          // the last datagram was lost

	datagrams []packet // by arrival
	spare     [][]byte
	stream    mailbox.Queue // each is a due time, a sequence number and a payload
	head      packet        // taken from the stream and not yet delivered
	hasHead   bool
	cost      int

	sequence, newest uint64
	sent, lost       uint64
}

// seed hashes its inputs, so that neighbouring seeds are unrelated.
func (p *pipe) seed(seed, stream uint64) {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	binary.LittleEndian.PutUint64(key[8:], stream)
	p.random = rand.New(rand.NewChaCha8(key))
}

func (p *pipe) fits(size int) bool { return p.cost+mailbox.Cost(size) <= transport.MaxQueuedBytes }

func (p *pipe) put(link *Link, now time.Duration, mode transport.Mode, payload []byte, maxDatagram int) {
	p.sequence++
	byStream := mode.Reliable() || len(payload) > maxDatagram
	if !mode.Reliable() {
		backedUp := byStream && !p.fits(len(payload)) || len(p.datagrams) >= maxInFlight
		if link.down(now) || backedUp || link.Bandwidth > 0 && p.busyUntil-now > bottleneckQueue {
			p.sent++
			p.lost++
			return
		}
	}
	due := p.serialize(link, now, len(payload)) + link.Latency
	if byStream {
		var head [16]byte
		binary.LittleEndian.PutUint64(head[:], uint64(due+p.jitter(link)+p.resends(link, len(payload))))
		binary.LittleEndian.PutUint64(head[8:], p.sequence)
		p.stream.Push(byte(mode), head[:], payload)
		p.cost += mailbox.Cost(len(payload))
		return
	}
	p.sent++
	p.losing = p.chance(link.lossAfter(p.losing))
	if p.losing {
		p.lost++
		return
	}
	p.launch(link, packet{due, mode, p.sequence, payload})
	if p.chance(link.Duplicate) {
		p.launch(link, packet{due, mode, p.sequence, payload})
	}
}

func (p *pipe) serialize(link *Link, now time.Duration, size int) time.Duration {
	if link.Bandwidth == 0 {
		p.busyUntil = now
	} else {
		p.busyUntil = max(p.busyUntil, now) + time.Duration(size)*time.Second/time.Duration(link.Bandwidth)
	}
	return p.busyUntil
}

// resends returns how long the unluckiest packet of a payload is held up.
func (p *pipe) resends(link *Link, size int) time.Duration {
	worst := 0
	for range 1 + size/transport.MaxDatagram {
		tries := 0
		for link.Loss < 1 && tries < maxResends && p.chance(link.Loss) {
			tries++
		}
		p.sent += uint64(1 + tries)
		p.lost += uint64(tries)
		worst = max(worst, tries)
	}
	return time.Duration(worst) * (2*link.Latency + link.Jitter + resendSlack)
}

func (p *pipe) launch(link *Link, d packet) {
	if d.due += p.jitter(link); p.chance(link.Reorder) {
		d.due += reorderDelay + time.Duration(p.random.Int64N(int64(reorderDelay)))
	}
	var buffer []byte
	if n := len(p.spare); n > 0 {
		buffer, p.spare = p.spare[n-1], p.spare[:n-1]
	} else {
		buffer = make([]byte, 0, transport.MaxDatagram)
	}
	d.payload = append(buffer, d.payload...)
	at := sort.Search(len(p.datagrams), func(i int) bool { return p.datagrams[i].due > d.due })
	p.datagrams = slices.Insert(p.datagrams, at, d)
}

func (p *pipe) chance(of float64) bool { return of > 0 && p.random.Float64() < of }

func (p *pipe) jitter(link *Link) time.Duration {
	if link.Jitter == 0 {
		return 0
	}
	return time.Duration(p.random.Int64N(int64(link.Jitter) + 1))
}

// release hands over what has arrived by now. deliver returns false when it has no room.
func (p *pipe) release(link *Link, now time.Duration, deliver func(transport.Mode, []byte) bool) {
	if link.down(now) {
		p.resumeAt = now + link.Latency + 1
	}
	for now >= p.resumeAt && p.peekStream() && p.head.due <= now && p.hand(p.head, deliver) {
		p.cost -= mailbox.Cost(len(p.head.payload))
		p.hasHead = false
	}
	arrived := 0
	for ; arrived < len(p.datagrams) && p.datagrams[arrived].due <= now; arrived++ {
		d := p.datagrams[arrived]
		if link.down(now) {
			p.lost++
		} else {
			p.hand(d, deliver)
		}
		p.spare = append(p.spare, d.payload[:0])
	}
	p.datagrams = slices.Delete(p.datagrams, 0, arrived)
}

func (p *pipe) peekStream() bool {
	if !p.hasHead && p.stream.Len() > 0 {
		tag, b := p.stream.Pop()
		p.head = packet{time.Duration(binary.LittleEndian.Uint64(b)), transport.Mode(tag), binary.LittleEndian.Uint64(b[8:]), b[16:]}
		p.hasHead = true
	}
	return p.hasHead
}

func (p *pipe) hand(d packet, deliver func(transport.Mode, []byte) bool) bool {
	if d.mode == transport.UnreliableSequenced {
		if d.sequence <= p.newest {
			return true
		}
		p.newest = d.sequence
	}
	return deliver(d.mode, d.payload)
}

// drained reports whether a close that is due then may follow the stream's payloads.
func (p *pipe) drained(now, due time.Duration) bool {
	return p.cost == 0 && now >= max(due, p.resumeAt)
}

func (p *pipe) clear() { *p = pipe{random: p.random, sent: p.sent, lost: p.lost} }
