package session

import (
	"maps"
	"slices"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
)

// Write encodes a server's end of the channel, for another server to go on with. Pins stay behind.
func (c *Channel) Write(w *bitio.Writer) {
	for i := range c.lanes {
		lane := &c.lanes[i]
		w.Sized(lane.receipted)
		w.Sized(lane.received)
		w.Sized(uint64(len(lane.early)))
		for _, number := range slices.Sorted(maps.Keys(lane.early)) {
			w.Sized(number)
		}
		w.Sized(uint64(lane.kept.Len()))
		for at := range lane.kept.Len() {
			w.Block(lane.kept.At(at).payload)
		}
	}
}

// Read undoes Write. All that has no receipt is sent again.
func (c *Channel) Read(in *bitio.Reader) {
	*c = Channel{owed: true}
	for i := range c.lanes {
		lane := &c.lanes[i]
		lane.receipted, lane.received, lane.early = in.Sized(), in.Sized(), map[uint64]bool{}
		for range in.Count(MaxUnreceipted+reserve, 1) {
			lane.early[in.Sized()] = true
		}
		for range in.Count(2*MaxUnreceipted, 8) {
			payload := in.Block(nil, 2*MaxUnreceiptedBytes)
			lane.kept.Push(keptMessage{payload: payload})
			c.bytes += len(payload)
		}
	}
}

// Taken returns which of the ticks up to one have had their own frames, as bits from that tick back.
func (b *InputBuffer) Taken(tick netid.Tick) (ticks uint64) {
	for back := range min(netid.Tick(maxInputLag), tick) {
		if tick-back <= b.forgotten || b.Peek(tick-back) != nil && !slices.Contains(b.late, tick-back) {
			ticks |= 1 << back
		}
	}
	return ticks
}

// TakeOver has a buffer that only collected frames go on from another, which was last taken from at a tick.
// What that one missed counts as late here, and what it took is not taken again.
func (b *InputBuffer) TakeOver(tick netid.Tick, taken uint64, now netid.Tick) {
	if b.ring == nil {
		b.ring = make([]wire.InputFrame, inputRing)
	}
	b.late, b.taken, b.forgotten = b.late[:0], now, 0
	for at := max(now, maxInputLag) - maxInputLag + 1; at <= now; at++ {
		if at <= tick && taken>>(tick-at)&1 != 0 {
			b.ring[at%inputRing].Tick = at
		} else if b.Peek(at) != nil {
			b.late = append(b.late, at)
		}
	}
}

// Reopen has the buffer take the next packet's epoch, for a client that has been counting epochs elsewhere.
func (b *InputBuffer) Reopen() { b.open = true }
