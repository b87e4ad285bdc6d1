package replica

import (
	"slices"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// State is what the server said of an entity at one tick.
type State struct {
	store.Row
	Tick netid.Tick
	// RestUntil is the last tick at which the entity still stood as it had before, or zero.
	RestUntil netid.Tick
	// Late is by how many ticks the values of a frozen entity are older than the snapshot that brought them.
	Late     netid.Tick
	Strategy wire.Strategy
	Pace     uint8
}

// Replica is a client's record of one entity, kept apart from the world so that game code cannot spoil a baseline.
type Replica struct {
	ID netid.ID
	// States are in the order of their ticks. There is always one.
	States []*State
	// Since is the first tick since the entity was last shown, and Gone the tick of its despawn, or zero.
	Since, Gone netid.Tick
	Delay       wire.Delay

	handle uint32
	// changed and buried say that the set lists it among those.
	changed, buried bool
}

// Newest returns the confirmed state.
func (r *Replica) Newest() *State { return r.States[len(r.States)-1] }

// Before returns the index of the last state at or before tick, or -1.
func (r *Replica) Before(tick netid.Tick) int {
	i := len(r.States) - 1
	for i >= 0 && r.States[i].Tick > tick {
		i--
	}
	return i
}

// At returns the state of exactly one tick, or nil. The replica may be nil.
func (r *Replica) At(tick netid.Tick) *State {
	if r == nil {
		return nil
	}
	if i := r.Before(tick); i >= 0 && r.States[i].Tick == tick {
		return r.States[i]
	}
	return nil
}

// insert stores a state, and drops those before keep but for the last of them.
func (r *Replica) insert(pool *statePool, state *State, keep netid.Tick) {
	at := r.Before(state.Tick)
	if at >= 0 && r.States[at].Tick == state.Tick {
		pool.put(state)
		return
	}
	r.States = slices.Insert(r.States, at+1, state)
	stale := max(0, len(r.States)-wire.MaxStates)
	for stale+2 < len(r.States) && r.States[stale+1].Tick < keep {
		stale++
	}
	for _, old := range r.States[:stale] {
		pool.put(old)
	}
	r.States = slices.Delete(r.States, 0, stale)
}

// Shown returns the last state at or before tick, or else the first.
func (r *Replica) Shown(tick netid.Tick) *State { return r.States[max(0, r.Before(tick))] }
