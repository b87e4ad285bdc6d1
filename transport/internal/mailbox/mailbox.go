package mailbox

import (
	"fmt"

	"github.com/aethernet-go/aether/transport"
)

// Cost is what a reliable payload counts against [transport.MaxQueuedBytes].
// The floor keeps a flood of empty payloads bounded.
func Cost(size int) int { return max(size, 16) }

// Check returns the error that Send owes for a bad mode or size.
func Check(mode transport.Mode, payload []byte) error {
	if mode > transport.ReliableOrdered {
		return fmt.Errorf("aether: %d is not a delivery mode; use one of the four constants", mode)
	}
	if len(payload) > transport.MaxMessage {
		return transport.ErrTooLarge
	}
	return nil
}

// MakeRoom drops the oldest of a queue of unreliable payloads until one more of
// the given size fits, and returns how many it dropped.
func MakeRoom(q *Queue, size int) (dropped uint64) {
	for q.Len() >= transport.MaxQueuedDatagrams || q.Len() > 0 && q.Bytes()+size > transport.MaxQueuedBytes {
		q.Drop()
		dropped++
	}
	return dropped
}

// Mailbox holds what has arrived and not been received. Its zero value is empty.
type Mailbox struct {
	reliable, unreliable Queue
	cost                 int
	// Dropped counts the unreliable payloads that newer ones pushed out.
	Dropped uint64
}

// Len returns the number of payloads.
func (m *Mailbox) Len() int { return m.reliable.Len() + m.unreliable.Len() }

// Put adds a copy of payload. It returns false when a reliable one does not fit.
func (m *Mailbox) Put(mode transport.Mode, payload []byte) bool {
	if !mode.Reliable() {
		m.Dropped += MakeRoom(&m.unreliable, len(payload))
		m.unreliable.Push(byte(mode), nil, payload)
		return true
	}
	if m.cost+Cost(len(payload)) > transport.MaxQueuedBytes {
		return false
	}
	m.cost += Cost(len(payload))
	m.reliable.Push(byte(mode), nil, payload)
	return true
}

// Take removes a payload, reliable ones first. It is valid until the next Take.
func (m *Mailbox) Take() (payload []byte, mode transport.Mode, ok bool) {
	var tag byte
	switch {
	case m.reliable.Len() > 0:
		tag, payload = m.reliable.Pop()
		m.cost -= Cost(len(payload))
	case m.unreliable.Len() > 0:
		tag, payload = m.unreliable.Pop()
	default:
		return nil, 0, false
	}
	return payload, transport.Mode(tag), true
}

// Clear discards every payload and frees their memory.
func (m *Mailbox) Clear() { *m = Mailbox{Dropped: m.Dropped} }
