package wholegame

import (
	"fmt"
	"math"
	"slices"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

// style is how a side comes by an entity's position.
type style string

const (
	served       style = "the server's own"
	predicted    style = "predicted"
	interpolated style = "interpolated"
	direct       style = "direct"
	driven       style = "client-driven"
)

// gentleDecay bounds the rate, a second, at which Visual eases an offset out. The manual's slowest
// is 6; half of that leaves room for a stretched clock, and for easing that starts a frame later.
const gentleDecay = 3

// sprite is an entity as one side had it in its last Update phase.
type sprite struct {
	entity ecs.Entity
	// record is nil for a predicted spawn that is not confirmed, and for an entity that did not live to the end of a tick.
	record *record
	// stamp is that of the state that is shown, and newest that of the last to arrive.
	stamp, newest aether.Tick
	state
	visual            Body
	style             style
	owned             bool
	disabled, dormant bool
	// since is the server's tick when the entity came, woke or changed its style here, or the screen its zone.
	since aether.Tick
	// easing bounds what is left of the offsets from those changes.
	easing float64
	// scribbled says that this side's own code has written to it at random.
	scribbled bool
	frame     int
}

// settled reports whether the entity is drawn at the time of its stamp. A spawn that was brought
// forward, and an entity whose style has just changed, take their motion from an earlier time.
func (s *sprite) settled() bool { return s.stamp > s.since }

// parting reports whether this is the last state of a dead entity. A message or an effect may have read that in the middle of a tick.
func (s *sprite) parting() bool { return s.record != nil && s.record.died != 0 && s.stamp == s.newest }

// remote reports whether all of the entity is as the server sent it.
func (s *sprite) remote() bool {
	return (s.style == interpolated || s.style == direct) && s.record != nil && !s.scribbled
}

func (s *sprite) String() string {
	if s.record == nil {
		return fmt.Sprintf("a %s entity with no key", s.style)
	}
	return fmt.Sprintf("entity %d (%s, as of tick %d)", s.record.key, s.style, s.stamp)
}

// screen is what a game would draw.
type screen struct {
	sprites []*sprite
	frame   int
	// zone is the one whose states it has shown since the tick turnedAt.
	zone     int
	turnedAt aether.Tick
}

func (sc *screen) of(e ecs.Entity) *sprite {
	for _, s := range sc.sprites {
		if s.entity == e {
			return s
		}
	}
	return nil
}

func (sc *screen) withKey(k key) *sprite {
	for _, s := range sc.sprites {
		if s.record != nil && s.record.key == k {
			return s
		}
	}
	return nil
}

func (g *game) styleOf(e ecs.Entity) style {
	switch {
	case g.net.IsServer():
		return served
	case g.driverOf(e) == g.net.ClientID():
		return driven
	case g.world.Has(e, g.predicted):
		return predicted
	case g.world.Has(e, g.interpolated):
		return interpolated
	}
	return direct
}

func (sc *screen) draw(g *game, t *truth, now aether.Tick) {
	if !g.net.HasPlayer() {
		return
	}
	sc.frame++
	zone, _ := g.net.HomeZone()
	turned := zone != sc.zone
	if turned {
		sc.zone, sc.turnedAt = zone, now
	}
	decay := math.Exp(-gentleDecay * g.app.Delta().Seconds())
	if g.net.State() == aether.Disconnected {
		decay = 1 // the last frame of a session is a still
	}
	filter := ecs.All(g.networked).Without(g.ballast.ID())
	for query := g.world.Query(&filter); query.Next(); {
		e := query.Entity()
		s := sc.of(e)
		if s == nil {
			s = &sprite{entity: e}
			sc.sprites = append(sc.sprites, s)
		}
		stamp, style, owned, dormant := valueOf(g.stamp.Get(e)), g.styleOf(e), g.net.Owns(e), query.Has(g.dormant)
		s.state, s.record, s.stamp = g.read(e), t.of(stamp.Key), aether.Tick(stamp.Tick)
		s.visual, _ = g.body.Visual(e)
		stamp, _ = g.stamp.Confirmed(e)
		s.newest = aether.Tick(stamp.Tick)
		s.easing *= decay
		if style != s.style || owned != s.owned || dormant != s.dormant {
			s.since, s.easing = now, math.Abs(s.visual.X-s.Body.X)
		}
		if turned {
			s.since = now
		}
		s.style, s.owned, s.dormant, s.disabled, s.frame = style, owned, dormant, query.Has(g.disabled), sc.frame
	}
	sc.sprites = slices.DeleteFunc(sc.sprites, func(s *sprite) bool { return s.frame != sc.frame })
}
