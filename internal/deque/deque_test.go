package deque

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDequeKeepsOrderAsItWrapsAndGrows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var d Deque[int]
	d.Skip(0)
	model := []int{}
	for step := range 5000 {
		switch roll := random.IntN(1000); {
		case roll == 0:
			d.Clear()
			model = model[:0]
		case roll < 650 || len(model) == 0:
			d.Push(step)
			model = append(model, step)
		case roll < 950:
			require.Equal(t, model[0], d.Pop())
			model = model[1:]
		default:
			n := random.IntN(min(len(model), 5) + 1)
			d.Skip(n)
			model = model[n:]
		}
		require.Equal(t, len(model), d.Len())
		if len(model) > 0 {
			i := random.IntN(len(model))
			require.Equal(t, model[i], *d.At(i))
		}
	}
	assert.Greater(t, len(d.ring), 64)
}

func TestDequeStopsAllocatingAtItsWorkingSize(t *testing.T) {
	var d Deque[int]
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		for i := range 50 {
			d.Push(i)
		}
		d.Skip(50)
	}))
}

func TestPopAndClearReleaseWhatValuesPointTo(t *testing.T) {
	var d Deque[*int]
	d.Push(new(int))
	d.Pop()
	assert.Equal(t, make([]*int, len(d.ring)), d.ring)
	d.Push(new(int))
	d.Clear()
	assert.Equal(t, make([]*int, len(d.ring)), d.ring)
}
