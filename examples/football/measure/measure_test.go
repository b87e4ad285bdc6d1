package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/examples/football/game"
	"github.com/aethernet-go/aether/tests/slow"
)

func TestFourPlayersOnABadLinkAreSeldomCorrected(t *testing.T) {
	f, err := measure(game.Rules{Practice: true}, slow.Pick(20*time.Second, time.Minute), 1)
	require.NoError(t, err)
	require.Greater(t, f.Hits, 5)
	assert.LessOrEqual(t, f.InputDelay, 3)
	assert.LessOrEqual(t, f.Corrections, 5.0)
	assert.LessOrEqual(t, *f.BallError, 0.1)
	assert.GreaterOrEqual(t, f.SoundsHeard, f.SoundsDue-players)
	assert.Zero(t, f.SoundsTwice)
}

func TestTwoHundredCratesTakeUnder15KilobytesASecond(t *testing.T) {
	slow.Test(t)
	f, err := measure(game.Rules{Crates: 200, Practice: true}, 5*time.Second, 1)
	require.NoError(t, err)
	assert.LessOrEqual(t, f.Kilobytes, 15.0)
	assert.Less(t, f.Predicted, 40.0)
}

func TestASoundHeardAgainCountsAndAWrongGuessDoesNot(t *testing.T) {
	played := []aether.Tick{100, 140}
	assert.Zero(t, repeats(played, []aether.Tick{20, 25, 100, 150, 300}))
	assert.Equal(t, 2, repeats(played, []aether.Tick{98, 110, 140, 170}))
}

func BenchmarkCrates(b *testing.B) {
	for b.Loop() {
		f, err := measure(game.Rules{Crates: 200, Practice: true}, 20*time.Second, 1)
		require.NoError(b, err)
		b.ReportMetric(f.Reconcile, "reconcile-ms/frame")
		b.ReportMetric(f.Kilobytes, "kB/s")
	}
}
