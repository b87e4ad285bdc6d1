package record_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/record"
	"github.com/aethernet-go/aether/tests/slow"
)

func readAll(file []byte) (info record.Info, last aether.Tick, err error) {
	reader, err := record.Open(bytes.NewReader(file))
	if err != nil {
		return info, 0, err
	}
	for {
		frame, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return reader.Info(), last, nil
		} else if err != nil {
			return reader.Info(), last, err
		}
		last = frame.Tick
	}
}

func TestAFileCutAtAnyBytePlaysToItsLastWholeBlockAndSaysSo(t *testing.T) {
	take := film(t, 2, 65, often)
	var ends []aether.Tick
	for size := 0; size < len(take.file); size += slow.Pick(7, 1) {
		info, last, err := readAll(take.file[:size])
		if err != nil {
			require.ErrorIs(t, err, record.ErrCut, "%d bytes", size)
			require.Empty(t, ends, "%d bytes", size)
			continue
		}
		require.True(t, info.Cut, "%d bytes", size)
		require.Equal(t, info.Last, last)
		if !slices.Contains(ends, last) || size%1000 == 0 {
			g, player := watch(t, take.file[:size])
			for !player.Ended() {
				g.step(t)
			}
			require.Equal(t, take.pictures[last], g.picture())
			ends = slices.Compact(append(ends, last))
		}
	}
	first := ends[0] - 29
	assert.Equal(t, []aether.Tick{first + 29, first + 41, first + 64}, ends, "half a second, the frame before a key frame, and the end")
}

func TestADamagedByteAnywhereGetsAClearError(t *testing.T) {
	file := film(t, 3, 40, often).file
	for at := range file {
		damaged := slices.Clone(file)
		damaged[at] ^= 1 << (at % 8)
		_, _, err := readAll(damaged)
		switch {
		case at < 8:
			require.ErrorIs(t, err, record.ErrNotRecording)
		case at == 9:
			require.ErrorIs(t, err, record.ErrNewer)
		default:
			require.ErrorIs(t, err, record.ErrCorrupt, "byte %d", at)
		}
	}
	_, _, err := readAll(slices.Concat(file, file))
	assert.ErrorIs(t, err, record.ErrCorrupt)
}

func TestANewerFileAsksForAnUpgrade(t *testing.T) {
	file := film(t, 3, 2, often).file
	file[8] = record.Version + 1
	_, err := record.Open(bytes.NewReader(file))
	assert.EqualError(t, err, "record: the file is from a newer release: its format is version 4, and this release reads up to 3; upgrade Aether")
}

func TestAPlayerStopsAtACorruptBlockAndCanSeekPastIt(t *testing.T) {
	take := film(t, 4, 150, often)
	take.file[len(take.file)/2] ^= 1
	g, player := watch(t, take.file)
	for range 150 {
		g.step(t)
	}
	require.ErrorIs(t, player.Err(), record.ErrCorrupt)
	assert.False(t, player.Ended())
	assert.Equal(t, take.pictures[aether.Tick(player.Position())], g.picture())
	player.SeekTick(player.Info().Last)
	g.step(t)
	assert.NoError(t, player.Err())
	assert.Equal(t, take.pictures[player.Info().Last], g.picture())
}
