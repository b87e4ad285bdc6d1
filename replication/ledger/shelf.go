package ledger

import (
	"github.com/aethernet-go/aether/internal/deque"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
)

// shelf holds the spawns that the budget will not reach for a while. Ranking them on each send would make a join cost the square of its size.
type shelf struct {
	queue  deque.Deque[shelvedSpawn]
	groups map[store.Slot]bool
	// wanted is how many come back at the next send.
	wanted int
}

type shelvedSpawn struct {
	handle uint32
	group  store.Slot
	shown  netid.Tick
}

// Unsent reports whether an update is the first that the client would hear of an entity.
func (l *Ledger) Unsent(u Update) bool {
	e := &l.entries[u.Handle]
	return e.told == 0 && e.flags&(unknown|revived) == unknown
}

// Shelve keeps the unsent spawn of an entity or group from being due, until those shelved before it have come back.
func (l *Ledger) Shelve(unit []Update) {
	s := &l.shelf
	for _, u := range unit {
		l.entries[u.Handle].flags |= shelved
		s.queue.Push(shelvedSpawn{u.Handle, u.Group, l.details[u.Handle].shown})
	}
	if group := unit[0].Group; group != 0 {
		if s.groups == nil {
			s.groups = map[store.Slot]bool{}
		}
		s.groups[group] = true
	}
}

// Restock says how many shelved spawns the next send has room for. Without it, twice as many come back as last time.
func (l *Ledger) Restock(count int) { l.shelf.wanted = count }

func (l *Ledger) unshelve(count int) {
	s, group, n := &l.shelf, store.Slot(0), 0
	for ; s.queue.Len() > 0 && (n < count || group != 0 && s.queue.At(0).group == group); n++ {
		next := s.queue.Pop()
		group = next.group
		delete(s.groups, group)
		if e := &l.entries[next.handle]; e.flags&shelved != 0 && l.details[next.handle].shown == next.shown {
			e.flags &^= shelved
			l.awake.Set(next.handle)
		}
	}
	s.wanted = 2*n + 1
}
