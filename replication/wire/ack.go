package wire

import (
	"math"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
)

const (
	ackWords = 8
	// AckSpan is the most snapshots that one acknowledgement covers.
	AckSpan = 64 * ackWords
	// MaxPackets bounds the datagrams of state in one send. A transport holds few more than that for one frame.
	MaxPackets = 240
	// MaxSlack bounds Ack.Slack.
	MaxSlack = 255
)

// Ack is what a client has of the server's state.
type Ack struct {
	// Earlier has a bit for the Newest snapshot and for each before it. Past the first word, only More are told.
	Newest  uint16
	Earlier [ackWords]uint64
	More    uint8
	// Stream is the place in the stream up to which the client has decoded it, or zero.
	Stream uint16
	// Slack is how many ticks late a snapshot may be, and still come before it is drawn.
	Slack uint8
}

// Has reports whether the snapshot so many before the newest has arrived.
func (a *Ack) Has(behind int) bool { return a.Earlier[behind>>6]>>(behind&63)&1 != 0 }

// Span returns how many snapshots are told of.
func (a *Ack) Span() int { return 64 * (1 + int(a.More)) }

func (a *Ack) write(w *bitio.Writer) {
	w.Write(uint64(a.Newest), sequenceBits)
	w.Small(uint64(a.More))
	for _, word := range a.Earlier[:1+a.More] {
		if !w.Bool(word == math.MaxUint64) {
			w.Write(word, 64)
		}
	}
	if w.Bool(a.Stream != 0) {
		w.Write(uint64(a.Stream), 16)
	}
	w.Small(uint64(a.Slack))
}

func (a *Ack) read(in *bitio.Reader) {
	*a = Ack{Newest: uint16(in.Read(sequenceBits))}
	more := in.Small()
	if more >= ackWords {
		in.Fail()
		return
	}
	for i := range more + 1 {
		if a.Earlier[i] = math.MaxUint64; !in.Bool() {
			a.Earlier[i] = in.Read(64)
		}
	}
	if in.Bool() {
		a.Stream = uint16(in.Read(16))
	}
	a.More, a.Slack = uint8(more), uint8(min(in.Small(), MaxSlack))
}

// Arrivals keeps a client's Ack up to date.
type Arrivals struct {
	Ack
	// Tick is that of the newest snapshot. Received and Missed count snapshots.
	Tick             netid.Tick
	Received, Missed uint64
	// rate follows the snapshots of a tick, quickly up and slowly down. count is those of the newest.
	rate, count int
}

// behind returns by how many snapshots one is older than the newest. A long outage can wrap the sequence, and the tick tells.
func (a *Arrivals) behind(h Header) int {
	behind := int(a.Newest - h.Sequence)
	if a.Earlier[0] == 0 || h.Tick > a.Tick || h.Tick == a.Tick && int16(behind) < 0 {
		return -int(h.Sequence - a.Newest)
	}
	return behind
}

// Stale reports whether a snapshot has come before, or is too late to acknowledge.
func (a *Arrivals) Stale(h Header) bool {
	behind := a.behind(h)
	return a.Earlier[0] != 0 && h.Tick <= a.Tick && behind >= 0 && (behind >= a.Span() || a.Has(behind))
}

// Add notes a snapshot that is not Stale.
func (a *Arrivals) Add(h Header) {
	behind := a.behind(h)
	a.Received++
	if behind > 0 {
		a.Earlier[behind>>6] |= 1 << (behind & 63)
		a.Missed -= min(a.Missed, 1)
		return
	}
	ahead := -behind
	if a.Earlier[0] != 0 && ahead > 0 {
		a.Missed += uint64(ahead - 1)
	}
	if h.Tick > a.Tick {
		a.rate, a.count = a.rate*15/16, 0
	}
	// Each snapshot is told of in about four acknowledgements.
	a.count += min(ahead, MaxPackets)
	a.rate = max(a.rate, a.count)
	a.More = uint8(min(4*a.rate/64, ackWords-1))
	for to := ackWords - 1; to >= 0; to-- {
		word, from := uint64(0), to-ahead>>6
		if from >= 0 {
			word = a.Earlier[from] << (ahead & 63)
		}
		if from > 0 {
			word |= a.Earlier[from-1] >> (64 - ahead&63)
		}
		a.Earlier[to] = word
	}
	a.Tick, a.Newest, a.Earlier[0] = h.Tick, h.Sequence, a.Earlier[0]|1
}
