package replication

// lengthBits bounds the length of a run that fits in a datagram.
const lengthBits = 27

// stream writes a run of updates that were encoded ahead, from one handle on, and returns how many that was.
func (v *View) stream(w *Worker, handle uint32, table int) int {
	s, k, first := v.store, &w.packer, v.pairs[handle]
	entries := s.shared.entries[table]
	if entries[first.slot] <= bulky || first.lag != 0 || first.flags&waiting != 0 || first.told != first.pace+1 || first.unacked >= maxStreamed {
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
	n, filled, room, model := 0, 0, k.limit(k.reserve)-k.out.Len()-lengthBits, first
	for n < len(pairs) {
		// Older acknowledgements can differ and still give the same baselines.
		next := &pairs[n]
		if next.acked != model.acked || next.earlier != model.earlier && chooseBaselines(s.tick, next.acked, next.earlier) != baselines {
			break
		}
		if model.earlier = next.earlier; next.flags&leads != 0 {
			if next.words().standing != model.words().standing || next.unacked >= maxStreamed {
				break
			}
			if c := w.load(v, handle+uint32(n), table); c.count > 0 && c.size <= room {
				next.sent, next.unacked = s.tick, next.unacked+1
				n, filled, room = n+convoySize, filled+copy(k.entries[filled:], c.entries[:c.count]), room-c.size
				continue
			}
			v.disband(handle + uint32(n))
		}
		var taken int
		if taken, room = take(pairs[n:], k.entries[filled:], entries, &model, room, s.tick); taken == 0 {
			break
		}
		n, filled = n+taken, filled+taken
	}
	k.out.Small(uint64(n - 1))
	k.out.WriteEntries(k.entries[:filled])
	if s.Interest == nil {
		v.formConvoys(handle, handle+uint32(n))
	}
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
