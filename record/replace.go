package record

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	// draftMark stands between a file's name and the number of a draft that is to replace it.
	draftMark = ".saving-"
	maxLinks  = 40
)

// replaceFile gives a file new contents in one step, by way of a draft beside it.
func replaceFile(path string, data []byte) error {
	path, mode, err := resolve(path)
	if err != nil {
		return err
	}
	removeDrafts(path)
	for {
		draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+draftMark+"*")
		if err != nil {
			return err
		}
		// Some file systems have no modes, which is no reason to lose a save.
		_ = draft.Chmod(mode)
		if err = cmp.Or(writeAll(draft, data), draft.Sync(), draft.Close()); err == nil {
			err = os.Rename(draft.Name(), path)
		}
		if err == nil {
			return nil
		}
		// A save that began meanwhile may have taken this draft for a dead one. Then write another.
		if gone := errors.Is(os.Remove(draft.Name()), fs.ErrNotExist); !gone || !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
}

// resolve follows symbolic links to a file that need not exist yet, and returns the mode that it should have.
func resolve(path string) (string, fs.FileMode, error) {
	for range maxLinks {
		// Nothing is cleaned before its links are followed, since ".." after a link leaves the link's target.
		dir, name := filepath.Split(path)
		dir, err := filepath.EvalSymlinks(cmp.Or(dir, "."))
		if err != nil {
			return "", 0, err
		}
		path = filepath.Join(dir, name)
		info, err := os.Lstat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return path, 0o600, nil
		case err != nil:
			return "", 0, err
		case info.Mode().IsRegular():
			return path, info.Mode().Perm(), nil
		case info.Mode()&fs.ModeSymlink == 0:
			return "", 0, fmt.Errorf("%s is not a regular file; name one, or use Save", path)
		}
		if path, err = os.Readlink(path); err != nil {
			return "", 0, err
		}
		if !filepath.IsAbs(path) {
			path = dir + string(filepath.Separator) + path
		}
	}
	return "", 0, fmt.Errorf("%s is in a loop of symbolic links; name a file", path)
}

// removeDrafts clears away what killed saves left. One that stays does not stand in a save's way.
func removeDrafts(path string) {
	dir, prefix := filepath.Dir(path), filepath.Base(path)+draftMark
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if number, ok := strings.CutPrefix(entry.Name(), prefix); ok {
			if _, err := strconv.ParseUint(number, 10, 64); err == nil {
				_ = os.Remove(filepath.Join(dir, entry.Name()))
			}
		}
	}
}
