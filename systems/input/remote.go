package input

import (
	"slices"
	"time"
	"unsafe"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
)

// maxRepeat is how long a missing input repeats the last one, before it reads as zero.
const maxRepeat = 250 * time.Millisecond

// received is one client's input of one type: as last received, and as it applies in this tick.
type received[T any] struct {
	latest []latched[T]
	active []addressed[T]
	// outlook is nil unless the type is shared.
	outlook *outlook
}

func (in *Input[T]) read(p *Remote, bits *bitio.Reader, newest bool) bool {
	w, from := in.side.world, in.players[p.Client]
	if from == nil {
		from = new(received[T])
		in.players[p.Client] = from
		if in.shared {
			from.outlook = new(outlook)
		}
	}
	for i := 0; newest && i < len(from.latest); i++ {
		from.latest[i].idle = gone
	}
	for bits.Bool() {
		id, payload := in.side.codec.ReadFor(bits)
		if bits.Failed() {
			return false
		}
		e := w.Entity(id)
		if id != 0 && w.OwnerOf(e) != p.Client {
			p.Rejected++
			continue
		}
		in.scratch = *new(T)
		if in.side.decode(in.t, unsafe.Pointer(&in.scratch), payload) != nil {
			return false
		}
		entry := entryFor(&from.latest, e)
		entry.note(in.buttons, unsafe.Pointer(&in.scratch), false)
		if newest {
			entry.value, entry.idle = in.scratch, 0
		}
	}
	return !bits.Failed()
}

// gone is the idle count of an entry that the client no longer sends.
const gone = 1 << 30

func (in *Input[T]) activate(client netid.ClientID, tick netid.Tick, repeated bool) {
	w, from := in.side.world, in.players[client]
	if from == nil {
		return
	}
	limit := int(w.Ticks(maxRepeat))
	from.latest = slices.DeleteFunc(from.latest, func(r latched[T]) bool {
		return r.idle >= gone || repeated && r.idle > limit || !r.entity.IsZero() && w.OwnerOf(r.entity) != client
	})
	from.active = from.active[:0]
	for i := range from.latest {
		r := &from.latest[i]
		r.idle++
		from.active = append(from.active, r.addressed)
		value := &from.active[i].value
		r.take(in.buttons, unsafe.Pointer(value))
		if in.Check != nil {
			in.check(client, value)
		}
		if id := w.IDs.ID(r.entity); in.shared && (id != 0 || r.entity.IsZero()) {
			in.publish(from.outlook, id, value)
		}
	}
	if in.shared {
		from.outlook.commit(tick)
	}
}

func (in *Input[T]) check(client netid.ClientID, value *T) {
	defer in.side.world.Contain(in.t.Name, client)
	// An input whose check panics reads as zero.
	in.scratch, *value = *value, *new(T)
	in.Check(client, &in.scratch)
	*value = in.scratch
}

func (in *Input[T]) forget(client netid.ClientID) { delete(in.players, client) }
