package replication

import (
	"slices"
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

// packer fills one snapshot.
type packer struct {
	out      bitio.Writer
	bases    []basis
	runs     []run
	next     uint32 // the handle after the last run
	capacity int    // in bits, after the header
}

// Write sends what is due and fits the client's budget. It follows Choose.
func (v *View) Write(w *Worker, frame Frame, outlet Outlet) {
	w.begin()
	v.applyAcks()
	w.packer.capacity = (frame.MaxDatagram-stateHeader)*8 - 1
	allowance := min(v.link.allowance(v.store.tick, frame.Now), MaxPackets*frame.MaxDatagram)
	before := v.stats.StateBytes
	left := func() int { return allowance - int(v.stats.StateBytes-before) }

	if !v.link.silent(frame.Now) {
		v.sendPieces(outlet, allowance/2)
		v.sendUpdates(w, frame, outlet, left())
		v.sendPieces(outlet, left())
	}
	if frame.Now-v.link.lastSent >= heartbeat && left() > stateHeader {
		v.open(&w.packer, frame)
		v.flush(&w.packer, frame, outlet)
	}
	spent := v.stats.StateBytes - before
	if v.link.spend(v.store.tick, int(spent)); v.tally != nil {
		v.stats.TalliedBytes += spent
	}
}

func (v *View) sendUpdates(w *Worker, frame Frame, outlet Outlet, allowance int) {
	room := (allowance - (allowance/frame.MaxDatagram+1)*(stateHeader+4)) * 8
	total := v.collect(w, room)
	items := w.items
	tight := len(items) > 0 && total+min(len(items)*v.overhead, total/2+maxRunHeader) > room
	if tight {
		// On a slow link, fewer and fuller packets lose less to headers.
		if v.link.limited = true; allowance < v.link.worthSending() {
			room = 0
		}
		items = v.prioritize(w, room)
	}
	before := v.stats.StateBytes
	sent, updates := v.pack(w, items, frame, outlet, allowance)
	for _, it := range items[sent:] {
		v.wait(it.handle)
	}
	v.stats.Deferred = len(w.items) - sent
	if headers := int(v.stats.StateBytes-before)*8 - updates; (tight || sent < len(items)) && sent > 0 {
		v.overhead = (v.overhead + min(headers/sent, 64) + 2) / 2
	}
}

// pack sends items in datagrams that each decode alone. It returns how many
// fitted in the allowance, and the bits of their updates.
func (v *View) pack(w *Worker, items []item, frame Frame, outlet Outlet, allowance int) (sent, updates int) {
	k := &w.packer
	v.open(k, frame)
	for sent < len(items) {
		rest := items[sent:]
		n := k.add(w, rest, min(frame.MaxDatagram, allowance)*8-1)
		switch {
		case n > 0:
			updates += v.account(w, rest[:n])
		case len(k.runs) > 0:
			allowance -= v.flush(k, frame, outlet)
			v.open(k, frame)
		case allowance < frame.MaxDatagram && !w.oversized(rest[:unitLength(rest)]):
			return sent, updates
		default:
			n = unitLength(rest)
			v.queueLarge(w, rest[:n], frame)
			v.open(k, frame)
		}
		sent += n
	}
	if len(k.runs) > 0 {
		v.flush(k, frame, outlet)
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
		size += int(items[i].size)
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

func (v *View) open(k *packer, frame Frame) {
	k.out.Reset()
	k.bases, k.runs, k.next = k.bases[:0], k.runs[:0], 0
	k.out.Write(uint64(KindState), 8)
	k.out.Write(v.flight.next&(1<<sequenceBits-1), sequenceBits)
	k.out.Write(uint64(v.store.tick)&(1<<tickBits-1), tickBits)
	k.out.Write(uint64(uint8(frame.InputLead)), 8)
}

func (v *View) flush(k *packer, frame Frame, outlet Outlet) int {
	k.out.Bool(false)
	payload := k.out.Bytes()
	outlet.Datagram(payload)
	v.flight.add(v.store.tick, frame.Now, len(payload), k.runs)
	v.link.sent(frame.Now)
	v.stats.StateBytes += uint64(len(payload))
	return len(payload)
}

// add writes the first run or group of items, as far as it stays within limit bits, and returns how many that was.
func (k *packer) add(w *Worker, items []item, limit int) int {
	before := *k
	if items[0].group == 0 {
		if n := k.run(w, items, limit); n > 0 {
			return n
		}
		*k = before
		return 0
	}
	members := items[:unitLength(items)]
	for rest := members; len(rest) > 0; {
		n := k.run(w, rest, limit)
		if rest = rest[n:]; n == 0 {
			*k = before
			return 0
		}
	}
	return len(members)
}

// run writes items whose handles follow each other and whose basis is the same.
func (k *packer) run(w *Worker, items []item, limit int) int {
	first, out := &items[0], &k.out
	out.Bool(true)
	if jump := int64(first.handle) - int64(k.next); jump >= 0 {
		// A step backwards is rare, so it hides behind a step that no run takes.
		out.Small(uint64(jump) + uint64(min(jump/backwards, 1)))
	} else {
		out.Small(backwards)
		out.Small(uint64(-jump - 1))
	}
	known := slices.Index(k.bases, first.basis)
	if known >= 0 {
		out.Small(uint64(known))
	} else {
		out.Small(uint64(len(k.bases)))
		if first.basis.write(out); len(k.bases) < maxBases {
			k.bases = append(k.bases, first.basis)
		}
	}

	n, size, room := 0, 0, limit-out.Len()
	for ; n < len(items); n++ {
		it := &items[n]
		if it.handle != first.handle+uint32(n) || it.basis != first.basis || it.group != first.group || size+int(it.size) > room {
			break
		}
		size += int(it.size)
	}
	for n > 0 && size+bitio.SmallLen(uint64(n-1)) > room {
		n--
		size -= int(items[n].size)
	}
	if n == 0 {
		return 0
	}
	out.Small(uint64(n - 1))
	for i := range items[:n] {
		if it := &items[i]; it.size <= wordBits {
			out.Write(it.bits, uint(it.size))
		} else {
			out.Append(w.arena[it.bits:], int(it.size))
		}
	}
	k.next = first.handle + uint32(n)
	k.runs = append(k.runs, run{first.handle, uint32(n)})
	return n
}

// backwards is the jump that stands for a step back. Longer jumps are written one higher.
const backwards = 30
