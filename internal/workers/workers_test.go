package workers

import (
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRunReturnsWithEveryTaskDoneOnce(t *testing.T) {
	p := New(4)
	for round := range 300 {
		p.ExpectMore(round%3 == 0)
		var next atomic.Int32
		var doneBy [64]int
		workers := round%6 + 1
		p.Run(workers, func(worker int) {
			for task := next.Add(1) - 1; task < 64; task = next.Add(1) - 1 {
				runtime.Gosched()
				doneBy[task] += worker + 1
			}
		})
		for _, by := range doneBy {
			require.True(t, by >= 1 && by <= min(workers, p.Size()), "round %d: %v", round, doneBy)
		}
	}
}

func TestPanicWaitsForTheHelperThatBegan(t *testing.T) {
	began, finished := make(chan struct{}), false
	assert.Panics(t, func() {
		New(2).Run(2, func(worker int) {
			if worker == 0 {
				<-began
				panic("the game's own")
			}
			close(began)
			for range 1000 {
				runtime.Gosched()
			}
			finished = true
		})
	})
	assert.True(t, finished)
}
