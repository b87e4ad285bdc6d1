package border

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/tests/slow"
)

// shower has the first of two zones show the second entities that do all that an entity can.
type shower struct {
	from, to *Zone
	random   *rand.Rand
	tick     netid.Tick
	subjects [40]*Subject
	bodies   [40]Body
	// seen are the tracks that the second has, by key.
	seen map[uint32]*Track
}

func newShower(t testing.TB, seed uint64) *shower {
	types := typesOf[pack](t)
	types.Add("component wide", typesOf[struct{ A, B, C, D, E, F, G int64 }](t).List[0])
	s := &shower{from: newZone(0, 2, types), to: newZone(1, 2, types), random: rand.New(rand.NewPCG(seed, 2)), tick: 100, seen: map[uint32]*Track{}}
	for _, z := range []*Zone{s.from, s.to} {
		z.Advance(s.tick)
		_, stored := z.Checkpoint(new(Letter))
		stored()
	}
	return s
}

func (s *shower) change(b *Body) {
	if b.Layout == nil || s.random.IntN(30) == 0 {
		b.Layout = s.from.Types.Layout([][]int{{0}, {1}, {0, 1}}[s.random.IntN(3)]...)
		b.Lanes, b.Blobs = make([]int64, b.Layout.Lanes), make([]schema.Payload, b.Layout.Blobs)
	}
	for i := range b.Lanes {
		b.Lanes[i] += []int64{0, 0, 0, 7, s.random.Int64() >> s.random.IntN(64)}[s.random.IntN(5)]
	}
	if len(b.Blobs) > 0 && s.random.IntN(8) == 0 {
		b.Blobs[0] = schema.Payload{Data: []byte{byte(s.tick)}}
	}
}

// send makes the packet of the next send, which may be some ticks on.
func (s *shower) send() (packet []byte) {
	before := s.tick
	s.tick += netid.Tick(1 + s.random.IntN(8)/7)
	s.from.Advance(s.tick)
	s.to.Advance(s.tick)
	s.from.Forgotten()
	for i, subject := range s.subjects {
		if subject != nil && s.random.IntN(20) == 0 {
			subject.Fate, s.subjects[i] = Died, nil
			s.from.End(subject)
			continue
		}
		b := &s.bodies[i]
		if subject == nil {
			subject = new(Subject)
			subject.Key, s.subjects[i], *b = uint32(i*i*i), subject, Body{ID: netid.ID(s.random.Uint32() + 1)}
		}
		if fresh, _ := s.from.Show(subject, []int{1}); fresh || s.random.IntN(3) > 0 {
			if b.Layout == nil || s.random.IntN(3) > 0 {
				s.change(b)
			}
			s.from.Update(subject, b, Step{Tick: s.tick, Before: before, Jumped: s.random.IntN(30) == 0, Calm: s.random.IntN(4) == 0})
		}
	}
	s.from.Want(1, s.random.Uint32N(100))
	s.from.Flush(func(_ int, sent []byte) { packet = bytes.Clone(sent) })
	return packet
}

// take has the second zone read a packet as a zone does, and answer.
func (s *shower) take(t testing.TB, packet []byte) error {
	news, err := s.to.Receive(packet)
	for _, track := range news.Changed {
		if track.Fate != Present && s.seen[track.Key] == track {
			delete(s.seen, track.Key)
		}
		s.to.Release(track)
	}
	for _, track := range news.Ghosts {
		s.seen[track.Key] = track
	}
	for _, track := range s.seen {
		if len(track.Lanes) != track.Layout.Lanes || len(track.Speed) != track.Layout.Lanes || len(track.Blobs) != track.Layout.Blobs || track.Span == 0 {
			t.Fatalf("a track does not fit its layout: %+v", track)
		}
	}
	s.to.Flush(func(_ int, answer []byte) { _, _ = s.from.Receive(answer) })
	return err
}

func TestBothEndsOfAStreamAgreeAgainAfterEachLoss(t *testing.T) {
	for seed := range uint64(slow.Pick(3, 50)) {
		s, lostAt := newShower(t, seed), netid.Tick(100)
		for range 300 {
			if packet := s.send(); s.random.IntN(60) == 0 {
				lostAt = s.tick
			} else if require.NoError(t, s.take(t, packet)); s.tick > lostAt+2*repeatAfter && !s.from.forgotten {
				s.agree(t)
			}
		}
	}
}

func (s *shower) agree(t *testing.T) {
	count := 0
	for i, subject := range s.subjects {
		if subject == nil {
			continue
		}
		want, got := &s.bodies[i], s.seen[subject.Key]
		if count++; got == nil || got.ID != want.ID || !slices.Equal(got.Lanes, want.Lanes) || !slices.Equal(got.Speed, subject.Speed) ||
			!slices.EqualFunc(got.Blobs, want.Blobs, schema.Payload.Equal) {
			t.Fatalf("at tick %d, %+v has come as %+v", s.tick, want, got)
		}
	}
	require.Len(t, s.seen, count)
}

// FuzzReceive gives a zone one packet in the middle of a stream, and then the stream's next.
func FuzzReceive(f *testing.F) {
	const sends = 8
	a, _ := sample(f)
	a.Flush(func(_ int, packet []byte) { f.Add(uint8(sends), bytes.Clone(packet)) })
	s := newShower(f, 1)
	for at := range uint8(sends) {
		packet := s.send()
		require.NoError(f, s.take(f, packet))
		f.Add(at, packet)
	}
	require.NotEmpty(f, s.seen)
	f.Fuzz(func(t *testing.T, at uint8, packet []byte) {
		if at >= sends {
			_, b := sample(t)
			_, _ = b.Receive(packet)
			b.Advance(105)
			b.Flush(func(int, []byte) {})
			return
		}
		s := newShower(t, 1)
		for i := range at + 2 {
			if sound := s.send(); i == at {
				_ = s.take(t, packet)
			} else {
				_ = s.take(t, sound)
			}
		}
	})
}
