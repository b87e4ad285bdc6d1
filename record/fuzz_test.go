package record_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/record"
)

var keptFiles = []string{"v1-match.aerec", "v1-world.aerec", "v2-match.aerec", "v3-collections.aerec"}

func readOrRefuse(t *testing.T, file []byte) (opens bool) {
	info, last, err := readAll(file)
	if err == nil {
		require.Equal(t, info.Last, last)
	} else {
		require.True(t, errors.Is(err, record.ErrCorrupt) || errors.Is(err, record.ErrCut) ||
			errors.Is(err, record.ErrNewer) || errors.Is(err, record.ErrNotRecording), "%v", err)
	}
	return last != 0
}

func FuzzOpen(f *testing.F) {
	for _, name := range keptFiles {
		f.Add(read(f, name))
	}
	f.Fuzz(func(t *testing.T, file []byte) { readOrRefuse(t, file) })
}

func FuzzPlayAndLoad(f *testing.F) {
	for _, name := range keptFiles {
		schema, frames, err := record.Unwrap(read(f, name))
		require.NoError(f, err)
		f.Add(schema, frames)
	}
	wrap := record.Wrapper()
	f.Fuzz(func(t *testing.T, schema, frames []byte) {
		file := wrap(schema, frames)
		if !readOrRefuse(t, file) {
			return
		}
		g := side(t, aether.RoleClient, setupShop)
		player, err := record.Play(g.net, bytes.NewReader(file))
		if err != nil {
			// Play reads ahead of its first frame.
			_, _, damage := readAll(file)
			require.ErrorIs(t, damage, record.ErrCorrupt)
			require.ErrorIs(t, err, record.ErrCorrupt)
			return
		}
		require.NoError(t, player.SetSpeed(9.5))
		for _, tick := range []aether.Tick{0, player.Info().Last, player.Info().First + 3} {
			player.SeekTick(tick)
			for range 3 {
				g.step(t)
			}
		}
		server := side(t, aether.RoleServer, setupShop)
		if _, err := record.Load(server.net, bytes.NewReader(file)); err != nil {
			require.Empty(t, server.entities())
		}
		server.step(t)
	})
}
