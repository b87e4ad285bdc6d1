package idmap

import (
	"math/bits"

	"github.com/aethernet-go/aether/netid"
)

// Handles finds a client's handle for an ID. A client's map is cold at each send,
// and this one takes one cache miss where Go's takes three.
type Handles struct {
	entries []handleEntry
	count   int
}

type handleEntry struct {
	id     netid.ID
	handle uint32
}

// home scatters IDs, which only the server chooses.
func (m *Handles) home(id netid.ID) int {
	high, _ := bits.Mul64(uint64(id)*0x9e3779b97f4a7c15, uint64(len(m.entries)))
	return int(high)
}

// place returns where an ID is, or would go.
func (m *Handles) place(id netid.ID) int {
	at := m.home(id)
	for m.entries[at].id != id && m.entries[at].id != 0 {
		at = (at + 1) & (len(m.entries) - 1)
	}
	return at
}

// Get returns an ID's handle.
func (m *Handles) Get(id netid.ID) (uint32, bool) {
	if m.count == 0 {
		return 0, false
	}
	entry := m.entries[m.place(id)]
	return entry.handle, entry.id != 0
}

// Put gives an ID a handle.
func (m *Handles) Put(id netid.ID, handle uint32) {
	if old := m.entries; 3*m.count >= 2*len(old) {
		m.entries = make([]handleEntry, max(16, 2*len(old)))
		for _, entry := range old {
			m.entries[m.place(entry.id)] = entry
		}
	}
	at := m.place(id)
	if m.entries[at].id == 0 {
		m.count++
	}
	m.entries[at] = handleEntry{id, handle}
}

// Remove takes out an ID that is there, and closes the gap so that no search stops short.
func (m *Handles) Remove(id netid.ID) {
	mask, gap := len(m.entries)-1, m.place(id)
	for at := (gap + 1) & mask; m.entries[at].id != 0; at = (at + 1) & mask {
		if (at-m.home(m.entries[at].id))&mask >= (at-gap)&mask {
			m.entries[gap], gap = m.entries[at], at
		}
	}
	m.entries[gap] = handleEntry{}
	m.count--
}
