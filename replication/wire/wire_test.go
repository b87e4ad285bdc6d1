package wire

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
)

func reader(w *bitio.Writer) *bitio.Reader {
	r := new(bitio.Reader)
	r.Reset(w.Bytes())
	return r
}

func TestHandshakeReadsBackWholeAndIsRefusedInPart(t *testing.T) {
	hello := Hello{Hash: 1 << 63, Secret: Secret{1, 15: 2}, Intent: Return, Join: schema.Payload{Data: []byte("Ada")}}
	welcome := Welcome{Secret: Secret{3}, Tick: MaxTick - 1, TickRate: 60, Interval: 2, Server: 65535, Window: time.Minute}
	said, answered := hello.Write(new(bitio.Writer)), welcome.Write(new(bitio.Writer))
	var heard Hello
	var answer Welcome
	assert.True(t, heard.Parse(said) && answer.Parse(answered))
	assert.Equal(t, hello, heard)
	assert.Equal(t, welcome, answer)
	for n := range said {
		assert.False(t, new(Hello).Parse(said[:n]), n)
	}
	for n := range answered {
		assert.False(t, new(Welcome).Parse(answered[:n]), n)
	}
	welcome.Interval = 0
	assert.False(t, answer.Parse(welcome.Write(new(bitio.Writer))))
}

func TestHeadersTickSurvivesTheWrapOfItsBits(t *testing.T) {
	for _, near := range []netid.Tick{3<<tickBits - 100, 3<<tickBits + 100} {
		header := Header{Sequence: 65535, Tick: 3<<tickBits + 1, InputLead: -3, Streaming: true}
		got, runs, segment, ok := SplitSnapshot(header.Append(nil, []byte("runs"), []byte("segment")), near)
		assert.Equal(t, []any{header, "runs", "segment", true}, []any{got, string(runs), string(segment), ok})
	}
}

func TestFeedbackKeepsTheNewestInputsThatFit(t *testing.T) {
	var frames []*InputFrame
	for i := range 40 {
		frames = append(frames, &InputFrame{netid.Tick(1000 - i), Sight{6.25 + float64(i%3), int64(i / 8)}, []byte{1, byte(i / 2), 3}})
	}
	ack := Ack{Newest: 7, Earlier: [8]uint64{0b101, 1<<64 - 1}, More: 1, Stream: 40000, Slack: 5}
	for limit, all := range map[int]bool{1200: true, 60: false} {
		var w bitio.Writer
		var f Feedback
		WriteFeedback(&w, ack, 3, frames, limit)
		require.NoError(t, f.Parse(w.Bytes(), 990))
		assert.LessOrEqual(t, len(w.Bytes()), limit)
		assert.Equal(t, ack, f.Ack)
		assert.EqualValues(t, 3, f.Epoch)
		assert.Equal(t, all, len(f.Frames) == len(frames))
		require.NotEmpty(t, f.Frames)
		for i, frame := range f.Frames {
			assert.Equal(t, *frames[i], frame)
		}
		assert.ErrorIs(t, f.Parse(w.Bytes()[:len(w.Bytes())-1], 990), ErrMalformed)
	}
}

func TestXORReadsBackWithinItsLimitAndSkipsWhatIsEqual(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	old := make([]byte, 500)
	for range 500 {
		data := append(slices.Clone(old[:1+random.IntN(len(old))]), make([]byte, random.IntN(300))...)
		for range random.IntN(30) {
			data[random.IntN(len(data))] = byte(random.Uint32())
		}
		var w bitio.Writer
		WriteXOR(&w, data, old)
		r := reader(&w)
		require.Equal(t, data, ReadXOR(r, nil, old, len(data)))
		require.True(t, r.Done())
		r = reader(&w)
		ReadXOR(r, nil, old, len(data)-1)
		require.True(t, r.Failed())
		old = data
	}
	var w bitio.Writer
	WriteXOR(&w, old, old)
	assert.LessOrEqual(t, len(w.Bytes()), 6)
}

func TestIDsOfAnyServerReadBack(t *testing.T) {
	var w bitio.Writer
	ids := []netid.ID{0, netid.New(7, 0, 1), netid.New(65535, netid.MaxGeneration, netid.MaxIndex)}
	WriteIDs(&w, ids, 7)
	assert.Equal(t, ids, ReadIDs(reader(&w), nil, 7))
}

func TestDelayMovesToANewPaceWithoutAJump(t *testing.T) {
	var d Delay
	d.Set(1, 0, 2)
	d.Set(100, 3, 2)
	d.Set(110, FrozenPace, 2)
	assert.Zero(t, d.At(100))
	for tick := 90.0; tick < 300; tick++ {
		assert.InDelta(t, steepestSlope/2, d.At(tick+1)-d.At(tick), steepestSlope/2)
	}
	assert.Equal(t, 14.0, d.At(300))
}

func TestArrivalsTellOfEverySnapshotOfALargeSend(t *testing.T) {
	var a Arrivals
	lost := func(i int) bool { return i%7 == 3 }
	for i := range 3 * MaxPackets {
		if h := (Header{Sequence: uint16(65000 + i), Tick: netid.Tick(1 + i/MaxPackets)}); !lost(i) {
			require.False(t, a.Stale(h))
			a.Add(h)
			require.True(t, a.Stale(h))
		}
	}
	require.Equal(t, AckSpan, a.Span())
	for behind := range AckSpan {
		require.Equal(t, !lost(3*MaxPackets-1-behind), a.Has(behind), behind)
	}
}

func TestAHelloCarriesAVersionAndASchemaOrEndsBeforeThem(t *testing.T) {
	hello := Hello{Hash: 1, Intent: Follow, Join: schema.Payload{Data: []byte("Ada")}, Version: 14, Schema: []byte("types")}
	var got Hello
	require.True(t, got.Parse(hello.Write(new(bitio.Writer))))
	assert.Equal(t, hello, got)

	// An earlier revision wrote nothing after the join payload, which may end anywhere in a byte.
	for size := range 40 {
		var old bitio.Writer
		old.Write(uint64(KindHello), 8)
		old.Append(make([]byte, 25), 64+128+2)
		old.Block(make([]byte, size))
		assert.True(t, new(Hello).Parse(old.Bytes()))
	}
}
