package snapshot

import (
	"time"

	"github.com/aethernet-go/aether/replication/ledger"
	"github.com/aethernet-go/aether/replication/link"
	"github.com/aethernet-go/aether/replication/priority"
	"github.com/aethernet-go/aether/replication/stream"
	"github.com/aethernet-go/aether/replication/wire"
)

// Outlet is where a client's bytes go.
type Outlet interface {
	// Datagram sends an unreliable payload.
	Datagram(payload []byte)
	// Piece sends part of a large snapshot reliably, or returns false if that must wait.
	Piece(data []byte, last bool) bool
}

// Send is what a writer needs to know to write one tick.
type Send struct {
	Now         time.Duration
	MaxDatagram int
	// InputLead is how far ahead of this tick the client's newest input is.
	InputLead int8
	Outlet    Outlet
}

// Stats is what a writer has counted.
type Stats struct {
	// Deferred counts the updates that were due at the last send and did not fit, or the entities that the budget has slowed if those are more.
	Deferred int
	// CountedBytes is the part of Bytes that was sent while fields were counted.
	Bytes, CountedBytes uint64
	// Oversized counts updates above wire.MaxLarge, which were not sent.
	Oversized uint64
	// FieldBits is by store.Component.Stat, and nil unless fields are counted.
	FieldBits []uint64
}

// Writer fills one client's budget with what its ledger says is due, in the order of priority.
type Writer struct {
	ledger   *ledger.Ledger
	link     *link.Link
	stream   *stream.Sender
	priority *priority.Accumulator

	send   Send
	worker *Worker
	// emit is sendSegment, which would allocate as a method value.
	emit stream.Emit
	// allowance is the bytes that are left in this send.
	allowance int
	// overhead is the bits of run headers per update, when the budget was last short.
	overhead int
	tally    tally
	large    largeQueue
	stats    Stats
}

// NewWriter returns the writer for a client.
func NewWriter(of *ledger.Ledger, over *link.Link, through *stream.Sender, by *priority.Accumulator) *Writer {
	w := &Writer{ledger: of, link: over, stream: through, priority: by, overhead: 12}
	w.emit = w.sendSegment
	return w
}

// Reset drops what is on its way, for a client that starts from an empty world.
func (w *Writer) Reset() { w.large = largeQueue{serial: w.large.serial} }

// Stats returns the current figures.
func (w *Writer) Stats() Stats {
	stats := w.stats
	stats.Deferred = max(stats.Deferred, w.priority.Slowed())
	return stats
}

// Short reports whether the last send left out anything that was due.
func (w *Writer) Short() bool { return w.stats.Deferred > 0 }

// Capped reports whether it did so with as many datagrams as a send may have.
func (w *Writer) Capped() bool {
	return w.Short() && w.send.MaxDatagram > 0 && w.link.Share(w.send.MaxDatagram) == wire.MaxPackets*w.send.MaxDatagram
}

// CountFields starts to count the bits of so many fields, which costs a second encoding of each update. Zero stops it.
func (w *Writer) CountFields(fields int) {
	if fields == 0 {
		w.stats.FieldBits, w.stats.CountedBytes = nil, 0
	} else if w.stats.FieldBits == nil {
		w.stats.FieldBits = make([]uint64, fields)
	}
}

// Write sends what is due and fits the client's budget.
func (w *Writer) Write(k *Worker, send Send) {
	k.begin(w.ledger)
	k.datagram.open()
	w.send, w.worker, w.allowance = send, k, w.link.Allowance(k.store.Tick(), send.Now, send.MaxDatagram)
	k.largest = uint32(w.capacity())
	if before := w.allowance; !w.link.Silent(send.Now) {
		w.stream.Repair(send.Now, w.emit)
		w.sendPieces(w.allowance / 2)
		w.sendUpdates(k)
		w.stream.Protect(send.Now, w.emit)
		w.sendPieces(w.allowance)
		w.priority.Spent(before-w.allowance, w.link.Share(send.MaxDatagram))
	}
	if w.link.HeartbeatDue(send.Now) && w.allowance > wire.StreamHeaderBytes {
		w.flush(nil)
	}
}

func (w *Writer) spend(bytes int) {
	w.link.Spend(bytes)
	w.allowance -= bytes
	w.stats.Bytes += uint64(bytes)
	if w.stats.FieldBits != nil {
		w.stats.CountedBytes += uint64(bytes)
	}
}

