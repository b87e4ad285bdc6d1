//go:build !js

package fleet

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether"
)

func TestAuditFindsWhatWasLostOrDuplicated(t *testing.T) {
	hero := func(birth, steps uint32, items ...uint64) []*character {
		return []*character{{Hero{1, birth, steps}, items}}
	}
	in := func(node int, c []*character) event {
		return event{What: entered, Room: roomName(node), node: node, Characters: c}
	}
	out := event{What: left, Room: roomName(1), node: 1, Characters: hero(7, 9, 1, 2)}
	count := event{What: census, Characters: hero(7, 9, 1, 2)}
	orphan := event{What: census, Characters: []*character{{Items: []uint64{2}}}}
	crowded := in(2, hero(7, 9, 1, 2))
	crowded.Present = 3

	for name, c := range map[string]struct {
		victim int
		events []event
		want   Result
	}{
		"a transfer":         {0, []event{out, in(2, hero(7, 9, 1, 2)), count}, Result{Transfers: 1}},
		"an older save":      {0, []event{out, in(2, hero(7, 5, 1, 2)), count}, Result{Lost: 1}},
		"a new character":    {0, []event{out, in(2, hero(8, 9, 1, 2)), count}, Result{Lost: 1}},
		"a missing item":     {0, []event{out, in(2, hero(7, 9, 1)), count}, Result{Lost: 1}},
		"in no room":         {0, []event{out}, Result{Lost: 1}},
		"in two rooms":       {0, []event{in(2, hero(7, 9, 1, 2)), count}, Result{Duplicated: 1}},
		"an item left over":  {0, []event{count, orphan}, Result{Duplicated: 1}},
		"too many":           {0, []event{out, crowded, count}, Result{Transfers: 1, Overfilled: 1}},
		"a crash":            {1, []event{in(2, hero(7, 5, 1, 2)), count}, Result{Restored: 1}},
		"a crash, and worse": {1, []event{in(2, hero(7, 4, 1, 2)), count}, Result{Lost: 1}},
	} {
		events := append([]event{in(1, hero(7, 5, 1, 2))}, c.events...)
		for i := range events {
			events[i].At = time.Unix(int64(10+i), 0)
		}
		a := audit{seats: 2, clients: 1, victim: c.victim, killedAt: time.Unix(10, 1)}
		assert.Equal(t, c.want, a.count(events), name)
	}
}

func TestRecoveryWaitsForRoomsAndThenForPlayers(t *testing.T) {
	at := func(second int64, what string, node int, player aether.ClientID) event {
		return event{What: what, Room: "a", node: node, At: time.Unix(second, 0), Characters: []*character{{Hero: Hero{Whose: player}}}}
	}
	events := []event{at(1, started, 1, 0), at(2, entered, 1, 7), at(2, entered, 2, 8), at(2, entered, 2, 9),
		at(12, left, 2, 8), at(25, started, 2, 0), at(26, entered, 2, 7), at(26, left, 2, 9), at(27, entered, 2, 8)}
	a := audit{victim: 1, killedAt: time.Unix(10, 0)}
	_, done := a.recovery(events[:8])
	assert.False(t, done)
	took, _ := a.recovery(events)
	assert.Equal(t, 17*time.Second, took)
}
