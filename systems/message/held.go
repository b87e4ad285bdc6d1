package message

import (
	"bytes"

	"github.com/aethernet-go/aether/internal/deque"
	"github.com/aethernet-go/aether/replication/session"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/transport"
)

// heldOverhead is what a message counts for besides its bytes.
const heldOverhead = 64

// InOrder reports whether a message of a mode must not overtake another.
func InOrder(mode transport.Mode) bool {
	return mode == transport.ReliableOrdered || mode == transport.UnreliableSequenced
}

// Held keeps the messages that have reached a client and wait for its screen to show some state, and those behind them.
type Held struct {
	queue deque.Deque[heldMessage]
	modes [transport.ReliableOrdered + 1]int
	bytes int
	// handled is the reliable messages that had come before this frame's.
	handled session.Counts
}

type heldMessage struct {
	code    uint64
	rest    []byte
	mode    transport.Mode
	state   wire.After
	handled session.Counts
}

// Empty reports whether nothing waits.
func (h *Held) Empty() bool { return h.queue.Len() == 0 }

// Blocks reports whether a message of a mode must wait behind another.
func (h *Held) Blocks(mode transport.Mode) bool { return h.modes[mode] > 0 && InOrder(mode) }

// Push adds a message that waits for some state, or with the zero state only for those before it.
func (h *Held) Push(code uint64, rest []byte, mode transport.Mode, state wire.After) {
	h.queue.Push(heldMessage{code, bytes.Clone(rest), mode, state, h.handled})
	h.modes[mode]++
	h.bytes += len(rest) + heldOverhead
}

// Release hands over the messages whose state shows, and the oldest of too many.
func (h *Held) Release(shows func(wire.After) bool, handle func(code uint64, rest []byte)) {
	for !h.Empty() && (h.bytes > maxInbox || shows(h.queue.At(0).state)) {
		m := h.queue.Pop()
		h.modes[m.mode]--
		h.bytes -= len(m.rest) + heldOverhead
		handle(m.code, m.rest)
	}
}

// Renumber follows a channel that has started afresh.
func (h *Held) Renumber() {
	h.handled = session.Counts{}
	for i := range h.queue.Len() {
		h.queue.At(i).handled = h.handled
	}
}

// Account ends a frame. What waits gets no receipt yet, so the server keeps the entities that it names in view.
func (h *Held) Account(channel *session.Channel) {
	h.handled = channel.Received()
	if h.Empty() {
		channel.Withhold(nil)
	} else {
		channel.Withhold(&h.queue.At(0).handled)
	}
}
