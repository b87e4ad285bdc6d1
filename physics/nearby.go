package physics

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/mlange-42/arche/ecs"
)

// linger is how long a body stays predicted once it is out of reach, so that one at the edge does not flicker between the two times.
const linger = 500 * time.Millisecond

// interest is a client's reason to predict a body that the server has it interpolate.
type interest struct {
	// looked is the round that the boxes are of. stands covers it now, and sweeps until the end of the lookahead.
	looked         uint64
	stands, sweeps Box
	movable        bool
	// ranked is the last round that found it in reach, rankedAt the time of that, and distance how far it was from mattering.
	ranked   uint64
	rankedAt time.Duration
	distance float64
	chosen   bool
}

// nearby chooses, once a frame, the bodies that a client predicts because its predicted ones may touch them.
type nearby[B, S comparable] struct {
	scene     *scene[B, S]
	lookahead float64
	limit     int

	rounds                 uint64
	ranking, chosen, found []*body[B, S]
	state                  B
}

func (n *nearby[B, S]) choose(w *ecs.World) {
	s := n.scene
	n.rounds++
	n.ranking = n.ranking[:0]
	for query := w.Query(s.simulated); query.Next(); {
		if b := s.of(query.Entity()); b != nil && b.collider != nil && (!b.chosen || s.net.Owns(b.entity)) && n.look(b) {
			// What the player's own body may hit comes first.
			if b.distance = s.margin; s.net.Owns(b.entity) {
				b.distance = 0
			}
			b.ranked, n.ranking = n.rounds, append(n.ranking, b)
		}
	}
	anchors := len(n.ranking)
	for i := 0; i < len(n.ranking) && (i < anchors || len(n.ranking)-anchors < 2*n.limit); i++ {
		n.spread(n.ranking[i], i < anchors)
	}
	n.ranking = slices.Delete(n.ranking, 0, anchors)
	n.keepNearest()
}

// look reports whether a body can move, and so is worth predicting.
func (n *nearby[B, S]) look(b *body[B, S]) bool {
	if b.looked != n.rounds {
		b.looked, b.movable = n.rounds, n.scene.estimate(b, &n.state) && b.collider.Activity(&n.state) != Fixed
		if b.movable {
			b.stands, b.sweeps = b.collider.Bounds(&n.state, 0), b.collider.Bounds(&n.state, n.lookahead)
			b.movable = b.sweeps.sound()
		}
	}
	return b.movable
}

// spread ranks the bodies that one may touch. One that is not an anchor reaches only those that it could pass a push on to.
func (n *nearby[B, S]) spread(from *body[B, S], anchor bool) {
	s := n.scene
	reach, distance := from.sweeps.grown(s.margin), from.distance
	if !anchor {
		reach, distance = from.sweeps.grown(2*skin*s.margin), distance+s.margin
	}
	n.found = s.movable.search(n.found[:0], &reach)
	for _, b := range n.found {
		if b.predicted && !b.chosen || !n.look(b) || !b.sweeps.overlaps(&reach) || s.net.ID(b.entity) == 0 {
			continue
		}
		if b.ranked != n.rounds {
			b.ranked, b.rankedAt, b.distance, n.ranking = n.rounds, s.app.Now(), math.Inf(1), append(n.ranking, b)
		}
		b.distance = min(b.distance, distance+from.stands.gap(&b.stands))
	}
}

func (n *nearby[B, S]) keepNearest() {
	s := n.scene
	for _, b := range n.chosen {
		if b.chosen = false; b.ranked == n.rounds && b.rankedAt == s.app.Now() {
			b.distance -= s.margin // a newcomer must be clearly nearer to take its place
		} else if b.ranked != n.rounds && s.app.Now()-b.rankedAt < linger && s.of(b.entity) == b {
			b.distance, n.ranking = maxExtent+(s.app.Now()-b.rankedAt).Seconds(), append(n.ranking, b)
		}
	}
	slices.SortFunc(n.ranking, func(a, b *body[B, S]) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.serial, b.serial))
	})
	n.ranking = n.ranking[:min(len(n.ranking), n.limit)]
	for _, b := range n.ranking {
		b.chosen = true
		s.net.PredictLocally(b.entity, true)
	}
	for _, b := range n.chosen {
		if !b.chosen {
			s.net.PredictLocally(b.entity, false)
		}
	}
	n.chosen, n.ranking = n.ranking, n.chosen
}
