package replication

import (
	"time"

	"github.com/aethernet-go/aether/internal/bitio"
)

const (
	// MaxPackets bounds the datagrams of state that one client gets in one send.
	MaxPackets = 32
	// heartbeat is how often a client hears the tick when there is nothing else to say.
	heartbeat = 100 * time.Millisecond
	// maxRunHeader bounds the bits before a run's updates.
	maxRunHeader = 1 + 45 + 13 + maxBasisBits + 41
)

// Outlet is where a view's bytes go.
type Outlet interface {
	// Datagram sends an unreliable payload.
	Datagram(payload []byte)
	// Piece sends part of a large snapshot reliably, or returns false if that must wait.
	Piece(data []byte, last bool) bool
}

// Frame is what a view needs to know to write one tick.
type Frame struct {
	Now         time.Duration
	MaxDatagram int
	// InputLead is how far ahead of this tick the client's newest input is.
	InputLead int8
}

// run is the handles from first on that one snapshot holds.
type run struct{ first, length uint32 }

// packer fills one snapshot after another for one view.
type packer struct {
	out      bitio.Writer
	bases    []basis
	runs     []run
	next     uint32 // the handle after the last run
	capacity int    // in bits, after the header

	frame  Frame
	outlet Outlet
	// allowance is the bytes left for this snapshot and those after it. Streaming leaves reserve of them.
	allowance, reserve int
	entries            []uint64
}

// limit returns the bits that the open snapshot may reach.
func (k *packer) limit(reserve int) int { return min(k.frame.MaxDatagram, k.allowance-reserve)*8 - 1 }

// Write sends what is due and fits the client's budget. It follows Choose.
func (v *View) Write(w *Worker, frame Frame, outlet Outlet) {
	w.begin()
	w.demand.ofView = len(w.demand.misses)
	k := &w.packer
	k.frame, k.capacity = frame, (frame.MaxDatagram-stateHeader)*8-1
	k.outlet = outlet
	allowance := min(v.link.allowance(v.store.tick, frame.Now), MaxPackets*frame.MaxDatagram)
	before := v.stats.StateBytes
	left := func() int { return allowance - int(v.stats.StateBytes-before) }

	if !v.link.silent(frame.Now) {
		v.sendPieces(outlet, allowance/2)
		k.allowance = left()
		v.sendUpdates(w)
		v.sendPieces(outlet, left())
	}
	if frame.Now-v.link.lastSent >= heartbeat && left() > stateHeader {
		v.open(k)
		v.flush(k)
	}
	spent := v.stats.StateBytes - before
	if v.link.spend(v.store.tick, int(spent)); v.tally != nil {
		v.stats.TalliedBytes += spent
	}
}

func (v *View) sendUpdates(w *Worker) {
	k := &w.packer
	v.open(k)
	// While all fits there is nothing to choose, so the plain updates go straight into packets.
	k.reserve, w.special, w.refused = v.special/4, 0, 0
	v.collect(w, !v.pressed && v.tally == nil)

	start := int(v.stats.StateBytes)*8 + k.out.Len() - 8*stateHeader
	room := (k.allowance-(k.allowance/k.frame.MaxDatagram+1)*(stateHeader+4)+stateHeader)*8 - k.out.Len()
	items, total := w.items, v.measure(w, room)
	tight := len(items) > 0 && total+min(len(items)*v.overhead, total/2+maxRunHeader) > room
	if tight {
		// On a slow link, fewer and fuller packets lose less to headers.
		if v.link.limited = true; k.allowance < v.link.worthSending() && len(k.runs) == 0 {
			room = 0
		}
		items = v.prioritize(w, room)
	}
	if v.threshold += (w.refused - v.threshold) / 16; v.threshold < 1e-6 {
		v.threshold = 0
	}
	sent, updates := v.pack(w, items)
	for _, it := range items[sent:] {
		v.wait(it.handle)
	}
	v.stats.Deferred = len(w.items) - sent
	if v.pressed, v.special = tight || sent < len(items), w.special; v.pressed && sent > 0 {
		v.overhead = (v.overhead + min((int(v.stats.StateBytes)*8-start-updates)/sent, 64) + 2) / 2
	}
}

// pack sends items in datagrams that each decode alone. It returns how many
// fitted in the allowance, and the bits of their updates.
func (v *View) pack(w *Worker, items []item) (sent, updates int) {
	k := &w.packer
	for sent < len(items) {
		rest := items[sent:]
		n := k.add(w, rest, k.limit(0))
		switch {
		case n > 0:
			updates += v.account(w, rest[:n])
		case len(k.runs) > 0:
			v.flush(k)
			v.open(k)
		case k.allowance < k.frame.MaxDatagram && !w.oversized(rest[:unitLength(rest)]):
			return sent, updates
		default:
			n = unitLength(rest)
			v.queueLarge(w, rest[:n])
			v.open(k)
		}
		sent += n
	}
	if len(k.runs) > 0 {
		v.flush(k)
	}
	return sent, updates
}

func (w *Worker) oversized(unit []item) bool {
	size := 0
	for _, it := range unit {
		size += int(it.size)
	}
	return size > w.packer.capacity
}

func (v *View) account(w *Worker, items []item) (size int) {
	for i := range items {
		v.markSent(&items[i])
		if size += int(items[i].size); v.pairs[items[i].handle].flags&(owned|personal) != 0 {
			w.special += int(items[i].size) + maxRunHeader/4
		}
	}
	if v.tally == nil {
		return size
	}
	w.encoder.tally = v.tally
	for _, it := range items {
		if it.basis != despawn {
			w.write(v, it.handle, it.basis, it.variant)
		}
	}
	w.encoder.tally = nil
	return size
}

func (v *View) open(k *packer) {
	k.out.Reset()
	k.bases, k.runs, k.next = k.bases[:0], k.runs[:0], 0
	k.out.Write(uint64(KindState), 8)
	k.out.Write(v.flight.next&(1<<sequenceBits-1), sequenceBits)
	k.out.Write(uint64(v.store.tick)&(1<<tickBits-1), tickBits)
	k.out.Write(uint64(uint8(k.frame.InputLead)), 8)
}

func (v *View) flush(k *packer) {
	k.out.Bool(false)
	payload := k.out.Bytes()
	k.outlet.Datagram(payload)
	v.flight.add(v.store.tick, k.frame.Now, len(payload), k.runs)
	v.link.sent(k.frame.Now)
	v.stats.StateBytes += uint64(len(payload))
	k.allowance -= len(payload)
}
