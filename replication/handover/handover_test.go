package handover

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/tests/slow"
)

func sampleMatch() Match {
	return Match{Term: 5, Tick: 900, TickRate: 60, Level: "pit", Instances: []uint32{3}, Title: "title", TitleEpoch: 2,
		Seats: []Seat{{ID: 7, Secret: wire.Secret{1}, Stays: true}}}
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

// sample returns a whole copy, and a change of every kind to it.
func sample() (s *Source, whole, change []byte) {
	s, queue := new(Source), noise(5000)
	s.Update(sampleMatch(), Records{7: queue[:4990], 8: {3}}, maps.All(Records{0: {1}, 9: noise(500), 10: {2}, 12: {5}}))
	whole = bytes.Clone(s.Whole())
	return s, whole, bytes.Clone(s.Update(sampleMatch(), Records{7: queue[10:]}, maps.All(Records{9: noise(500), 10: nil, 11: {4}, 12: {6}})))
}

func TestACopyIsSentAsItsChanges(t *testing.T) {
	source, whole, change := sample()
	assert.Less(t, len(change), 100)
	held, fresh := new(Copy), new(Copy)
	assert.False(t, held.Apply(change), "it has nothing to change")
	require.True(t, held.Apply(whole))
	require.True(t, held.Apply(change))
	assert.Equal(t, sampleMatch(), held.Match)
	assert.Equal(t, Records{0: {1}, 9: noise(500), 11: {4}, 12: {6}}, held.Entities)
	assert.Equal(t, Records{7: noise(5000)[10:]}, held.Sessions)
	require.True(t, fresh.Apply(source.Whole()))
	assert.Equal(t, held, fresh)
	assert.Equal(t, source.Size(), held.Size())
}

func TestACopyPastItsLimitIsRefused(t *testing.T) {
	slow.Test(t)
	var source Source
	var held Copy
	source.Update(Match{}, nil, maps.All(Records{9: make([]byte, MaxCopy-1000)}))
	assert.True(t, held.Apply(source.Whole()))
	assert.False(t, held.Apply(source.Update(Match{}, nil, maps.All(Records{11: make([]byte, 1000)}))))
}

func TestAShortChangeCannotPatchWithoutEnd(t *testing.T) {
	slow.Test(t)
	var source Source
	var held Copy
	record := noise(MaxCopy / 16)
	source.Update(Match{}, nil, maps.All(Records{9: record}))
	require.True(t, held.Apply(source.Whole()))
	change := source.Update(Match{}, nil, func(yield func(uint64, []byte) bool) {
		for range 17 {
			record[0]++
			yield(9, record)
		}
	})
	assert.Less(t, len(change), 1000)
	assert.False(t, held.Apply(change))
}

func FuzzCopy(f *testing.F) {
	_, whole, change := sample()
	f.Add(whole)
	f.Add(change)
	f.Fuzz(func(t *testing.T, data []byte) {
		held, again := new(Copy), new(Copy)
		require.True(t, held.Apply(whole))
		if !held.Apply(data) {
			return
		}
		var source Source
		source.Update(held.Match, held.Sessions, maps.All(held.Entities))
		require.True(t, again.Apply(source.Whole()))
		require.Equal(t, held, again)
	})
}

func FuzzNote(f *testing.F) {
	f.Add((&Note{Kind: Will, Term: 4, Appointed: true, Heirs: []Heir{{2, "quic://host:1"}}}).Bytes())
	f.Add((&Note{Kind: Vote, Lost: true, Secret: wire.Secret{9}}).Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		if n, ok := Parse(data); ok {
			again, ok := Parse(n.Bytes())
			require.True(t, ok)
			require.Equal(t, n, again)
		}
	})
}
