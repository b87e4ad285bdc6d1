package conduit

import (
	"time"

	"github.com/aethernet-go/aether/transport/internal/mailbox"
)

// lane is what waits to be written to one stream.
type lane struct {
	wake    chan struct{}
	started bool // it has a writer

	frames      []byte // reliable frames that the writer has not taken
	framesCost  int
	writingCost int           // of the reliable frames that the writer still holds
	writing     bool          // the writer holds bytes that the link has not taken
	progressed  time.Duration // when it last took any, or was first offered them

	streamed         perishable // unreliable payloads, each a kind and a body
	window           window
	pingDue, pongDue bool
	pong             [pingSize]byte
}

func newLane() lane {
	return lane{wake: make(chan struct{}, 1), window: window{size: initialWindow}}
}

func (l *lane) cost() int     { return l.framesCost + l.writingCost }
func (l *lane) waiting() bool { return len(l.frames)+l.streamed.Len() > 0 }

func (l *lane) stalledFor(now time.Duration) time.Duration {
	if !l.writing {
		return 0
	}
	return now - l.progressed
}

func (l *lane) pushReliable(kind byte, payload []byte) {
	l.framesCost += mailbox.Cost(len(payload))
	l.frames = appendFrame(l.frames, kind, payload)
}

// takeReliable takes the reliable frames, and leaves spare to be filled next.
func (l *lane) takeReliable(spare []byte) []byte {
	batch := l.frames
	l.frames, l.writingCost, l.framesCost = spare, l.framesCost, 0
	return batch
}

// take takes all that waits. It sheds unreliable payloads if the stream is backed up.
func (l *lane) take(spare []byte, now time.Duration) (batch []byte, dropped uint64) {
	batch = l.takeReliable(spare)
	for backedUp := l.window.full(); l.streamed.Len() > 0; {
		if payload := l.streamed.pop(); backedUp {
			dropped++
		} else {
			batch = appendFrame(batch, payload[0], payload[1:])
		}
	}
	if l.pongDue {
		batch = appendFrame(batch, kindPong, l.pong[:])
	}
	if l.window.wrote(len(batch)) || l.pingDue {
		ping := l.window.ping(now)
		batch = appendFrame(batch, kindPing, ping[:])
	}
	l.pingDue, l.pongDue = false, false
	l.writing, l.progressed = len(batch) > 0, now
	return batch, dropped
}

// progress notes that the link has taken all of a batch but the rest.
func (l *lane) progress(rest int, now time.Duration) {
	l.writingCost = min(l.writingCost, rest)
	l.writing, l.progressed = rest > 0, now
}
