//go:build !js

package nearby

import (
	"strings"
	"time"
	"unicode"

	"github.com/aethernet-go/aether/transport/internal/conduit"
)

func (l *List) add(game Game, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.forget(now)
	if _, known := l.seen[game]; known || len(l.seen) < maxGames {
		l.seen[game] = now
	}
}

// plain drops what could steer a terminal, or turn the text around it.
func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return -1
		}
		return r
	}, conduit.Clip(name, maxText))
}
