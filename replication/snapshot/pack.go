package snapshot

import (
	"github.com/aethernet-go/aether/replication/ledger"
	"github.com/aethernet-go/aether/replication/wire"
)

// tally is what one send has packed.
type tally struct {
	sent, bits int
	// streamable is the bits that were in a frame, or could have been. bulky says that some of them fit no datagram.
	streamable int
	bulky      bool
}

// packDatagrams sends updates in datagrams that each decode alone, and leaves the last open. It leaves some bytes of the allowance.
func (w *Writer) packDatagrams(k *Worker, updates []ledger.Update, reserved int) {
	for len(updates) > 0 {
		left := w.allowance - reserved
		n := k.add(&k.datagram, updates, min(w.capacity(), (left-wire.StreamHeaderBytes)*8-1))
		switch unit := updates[:ledger.Together(updates)]; {
		case n > 0:
			w.markSent(k, updates[:n])
		case len(k.datagram.runs) > 0:
			w.flush(nil)
		case left < w.send.MaxDatagram && w.size(k, unit) <= w.capacity():
			w.deferAll(updates)
			return
		default:
			n = len(unit)
			w.weigh(k, unit)
			w.queueLarge(k, unit)
		}
		updates = updates[n:]
	}
}

func (w *Writer) deferAll(updates []ledger.Update) {
	for _, u := range updates {
		w.ledger.Defer(u.Handle)
	}
}

// weigh reports whether all of a unit's updates are small. If it is a large group of such, it asks for the stream.
func (w *Writer) weigh(k *Worker, unit []ledger.Update) (small bool) {
	total, largest := 0, 0
	for _, u := range unit {
		total, largest = total+int(k.blocks[u.Handle].size), max(largest, int(k.blocks[u.Handle].size))
	}
	if small = largest <= w.capacity(); len(unit) > 1 {
		// Against acknowledged baselines it would be larger.
		bulky := small && total > w.capacity()/3
		w.ledger.SetBulky(unit, bulky)
		w.tally.bulky = w.tally.bulky || bulky
	}
	return small
}

// packFrame adds updates to the frame that the rosters have begun, and sends it.
func (w *Writer) packFrame(k *Worker, updates []ledger.Update) {
	w.countRosters(k)
	most, tail := w.segment(), 0
	if len(k.datagram.runs) > 0 {
		// A few runs ride with the first segment, which spares a datagram.
		if tail = k.datagram.out.Len()/8 + 1; tail > most/4 {
			w.flush(nil)
			tail = 0
		}
	}
	left := w.allowance - tail
	limit := 8*(left-(left/(most-tail+segmentOverhead)+1)*segmentOverhead) - 1
	for len(updates) > 0 {
		unit, n := updates[:ledger.Together(updates)], 0
		small := w.weigh(k, unit)
		if small {
			n = k.add(&k.frame, updates, limit)
		}
		if n > 0 {
			w.markSent(k, updates[:n])
		} else if n = len(unit); small && w.size(k, unit) <= w.capacity() {
			w.deferAll(updates)
			break
		} else {
			w.queueLarge(k, unit)
		}
		updates = updates[n:]
	}
	w.ledger.MarkRosters()
	if len(w.ledger.Rosters())+len(k.frame.runs) == 0 {
		return
	}
	w.tally.streamable = k.frame.out.Len()
	w.ledger.Framed(k.frame.runs)
	w.stream.Send(k.frame.close(), most-tail, k.store.Tick(), w.send.Now, w.emit)
}

func (w *Writer) countRosters(k *Worker) {
	bits := k.frame.out.Len()
	for _, r := range w.ledger.Rosters() {
		w.priority.Sent(r.Basis, len(r.Handles), bits)
		bits = 0
		for i := 0; w.stats.FieldBits != nil && i < len(r.Handles); i++ {
			k.count(w.ledger, &ledger.Update{Handle: r.Handles[i], Basis: r.Basis}, w.stats.FieldBits)
		}
	}
}

func (w *Writer) markSent(k *Worker, updates []ledger.Update) {
	bits := 0
	for i := range updates {
		u := &updates[i]
		w.ledger.MarkSent(u)
		bits += int(k.blocks[u.Handle].size)
		if w.stats.FieldBits != nil && u.Basis != wire.Despawn {
			k.count(w.ledger, u, w.stats.FieldBits)
		}
	}
	w.priority.Sent(updates[0].Basis, len(updates), bits)
	w.tally.sent, w.tally.bits = w.tally.sent+len(updates), w.tally.bits+bits
	if updates[0].Basis.Strategy() == wire.Interpolate {
		w.tally.streamable += bits
	}
}

func (w *Writer) sendSegment(segment []byte) bool {
	if wire.StreamHeaderBytes+(w.worker.datagram.out.Len()+8)/8+len(segment) > w.allowance {
		return false
	}
	w.flush(segment)
	return true
}

// flush sends the open datagram.
func (w *Writer) flush(segment []byte) {
	k := w.worker
	var runs []byte
	if len(k.datagram.runs) > 0 || !w.streaming() {
		runs = k.datagram.close()
	}
	header := wire.Header{Sequence: uint16(w.link.Next()), Tick: k.store.Tick(), InputLead: w.send.InputLead, Streaming: w.streaming(),
		Short: w.Short() || w.large.snapshots.Len() > 0}
	k.payload = header.Append(k.payload[:0], runs, segment)
	w.send.Outlet.Datagram(k.payload)
	w.link.Sent(w.send.Now, len(k.payload))
	w.ledger.Packed(k.datagram.runs)
	w.spend(len(k.payload))
	k.datagram.open()
}
