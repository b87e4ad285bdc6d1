//go:build unix

package record_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/record"
)

func namesIn(t *testing.T, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestSaveFileRemovesWhatKilledSavesLeftAndNothingElse(t *testing.T) {
	dir := t.TempDir()
	others := []string{"other.saving-1", "w[1].20260101", "w[1].saving-notes"}
	for _, name := range append([]string{"w[1].saving-17", "w[1].saving-4294967295"}, others...) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("half"), 0o600))
	}
	require.NoError(t, record.SaveFile(stirred(t, 2).net, filepath.Join(dir, "w[1]")))
	assert.ElementsMatch(t, append(others, "w[1]"), namesIn(t, dir))
}

func TestSavesToOnePathAtOnceAllSucceed(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "world")
	var savers sync.WaitGroup
	for range 3 {
		net := stirred(t, 2).net
		savers.Go(func() {
			for range 8 {
				assert.NoError(t, record.SaveFile(net, path))
			}
		})
	}
	savers.Wait()
	assert.Equal(t, []string{"world"}, namesIn(t, dir))
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, stirred(t, 2).picture(), load(t, side(t, aether.RoleServer, setup), file))
}

func TestSaveFileKeepsAModeAndMakesANewFilePrivate(t *testing.T) {
	net, path := stirred(t, 2).net, filepath.Join(t.TempDir(), "world")
	modeAfterSave := func() os.FileMode {
		require.NoError(t, record.SaveFile(net, path))
		info, err := os.Stat(path)
		require.NoError(t, err)
		return info.Mode()
	}
	assert.Equal(t, os.FileMode(0o600), modeAfterSave())
	for _, mode := range []os.FileMode{0o666, 0o440} {
		require.NoError(t, os.Chmod(path, mode))
		assert.Equal(t, mode, modeAfterSave())
	}
}

func TestSaveFileWritesThroughSymbolicLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.MkdirAll("disk/links", 0o700))
	absolute, err := filepath.Abs("first")
	require.NoError(t, err)
	for link, target := range map[string]string{
		"start": absolute, "first": "folder/second", "folder": "disk/links", "disk/links/second": "../world", "loop": "loop",
	} {
		require.NoError(t, os.Symlink(target, link))
	}
	// The first save makes the target, and the second replaces it.
	for _, seed := range []uint64{2, 9} {
		world := stirred(t, seed)
		require.NoError(t, record.SaveFile(world.net, "start"))
		file, err := os.ReadFile("disk/world")
		require.NoError(t, err)
		assert.Equal(t, world.picture(), load(t, side(t, aether.RoleServer, setup), file))
	}
	assert.Equal(t, []string{"links", "world"}, namesIn(t, "disk"))
	assert.ErrorContains(t, record.SaveFile(stirred(t, 2).net, "loop"), "loop of symbolic links")
	assert.ErrorContains(t, record.SaveFile(stirred(t, 2).net, "folder"), "not a regular file")
}
