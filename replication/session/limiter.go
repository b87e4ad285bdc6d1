package session

import (
	"bytes"
	"time"

	"github.com/aethernet-go/aether/internal/deque"
)

const (
	// FeedbackRate bounds the packets of inputs and acknowledgements that a client may send in a second.
	FeedbackRate = 512
	// messageUnit is the size for which a message counts once more against the rate.
	messageUnit = 1024
	// malformedCost is what a malformed message counts for, since decoding it may have taken memory.
	malformedCost = 100
)

// bucket is a token bucket that holds a second's worth.
type bucket struct{ rate, tokens float64 }

func (b *bucket) refill(dt time.Duration) { b.tokens = min(b.rate, b.tokens+b.rate*dt.Seconds()) }

// take may leave a debt, so that a message of any size can pass.
func (b *bucket) take(cost int) bool {
	if b.tokens < 1 {
		return false
	}
	b.tokens -= float64(cost)
	return true
}

// Limiter limits what one client can make the server do. Reliable messages past
// the rate wait here without a receipt, so that their sender's queue fills.
type Limiter struct {
	messages, feedback bucket
	filled             time.Duration
	backlog            deque.Deque[[]byte]
	backlogBytes       int
}

// NewLimiter allows a number of messages a second.
func NewLimiter(rate int, now time.Duration) *Limiter {
	return &Limiter{messages: bucket{float64(rate), float64(rate)}, feedback: bucket{FeedbackRate, FeedbackRate}, filled: now}
}

// Refill credits the time that has passed.
func (l *Limiter) Refill(now time.Duration) {
	l.messages.refill(now - l.filled)
	l.feedback.refill(now - l.filled)
	l.filled = now
}

// AdmitsFeedback reports whether the rate allows one more packet of feedback.
func (l *Limiter) AdmitsFeedback() bool { return l.feedback.take(1) }

// Penalize charges for a malformed message.
func (l *Limiter) Penalize() { l.messages.tokens -= malformedCost }

// Waiting reports whether any message is held.
func (l *Limiter) Waiting() bool { return l.backlog.Len() > 0 }

// Admits reports whether the rate allows a message.
func (l *Limiter) Admits(payload []byte) bool { return l.messages.take(1 + len(payload)/messageUnit) }

// Hold keeps a message for Next. It returns false if the client has sent more than a sound one may have without receipts.
func (l *Limiter) Hold(payload []byte) bool {
	l.backlog.Push(bytes.Clone(payload))
	l.backlogBytes += len(payload)
	return l.backlog.Len() <= 2*MaxUnreceipted && l.backlogBytes <= 2*MaxUnreceiptedBytes
}

// Next returns the oldest held message if the rate allows it, or nil.
func (l *Limiter) Next() []byte {
	if l.backlog.Len() == 0 || !l.Admits(*l.backlog.At(0)) {
		return nil
	}
	l.backlogBytes -= len(*l.backlog.At(0))
	return l.backlog.Pop()
}

// Clear drops what is held, which has no receipt and so comes again.
func (l *Limiter) Clear() {
	l.backlog.Clear()
	l.backlogBytes = 0
}
