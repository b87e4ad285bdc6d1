package replication

// Where every client sees the whole world, most pairs go through the same
// thing on each tick. So an aligned block of them that was sent in one run
// becomes a convoy: its first pair keeps the acknowledgements of all, and the
// others' are stale until it disbands. Views whose convoys hold the same
// entities also share the convoy's bits. With interest management a view
// changes too fast for that to pay.

const (
	convoySize = 16
	maxCargo   = convoySize + 4
)

// convoy is the slots of a block of pairs, while its first one leads.
type convoy [convoySize]Slot

// cargo is a convoy's updates for one send, joined into as few entries as hold them. It has none if an update is missing, or they are too long.
type cargo struct {
	send        uint32
	count, size int
	of          convoy
	entries     [maxCargo]uint64
}

// formConvoys takes the handles of a run that has just been streamed.
func (v *View) formConvoys(first, end uint32) {
	for index := (first + convoySize - 1) / convoySize; index < end/convoySize; index++ {
		pairs := v.pairs[index*convoySize:][:convoySize]
		leader := &pairs[0]
		if leader.flags&leads != 0 {
			continue
		}
		v.convoys = grow(v.convoys, int(index)+1)
		for i := range pairs {
			p := &pairs[i]
			v.convoys[index][i], leader.earlier, leader.unacked = p.slot, leader.earlier&p.earlier, max(leader.unacked, p.unacked)
		}
		leader.flags |= leads
	}
}

// disband must come before a pair's acknowledgements are read, or anything in it is changed.
func (v *View) disband(handle uint32) {
	if leader := &v.pairs[handle&^(convoySize-1)]; leader.flags&leads != 0 {
		leader.flags &^= leads
		pairs := v.pairs[handle&^(convoySize-1):][:convoySize]
		for i := range pairs {
			p := &pairs[i]
			p.acked, p.sent, p.earlier, p.unacked = leader.acked, leader.sent, leader.earlier, leader.unacked
		}
	}
}

// load returns the cargo of the convoy that a handle leads.
func (w *Worker) load(v *View, handle uint32, table int) *cargo {
	index := int(handle / convoySize)
	if index >= len(w.cargo[table]) {
		w.cargo[table] = grow(w.cargo[table], index+1)
	}
	c, slots := &w.cargo[table][index], &v.convoys[index]
	if c.send != w.send || c.of != *slots {
		c.send, c.of = w.send, *slots
		w.join(c, v, handle, table)
	}
	return c
}

func (w *Worker) join(c *cargo, v *View, handle uint32, table int) {
	t, out := &w.store.shared, &w.joined
	out.Reset()
	c.count = 0
	for i, slot := range &c.of {
		switch entry := t.entries[table][slot]; entry {
		case 0:
			return
		case bulky:
			w.put(out, w.remembered(v, handle+uint32(i), t.bases[table], 0))
		default:
			out.Write(entry&(1<<entryBits-1), uint(entry>>entryBits))
		}
	}
	if c.size = out.Len(); c.size <= maxCargo*entryBits {
		c.count = len(out.AppendEntries(c.entries[:0]))
	}
}
