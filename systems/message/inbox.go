package message

import (
	"encoding/binary"

	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/transport"
)

// maxInbox bounds the bytes of messages that wait to be handled in one frame.
const maxInbox = 4 << 20

// Inbox holds messages until the frame is ready for them, in memory that it reuses.
type Inbox struct{ waiting, spare []byte }

// Fits reports whether there is room for a message.
func (b *Inbox) Fits(size int) bool { return len(b.waiting)+size <= maxInbox }

// Push adds a message.
func (b *Inbox) Push(code uint64, rest []byte) {
	b.waiting = append(binary.AppendUvarint(binary.AppendUvarint(b.waiting, code), uint64(len(rest))), rest...)
}

// Offer is Push for the game's messages, which may be refused.
func (b *Inbox) Offer(code uint64, rest []byte) error {
	if !b.Fits(len(rest)) {
		return transport.ErrQueueFull
	}
	b.Push(code, rest)
	return nil
}

// Drain hands over what waits now. What handle pushes waits for the next call.
func (b *Inbox) Drain(handle func(code uint64, rest []byte)) {
	all := b.waiting
	b.waiting, b.spare = b.spare[:0], all
	for len(all) > 0 {
		code, rest, _ := wire.SplitBody(all)
		size, rest, _ := wire.SplitBody(rest)
		handle(code, rest[:size:size])
		all = rest[size:]
	}
}
