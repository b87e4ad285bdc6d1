package replication

import (
	"encoding/binary"
	"slices"

	"github.com/aethernet-go/aether/internal/deque"
	"github.com/aethernet-go/aether/netid"
)

const (
	// maxPiece bounds one piece, so that reliable messages can go between pieces.
	maxPiece = 8 << 10
	// pieceOverhead bounds what the reliable channel adds to a piece.
	pieceOverhead = 16
	// maxLargeQueued is the unsent bytes past which further large snapshots wait.
	maxLargeQueued   = 256 << 10
	maxLargeInFlight = 256
)

// largeSnapshot is an entity or group that no datagram holds. It travels on
// the reliable channel, and its entities wait until the client has answered.
type largeSnapshot struct {
	serial uint16
	tick   netid.Tick
	unsent []byte
	runs   []run
}

type largeQueue struct {
	snapshots deque.Deque[largeSnapshot]
	sent      int // how many from the front have gone out whole
	unsent    int // bytes
	serial    uint16
}

func (v *View) queueLarge(w *Worker, unit []item) {
	q, k := &v.large, &w.packer
	if q.unsent >= maxLargeQueued || q.snapshots.Len() == maxLargeInFlight {
		for _, it := range unit {
			v.wait(it.handle)
		}
		return
	}
	v.open(k)
	if k.add(w, unit, MaxLarge*8-1) == 0 {
		v.stats.Oversized++
		for i := range unit {
			v.markSent(&unit[i])
			v.stopAwaiting(&v.pairs[unit[i].handle])
		}
		return
	}
	k.out.Bool(false)
	v.account(w, unit)
	for _, it := range unit {
		v.pairs[it.handle].flags |= inFlight
	}
	q.serial++
	data := slices.Clone(k.out.Bytes())
	binary.LittleEndian.PutUint16(data[1:], q.serial)
	q.snapshots.Push(largeSnapshot{q.serial, v.store.tick, data, slices.Clone(k.runs)})
	q.unsent += len(data)
}

func (v *View) sendPieces(outlet Outlet, allowance int) {
	for q := &v.large; q.sent < q.snapshots.Len() && allowance > 2*pieceOverhead; {
		snapshot := q.snapshots.At(q.sent)
		size := min(len(snapshot.unsent), allowance-pieceOverhead, maxPiece)
		last := size == len(snapshot.unsent)
		if !outlet.Piece(snapshot.unsent[:size], last) {
			return
		}
		if snapshot.unsent = snapshot.unsent[size:]; last {
			snapshot.unsent = nil
			q.sent++
		}
		q.unsent -= size
		allowance -= size + pieceOverhead
		v.stats.StateBytes += uint64(size + pieceOverhead)
	}
}

// AckLarge takes the client's answer to the oldest large snapshot.
func (v *View) AckLarge(serial uint16, stored bool) {
	q := &v.large
	if q.sent == 0 || q.snapshots.At(0).serial != serial {
		return
	}
	snapshot := q.snapshots.Pop()
	q.sent--
	for _, r := range snapshot.runs {
		for handle := r.first; handle < r.first+r.length; handle++ {
			if p := &v.pairs[handle]; p.flags&inFlight != 0 && v.details[handle].shown <= snapshot.tick {
				if p.flags &^= inFlight; !stored {
					v.restart(handle)
				}
			}
		}
		if stored {
			v.acknowledge(r, snapshot.tick)
		}
	}
}
