package record_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/record"
)

var keep = flag.Bool("keep", false, "add the files of a new version of the format to testdata")

func read(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return data
}

// expected allows for a checkout that has changed the ends of lines.
func expected(t *testing.T, name string) string {
	return strings.ReplaceAll(string(read(t, name)), "\r\n", "\n")
}

// sampled joins the pictures of every eighth tick.
func sampled(info record.Info, picture func(aether.Tick) string) (all string) {
	for tick := info.First; tick <= info.Last; tick++ {
		if text := picture(tick); tick%8 == 0 {
			all += fmt.Sprintf("tick %d\n%s", tick, text)
		}
	}
	return all
}

func keepThisVersion(t *testing.T) {
	take, world := film(t, 1, 100, often), stirred(t, 7)
	info, _, err := readAll(take.file)
	require.NoError(t, err)
	for name, data := range map[string][]byte{
		"match.aerec": take.file, "match.txt": []byte(sampled(info, func(tick aether.Tick) string { return take.pictures[tick] })),
		"effects.txt": []byte(strings.Join(take.bangs, "\n") + "\n"),
		"world.aerec": save(t, world), "world.txt": []byte(world.picture()),
	} {
		path := filepath.Join("testdata", fmt.Sprintf("v%d-%s", record.Version, name))
		require.NoFileExists(t, path, "what a release wrote is never replaced")
		require.NoError(t, os.WriteFile(path, data, 0o600))
	}
}

func TestTheFilesOfEveryVersionStillOpen(t *testing.T) {
	if *keep {
		keepThisVersion(t)
	}
	for version := 1; version <= record.Version; version++ {
		prefix := fmt.Sprintf("v%d-", version)
		g, player := watch(t, read(t, prefix+"match.aerec"))
		require.Equal(t, expected(t, prefix+"match.txt"), sampled(player.Info(), func(aether.Tick) string {
			g.step(t)
			return g.picture()
		}))
		if version > 1 {
			require.ElementsMatch(t, strings.Split(strings.TrimSpace(expected(t, prefix+"effects.txt")), "\n"), g.bangs)
		}
		require.Equal(t, expected(t, prefix+"world.txt"), load(t, side(t, aether.RoleServer, setup), read(t, prefix+"world.aerec")))

		g = side(t, aether.RoleClient, setup)
		_, err := record.Play(g.net, bytes.NewReader(read(t, prefix+"world.aerec")))
		require.NoError(t, err)
		g.step(t)
		require.Equal(t, expected(t, prefix+"world.txt"), g.picture())
	}
}
