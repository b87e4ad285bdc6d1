package jitter

import "github.com/aethernet-go/aether/voice/internal/wire"

const (
	// FrameSamples is 20 ms at 48 kHz.
	FrameSamples = 960
	// capacity is in frames, and holds more than the longest delay.
	capacity = 64
	// maxStalls is for how many frames a silent link is concealed before the speaker counts as gone.
	maxStalls = 5
	// skipAbove is the excess of delay past which frames are dropped, since splicing would take too long.
	skipAbove = 10 * FrameSamples
)

// Decoder is voice.Decoder.
type Decoder interface {
	Decode(packet []byte, pcm []float32) error
	Recover(next []byte, pcm []float32) bool
	Conceal(pcm []float32)
}

// Counts are in frames.
type Counts struct {
	// Received, Recovered and Concealed are how each frame was played.
	Received, Recovered, Concealed uint64
	// Stalled were made up while waiting for one that then came.
	Stalled uint64
	// Late, Duplicate and Skipped were dropped.
	Late, Duplicate, Skipped uint64
}

type slot struct {
	index int64
	// held is false once played. arrived is false for a copy that came with the next frame.
	held, arrived bool
	first         bool
	spurt         uint8
	at            int64
	size          int
	data          [wire.MaxPacket]byte
}

func (s *slot) audio() []byte { return s.data[:s.size] }

// Buffer is one speaker's jitter buffer. Times are in samples played.
type Buffer struct {
	decoder Decoder
	counts  *Counts
	delay   delay
	slots   [capacity]slot

	started bool
	// A frame's index is its sequence number without the wrap. Those before next have had their turn.
	next, newest int64
	newestSpurt  uint8

	playing bool
	spurt   uint8
	stalls  int
	waited  int64
	ready   []float32
	pcm     [FrameSamples + maxPeriod]float32
}

// New returns a buffer that delays by at most limit samples, and adds to counts.
func New(decoder Decoder, limit int, counts *Counts) *Buffer {
	return &Buffer{decoder: decoder, counts: counts, delay: delay{limit: int64(limit), spread: firstSpread}}
}

// Reset drops all audio, and takes any sequence number next. What it has learnt of the link stays.
func (b *Buffer) Reset() {
	for i := range b.slots {
		b.slots[i].held, b.slots[i].arrived = false, false
	}
	b.started, b.playing, b.ready = false, false, nil
}

// Expect makes room for frames that will suddenly take so many samples longer.
func (b *Buffer) Expect(later int64) { b.delay.headroom = later }

// Waited returns how long the last frame that was played had been held.
func (b *Buffer) Waited() int64 { return b.waited }

// Put takes a frame, and reports whether it is the newest so far.
func (b *Buffer) Put(f *wire.Frame, now int64) bool {
	index := b.newest + int64(int16(f.Sequence-uint16(b.newest)))
	if b.started && index >= b.next+capacity {
		b.counts.Skipped += b.held()
		b.Reset()
	}
	if !b.started {
		b.next, b.newest = index-maxStalls, index-1 // earlier frames may still be on their way
	}
	newest := index > b.newest
	if newest {
		if !b.started || f.Spurt != b.newestSpurt {
			b.delay.startSpurt()
		}
		b.started, b.newest, b.newestSpurt = true, index, f.Spurt
	}
	s := b.slot(index)
	if s.index == index && s.arrived {
		b.counts.Duplicate++
		return false
	}
	// An end is sent out of step with the audio, so only the first frame seen of a spurt may be one.
	if f.Spurt == b.newestSpurt && index > b.newest-capacity && (!f.Ends() || b.delay.count == 0) {
		b.delay.observe(now - index*FrameSamples)
	}
	if index < b.next {
		b.counts.Late++
		return false
	}
	*s = slot{index: index, held: true, arrived: true, first: f.First, spurt: f.Spurt, at: now}
	s.size = copy(s.data[:], f.Audio)
	if len(f.Previous) > 0 && index > b.next && b.find(index-1) == nil {
		s = b.slot(index - 1)
		*s = slot{index: index - 1, held: true, spurt: f.Spurt, at: now}
		s.size = copy(s.data[:], f.Previous)
	}
	return newest
}

func (b *Buffer) slot(index int64) *slot { return &b.slots[index&(capacity-1)] }

func (b *Buffer) find(index int64) *slot {
	if s := b.slot(index); s.held && s.index == index {
		return s
	}
	return nil
}

func (b *Buffer) held() (count uint64) {
	for index := b.next; index <= b.newest; index++ {
		if b.find(index) != nil {
			count++
		}
	}
	return count
}

func (b *Buffer) oldest() *slot {
	for index := b.next; index <= b.newest; index++ {
		if s := b.find(index); s != nil {
			return s
		}
	}
	return nil
}
