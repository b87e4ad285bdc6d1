package replication

import (
	"math/bits"

	"github.com/aethernet-go/aether/netid"
)

// handleMap finds a view's handle for an ID. A view's map is cold at each send,
// and this one takes one cache miss where Go's takes three.
type handleMap struct {
	entries []handleEntry
	count   int
}

type handleEntry struct {
	id     netid.ID
	handle uint32
}

// home scatters IDs, which only the server chooses.
func (m *handleMap) home(id netid.ID) int {
	high, _ := bits.Mul64(uint64(id)*0x9e3779b97f4a7c15, uint64(len(m.entries)))
	return int(high)
}

// place returns where an ID is, or would go.
func (m *handleMap) place(id netid.ID) int {
	at := m.home(id)
	for m.entries[at].id != id && m.entries[at].id != 0 {
		at = (at + 1) & (len(m.entries) - 1)
	}
	return at
}

func (m *handleMap) get(id netid.ID) (uint32, bool) {
	if m.count == 0 {
		return 0, false
	}
	entry := m.entries[m.place(id)]
	return entry.handle, entry.id != 0
}

func (m *handleMap) put(id netid.ID, handle uint32) {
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

// remove takes out an ID that is there, and closes the gap so that no search stops short.
func (m *handleMap) remove(id netid.ID) {
	mask, gap := len(m.entries)-1, m.place(id)
	for at := (gap + 1) & mask; m.entries[at].id != 0; at = (at + 1) & mask {
		if (at-m.home(m.entries[at].id))&mask >= (at-gap)&mask {
			m.entries[gap], gap = m.entries[at], at
		}
	}
	m.entries[gap] = handleEntry{}
	m.count--
}
