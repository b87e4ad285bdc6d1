package priority

import (
	"cmp"
	"slices"

	"github.com/aethernet-go/aether/replication/ledger"
)

// Scratch is the memory that one goroutine reuses for the clients that it chooses for.
type Scratch struct {
	overdue []*unit
	ranking ranking
	chosen  []ledger.Update
}

// Choose returns the updates that are worth most and fit in room bits, and leaves the rest waiting.
// size gives the bits that some updates take together.
func (a *Accumulator) Choose(s *Scratch, room int, size func([]ledger.Update) int) []ledger.Update {
	if !a.ranked {
		a.rank()
	}
	due, units, left := a.ledger.Due(), a.units, room
	take := func(u *unit) bool {
		bits := size(due[u.first : u.first+u.length])
		u.taken = bits <= left
		if u.taken {
			left -= bits
		}
		return u.taken
	}

	// On a link so thin that the client's own entities use it up, they go less often.
	starving := slices.ContainsFunc(units, func(u unit) bool { return u.waited >= starvation })
	s.overdue, s.ranking = s.overdue[:0], s.ranking[:0]
	for i := range units {
		if u := &units[i]; u.waited >= patience {
			s.overdue = append(s.overdue, u)
		} else if u.urgent && left > room/2 && (!starving || u.waited >= ownPatience) {
			take(u)
		}
		s.ranking = append(s.ranking, &units[i])
	}
	// Nothing starves: what has waited too long comes next, with up to three quarters of the room.
	slices.SortStableFunc(s.overdue, func(a, b *unit) int { return cmp.Compare(b.waited, a.waited) })
	// Stopping at the first that does not fit lets room build up for it.
	fits := true
	for i := 0; fits && i < len(s.overdue) && left > room/4; i++ {
		fits = take(s.overdue[i])
	}
	// A heap, since few of many are taken.
	rest := s.ranking
	for i := len(rest)/2 - 1; i >= 0; i-- {
		rest.sink(i)
	}
	for fits && len(rest) > 0 && (rest[0].taken || take(rest[0])) {
		rest[0], rest = rest[len(rest)-1], rest[:len(rest)-1]
		rest.sink(0)
	}

	// In the order of their handles, updates need the shortest headers. Urgent ones go first, where a misjudged size cannot push them out.
	s.chosen = s.chosen[:0]
	for _, urgent := range [...]bool{true, false} {
		for i := range units {
			if u := &units[i]; u.taken && u.urgent == urgent {
				s.chosen = append(s.chosen, due[u.first:u.first+u.length]...)
			} else if !u.taken && urgent && !a.ledger.Spawning(due[u.first].Handle) {
				a.refused = max(a.refused, u.priority)
			}
		}
	}
	a.shelve(s)
	return s.chosen
}

// spareSpawns is how many unsent spawns stay in the ranking, besides twice as many as were just chosen.
const spareSpawns = 64

// shelve leaves out of the next rankings the spawns that they would not reach, the best first.
func (a *Accumulator) shelve(s *Scratch) {
	due, keep, unsent, count := a.ledger.Due(), spareSpawns+2*len(s.chosen), s.overdue[:0], 0
	for i := range a.units {
		u := &a.units[i]
		if !u.taken && !u.urgent && !slices.ContainsFunc(due[u.first:u.first+u.length], func(u ledger.Update) bool { return !a.ledger.Unsent(u) }) {
			unsent, count = append(unsent, u), count+int(u.length)
		}
	}
	a.ledger.Restock(keep - count)
	if count < 8*keep {
		return
	}
	slices.SortStableFunc(unsent, func(a, b *unit) int { return cmp.Compare(b.priority, a.priority) })
	for _, u := range unsent {
		if keep < 0 {
			a.ledger.Shelve(due[u.first : u.first+u.length])
		}
		keep -= int(u.length)
	}
}

// ranking is a heap with the highest priority on top.
type ranking []*unit

func (r ranking) sink(at int) {
	for child := 2*at + 1; child < len(r); at, child = child, 2*child+1 {
		if child+1 < len(r) && r[child+1].priority > r[child].priority {
			child++
		}
		if r[child].priority <= r[at].priority {
			return
		}
		r[at], r[child] = r[child], r[at]
	}
}
