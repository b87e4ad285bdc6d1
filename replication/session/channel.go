package session

import (
	"encoding/binary"
	"errors"

	"github.com/aethernet-go/aether/internal/deque"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
)

const (
	// MaxUnreceipted and MaxUnreceiptedBytes bound the reliable messages of a game that await a receipt.
	MaxUnreceipted      = 8192
	MaxUnreceiptedBytes = 1 << 20
	// reserve is the room beyond those limits that the plugin's own messages may use.
	reserve = 1024
)

// ErrOutOfOrder is a reliable message or receipt that no sound peer sends.
var ErrOutOfOrder = errors.New("a reliable message is out of sequence")

// Channel numbers reliable messages and keeps them until the peer's receipt,
// so that each is delivered once even when connections come and go.
type Channel struct {
	lanes [2]channelLane // ordered, unordered
	bytes int
	owed  bool
	// withheld, while withholding, is all that a receipt covers.
	withheld    Counts
	withholding bool
}

// Counts says how many ordered and unordered messages have arrived with no gap.
type Counts [2]uint64

// Received returns the present counts.
func (c *Channel) Received() Counts { return Counts{c.lanes[0].received, c.lanes[1].received} }

// Withhold gives no receipt for the messages past some counts, or with nil for all again.
func (c *Channel) Withhold(past *Counts) {
	before := c.receiptFor()
	if c.withholding = past != nil; c.withholding {
		c.withheld = *past
	}
	c.owed = c.owed || c.receiptFor() != before
}

func (c *Channel) receiptFor() Counts {
	if c.withholding {
		return c.withheld
	}
	return c.Received()
}

type channelLane struct {
	kept      deque.Deque[keptMessage]
	receipted uint64 // the number of the first kept
	written   int    // how many of the kept this connection has taken

	received uint64 // all before it have arrived
	early    map[uint64]bool
}

type keptMessage struct {
	payload []byte
	pins    []netid.ID
}

// Fits reports whether a game's messages of that number and size stay within the limits.
func (c *Channel) Fits(count, size int) bool {
	return c.lanes[0].kept.Len()+c.lanes[1].kept.Len()+count <= MaxUnreceipted && c.bytes+size <= MaxUnreceiptedBytes
}

// Overrun reports whether even the plugin's reserve is used up.
func (c *Channel) Overrun() bool { return !c.Fits(-reserve, -MaxUnreceiptedBytes/2) }

// Bytes returns the size of the messages that await a receipt.
func (c *Channel) Bytes() int { return c.bytes }

// Send queues a message of wire.KindOrdered or KindUnordered. pins come back with its receipt.
func (c *Channel) Send(kind wire.Kind, body []byte, pins []netid.ID) {
	lane := &c.lanes[kind-wire.KindOrdered]
	payload := append(make([]byte, 0, len(body)+6), byte(kind))
	payload = binary.AppendUvarint(payload, lane.receipted+uint64(lane.kept.Len()))
	payload = append(payload, body...)
	lane.kept.Push(keptMessage{payload, pins})
	c.bytes += len(payload)
}

// Flush hands write what the connection has not taken, until write refuses.
func (c *Channel) Flush(write func(kind wire.Kind, payload []byte) bool) {
	if c.owed {
		receipt := append(make([]byte, 0, 21), byte(wire.KindReceipt))
		for _, count := range c.receiptFor() {
			receipt = binary.AppendUvarint(receipt, count)
		}
		c.owed = !write(wire.KindReceipt, receipt)
	}
	for i := range c.lanes {
		lane := &c.lanes[i]
		for lane.written < lane.kept.Len() && write(wire.KindOrdered+wire.Kind(i), lane.kept.At(lane.written).payload) {
			lane.written++
		}
	}
}

// Idle reports whether Flush has nothing to do.
func (c *Channel) Idle() bool {
	return !c.owed && c.lanes[0].written == c.lanes[0].kept.Len() && c.lanes[1].written == c.lanes[1].kept.Len()
}

// Resume sends all that has no receipt again, on a new connection.
func (c *Channel) Resume() { c.lanes[0].written, c.lanes[1].written, c.owed = 0, 0, true }

// Receive returns the body of a numbered message, or nil if it has come before.
func (c *Channel) Receive(payload []byte) ([]byte, error) {
	kind := wire.Kind(payload[0])
	lane := &c.lanes[kind-wire.KindOrdered]
	number, n := binary.Uvarint(payload[1:])
	if n <= 0 || len(payload) == 1+n {
		return nil, wire.ErrMalformed
	}
	c.owed = true
	switch {
	case number < lane.received || lane.early[number]:
		return nil, nil
	case number == lane.received:
		for lane.received++; lane.early[lane.received]; lane.received++ {
			delete(lane.early, lane.received)
		}
	case kind == wire.KindOrdered || number-lane.received > MaxUnreceipted+reserve:
		return nil, ErrOutOfOrder
	case lane.early == nil:
		lane.early = map[uint64]bool{number: true}
	default:
		lane.early[number] = true
	}
	return payload[1+n:], nil
}

// Receipt drops the messages that the peer has, and hands unpin their pins.
func (c *Channel) Receipt(payload []byte, unpin func(netid.ID)) error {
	var counts [2]uint64
	payload = payload[1:]
	for i := range counts {
		count, n := binary.Uvarint(payload)
		if n <= 0 {
			return wire.ErrMalformed
		}
		if count > c.lanes[i].receipted+uint64(c.lanes[i].kept.Len()) {
			return ErrOutOfOrder
		}
		counts[i], payload = count, payload[n:]
	}
	for i, count := range counts {
		c.drop(&c.lanes[i], count, unpin)
	}
	return nil
}

// Abandon drops every kept message, and hands unpin their pins.
func (c *Channel) Abandon(unpin func(netid.ID)) {
	for i := range c.lanes {
		c.drop(&c.lanes[i], c.lanes[i].receipted+uint64(c.lanes[i].kept.Len()), unpin)
	}
}

func (c *Channel) drop(lane *channelLane, count uint64, unpin func(netid.ID)) {
	for ; lane.receipted < count; lane.receipted++ {
		message := lane.kept.Pop()
		c.bytes -= len(message.payload)
		lane.written = max(0, lane.written-1)
		for _, id := range message.pins {
			unpin(id)
		}
	}
}
