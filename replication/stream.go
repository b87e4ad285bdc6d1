package replication

import "github.com/aethernet-go/aether/netid"

// lengthBits bounds the length of a run that fits in a datagram.
const lengthBits = 27

// stream writes a run of updates that were encoded ahead, from one handle on, and returns how many that was.
func (v *View) stream(w *Worker, handle uint32, table int) int {
	s, k, first := v.store, &w.packer, v.pairs[handle]
	entries := s.shared.entries[table]
	if entries[first.slot] == 0 || first.lag != 0 || first.flags&waiting != 0 || first.told != first.pace+1 || first.unacked >= maxUnacknowledged {
		return 0
	}
	if k.out.Len()+maxRunHeader+entryBits > k.limit(k.reserve) {
		if k.allowance-k.reserve < 2*k.frame.MaxDatagram {
			return 0
		}
		v.flush(k)
		v.open(k)
	}
	baselines := s.shared.bases[table]
	k.startRun(handle, baselines.with(first.pace, first.strategy))
	k.entries = grow(k.entries, 8*k.frame.MaxDatagram)
	pairs := v.pairs[handle:min(len(v.pairs), int(handle)+len(k.entries))]
	if first.pace > 0 {
		pairs = pairs[:onBeat(pairs, s.sends)]
	}
	n, room, model := 0, k.limit(k.reserve)-k.out.Len()-lengthBits, first
	for {
		var taken int
		taken, room = take(pairs[n:], k.entries[n:], entries, &model, room, s.tick)
		if n += taken; n == len(pairs) {
			break
		}
		// Older acknowledgements can differ and still give the same baselines.
		next := &pairs[n]
		if next.acked != model.acked || next.earlier == model.earlier || chooseBaselines(s.tick, next.acked, next.earlier) != baselines {
			break
		}
		model.earlier = next.earlier
	}
	k.out.Small(uint64(n - 1))
	k.out.WriteEntries(k.entries[:n])
	k.next, k.runs = handle+uint32(n), append(k.runs, run{handle, uint32(n)})
	w.demand.hits[table] += n
	for i := 0; i < n && s.counts(&first); i++ {
		w.want(table, &pairs[i])
	}
	return n
}

// onBeat returns how many pairs from the first are due with it.
func onBeat(pairs []pair, send uint32) int {
	n, mask := 1, Slot(1)<<pairs[0].pace-1
	for n < len(pairs) && (send+pairs[n].slot)&mask == 0 {
		n++
	}
	return n
}

// take marks as sent the pairs from the first that are like model and fit in room, and gathers their entries.
// It runs for every client and moving entity, and stands apart so that all it needs stays in registers.
//
//go:noinline
func take(pairs []pair, taken, entries []uint64, model *pair, room int, tick netid.Tick) (int, int) {
	taken = taken[:len(pairs)]
	for i := range pairs {
		p := &pairs[i]
		entry := entries[p.slot]
		size := int(entry >> entryBits)
		if p.acked != model.acked || p.standing != model.standing || p.flags&^ordinary != 0 || p.unacked >= maxUnacknowledged || uint(size-1) >= uint(room) {
			return i, room
		}
		taken[i], p.sent, p.flags, room = entry, tick, p.flags&^resting, room-size
		p.unacked++
	}
	return len(pairs), room
}
