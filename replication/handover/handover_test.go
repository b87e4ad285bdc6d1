package handover

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/replication/wire"
)

func sample() *Copy {
	return &Copy{Match{Term: 5, Tick: 900, TickRate: 60, Level: "pit", Instances: []uint32{3}, Title: "title", TitleEpoch: 2,
		Seats: []Seat{{ID: 7, Secret: wire.Secret{1}, Stays: true}}}, Records{0: {1}, 9: make([]byte, 500), 10: {2}}, Records{7: {3}}}
}

func TestACopyIsSentAsItsChanges(t *testing.T) {
	before, after, held := sample(), sample(), new(Copy)
	after.Tick, after.Entities[11] = 912, []byte{4}
	delete(after.Entities, 10)
	change := after.Since(before)
	assert.Less(t, len(change), 100)
	assert.False(t, held.Apply(change), "it has nothing to change")
	require.True(t, held.Apply(before.Since(nil)))
	require.True(t, held.Apply(change))
	assert.Equal(t, after, held)
}

func TestACopyPastItsLimitIsRefused(t *testing.T) {
	held := sample()
	held.Entities[9] = make([]byte, MaxCopy-1000)
	more := sample()
	more.Entities[11] = make([]byte, 1000)
	assert.True(t, held.Apply(sample().Since(sample())))
	assert.False(t, held.Apply(more.Since(sample())))
}

func FuzzCopy(f *testing.F) {
	f.Add(sample().Since(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		if c, again := new(Copy), new(Copy); c.Apply(data) {
			require.True(t, again.Apply(c.Since(nil)))
			require.Equal(t, c, again)
		}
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
