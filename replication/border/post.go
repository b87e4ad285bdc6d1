package border

import (
	"bytes"
	"math"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/deque"
	"github.com/aethernet-go/aether/netid"
)

const (
	// resendAfter is the ticks in which a letter should be acknowledged. It doubles up to maxBackoff times.
	resendAfter, maxBackoff = 8, 2
	// lettersPerPacket bounds the bytes of letters in one packet, but for the first.
	lettersPerPacket = 256 << 10
	// MaxKept bounds the bytes of letters that a zone keeps for one other. Past it that one is a wall.
	MaxKept = 32 << 20
	// A letter's number starts with its sender's incarnation, so that numbers rise across a restart.
	numberBits = 40
)

// post is the letters between this zone and one other.
//
// The sender keeps a letter, in its checkpoints too, until the receiver has stored a checkpoint with it. So whichever
// of them starts again, what was handed over is in a checkpoint or is sent again.
type post struct {
	kept  deque.Deque[keptLetter]
	bytes int
	// last is the number of the newest letter, and acked the newest that the other has. The first sent of the kept are on their way.
	last, acked uint64
	sent        int
	sentAt      netid.Tick
	backoff     int
	// received is the number of the newest that was taken from the other, and covered the newest in a stored checkpoint.
	received, covered uint64
	// expected is the newest that the other had sent when this zone started again.
	expected uint64
	owed     bool
}

type keptLetter struct {
	number, after uint64
	tick          netid.Tick
	data          []byte
}

func (p *post) add(data []byte, incarnation uint64, tick netid.Tick) {
	number := max(p.last+1, incarnation<<numberBits)
	p.keep(keptLetter{number, p.last, tick, bytes.Clone(data)})
	p.last = number
}

func (p *post) keep(l keptLetter) {
	p.kept.Push(l)
	p.bytes += len(l.data)
}

// hear takes the other's word on what it has, and on what it has stored.
func (p *post) hear(received, covered uint64, tick netid.Tick) {
	if received > p.acked {
		p.acked, p.sentAt, p.backoff = received, tick, 0
	}
	for p.kept.Len() > 0 && p.kept.At(0).number <= covered {
		p.bytes, p.sent = p.bytes-len(p.kept.Pop().data), max(p.sent-1, 0)
	}
}

// due reports whether there are letters to send.
func (p *post) due(tick netid.Tick) bool {
	if p.sent > 0 && p.kept.At(p.sent-1).number > p.acked && tick > p.sentAt+resendAfter<<p.backoff {
		p.sent, p.backoff = 0, min(p.backoff+1, maxBackoff)
	}
	for p.sent < p.kept.Len() && p.kept.At(p.sent).number <= p.acked {
		p.sent++
	}
	return p.sent < p.kept.Len()
}

func (p *post) write(w *bitio.Writer, tick netid.Tick, open bool) {
	for size := 0; w.Bool(open && size < lettersPerPacket && p.due(tick)); p.sent++ {
		l := p.kept.At(p.sent)
		if l.after <= p.acked {
			p.sentAt = tick
		}
		writeNumbers(w, l.number, l.after)
		w.Block(l.data)
		size += len(l.data)
	}
}

// read returns the letters that are new and in order.
func (p *post) read(in *bitio.Reader, types *Types, open bool) (letters []Letter) {
	for in.Bool() {
		number, after, data := in.Sized(), in.Sized(), in.Block(nil, math.MaxInt32)
		if p.owed = true; in.Failed() || !open || number <= p.received || after > p.received {
			continue
		}
		var l Letter
		if !l.parse(data, types) {
			in.Fail()
			break
		}
		p.received, letters = number, append(letters, l)
	}
	return letters
}

func (l *Letter) parse(data []byte, types *Types) bool {
	var in bitio.Reader
	in.Reset(data)
	l.read(&in, types)
	return in.Done()
}
