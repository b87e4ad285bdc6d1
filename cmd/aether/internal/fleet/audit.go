//go:build !js

package fleet

import (
	"slices"
	"time"

	"github.com/aethernet-go/aether"
)

// What a process reports.
const (
	ready   = "ready"
	leading = "leading"
	started = "started"
	entered = "entered"
	left    = "left"
	census  = "census"
)

// event is one line of a process's output. All are on one machine, so their times compare.
type event struct {
	What, Room, Text string
	At               time.Time
	Present          int
	Characters       []*character
	Zone             *zoneState
	node             int
}

// audit reads what the rooms found in the characters. It asks the cluster nothing.
type audit struct {
	seats, clients int
	// killedAt is zero until the node numbered victim has been killed.
	killedAt time.Time
	victim   int
}

// stay is a character's time in one room. out is nil until it has left.
type stay struct {
	node    int
	room    string
	in, out *character
}

func (a *audit) count(events []event) (r Result) {
	stays, heroes, items := map[aether.ClientID]*stay{}, map[aether.ClientID]int{}, map[uint64]int{}
	for _, e := range inOrder(events) {
		for _, c := range e.Characters {
			last := stays[c.Whose]
			switch e.What {
			case entered:
				if e.Present > a.seats {
					r.Overfilled++
				}
				if last != nil {
					a.compare(last, e, &r)
				}
				stays[c.Whose] = &stay{node: e.node, room: e.Room, in: c}
			case left:
				if last != nil && last.node == e.node && last.room == e.Room {
					last.out = c
				}
			case census:
				heroes[c.Whose]++
				for _, item := range c.Items {
					items[item]++
				}
			}
		}
	}
	for id := range aether.ClientID(a.clients) {
		last := stays[id+1]
		if last == nil || heroes[id+1] == 0 || slices.ContainsFunc(last.in.Items, func(item uint64) bool { return items[item] == 0 }) {
			r.Lost++
		}
		r.Duplicated += max(heroes[id+1]-1, 0)
	}
	for _, copies := range items {
		r.Duplicated += copies - 1
	}
	return r
}

// compare holds a character that enters a room to what it was in the last. The killed node takes with it what it had not saved.
func (a *audit) compare(last *stay, e event, r *Result) {
	now, crashed := e.Characters[0], last.node == a.victim && !a.killedAt.IsZero() && e.At.After(a.killedAt)
	switch {
	case now.Birth != last.in.Birth || !slices.Equal(now.Items, last.in.Items) || now.Steps < last.in.Steps:
		r.Lost++
	case crashed:
		r.Restored++
	case last.out == nil:
		r.Duplicated++
	case now.Steps < last.out.Steps:
		r.Lost++
	case last.room != e.Room:
		r.Transfers++
	}
}

// recovery returns the time from the kill until each room of that node had started again, and all who were then in no room had entered one.
func (a *audit) recovery(events []event) (took time.Duration, done bool) {
	orphans, outside := map[string]bool{}, map[aether.ClientID]bool{}
	for _, e := range inOrder(events) {
		switch {
		case e.What == started && e.node == a.victim:
			orphans[e.Room] = true
		case e.What == started:
			delete(orphans, e.Room)
		case e.What == entered && e.node != a.victim:
			delete(outside, e.Characters[0].Whose)
		case (e.What == entered || e.What == left) && (len(orphans) > 0 || e.At.Before(a.killedAt)):
			outside[e.Characters[0].Whose] = true
		}
		if e.At.After(a.killedAt) && len(orphans)+len(outside) == 0 {
			return e.At.Sub(a.killedAt), true
		}
	}
	return 0, false
}

func inOrder(events []event) []event {
	return slices.SortedStableFunc(slices.Values(events), func(x, y event) int { return x.At.Compare(y.At) })
}
