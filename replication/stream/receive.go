package stream

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/aethernet-go/aether/internal/erasure"
	"github.com/aethernet-go/aether/replication/wire"
)

// maxParity bounds the parity blocks that wait for the rest of their groups.
const maxParity = 256

// Receiver puts a sender's frames together again. The zero value is ready.
type Receiver struct {
	// next is the first segment of the next frame, of which so many have come with no gap.
	next  serial
	ready int
	// following says that next is in a chain which can still be decoded.
	following, started bool
	// held has the segments from next on, and those before it that parity may need. ahead counts the first kind.
	held   map[serial]block
	ahead  int
	parity []parity
	spare  blocks
	frame  []byte
}

type parity struct {
	first      serial
	count, row int
	sum        block
}

// Ack returns the place up to which all is decoded, for wire.Ack.
func (r *Receiver) Ack() uint16 {
	if !r.started {
		return 0
	}
	return uint16(r.next) | parityBit
}

// Stalled reports whether a frame is known to be missing.
func (r *Receiver) Stalled() bool { return r.ahead > 0 }

// Add takes a segment, and hands decode each frame that is now complete and next. After one that it refuses, the chain is over.
func (r *Receiver) Add(segment []byte, decode func(frame []byte) bool) error {
	if len(segment) < blockHeader || len(segment) > Overhead+maxData {
		return wire.ErrMalformed
	}
	number := serial(binary.LittleEndian.Uint16(segment))
	if number&parityBit == 0 {
		r.hold(number, r.spare.of(segment[2], segment[3:]))
	} else {
		if len(segment) < Overhead || segment[2] == 0 || segment[2] > erasure.MaxBlocks || segment[3] >= erasure.MaxRows {
			return wire.ErrMalformed
		}
		number = number.plus(0)
		r.keep(parity{number, int(segment[2]), int(segment[3]), append(r.spare.empty(len(segment)), segment[parityHeader:]...)})
	}
	r.rebuild(number)
	r.deliver(decode)
	return nil
}

func (r *Receiver) past(number serial) bool { return r.started && number.minus(r.next) < 0 }

func (r *Receiver) hold(number serial, b block) {
	if r.held[number] != nil || r.past(number) {
		r.spare.Put(b)
		return
	}
	if r.held == nil || r.ahead == 2*maxPending {
		r.held, r.ahead, r.following = map[serial]block{}, 0, false
	}
	r.held[number] = b
	r.ahead++
	if b.flags()&firstOfChain != 0 {
		r.next, r.ready, r.following, r.started = number, 0, true, true
		maps.DeleteFunc(r.held, func(other serial, _ block) bool { return r.past(other) })
		r.ahead = len(r.held)
	}
}

func (r *Receiver) keep(p parity) {
	if len(r.parity) == maxParity {
		r.parity = slices.Delete(r.parity, 0, 1)
	}
	r.parity = append(r.parity, p)
}

// rebuild recovers what it can of the group that has a segment.
func (r *Receiver) rebuild(number serial) {
	at := slices.IndexFunc(r.parity, func(p parity) bool { return uint(number.minus(p.first)) < uint(p.count) })
	if at < 0 {
		return
	}
	group := r.parity[at]
	same := func(p parity) bool {
		return p.first == group.first && p.count == group.count && len(p.sum) == len(group.sum)
	}
	var missing, rows []int
	var sums [][]byte
	for i := range group.count {
		if b := r.held[group.first.plus(i)]; b == nil || len(b) > len(group.sum) {
			missing = append(missing, i)
		}
	}
	for _, p := range r.parity[at:] {
		if same(p) && len(rows) < len(missing) && !slices.Contains(rows, p.row) {
			rows, sums = append(rows, p.row), append(sums, p.sum)
		}
	}
	if len(rows) < len(missing) {
		return
	}
	for i := 0; i < group.count && len(rows) > 0; i++ {
		for j := 0; j < len(rows) && !slices.Contains(missing, i); j++ {
			erasure.Add(sums[j], rows[j], r.held[group.first.plus(i)], i)
		}
	}
	if len(rows) > 0 {
		erasure.Solve(sums, rows, missing)
	}
	for j, sum := range sums {
		if end := blockHeader + int(binary.LittleEndian.Uint16(sum)); end <= len(sum) {
			r.hold(group.first.plus(missing[j]), append(r.spare.empty(end), sum[:end]...))
		}
	}
	r.dropParity(same)
}

func (r *Receiver) dropParity(done func(parity) bool) {
	r.parity = slices.DeleteFunc(r.parity, func(p parity) bool {
		if !done(p) {
			return false
		}
		r.spare.Put(p.sum)
		return true
	})
}

func (r *Receiver) deliver(decode func([]byte) bool) {
	for r.following {
		b := r.held[r.next.plus(r.ready)]
		if b == nil {
			break
		}
		if r.ready++; b.flags()&lastOfFrame == 0 {
			r.following = r.ready < 2*wire.MaxPackets
			continue
		}
		r.frame = r.frame[:0]
		for i := range r.ready {
			r.frame = append(r.frame, r.held[r.next.plus(i)].data()...)
		}
		for r.following = decode(r.frame); r.following && r.ready > 0; r.ready-- {
			if old := r.next.plus(-erasure.MaxBlocks); r.held[old] != nil {
				r.spare.Put(r.held[old])
				delete(r.held, old)
			}
			r.next, r.ahead = r.next.plus(1), r.ahead-1
		}
	}
	r.dropParity(func(p parity) bool { return r.past(p.first.plus(p.count - 1)) })
}
