package netid

import "fmt"

// Tick counts fixed steps since the server started. The first step is tick 1,
// so zero means "never".
type Tick uint64

// ClientID names a player. Zero means nobody, or the server.
type ClientID uint64

// ID names a replicated entity on every machine. From the top it holds a
// 16-bit server prefix, a 24-bit generation and a 24-bit index. An index is
// reused only under a new generation, so an ID never names two entities.
// Zero names none.
type ID uint64

const (
	// MaxIndex is the largest index, and so the most entities a server holds.
	MaxIndex = 1<<24 - 1
	// MaxGeneration is the last generation of an index, which then retires.
	MaxGeneration = 1<<24 - 1
)

// New assembles an ID. Index zero is reserved.
func New(server uint16, generation, index uint32) ID {
	return ID(server)<<48 | ID(generation&MaxGeneration)<<24 | ID(index&MaxIndex)
}

// Server returns the prefix of the server that issued the ID.
func (id ID) Server() uint16 { return uint16(id >> 48) }

// Generation returns how many entities held the index before this one.
func (id ID) Generation() uint32 { return uint32(id>>24) & MaxGeneration }

// Index returns the part of the ID that is unique among living entities.
func (id ID) Index() uint32 { return uint32(id) & MaxIndex }

// String formats the ID as index.generation, behind the prefix if it has one.
func (id ID) String() string {
	if id.Server() != 0 {
		return fmt.Sprintf("%d:%d.%d", id.Server(), id.Index(), id.Generation())
	}
	return fmt.Sprintf("%d.%d", id.Index(), id.Generation())
}
