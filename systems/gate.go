package systems

import (
	"bytes"
	"time"

	"github.com/aethernet-go/aether/internal/deque"
	"github.com/aethernet-go/aether/replication"
)

const (
	// FeedbackRate bounds the packets of inputs and acknowledgements that a client may send in a second.
	FeedbackRate = 512
	// messageUnit is the size for which a message counts once more against the rate.
	messageUnit = 1024
	// malformedCost is what a malformed message counts for, since decoding it may have taken memory.
	malformedCost = 100
)

// allowance is a token bucket that holds a second's worth.
type allowance struct{ rate, tokens float64 }

func (a *allowance) refill(dt time.Duration) { a.tokens = min(a.rate, a.tokens+a.rate*dt.Seconds()) }

// take may leave a debt, so that a message of any size can pass.
func (a *allowance) take(cost int) bool {
	if a.tokens < 1 {
		return false
	}
	a.tokens -= float64(cost)
	return true
}

// gate limits what one client can make the server do. Reliable messages past
// the rate wait here without a receipt, so that their sender's queue fills.
type gate struct {
	messages, feedback allowance
	filled             time.Duration
	backlog            deque.Deque[[]byte]
	backlogBytes       int
}

func (g *gate) init(rate int, now time.Duration) {
	g.messages, g.feedback = allowance{float64(rate), float64(rate)}, allowance{FeedbackRate, FeedbackRate}
	g.filled = now
}

func (g *gate) refill(now time.Duration) {
	g.messages.refill(now - g.filled)
	g.feedback.refill(now - g.filled)
	g.filled = now
}

func (g *gate) admits(payload []byte) bool { return g.messages.take(1 + len(payload)/messageUnit) }

// hold returns false if the client has sent more than a sound one may have without receipts.
func (g *gate) hold(payload []byte) bool {
	g.backlog.Push(bytes.Clone(payload))
	g.backlogBytes += len(payload)
	return g.backlog.Len() <= 2*replication.MaxUnreceipted && g.backlogBytes <= 2*replication.MaxUnreceiptedBytes
}

// next returns the oldest held message if the rate allows it, or nil.
func (g *gate) next() []byte {
	if g.backlog.Len() == 0 || !g.admits(*g.backlog.At(0)) {
		return nil
	}
	g.backlogBytes -= len(*g.backlog.At(0))
	return g.backlog.Pop()
}

func (g *gate) clear() {
	g.backlog.Clear()
	g.backlogBytes = 0
}
