package replication

import (
	"slices"

	"github.com/aethernet-go/aether/netid"
)

// State is what the server said of an entity at one tick.
type State struct {
	Row
	Tick netid.Tick
	// RestUntil is the last tick at which the entity still stood as it had before, or zero.
	RestUntil netid.Tick
	Strategy  Strategy
	Pace      uint8
}

// Replica is a client's record of one entity, kept apart from the world so that game code cannot spoil a baseline.
type Replica struct {
	ID netid.ID
	// States are in the order of their ticks. There is always one.
	States []*State
	// Since is the first tick since the entity was last shown, and Gone the tick of its despawn, or zero.
	Since, Gone netid.Tick
	Delay       Delay

	handle uint32
	// changed and buried say that the reader lists it among those.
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

func (r *Replica) at(tick netid.Tick) *State {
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
	stale := max(0, len(r.States)-maxStates)
	for stale+2 < len(r.States) && r.States[stale+1].Tick < keep {
		stale++
	}
	for _, old := range r.States[:stale] {
		pool.put(old)
	}
	r.States = slices.Delete(r.States, 0, stale)
}

// statePool reuses states, and counts the memory of those in use.
type statePool struct {
	spare []*State
	bytes int
	blobs map[*byte]int // how many states share each blob's data
}

const stateOverhead = 128

func (p *statePool) get(shape *Shape) *State {
	var s *State
	if n := len(p.spare); n > 0 {
		s, p.spare = p.spare[n-1], p.spare[:n-1]
	} else {
		s = new(State)
	}
	lanes, blobs := s.Lanes[:0], s.Blobs[:0]
	if cap(lanes) > 2*shape.Lanes+16 {
		lanes = nil
	}
	*s = State{Row: Row{shape, slices.Grow(lanes, shape.Lanes)[:shape.Lanes], slices.Grow(blobs, len(shape.Blobs))[:len(shape.Blobs)]}}
	p.bytes += stateOverhead + 8*shape.Lanes
	return s
}

// hold counts a state's blobs, once it has been read.
func (p *statePool) hold(s *State) { p.countBlobs(s, 1) }

func (p *statePool) put(s *State) {
	p.countBlobs(s, -1)
	p.bytes -= stateOverhead + 8*len(s.Lanes)
	clear(s.Blobs)
	p.spare = append(p.spare, s)
}

func (p *statePool) countBlobs(s *State, change int) {
	for _, blob := range s.Blobs {
		if blob == nil || len(blob.Data) == 0 {
			continue
		}
		p.bytes += change * 8 * len(blob.Refs)
		key := &blob.Data[0]
		before := p.blobs[key]
		if p.blobs[key] += change; before == 0 || before+change == 0 {
			p.bytes += change * len(blob.Data)
		}
		if before+change == 0 {
			delete(p.blobs, key)
		}
	}
}
