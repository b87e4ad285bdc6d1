package bitio

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func reading(data []byte) *Reader {
	r := new(Reader)
	r.Reset(data)
	return r
}

func TestEveryCodeReadsBackAtAnyAlignment(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var w Writer
	for range 300 {
		w.Reset()
		var checks []func(*Reader)
		for range 40 {
			width, k := random.UintN(65), random.UintN(MaxRice+1)
			v := []uint64{0, math.MaxUint64, random.Uint64()}[random.IntN(3)] >> (64 - width)
			block := bytes.Repeat([]byte{byte(v), 0xa5}, int(width%11))
			w.Write(v, width)
			w.Bool(v&1 == 1)
			w.Small(v & math.MaxUint32)
			w.Sized(v)
			w.Rice(v, k)
			w.Block(block)
			w.Bytes() // a look must not disturb what follows
			checks = append(checks, func(r *Reader) {
				require.Equal(t, v, r.Read(width))
				require.Equal(t, v&1 == 1, r.Bool())
				require.Equal(t, [3]uint64{v & math.MaxUint32, v, v}, [3]uint64{r.Small(), r.Sized(), r.Rice(k)})
				require.Equal(t, string(block), string(r.Block(nil, 20)))
			})
		}
		r := reading(w.Bytes())
		for _, check := range checks {
			check(r)
		}
		require.True(t, r.Done())
	}
}

func TestBitsGoLeastSignificantFirst(t *testing.T) {
	var w Writer
	w.Write(0b101, 3)
	w.Small(2)
	w.Rice(5, 1)
	w.Append([]byte{0xff}, 2)
	assert.Equal(t, 12, w.Len())
	assert.Equal(t, uint64(0b11_1100_110_101), w.Word())
	assert.Equal(t, []byte{0b00_110_101, 0b1111}, w.Bytes())
}

func TestSmallLenIsWhatSmallWrites(t *testing.T) {
	for _, v := range []uint64{0, 1, 2, 3, 6, 7, 1000, math.MaxUint32} {
		var w Writer
		w.Small(v)
		assert.Equal(t, w.Len(), SmallLen(v))
	}
}

func TestZigzagAlternatesAndCoversEveryNumber(t *testing.T) {
	for v, want := range map[int64]uint64{0: 0, -1: 1, 1: 2, -2: 3, math.MaxInt64: math.MaxUint64 - 1, math.MinInt64: math.MaxUint64} {
		assert.Equal(t, want, Zigzag(v))
		assert.Equal(t, v, Unzigzag(want))
	}
}

func TestBadInputFailsAndThenReadsAsZeros(t *testing.T) {
	written := func(write func(*Writer)) []byte {
		var w Writer
		write(&w)
		return append(w.Bytes(), 0xff, 0xff)
	}
	for name, c := range map[string]struct {
		data []byte
		read func(*Reader)
	}{
		"past the end":           {[]byte{0xff}, func(r *Reader) { r.Read(9) }},
		"endless zeros":          {make([]byte, 20), func(r *Reader) { r.Small() }},
		"endless Rice code":      {make([]byte, 20), func(r *Reader) { r.Rice(3) }},
		"more than 64 bits":      {written(func(w *Writer) { w.Small(65) }), func(r *Reader) { r.Sized() }},
		"count above the limit":  {written(func(w *Writer) { w.Sized(5) }), func(r *Reader) { r.Count(4, 0) }},
		"block above the length": {written(func(w *Writer) { w.Sized(1 << 30) }), func(r *Reader) { assert.Empty(t, r.Block(nil, 1<<30)) }},
	} {
		r := reading(c.data)
		c.read(r)
		assert.True(t, r.Failed(), name)
		assert.Zero(t, r.Read(1), name)
		assert.False(t, r.Done(), name)
	}
}

func TestOnlyZeroPaddingMayBeLeft(t *testing.T) {
	for data, done := range map[string]bool{"\x01": true, "\x03": false, "\x01\x00": false} {
		r := reading([]byte(data))
		r.Bool()
		assert.Equal(t, done, r.Done(), "%q", data)
	}
}
