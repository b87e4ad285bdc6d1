package jitter

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/voice/internal/speech"
	"github.com/aethernet-go/aether/voice/internal/wire"
)

const (
	concealed = -1
	hertz     = 150
)

var tone = speech.Tone(hertz, 0.5, 20*time.Millisecond)

// recorder is a codec whose packets hold their frame's number, and whether they correct the frame before.
type recorder struct{ played []int }

func (r *recorder) play(n int, pcm []float32) { r.played = append(r.played, n); copy(pcm, tone) }
func (r *recorder) Conceal(pcm []float32)     { r.play(concealed, pcm) }

func (r *recorder) Decode(packet []byte, pcm []float32) error {
	if len(packet) != 5 {
		return errors.New("wrong size")
	}
	r.play(int(binary.LittleEndian.Uint32(packet)), pcm)
	return nil
}

func (r *recorder) Recover(next []byte, pcm []float32) bool {
	if len(next) != 5 || next[4] == 0 {
		return false
	}
	r.play(int(binary.LittleEndian.Uint32(next))-1, pcm)
	return true
}

func packet(n int, corrects byte) []byte {
	return append(binary.LittleEndian.AppendUint32(nil, uint32(n)), corrects)
}

type arrival struct {
	at int64
	wire.Frame
}

// spurt returns count frames on a perfect link, and their end.
func spurt(count int) (arrivals []arrival) {
	for n := range count + 1 {
		arrivals = append(arrivals, arrival{int64(n) * FrameSamples, wire.Frame{Sequence: uint16(n), First: n == 0, Audio: packet(n, 1)}})
	}
	arrivals[count].Audio, arrivals[count].Previous = nil, packet(count-1, 1)
	return arrivals
}

type result struct {
	recorder
	Counts
	pcm []float32
	// waits has the buffer's delay in milliseconds, for each 20 ms played.
	waits []int64
}

func play(arrivals []arrival) *result {
	slices.SortStableFunc(arrivals, func(a, b arrival) int { return cmp.Compare(a.at, b.at) })
	r := &result{}
	b, out := New(&r.recorder, 300*millisecond, &r.Counts), make([]float32, 5*millisecond)
	for now, end := int64(0), arrivals[len(arrivals)-1].at+1000*millisecond; now < end; now += int64(len(out)) {
		for ; len(arrivals) > 0 && arrivals[0].at <= now; arrivals = arrivals[1:] {
			b.Put(&arrivals[0].Frame, now)
		}
		if b.Read(out, now) && len(r.pcm) < 1<<20 {
			r.pcm = append(r.pcm, out...)
		}
		if now%FrameSamples == 0 {
			r.waits = append(r.waits, b.Waited()/millisecond)
		}
	}
	return r
}

func upTo(count int) (numbers []int) {
	for n := range count {
		numbers = append(numbers, n)
	}
	return numbers
}

func (r *result) real() []int {
	return slices.DeleteFunc(slices.Clone(r.played), func(n int) bool { return n == concealed })
}

func TestFramesPlayOnceAndInOrderHoweverTheyArrive(t *testing.T) {
	random, arrivals := rand.New(rand.NewPCG(1, 1)), spurt(500)
	for i := range arrivals {
		arrivals[i].at += random.Int64N(70 * millisecond)
		arrivals = append(arrivals, arrival{arrivals[i].at + millisecond, arrivals[i].Frame})
	}
	r := play(arrivals)
	assert.Equal(t, upTo(500), r.real())
	assert.Less(t, r.Stalled+r.Recovered, uint64(10))
	assert.EqualValues(t, 2*501, r.Received+1+r.Duplicate+r.Late)
}

func TestALostFrameIsRecoveredWhereverItFalls(t *testing.T) {
	for _, lost := range []int{0, 1, 10, 19} {
		for _, byCopy := range []bool{false, true} {
			arrivals := spurt(20)
			if next := &arrivals[lost+1]; byCopy && !next.Ends() {
				next.Audio, next.Previous = packet(lost+1, 0), packet(lost, 0)
			}
			r := play(slices.Delete(arrivals, lost, lost+1))
			assert.Equal(t, upTo(20), r.real())
			assert.EqualValues(t, 1, r.Recovered)
			assert.Zero(t, r.Concealed)
		}
	}
}

func TestAGapIsConcealedForItsLengthAndLateFramesAreDropped(t *testing.T) {
	arrivals := spurt(40)
	for i := 10; i < 14; i++ {
		arrivals[i].at += 400 * millisecond
	}
	r := play(arrivals)
	assert.Equal(t, slices.Concat(upTo(10), upTo(40)[13:]), r.real())
	assert.Equal(t, Counts{Received: 36, Recovered: 1, Concealed: 3, Stalled: 1, Late: 4}, r.Counts)
}

func TestASpurtWhoseEndIsLostFadesWithin100ms(t *testing.T) {
	assert.Equal(t, append(upTo(10), slices.Repeat([]int{concealed}, 5)...), play(spurt(10)[:10]).played)
}

