package nearby

import (
	"cmp"
	"errors"
)

var errBrowser = errors.New("aether: a browser cannot see its network; join by an invite code")

// Announce fails in a browser.
func Announce(title, _ string, _ []string) (*Announcement, error) {
	return nil, cmp.Or(checkTitle(title), errBrowser)
}

// Browse fails in a browser.
func Browse(title string) (*List, error) { return nil, cmp.Or(checkTitle(title), errBrowser) }
