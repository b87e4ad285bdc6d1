package replica

import (
	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/replication/store"
)

// statePool reuses states, and counts the memory of those in use.
type statePool struct {
	spare []*State
	bytes int
	blobs map[*byte]int // how many states share each blob's data
}

const stateOverhead, shortRow = 160, 8

func (p *statePool) get(shape *store.Shape) *State {
	p.bytes += stateOverhead + 8*shape.Lanes
	n := len(p.spare)
	if n == 0 {
		return newState(shape)
	}
	s := p.spare[n-1]
	p.spare = p.spare[:n-1]
	if s.Shape != shape {
		if cap(s.Lanes) < shape.Lanes || cap(s.Lanes) > 2*shape.Lanes+16 {
			return newState(shape)
		}
		s.Row = store.Row{Shape: shape, Lanes: s.Lanes[:shape.Lanes], Blobs: buffer.Resize(s.Blobs, len(shape.Blobs))}
	}
	s.RestUntil, s.Late, s.Next, s.Guessed, s.Chained = 0, 0, nil, false, false
	return s
}

// newState keeps a short row beside its state, which spares a cache miss at each reading.
func newState(shape *store.Shape) *State {
	row := store.Row{Shape: shape, Blobs: make([]*store.Blob, len(shape.Blobs))}
	if shape.Lanes > shortRow {
		row.Lanes = make([]int64, shape.Lanes)
		return &State{Row: row}
	}
	both := new(struct {
		State
		lanes [shortRow]int64
	})
	row.Lanes = both.lanes[:shape.Lanes]
	both.Row = row
	return &both.State
}

func (p *statePool) put(s *State) {
	if len(s.Blobs) > 0 {
		p.countBlobs(s, -1)
		clear(s.Blobs)
	}
	p.bytes -= stateOverhead + 8*len(s.Lanes)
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
