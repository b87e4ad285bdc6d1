package snapshot

import (
	"slices"

	"github.com/aethernet-go/aether/internal/deque"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/ledger"
	"github.com/aethernet-go/aether/replication/wire"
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
	runs   []ledger.Run
}

type largeQueue struct {
	snapshots deque.Deque[largeSnapshot]
	sent      int // how many from the front have gone out whole
	unsent    int // bytes
	serial    uint16
	// begun says that some of the next one has gone out.
	begun bool
}

func (w *Writer) queueLarge(k *Worker, unit []ledger.Update) {
	q := &w.large
	if q.unsent >= maxLargeQueued || q.snapshots.Len() == maxLargeInFlight {
		for _, u := range unit {
			w.ledger.Defer(u.Handle)
		}
		return
	}
	for i := range unit {
		unit[i].Streamed = false
	}
	if k.large.open(); k.add(&k.large, unit, (wire.MaxLarge-wire.HeaderBytes)*8-1) == 0 {
		w.stats.Oversized++
		for i := range unit {
			w.ledger.Skip(&unit[i])
		}
		return
	}
	w.markSent(k, unit)
	for _, u := range unit {
		w.ledger.Hold(u.Handle)
	}
	data := wire.Header{Sequence: q.serial + 1, Tick: k.store.Tick()}.Append(nil, k.large.close(), nil)
	q.serial, q.unsent = q.serial+1, q.unsent+len(data)
	q.snapshots.Push(largeSnapshot{q.serial, k.store.Tick(), data, slices.Clone(k.large.runs)})
}

func (w *Writer) sendPieces(allowance int) {
	for q := &w.large; q.sent < q.snapshots.Len() && allowance > 2*pieceOverhead; {
		snapshot := q.snapshots.At(q.sent)
		size := min(len(snapshot.unsent), allowance-pieceOverhead, maxPiece)
		last := size == len(snapshot.unsent)
		if !w.send.Outlet.Piece(snapshot.unsent[:size], last) {
			return
		}
		snapshot.unsent, q.begun = snapshot.unsent[size:], !last
		if last {
			snapshot.unsent = nil
			q.sent++
		}
		q.unsent, allowance = q.unsent-size, allowance-size-pieceOverhead
		w.spend(size + pieceOverhead)
	}
}

// AckLarge takes the client's answer to the oldest large snapshot.
func (w *Writer) AckLarge(serial uint16, stored bool) {
	q := &w.large
	if q.sent == 0 || q.snapshots.At(0).serial != serial {
		return
	}
	snapshot := q.snapshots.Pop()
	q.sent--
	for _, r := range snapshot.runs {
		w.ledger.Release(r, snapshot.tick, stored)
	}
}
