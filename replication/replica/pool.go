package replica

import (
	"slices"

	"github.com/aethernet-go/aether/replication/store"
)

// statePool reuses states, and counts the memory of those in use.
type statePool struct {
	spare []*State
	bytes int
	blobs map[*byte]int // how many states share each blob's data
}

const stateOverhead = 128

func (p *statePool) get(shape *store.Shape) *State {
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
	*s = State{Row: store.Row{Shape: shape, Lanes: slices.Grow(lanes, shape.Lanes)[:shape.Lanes], Blobs: slices.Grow(blobs, len(shape.Blobs))[:len(shape.Blobs)]}}
	p.bytes += stateOverhead + 8*shape.Lanes
	return s
}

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
		p.blobs[key] += change
		if before == 0 || before+change == 0 {
			p.bytes += change * len(blob.Data)
		}
		if before+change == 0 {
			delete(p.blobs, key)
		}
	}
}
