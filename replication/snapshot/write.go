package snapshot

import (
	"time"

	"github.com/aethernet-go/aether/replication/ledger"
	"github.com/aethernet-go/aether/replication/link"
	"github.com/aethernet-go/aether/replication/priority"
	"github.com/aethernet-go/aether/replication/wire"
)

// MaxPackets bounds the datagrams of state that one client gets in one send.
const MaxPackets = 32

// Outlet is where a client's bytes go.
type Outlet interface {
	// Datagram sends an unreliable payload.
	Datagram(payload []byte)
	// Piece sends part of a large snapshot reliably, or returns false if that must wait.
	Piece(data []byte, last bool) bool
}

// Frame is what a writer needs to know to write one tick.
type Frame struct {
	Now         time.Duration
	MaxDatagram int
	// InputLead is how far ahead of this tick the client's newest input is.
	InputLead int8
	Outlet    Outlet
}

// Stats is what a writer has counted.
type Stats struct {
	// Deferred counts the updates that were due at the last send and did not fit.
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
	priority *priority.Accumulator

	frame Frame
	// allowance is the bytes that are left in this send.
	allowance int
	// overhead is the bits of run headers per update, when the budget was last short.
	overhead int
	large    largeQueue
	stats    Stats
}

// NewWriter returns the writer for a client.
func NewWriter(of *ledger.Ledger, over *link.Link, by *priority.Accumulator) *Writer {
	return &Writer{ledger: of, link: over, priority: by, overhead: 12}
}

// Reset drops what is on its way, for a client that starts from an empty world.
func (w *Writer) Reset() { w.large = largeQueue{serial: w.large.serial} }

// Stats returns the current figures.
func (w *Writer) Stats() Stats { return w.stats }

// CountFields starts to count the bits of so many fields, which costs a second encoding of each update. Zero stops it.
func (w *Writer) CountFields(fields int) {
	if fields == 0 {
		w.stats.FieldBits, w.stats.CountedBytes = nil, 0
	} else if w.stats.FieldBits == nil {
		w.stats.FieldBits = make([]uint64, fields)
	}
}

// Write sends what is due and fits the client's budget.
func (w *Writer) Write(k *Worker, frame Frame) {
	k.begin(w.ledger)
	w.frame, w.allowance = frame, min(w.link.Allowance(k.store.Tick(), frame.Now), MaxPackets*frame.MaxDatagram)
	if !w.link.Silent(frame.Now) {
		w.sendPieces(w.allowance / 2)
		w.sendUpdates(k)
		w.sendPieces(w.allowance)
	}
	if w.link.HeartbeatDue(frame.Now) && w.allowance > wire.HeaderBytes {
		w.open(k)
		w.flush(k)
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

func (w *Writer) sendUpdates(k *Worker) {
	due, before := w.ledger.Due(), w.allowance
	room := (w.allowance - (w.allowance/w.frame.MaxDatagram+1)*(wire.HeaderBytes+4)) * 8
	total := 0
	for i := 0; i < len(due) && total <= room; i++ {
		total += w.size(k, due[i:i+1])
	}
	chosen := due
	if len(due) > 0 && total+min(len(due)*w.overhead, total/2+maxRunHeader) > room {
		// On a slow link, fewer and fuller packets lose less to headers.
		if w.allowance < w.link.Limit() {
			room = 0
		}
		chosen = w.priority.Choose(&k.priority, room, func(unit []ledger.Update) int {
			if size := w.size(k, unit) + len(unit)*w.overhead; size <= w.capacity() {
				return size
			}
			return 0 // it travels in pieces, which are paid for as they go
		})
	}
	sent, bits := w.pack(k, chosen)
	for _, u := range chosen[sent:] {
		w.ledger.Defer(u.Handle)
	}
	w.stats.Deferred = len(due) - sent
	if w.stats.Deferred > 0 && sent > 0 {
		w.overhead = (w.overhead + min((8*(before-w.allowance)-bits)/sent, 64) + 2) / 2
	}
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

// capacity returns the bits that a datagram holds after its header.
func (w *Writer) capacity() int { return (w.frame.MaxDatagram-wire.HeaderBytes)*8 - 1 }

// pack sends updates in datagrams that each decode alone. It returns how many
// fitted in the allowance, and their bits.
func (w *Writer) pack(k *Worker, updates []ledger.Update) (sent, bits int) {
	for w.open(k); sent < len(updates); {
		rest := updates[sent:]
		n := k.add(rest, min(w.frame.MaxDatagram, w.allowance)*8-1)
		switch {
		case n > 0:
			bits += w.markSent(k, rest[:n])
		case len(k.packer.runs) > 0:
			w.flush(k)
			w.open(k)
		case w.allowance < w.frame.MaxDatagram && w.size(k, rest[:ledger.Together(rest)]) <= w.capacity():
			return sent, bits
		default:
			n = ledger.Together(rest)
			w.queueLarge(k, rest[:n])
			w.open(k)
		}
		sent += n
	}
	if len(k.packer.runs) > 0 {
		w.flush(k)
	}
	return sent, bits
}

func (w *Writer) markSent(k *Worker, updates []ledger.Update) (bits int) {
	for i := range updates {
		u := &updates[i]
		w.ledger.MarkSent(u)
		bits += int(k.blocks[u.Handle].size)
		if w.stats.FieldBits != nil && u.Basis != wire.Despawn {
			k.count(w.ledger, u, w.stats.FieldBits)
		}
	}
	return bits
}

func (w *Writer) open(k *Worker) {
	k.packer.open(wire.Header{Sequence: uint16(w.link.Next()), Tick: k.store.Tick(), InputLead: w.frame.InputLead})
}

func (w *Writer) flush(k *Worker) {
	payload := k.packer.close()
	w.frame.Outlet.Datagram(payload)
	w.link.Sent(w.frame.Now, len(payload))
	w.ledger.Packed(k.packer.runs)
	w.spend(len(payload))
}
