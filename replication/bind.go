package replication

import (
	"github.com/aethernet-go/aether/netid"
)

func (v *View) find(id netid.ID) (uint32, *pair) {
	handle, ok := v.handles.get(id)
	if !ok || v.pairs[handle].flags&leaving != 0 {
		return 0, nil
	}
	v.disband(handle)
	return handle, &v.pairs[handle]
}

// bind starts to send an entity. One whose despawn is still on its way keeps its handle.
func (v *View) bind(slot Slot) (uint32, *pair) {
	id, tick := v.store.entities[slot].id, v.store.tick
	handle, ok := v.handles.get(id)
	switch n := len(v.vacant); {
	case ok:
	case n > 0:
		handle, v.vacant = v.vacant[n-1], v.vacant[:n-1]
	case len(v.pairs) == MaxVisible:
		v.rescan = true
		return 0, nil
	default:
		handle = uint32(len(v.pairs))
		v.pairs, v.details = append(v.pairs, pair{}), append(v.details, detail{})
	}
	v.handles.put(id, handle)
	v.pairs[handle], v.details[handle] = pair{slot: slot, flags: unknown}, detail{id: id, bound: tick, shown: tick}
	if ok {
		v.pairs[handle].flags |= revived
	}
	if !v.started {
		v.pairs[handle].flags |= initial
		v.awaited++
	}
	v.epoch++
	v.visible++
	return handle, &v.pairs[handle]
}

func (v *View) unbind(handle uint32) {
	p := &v.pairs[handle]
	v.settle(p)
	v.epoch++
	if v.visible--; v.store.Interest != nil {
		v.lookout.add(p.slot, noHandle)
	}
	if p.told == 0 && p.flags&revived == 0 {
		// The client has never heard of it.
		v.free(handle)
		return
	}
	*p = pair{flags: leaving}
	v.details[handle].bound, v.details[handle].accumulator = v.store.tick, 0
}

// settle notes that a pair's spawn needs no more sending.
func (v *View) settle(p *pair) {
	v.stopAwaiting(p)
	p.flags &^= unknown
}

// stopAwaiting stops a joiner from waiting for a pair.
func (v *View) stopAwaiting(p *pair) {
	if p.flags&initial != 0 {
		v.awaited--
		p.flags &^= initial
	}
}

func (v *View) free(handle uint32) {
	v.handles.remove(v.details[handle].id)
	v.pairs[handle], v.details[handle] = pair{flags: vacant}, detail{}
	v.vacant = append(v.vacant, handle)
}

// restart makes the next update stand alone, because earlier ones held something else.
func (v *View) restart(handle uint32) {
	v.disband(handle)
	p := &v.pairs[handle]
	p.acked, p.sent, p.earlier, p.flags, v.details[handle].bound = 0, 0, 0, p.flags&^resting, v.store.tick
}
