package replication

import (
	"unsafe"

	"github.com/aethernet-go/aether/netid"
)

// These loops run for every client and moving entity. Neighbouring pairs are
// mostly alike, so they compare and copy whole words, and keep all in registers.

// pairWords is a pair with its standing as one word, which the compiler would compare field by field.
type pairWords struct {
	acked, sent    netid.Tick
	standing, rest uint64
}

// The two must have one size.
var _ [unsafe.Sizeof(pair{})]byte = [unsafe.Sizeof(pairWords{})]byte{}

func (p *pair) words() *pairWords { return (*pairWords)(unsafe.Pointer(p)) }

// maxStreamed is the count of unacknowledged updates at which a pair takes the general path. It is a power of two under maxUnacknowledged.
const maxStreamed = 64

// take marks as sent the pairs from the first that are like model and fit in room, and gathers their entries.
//
//go:noinline
func take(pairs []pair, taken, entries []uint64, model *pair, room int, tick netid.Tick) (int, int) {
	taken = taken[:len(pairs)]
	acked, standing := model.acked, model.words().standing
	for i := range pairs {
		p := &pairs[i]
		entry := entries[p.slot]
		size := int(entry >> entryBits)
		if p.acked != acked || p.words().standing != standing || p.flags&^ordinary != 0 || p.unacked >= maxStreamed || uint(size-1) >= uint(room) {
			return i, room
		}
		taken[i], p.sent, room = entry, tick, room-size
		p.flags &^= resting
		p.unacked++
	}
	return len(pairs), room
}

// follow gives the acknowledgements of after to the pairs from the first that have those of before, and returns how many they were.
//
//go:noinline
func follow(pairs []pair, before, after *pair) int {
	acked, sent, standing, unacked := before.acked, before.sent, before.words().standing, before.unacked
	nowAcked, nowStanding, nowUnacked := after.acked, after.words().standing, after.unacked
	for i := range pairs {
		p := &pairs[i]
		if p.acked != acked || p.sent != sent || p.words().standing != standing || p.unacked != unacked || p.flags&leads != 0 {
			return i
		}
		p.acked, p.words().standing, p.unacked = nowAcked, nowStanding, nowUnacked
	}
	return len(pairs)
}
