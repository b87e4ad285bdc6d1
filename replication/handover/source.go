package handover

import (
	"bytes"
	"iter"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/diff"
)

// patchFrom is the shortest record that is worth sending as a patch.
const patchFrom = 32

// Source is a host's copy of its match, and writes what keeps an heir's the same. What it returns is valid until the next call.
type Source struct {
	held   Copy
	out    bitio.Writer
	finder diff.Finder
	// last is the ID of the last record that was written.
	last uint64
}

// Size returns what the copy counts for against MaxCopy.
func (s *Source) Size() int { return s.held.Size() }

// Bytes returns about how long Whole is.
func (s *Source) Bytes() int { return s.held.bytes }

// Update takes the match, all of its sessions, and those of its entities that may have changed, of which an empty one is gone.
// It returns the change since the last call.
func (s *Source) Update(match Match, sessions Records, entities iter.Seq2[uint64, []byte]) []byte {
	c := &s.held
	if c.Entities == nil {
		c.Entities, c.Sessions = Records{}, Records{}
	}
	c.Match = match
	s.begin(false)
	for id, record := range entities {
		s.change(c.Entities, id, record)
	}
	s.endList()
	for _, id := range c.Sessions.IDs() {
		if sessions[id] == nil {
			s.change(c.Sessions, id, nil)
		}
	}
	for _, id := range sessions.IDs() {
		s.change(c.Sessions, id, sessions[id])
	}
	s.endList()
	return s.out.Bytes()
}

// Whole returns all of the copy, for an heir who lacks an earlier change.
func (s *Source) Whole() []byte {
	s.begin(true)
	for _, records := range []Records{s.held.Entities, s.held.Sessions} {
		for _, id := range records.IDs() {
			s.write(id, nil, records[id])
		}
		s.endList()
	}
	return s.out.Bytes()
}

func (s *Source) begin(whole bool) {
	s.out.Reset()
	s.out.Bool(whole)
	s.held.write(&s.out)
}

func (s *Source) endList() {
	s.out.Bool(false)
	s.last = 0
}

func (s *Source) change(in Records, id uint64, record []byte) {
	old := in[id]
	if bytes.Equal(old, record) {
		return
	}
	s.write(id, old, record)
	if len(old) == len(record) {
		copy(old, record)
	} else {
		s.held.put(in, id, old, bytes.Clone(record))
	}
}

func (s *Source) write(id uint64, old, record []byte) {
	s.out.Bool(true)
	s.out.Sized(bitio.Zigzag(int64(id - s.last)))
	s.last = id
	if s.out.Bool(min(len(old), len(record)) >= patchFrom) {
		diff.WriteData(&s.out, s.finder.Find(old, record, 1), record, 1)
	} else {
		s.out.Block(record)
	}
}
