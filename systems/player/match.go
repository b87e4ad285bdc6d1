package player

import (
	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/netid"
)

// Match is the level and the pause, as the server has set them.
type Match struct {
	Level  string
	Paused bool
	// From and Until are the latest span of ticks in which the game's fixed systems did not run.
	From, Until netid.Tick
}

// PausedAt reports whether a recent tick was skipped.
func (m *Match) PausedAt(tick netid.Tick) bool { return tick >= m.From && (m.Paused || tick < m.Until) }

// SetPaused stops or restarts an app's fixed systems from a tick on, and reports whether that is news.
func (m *Match) SetPaused(app *ecs.App, on bool, from netid.Tick) bool {
	if m.Paused == on {
		return false
	}
	m.Paused, m.Until = on, from
	if on {
		m.From = from
	}
	ecs.ClockOf(app).SetPaused(on)
	return true
}
