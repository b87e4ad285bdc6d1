package client

import (
	"slices"
	"time"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/apply"
	"github.com/aethernet-go/aether/systems/input"
	"github.com/aethernet-go/aether/systems/world"
)

const (
	longSilence = time.Second
	// catchUp is how long the server may take to send again what an outage or a short budget has kept from the client.
	catchUp = 500 * time.Millisecond
	// starvation is longer than a short budget holds anything back.
	starvation = 4 * time.Second
)

// local holds the entities that the game wants predicted, though the server has the client interpolate them.
type local struct {
	wanted map[*apply.Mirror]bool
	// all lists the keys of wanted, in an order that repeats from run to run.
	all []*apply.Mirror
	// Until doubted, the server's silence says nothing. trusted is the last tick at which it did.
	doubted, trusted netid.Tick
	// outage is the last tick that followed one.
	outage netid.Tick
}

func (s *Screen) doubtSilence(at netid.Tick, outage bool) {
	if outage {
		s.local.outage = max(s.local.outage, at)
	}
	s.local.doubted = max(s.local.doubted, at+netid.Tick(s.world.Ticks(catchUp)))
}

// PredictLocally notes a wish, which takes effect in the next frame.
func (s *Screen) PredictLocally(e world.Entity, on bool) {
	m := s.Mirrors.Of(e)
	if _, known := s.local.wanted[m]; !known {
		if m == nil || m.Replica == nil || !on {
			return
		}
		if s.local.wanted == nil {
			s.local.wanted = map[*apply.Mirror]bool{}
		}
		s.local.all = append(s.local.all, m)
	}
	s.local.wanted[m] = on
}

// strategyOf returns the server's choice, or the game's in its place.
func (s *Screen) strategyOf(m *apply.Mirror, state *replica.State) wire.Strategy {
	if state.Strategy != wire.Interpolate || len(s.local.all) == 0 || !s.local.wanted[m] || state.Pace == wire.FrozenPace {
		return state.Strategy
	}
	if !s.Predictor.Predicts(m) && (m.Replica.Gone != 0 || s.Predictor.Full() || !s.world.Types.Predicts) {
		return wire.Interpolate
	}
	// The predictor must hear of every state.
	m.Replica.Watched = false
	return wire.Predict
}

// followWishes starts and ends the predictions that the game has chosen, and confirms those of which the server says nothing.
func (s *Screen) followWishes() {
	complete := s.Interpolator.Complete
	if complete > s.local.doubted {
		s.local.trusted = complete
	}
	// The game's callbacks may add to the list.
	for i := 0; i < len(s.local.all); i++ {
		m := s.local.all[i]
		if m.Gone {
			continue
		}
		newest := m.Replica.Newest()
		if m.Strategy != wire.Direct && m.Strategy != s.strategyOf(m, newest) {
			s.follow(m)
		}
		sure := s.Interpolator.RestedUntil(newest, s.replicas.Interval())
		if sure != 0 {
			// At a slow pace that tick has left the history, where nothing could be compared with it.
			sure = max(sure, complete-min(complete, input.History/2))
		}
		switch {
		case sure == 0 || !s.predictsLocally(m):
		case s.replicas.ByID(m.ID) != m.Replica || m.Copied:
			// Silence says nothing of a state that the last server gave, or of a ghost's.
		case sure > s.local.doubted && s.stopped(m.Replica, sure), float64(sure) > float64(max(newest.Tick, s.local.outage))+s.world.Ticks(starvation):
			s.Predictor.Rest(m, sure, complete)
		case s.local.trusted > newest.Tick && s.stopped(m.Replica, s.local.trusted):
			// It may have woken since, but a replay of its rest would not find that out.
			s.Predictor.StartAtRest(m, complete)
		}
	}
	s.local.all = slices.DeleteFunc(s.local.all, func(m *apply.Mirror) bool {
		over := m.Gone || !s.local.wanted[m] && !s.predictsLocally(m)
		if over {
			delete(s.local.wanted, m)
		}
		return over
	})
}

// stopped tells an entity that has come to rest from one whose update was lost: its last state repeats, or the silence is long.
func (s *Screen) stopped(r *replica.Replica, silentUntil netid.Tick) bool {
	since, n := r.Newest().Tick, len(r.States)
	if n > 1 && slices.Equal(r.States[n-2].Lanes, r.Newest().Lanes) {
		return true
	}
	// An outage soon after its last state may have hidden the next, and any loss since then its repeat.
	if outage := s.local.outage; outage > since && float64(outage-since) < s.world.Ticks(starvation) {
		since = max(outage, s.Interpolator.Missed)
	}
	return float64(silentUntil) > float64(since)+s.world.Ticks(longSilence)
}

func (s *Screen) predictsLocally(m *apply.Mirror) bool {
	return m != nil && m.Strategy == wire.Predict && m.Replica != nil && m.Replica.Newest().Strategy == wire.Interpolate
}
