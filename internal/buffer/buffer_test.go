package buffer

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestGrowKeepsTheOldAndZeroesTheNew(t *testing.T) {
	used := []int{1, 2, 3}
	assert.Equal(t, []int{1, 2, 3}, Grow(used, 2))
	assert.Equal(t, []int{1, 0, 0}, Grow(used[:1], 3))
}

func TestResizeReusesMemory(t *testing.T) {
	s := Resize[int](nil, 100)
	assert.Zero(t, testing.AllocsPerRun(10, func() { s = Resize(Resize(s, 1), 100) }))
	assert.Len(t, s, 100)
}

func TestBitmapHoldsOnlyWhatWasSet(t *testing.T) {
	b := make(Bitmap, 2)
	b.Set(63)
	b.Set(65)
	for n := range uint32(128) {
		assert.Equal(t, n == 63 || n == 65, b.Has(n), n)
	}
}

func TestMarksAreEmptyAfterEachResetEvenWhenTheStampWraps(t *testing.T) {
	var m Marks
	m.Reset(4)
	assert.True(t, m.Add(1))
	assert.False(t, m.Add(1))
	m.stamp = math.MaxUint32 - 1
	for range 3 {
		m.Reset(4)
		assert.False(t, m.Has(0) || m.Has(1))
		assert.True(t, m.Add(2))
	}
}

func TestFreeGivesBackTheNewestFirst(t *testing.T) {
	var f Free[int]
	f.Put(1)
	f.Put(2)
	for _, want := range []int{2, 1, 0} {
		got, ok := f.Take()
		assert.Equal(t, want, got)
		assert.Equal(t, want != 0, ok)
	}
}
