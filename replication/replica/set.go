package replica

import (
	"slices"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// MaxMemory bounds the bytes of state that a server can make a client hold.
const MaxMemory = 1 << 30

// graveTicks is how long a late snapshot or frame may still need a despawned entity's states.
const graveTicks = 64

// slot is what a handle names. last outlives the entity, so that no late packet brings it back.
type slot struct {
	replica *Replica
	last    netid.Tick
}

// Set holds a client's replicas, by handle and by ID.
type Set struct {
	// KeepFrom is the oldest tick that may still be drawn.
	KeepFrom netid.Tick

	interval int
	pool     statePool
	slots    []slot
	replicas map[netid.ID]*Replica
	changed  []*Replica
	graves   []*Replica
	// fetched keeps the compiler from dropping reads that only warm the cache.
	fetched int64
}

// NewSet returns an empty set, for a server that sends every interval ticks.
func NewSet(interval int) *Set {
	return &Set{interval: interval, replicas: map[netid.ID]*Replica{}, pool: statePool{blobs: map[*byte]int{}}}
}

// Interval returns the ticks from one send to the next.
func (s *Set) Interval() int { return s.interval }

// Clear forgets every entity.
func (s *Set) Clear() { *s = *NewSet(s.interval) }

// Resume follows the loss of a connection, after which each delay settles with the next update, as the server's copy does.
func (s *Set) Resume() {
	for _, r := range s.replicas {
		r.resumed = true
	}
}

// ByID returns the record of an entity, or nil.
func (s *Set) ByID(id netid.ID) *Replica { return s.replicas[id] }

// ByHandle returns the record that a handle names, or nil.
func (s *Set) ByHandle(handle uint32) *Replica {
	if int(handle) < len(s.slots) {
		return s.slots[handle].replica
	}
	return nil
}

// EachState visits every state that is held.
func (s *Set) EachState(visit func(*State)) {
	for _, r := range s.replicas {
		for _, state := range r.States {
			visit(state)
		}
	}
}

// NewState returns a state to fill in, and then to Hold.
func (s *Set) NewState(shape *store.Shape) *State { return s.pool.get(shape) }

// Trim frees the states that a replica no longer needs. Just before NewState, that reuses one which is in the cache already.
func (s *Set) Trim(r *Replica) {
	if r != nil {
		r.trim(&s.pool)
	}
}

// Hold counts a state's memory, and reports whether all is still within MaxMemory. Commit or Drop must follow.
func (s *Set) Hold(state *State) bool {
	s.pool.countBlobs(state, 1)
	return s.pool.bytes <= MaxMemory
}

// Drop gives back a state that will not be committed.
func (s *Set) Drop(state *State) { s.pool.put(state) }

// Update is one entity's part of a snapshot.
type Update struct {
	Handle uint32
	ID     netid.ID
	State  *State // nil for a despawn
	// Keep is the oldest tick that a later update may have as a baseline.
	Keep netid.Tick
}

// Commit stores an update from the snapshot of a tick.
func (s *Set) Commit(u Update, tick netid.Tick) {
	s.slots = buffer.Grow(s.slots, int(u.Handle)+1)
	slot := &s.slots[u.Handle]
	r, news := slot.replica, tick > slot.last
	slot.last = max(slot.last, tick)
	if u.State == nil {
		if news && r != nil {
			s.bury(r, tick)
		}
		return
	}
	if r == nil || r.ID != u.ID {
		if !news {
			s.pool.put(u.State)
			return
		}
		r = s.install(u, tick)
	}
	back, pace := news && r.Gone != 0, u.State.Pace
	if back {
		r.Since, r.Gone, r.Delay = tick, 0, wire.Delay{}
	}
	if news {
		if r.Delay.Set(tick, pace, s.interval); r.resumed {
			r.Delay.Settle(tick)
			r.resumed, r.Watched = false, false
		}
	}
	if u.Keep == 0 && u.State.RestUntil == 0 && len(r.States) > 0 && news && r.Delay.LooksLikeRest(r.Newest().Tick, tick, pace, s.interval) {
		u.State.RestUntil, u.State.Guessed = tick-1, true
	}
	routine := r.insert(&s.pool, u.State)
	drawn := s.KeepFrom - min(s.KeepFrom, r.Delay.Longest(s.KeepFrom)+1)
	full := len(r.States) > wire.MaxStates
	if r.keep = min(u.Keep, drawn); full || !routine {
		r.trim(&s.pool)
	}
	if full || back || !routine || !r.Watched {
		s.notice(r)
	}
}

// Changed returns the replicas that have had news since the last call, until the next Commit.
func (s *Set) Changed() []*Replica {
	changed := s.changed
	for _, r := range changed {
		r.changed = false
	}
	s.changed = changed[:0]
	return changed
}

// install gives a handle to an entity that is new, or was shown before under another.
func (s *Set) install(u Update, tick netid.Tick) *Replica {
	if old := s.slots[u.Handle].replica; old != nil {
		s.bury(old, tick)
	}
	r := s.replicas[u.ID]
	if r == nil {
		r = &Replica{ID: u.ID, Since: tick}
		s.replicas[u.ID] = r
	} else {
		s.vacate(r)
	}
	r.handle, s.slots[u.Handle].replica = u.Handle, r
	return r
}

func (s *Set) vacate(r *Replica) {
	if slot := &s.slots[r.handle]; slot.replica == r {
		slot.replica = nil
	}
}

func (s *Set) bury(r *Replica, tick netid.Tick) {
	if r.Gone == 0 {
		r.Gone = tick
		s.notice(r)
	}
	if !r.buried {
		r.buried, s.graves = true, append(s.graves, r)
	}
}

func (s *Set) notice(r *Replica) {
	if !r.changed {
		r.changed = true
		s.changed = append(s.changed, r)
	}
}

// Sweep frees the despawned replicas that no late snapshot needs and that are not in use.
func (s *Set) Sweep(now netid.Tick, inUse func(netid.ID) bool) {
	s.graves = slices.DeleteFunc(s.graves, func(r *Replica) bool {
		if r.Gone == 0 || s.replicas[r.ID] != r {
			r.buried = false
			return true
		}
		if r.Gone+graveTicks > now || r.changed || inUse(r.ID) {
			return false
		}
		s.vacate(r)
		delete(s.replicas, r.ID)
		for _, state := range r.States {
			s.pool.put(state)
		}
		return true
	})
}

// Prefetch reads what the next updates of some handles will. With no branch between the reads, the processor waits for their cache misses together.
func (s *Set) Prefetch(handles []uint32) {
	var found [PrefetchBatch][]*State
	n, sum := 0, int64(0)
	for _, handle := range handles[:min(len(handles), PrefetchBatch)] {
		if r := s.ByHandle(handle); r != nil && len(r.States) > 2 {
			found[n], sum, n = r.States, sum+int64(r.handle), n+1
		}
	}
	var states [PrefetchBatch][5]*State
	for i, all := range found[:n] {
		states[i] = [...]*State{all[0], all[2], all[len(all)-3], all[len(all)-2], all[len(all)-1]}
	}
	for i := range states[:n] {
		for _, state := range &states[i] {
			sum += state.Touch()
		}
	}
	s.fetched += sum
}

// PrefetchBatch is how many handles Prefetch takes at a time.
const PrefetchBatch = 16
