package nearby

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// maxText bounds the bytes of a title and of a name, and maxGames the games in a list.
	maxText, maxGames = 63, 128
	// patience is how long a game stays listed after its last answer.
	patience = 3500 * time.Millisecond
)

// Game is a host on this network.
type Game struct {
	// Name is whatever that machine chose, without control characters. Show it as text only, and trust it for nothing.
	Name string
	// Addr is what to dial.
	Addr string
}

// Announcement tells the network of a host, until it is closed.
type Announcement struct{ server io.Closer }

// Close ends the announcement. Lists drop the game within four seconds.
func (a *Announcement) Close() error { return a.server.Close() }

// List follows the games on this network, until it is closed. It is safe on any goroutine.
type List struct {
	stop func() error

	mu   sync.Mutex
	seen map[Game]time.Time
}

// Games returns the games that have answered lately, by name. It never waits.
func (l *List) Games() []Game { return l.at(time.Now()) }

// Close stops asking.
func (l *List) Close() error { return l.stop() }

func (l *List) at(now time.Time) []Game {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.forget(now)
	return slices.SortedFunc(maps.Keys(l.seen), func(a, b Game) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Addr, b.Addr)) })
}

func (l *List) forget(now time.Time) {
	maps.DeleteFunc(l.seen, func(_ Game, at time.Time) bool { return now.Sub(at) > patience })
}

func checkTitle(title string) error {
	if title == "" || len(title) > maxText {
		return fmt.Errorf("aether: the title %q must have 1 to %d bytes; give the game's own, such as \"football\"", title, maxText)
	}
	return nil
}
