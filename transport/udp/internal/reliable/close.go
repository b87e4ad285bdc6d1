package reliable

import (
	"bytes"
	"time"
)

const (
	closeTries    = 10
	closeInterval = 30 * time.Millisecond
)

// parting is the exchange of notes that ends a connection.
type parting struct {
	closed       bool
	mine, theirs []byte
	triesLeft    int
	due          time.Duration
}

func (p *parting) hear(note []byte) {
	p.theirs = append([]byte{}, note...)
	p.triesLeft, p.due = 0, never
}

// Close gives up on all that is unsent or unacknowledged. From now on Next gives
// only the note, of at most MaxDatagram bytes, until the endpoint is Finished.
func (e *Endpoint) Close(now time.Duration, note []byte) {
	p := &e.parting
	p.closed, p.mine, p.triesLeft, p.due = true, bytes.Clone(note), closeTries, now
	if p.theirs != nil {
		p.triesLeft = 1
	}
}

// PeerNote is nil until the peer closes. What arrived before it can still be read.
func (e *Endpoint) PeerNote() []byte { return e.parting.theirs }

// Closed reports whether Close was called.
func (e *Endpoint) Closed() bool { return e.parting.closed }

// Finished reports whether a closed endpoint has nothing more to send.
func (e *Endpoint) Finished() bool { return e.parting.closed && e.parting.triesLeft == 0 }

func (e *Endpoint) nextClose(now time.Duration, buffer []byte) []byte {
	if now < e.parting.due {
		return nil
	}
	e.parting.due = now + closeInterval
	if e.parting.triesLeft--; e.parting.triesLeft == 0 {
		e.parting.due = never
	}
	p := packet{kind: kindClose, consumed: uint32(e.in.consumed), payload: e.parting.mine}
	e.acks.write(now, &p)
	return p.appendTo(buffer[:0])
}