// room returns the bits of updates that some bytes hold, in as many datagrams as they take.
func (w *Writer) room(bytes int) int {
	header := wire.HeaderBytes + 4
	if w.streaming() {
		header = segmentOverhead
	}
	return 8 * (bytes - (bytes/w.segment()+1)*header)
}

const segmentOverhead = wire.StreamHeaderBytes + stream.Overhead

// segment returns the most of a frame that a datagram holds.
func (w *Writer) segment() int { return w.send.MaxDatagram - segmentOverhead }

// capacity returns the bits of runs that a datagram holds.
func (w *Writer) capacity() int { return (w.send.MaxDatagram-wire.StreamHeaderBytes)*8 - 1 }

func (w *Writer) streaming() bool { return w.stream.Since() != 0 }

// openFrame returns the bits that the rosters take, which are more than room if they do not fit.
func (w *Writer) openFrame(k *Worker, room int) int {
	switch {
	case !w.streaming():
		return 0
	case k.openFrame(w.ledger.Rosters(), w.stream.Settled(), w.capacity()):
		return k.frame.out.Len() + 8
	}
	return max(room, 0) + 1
}

// fits reports whether all the single updates that are due fit in room bits.
func (w *Writer) fits(k *Worker, room int) bool {
	due, total := w.ledger.Due(), 0
	for i := 0; i < len(due) && total <= room; i++ {
		if i%prefetchBatch == 0 {
			k.prefetch(w.ledger, due[i:min(i+prefetchBatch, len(due))])
		}
		total += w.size(k, due[i:i+1])
	}
	return len(due) == 0 && room >= 0 || total+min(len(due)*w.overhead, total/2+maxRunHeader) <= room
}

func (w *Writer) sendUpdates(k *Worker) {
	before, room := w.allowance, w.room(w.allowance)
	framed := w.openFrame(k, room)
	fits := w.fits(k, room-framed)
	if !fits && len(w.ledger.Rosters()) > 0 {
		w.ledger.Spill(&k.Ledger)
		w.priority.Invalidate()
		k.encoded.Reset(len(k.blocks))
		framed = w.openFrame(k, room)
	}
	due := w.ledger.Due()
	chosen := due
	if !fits && len(due) > 0 {
		chosen = w.choose(k, room-framed)
	}
	k.plain, k.streamed = k.plain[:0], k.streamed[:0]
	for _, u := range chosen {
		if u.Streamed {
			k.streamed = append(k.streamed, u)
		} else {
			k.plain = append(k.plain, u)
		}
	}
	w.tally = tally{}
	reserved := 0
	if len(w.ledger.Rosters()) > 0 {
		reserved = framed/8 + (framed/8/w.segment()+1)*segmentOverhead
	}
	w.packDatagrams(k, k.plain, reserved)
	if w.streaming() {
		w.packFrame(k, k.streamed)
	}
	if len(k.datagram.runs) > 0 {
		w.flush(nil)
	}
	w.stream.Observe(w.tally.streamable/8, w.tally.bulky, w.send.Now)
	if w.stats.Deferred = len(due) - w.tally.sent; w.stats.Deferred > 0 && w.tally.sent > 0 {
		w.overhead = (w.overhead + min(max(8*(before-w.allowance)-w.tally.bits, 0)/w.tally.sent, 64) + 2) / 2
	}
}

func (w *Writer) choose(k *Worker, room int) []ledger.Update {
	// On a slow link, fewer and fuller packets lose less to headers.
	if w.allowance < w.link.Limit() {
		room = 0
	}
	most := max(w.capacity(), w.room(w.link.Share(w.send.MaxDatagram))/2)
	return w.priority.Choose(&k.priority, max(room, 0), func(unit []ledger.Update) int {
		bare := w.size(k, unit)
		size := bare + len(unit)*w.overhead
		if size <= w.capacity() || size <= most && unit[0].Streamed && len(unit) > 1 {
			return size
		}
		if bare <= w.capacity() {
			return w.capacity() // the packer waits for a whole datagram, so room must build up for one
		}
		return 0 // it travels in pieces, which are paid for as they go
	})
}

// size encodes the updates that are not yet, and returns the bits of all.
func (w *Writer) size(k *Worker, updates []ledger.Update) (bits int) {
	for i := range updates {
		u := &updates[i]
		if k.encoded.Add(u.Handle) {
			k.blocks[u.Handle] = k.block(w.ledger, u)
			if u.Basis != wire.Despawn {
				w.priority.Foresee(u)
			}
		}
		bits += int(k.blocks[u.Handle].size)
	}
	return bits
}
