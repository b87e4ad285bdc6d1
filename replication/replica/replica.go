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
	// Late is by how many ticks the values of a frozen entity, or of a predicted ghost, are older than the snapshot that brought them.
	Late netid.Tick
	// Next is the state after this one, if that is routine: only floats differ, and nothing came between.
	Next     *State
	Strategy wire.Strategy
	Pace     uint8
	// Guessed says that RestUntil comes from silence alone, so it gives no speed.
	Guessed bool
	// Chained says that it has blobs and came in a frame. Age is then that of its newest baseline, or zero.
	Chained bool
	Age     uint32
}

// Confirms returns the tick of a prediction that the state stands for.
func (s *State) Confirms() netid.Tick {
	if s.Pace == wire.FrozenPace {
		return s.Tick
	}
	return s.Tick - s.Late
}

// Touch reads each of the cache lines of a state with a short row.
func (s *State) Touch() int64 {
	if n := len(s.Lanes); n > 0 {
		return int64(s.Tick) + s.Lanes[0] + s.Lanes[n-1]
	}
	return 0
}

// Alike reports whether two states differ in nothing but what is blended. They may come from different servers.
func (s *State) Alike(other *State) bool {
	return s.Shape.Mask == other.Shape.Mask && s.Shape.Owner == other.Shape.Owner && s.Strategy == other.Strategy &&
		!slices.ContainsFunc(s.Shape.Stepped, func(lane int32) bool { return s.Lanes[lane] != other.Lanes[lane] }) &&
		slices.EqualFunc(s.Blobs, other.Blobs, func(a, b *store.Blob) bool { return a.Equal(b.Payload) })
}

// leadsTo reports whether the next state is routine.
func (s *State) leadsTo(next *State) bool {
	if s.Shape != next.Shape || s.Strategy != next.Strategy || s.Pace != next.Pace || next.RestUntil != 0 {
		return false
	}
	for _, lane := range s.Shape.Stepped {
		if s.Lanes[lane] != next.Lanes[lane] {
			return false
		}
	}
	return slices.Equal(s.Blobs, next.Blobs)
}

// Replica is a client's record of one entity, kept apart from the world so that game code cannot spoil a baseline.
type Replica struct {
	ID netid.ID
	// States are in the order of their ticks. There is always one.
	States []*State
	// Since is the first tick since the entity was last shown, and Gone the tick of its despawn, or zero.
	Since, Gone netid.Tick
	Delay       wire.Delay
	// Watched says that its reader looks at it on every frame, and need not be told of a routine state.
	Watched bool

	// room is the array in which States slides along.
	room []*State
	// keep is the oldest tick that its last update left in use.
	keep   netid.Tick
	handle uint32
	// changed and buried say that the set lists it among those.
	changed, buried bool
	// resumed says that it has had no update since the connection was lost.
	resumed bool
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

// Confirming returns a state that Confirms a tick, or nil. The replica may be nil.
func (r *Replica) Confirming(tick netid.Tick) *State {
	if r == nil {
		return nil
	}
	for i := r.Before(tick - 1); i+1 < len(r.States) && r.States[i+1].Confirms() <= tick; i++ {
		if r.States[i+1].Confirms() == tick {
			return r.States[i+1]
		}
	}
	return nil
}

// Anchor follows baselines back from the state of a tick to one that the server knows the client to have.
// If the stream breaks, the server patches blobs from that one or a later one. The replica may be nil.
func (r *Replica) Anchor(tick, settled netid.Tick) netid.Tick {
	if r == nil {
		return 1
	}
	for _, s := range slices.Backward(r.States) {
		if s.Tick != tick {
			continue
		}
		if !s.Chained || s.Tick <= settled {
			return tick
		}
		tick -= netid.Tick(s.Age)
	}
	return 1
}

// insert stores a state, and reports whether it is the newest and routine.
func (r *Replica) insert(pool *statePool, state *State) bool {
	at, n := r.Before(state.Tick), len(r.States)
	if at >= 0 && r.States[at].Tick == state.Tick {
		pool.put(state)
		return false
	}
	if n == cap(r.States) {
		if len(r.room) < n+n/4+1 {
			r.room = make([]*State, 2*n+1)
		}
		r.States = r.room[:copy(r.room, r.States)]
	}
	r.States = append(r.States, state)
	if at+1 < n {
		copy(r.States[at+2:], r.States[at+1:])
		r.States[at+1] = state
	}
	if at < 0 {
		return false
	}
	before := r.States[at]
	if before.Next = nil; at+1 == n && before.leadsTo(state) {
		before.Next = state
	}
	return before.Next != nil
}

// trim drops the states before keep but for the last two, through which a curve may run, and those for which there is no room.
func (r *Replica) trim(pool *statePool) {
	for len(r.States) > wire.MaxStates || len(r.States) > 2 && r.States[2].Tick < r.keep {
		pool.put(r.States[0])
		r.States = r.States[1:]
	}
}

// Shown returns the last state at or before tick, or else the first.
func (r *Replica) Shown(tick netid.Tick) *State { return r.States[max(0, r.Before(tick))] }
