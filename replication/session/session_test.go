package session

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
)

func TestMessagesArriveOnceAcrossLostConnections(t *testing.T) {
	for _, kind := range []wire.Kind{wire.KindOrdered, wire.KindUnordered} {
		random := rand.New(rand.NewPCG(1, 1))
		var from, to Channel
		var sent, got, unpinned []byte
		for round := range 220 {
			if round < 200 {
				sent = append(sent, byte(round))
				from.Send(kind, []byte{byte(round)}, []netid.ID{netid.ID(round)})
			}
			// A connection that breaks loses some of what it took, and perhaps the receipt.
			breaks, broken := round < 200 && random.IntN(2) == 0, false
			from.Flush(func(k wire.Kind, payload []byte) bool {
				broken = breaks && (random.IntN(2) == 0 || broken && kind == wire.KindOrdered)
				if !broken && k == kind {
					body, err := to.Receive(payload)
					require.NoError(t, err)
					got = append(got, body...)
				}
				return true
			})
			to.Flush(func(_ wire.Kind, receipt []byte) bool {
				return breaks || assert.NoError(t, from.Receipt(receipt, func(id netid.ID) { unpinned = append(unpinned, byte(id)) }))
			})
			if breaks {
				from.Resume()
				to.Resume()
			}
		}
		if kind == wire.KindOrdered {
			assert.Equal(t, sent, got)
		}
		assert.ElementsMatch(t, sent, got)
		assert.Equal(t, sent, unpinned)
		assert.Zero(t, from.Bytes())
	}
}

func TestNumbersThatNoSoundPeerSendsAreRefused(t *testing.T) {
	var c Channel
	_, err := c.Receive([]byte{byte(wire.KindOrdered), 1, 0})
	assert.ErrorIs(t, err, ErrOutOfOrder)
	_, err = c.Receive(append(binary.AppendUvarint([]byte{byte(wire.KindUnordered)}, 2*MaxUnreceipted), 0))
	assert.ErrorIs(t, err, ErrOutOfOrder)
	_, err = c.Receive([]byte{byte(wire.KindOrdered), 0})
	assert.ErrorIs(t, err, wire.ErrMalformed)
	assert.ErrorIs(t, c.Receipt([]byte{byte(wire.KindReceipt), 1, 0}, nil), ErrOutOfOrder)
}

func TestEachTickTakesItsOwnInputAndHearsOfALateOneOnce(t *testing.T) {
	var b InputBuffer
	var late []netid.Tick
	take := func(tick netid.Tick) *wire.InputFrame {
		return b.Take(tick, func(f *wire.InputFrame) { late = append(late, f.Tick) })
	}
	assert.EqualValues(t, wire.NoInput, b.Lead(9))
	assert.False(t, b.Add(&wire.InputFrame{Tick: 10 + MaxInputLead}, 9))
	b.Add(&wire.InputFrame{Tick: 11, Data: []byte{1}}, 9)
	b.Add(&wire.InputFrame{Tick: 11, Data: []byte{2}}, 9)
	assert.EqualValues(t, 2, b.Lead(9))
	assert.Nil(t, take(10))
	b.Add(&wire.InputFrame{Tick: 10}, 10)
	assert.Equal(t, []byte{1}, take(11).Data)
	b.Add(&wire.InputFrame{Tick: 10}, 11)
	take(12)
	assert.Equal(t, []netid.Tick{10}, late)
}

func TestNextEpochDropsTheInputsThatWait(t *testing.T) {
	var b InputBuffer
	b.Add(&wire.InputFrame{Tick: 5}, 1)
	assert.True(t, b.Follow(1))
	assert.False(t, b.Follow(0))
	assert.Nil(t, b.Take(5, nil))
}

func TestHeldMessagesLeaveInOrderAtTheRate(t *testing.T) {
	l := NewLimiter(10, 0)
	for i := range byte(100) {
		require.True(t, l.Hold([]byte{i}))
	}
	// An idle hour saves up no more than a second's worth.
	var got []byte
	for _, now := range []time.Duration{time.Hour, time.Hour + time.Second/2} {
		l.Refill(now)
		for payload := l.Next(); payload != nil; payload = l.Next() {
			got = append(got, payload...)
		}
	}
	assert.Equal(t, []byte{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14}, got)
	assert.False(t, l.Hold(make([]byte, 2*MaxUnreceiptedBytes)))
}

func TestFramesFromBeforeABufferStartedAfreshCountAsTaken(t *testing.T) {
	var home, next InputBuffer
	next.Add(&wire.InputFrame{Tick: 100}, 100)
	home.Take(110, nil)
	next.TakeOver(110, home.Taken(110), 110)
	next.Take(111, func(*wire.InputFrame) { t.Error("a frame that an earlier buffer may have taken is taken again") })
}

func TestTheInputsOfSkippedTicksCountAsLate(t *testing.T) {
	var b InputBuffer
	var late []netid.Tick
	note := func(frame *wire.InputFrame) { late = append(late, frame.Tick) }
	for tick := netid.Tick(10); tick <= 14; tick++ {
		b.Add(&wire.InputFrame{Tick: tick}, 9)
	}
	b.Take(10, note)
	assert.EqualValues(t, 13, b.Take(13, note).Tick)
	b.Take(14, note)
	assert.Equal(t, []netid.Tick{11, 12}, late)
}