func TestAPauseBetweenSpurtsIsNeitherLossNorJitter(t *testing.T) {
	var arrivals []arrival
	at := int64(0)
	for i, pause := range []int64{0, 20, 900, 45, 300} {
		at += pause * millisecond
		for _, a := range spurt(20) {
			a.at, a.Sequence, a.Spurt = a.at+at, a.Sequence+uint16(21*i), uint8(i)
			arrivals = append(arrivals, a)
		}
		at += 20 * FrameSamples
	}
	r := play(arrivals)
	assert.Equal(t, slices.Repeat(upTo(20), 5), r.played)
	assert.LessOrEqual(t, slices.Max(r.waits), int64(20))
}

func TestTheBufferFollowsClockDriftAcrossTheWrapOfItsCounter(t *testing.T) {
	for _, drift := range []float64{-0.005, -0.0001, 0.0001, 0.005} {
		arrivals := spurt(6000)
		for i := range arrivals {
			arrivals[i].at = int64(float64(arrivals[i].at) * (1 + drift))
			arrivals[i].Sequence += math.MaxUint16 - 3000
		}
		r := play(arrivals)
		assert.Equal(t, upTo(6000), r.played, drift)
		assert.LessOrEqual(t, slices.Max(r.waits), int64(40), drift)
	}
}

func TestTheBufferGrowsWithJitterAndShrinksWhenTheLinkCalms(t *testing.T) {
	random, arrivals := rand.New(rand.NewPCG(2, 2)), spurt(1000)
	for i := 100; i < 500; i++ {
		arrivals[i].at += random.Int64N(150 * millisecond)
	}
	r := play(arrivals)
	assert.Greater(t, slices.Max(r.waits[400:500]), int64(120))
	assert.LessOrEqual(t, slices.Max(r.waits[750:]), int64(20))
	assert.Less(t, r.Concealed+r.Skipped, uint64(5))

	// Growing and shrinking leave the pitch alone, and make no click.
	pcm := r.pcm[FrameSamples : len(r.pcm)-FrameSamples]
	assert.Greater(t, speech.Purity(pcm, hertz), 0.99)
	for i := 1; i < len(pcm); i++ {
		if math.Abs(float64(pcm[i]-pcm[i-1])) > 0.012 {
			require.Failf(t, "a click", "at sample %d", i)
		}
	}
}

func TestTheDelayStaysNearItsLimitOnAHopelessLink(t *testing.T) {
	arrivals := spurt(1000)
	for i := 0; i < len(arrivals); i += 10 {
		arrivals[i].at += 900 * millisecond
	}
	r := play(arrivals)
	assert.LessOrEqual(t, slices.Max(r.waits), int64(320))
	assert.Greater(t, r.Received, uint64(890))
}

func TestAudioThatPiledUpWhileNothingPlayedIsSkipped(t *testing.T) {
	arrivals := spurt(1000)
	for i := range arrivals {
		arrivals[i].at = max(arrivals[i].at-500*FrameSamples, 0)
	}
	r := play(arrivals)
	assert.Greater(t, r.Skipped, uint64(450))
	assert.LessOrEqual(t, slices.Max(r.waits[300:]), int64(20))
}

func TestABufferHolds64FramesAndThenStartsAfresh(t *testing.T) {
	var r result
	b, arrivals := New(&r.recorder, 300*millisecond, &r.Counts), spurt(100)
	b.Put(&arrivals[0].Frame, 0)
	for now := int64(0); len(r.played) == 0; now++ {
		b.Read(make([]float32, 1), now)
	}
	for i := 1; i <= 64; i++ {
		b.Put(&arrivals[i].Frame, 0)
	}
	assert.EqualValues(t, 64, b.held())
	b.Put(&arrivals[65].Frame, 0)
	assert.EqualValues(t, 1, b.held())
	assert.EqualValues(t, 64, r.Skipped)
}

// FuzzBuffer takes four bytes a step: a frame's flags, its number, and how long to play after it.
func FuzzBuffer(f *testing.F) {
	f.Add([]byte{0x10, 0, 0, 9, 0, 1, 0, 9, 0x60, 3, 0, 200, 0x11, 0xff, 0x7f, 1, 0x81, 0xfe, 0x7f, 50})
	f.Fuzz(func(t *testing.T, steps []byte) {
		var r result
		b, out, now := New(&r.recorder, 300*millisecond, &r.Counts), make([]float32, 4*256), int64(0)
		for ; len(steps) >= 4; steps = steps[4:] {
			frame := wire.Frame{Spurt: steps[0] % wire.Spurts, First: steps[0]&0x10 != 0, Sequence: binary.LittleEndian.Uint16(steps[1:])}
			if steps[0]&0x20 == 0 {
				frame.Audio = packet(1, steps[0]&0x80)
			}
			if steps[0]&0x40 != 0 {
				frame.Previous = packet(1, 0)[:4+steps[3]%2]
			}
			b.Put(&frame, now)
			b.Read(out[:4*int(steps[3])], now)
			now += 4 * int64(steps[3])
		}
		// Whatever came before, the buffer falls silent.
		for range 500 {
			b.Read(out, now)
			now += int64(len(out))
		}
		require.False(t, b.Read(out, now))
	})
}
