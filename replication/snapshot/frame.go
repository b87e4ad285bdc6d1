package snapshot

import (
	"slices"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/ledger"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// A frame is one send's part of a stream: its tick, the rosters that are due, and then runs as in any snapshot.

const frameTickBits = 16

// openFrame starts a frame with the client's rosters. It returns false if an update on one has over most bits.
func (w *Worker) openFrame(rosters []*ledger.Roster, settled netid.Tick, most int) bool {
	out, tick := &w.frame.out, w.store.Tick()
	out.Reset()
	w.frame.reset()
	out.Write(uint64(tick)&(1<<frameTickBits-1), frameTickBits)
	out.Sized(uint64(tick - settled))
	last := store.Shift(0)
	for _, r := range rosters {
		out.Small(uint64(r.Shift - last))
		r.Basis.Write(out)
		var fresh, fits bool
		w.changes, fresh = r.Changes(w.changes[:0])
		out.Bool(fresh)
		out.Small(uint64(len(w.changes)))
		next := uint32(0)
		for _, handle := range w.changes {
			out.Sized(uint64(handle - next))
			next = handle + 1
		}
		if w.entries, fits = w.shared.gather(w.entries[:0], r, most); !fits {
			return false
		}
		out.WriteEntries(w.entries)
		last = r.Shift
	}
	out.Small(0)
	return true
}

// frameHeader starts to read a frame that is of no later than the newest tick.
func (p *parser) frameHeader(frame []byte, newest netid.Tick) (tick netid.Tick) {
	in := &p.decoder.in
	in.Reset(frame)
	age, unsettled := netid.Tick(uint16(newest)-uint16(in.Read(frameTickBits))), netid.Tick(in.Sized())
	if age >= newest || unsettled > newest-age {
		in.Fail()
		return 0
	}
	p.framed, p.settled = true, newest-age-unsettled
	return newest - age
}

func (p *parser) rosters(tick netid.Tick) error {
	in := &p.decoder.in
	for shift, step := uint64(0), in.Small(); step != 0; step = in.Small() {
		b := wire.ReadBasis(in)
		if shift += step; shift >= store.Shifts || b.Age() == 0 || b.Age() >= tick {
			return wire.ErrMalformed
		}
		members := &p.members[shift]
		if in.Bool() {
			*members = (*members)[:0]
		}
		if count := in.Small(); count > 0 {
			p.merged = toggle(p.merged[:0], *members, in, count)
			*members = append((*members)[:0], p.merged...)
		}
		if in.Failed() || len(p.staged)+len(*members) > wire.MaxVisible {
			return wire.ErrMalformed
		}
		for i, handle := range *members {
			if i%replica.PrefetchBatch == 0 {
				p.replicas.Prefetch((*members)[i:])
			}
			if err := p.update(handle, b, tick); err != nil {
				return err
			}
		}
	}
	return nil
}

// toggle appends a sorted list with so many handles, which it reads, added or taken off.
func toggle(merged, members []uint32, in *bitio.Reader, count uint64) []uint32 {
	for next := uint64(0); count > 0 && !in.Failed(); count-- {
		handle := next + min(in.Sized(), wire.MaxVisible)
		if handle >= wire.MaxVisible {
			in.Fail()
		}
		at, found := slices.BinarySearch(members, uint32(handle))
		if merged = append(merged, members[:at]...); found {
			at++
		} else {
			merged = append(merged, uint32(handle))
		}
		members, next = members[at:], handle+1
	}
	return append(merged, members...)
}
