package replication

import (
	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
)

type staged struct {
	handle uint32
	id     netid.ID
	state  *State // nil for a despawn
	keep   netid.Tick
}

// body parses into scratch, and commits only if all of it is sound.
func (r *Reader) body(header Header) error {
	r.staged, r.bases, r.decoder.made = r.staged[:0], r.bases[:0], 0
	err := r.parse(header.Tick)
	if err == nil && !r.decoder.in.Done() {
		err = ErrMalformed
	}
	for _, s := range r.staged {
		if err == nil {
			r.commit(s, header.Tick)
		} else if s.state != nil {
			r.pool.put(s.state)
		}
	}
	return err
}

func (r *Reader) parse(tick netid.Tick) error {
	in := &r.decoder.in
	if tick <= r.floor && !in.Failed() {
		return ErrStale
	}
	for next := uint64(0); in.Bool(); {
		switch jump := in.Small(); {
		case jump == backwards:
			next -= in.Small() + 1
		case jump > backwards:
			next += jump - 1
		default:
			next += jump
		}
		b := r.basis(in)
		length := in.Small() + 1
		if in.Failed() || next >= MaxVisible || next+length > MaxVisible || len(r.staged)+int(length) > MaxVisible || b.age() >= tick ||
			b == despawn && length > maxDespawns {
			return ErrMalformed
		}
		for end := next + length; next < end; next++ {
			if err := r.update(uint32(next), b, tick); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Reader) basis(in *bitio.Reader) basis {
	index := in.Small()
	if index < uint64(len(r.bases)) {
		return r.bases[index]
	}
	if index > uint64(len(r.bases)) {
		in.Fail()
	}
	b := readBasis(in)
	if len(r.bases) < maxBases {
		r.bases = append(r.bases, b)
	}
	return b
}

func (r *Reader) update(handle uint32, b basis, tick netid.Tick) error {
	if b == despawn {
		r.staged = append(r.staged, staged{handle: handle})
		return nil
	}
	var replica *Replica
	if int(handle) < len(r.slots) {
		replica = r.slots[handle].replica
	}
	s, f, newest := staged{handle: handle}, whole, tick-b.age()
	if b.age() != 0 {
		f, s.keep = r.decoder.form(), newest-min(newest, baselineSpan)
	}
	var err error
	if f == whole {
		err = r.whole(&s, replica.at(newest))
	} else {
		err = r.delta(&s, replica, b, f, newest)
	}
	if s.state != nil {
		s.state.Tick, s.state.Strategy, s.state.Pace = tick, b.strategy(), b.pace()
		r.pool.hold(s.state)
		r.staged = append(r.staged, s)
	}
	switch {
	case r.decoder.in.Failed():
		return ErrMalformed
	case r.pool.bytes > MaxClientMemory:
		return ErrTooMuch
	}
	return err
}

func (r *Reader) whole(s *staged, baseline *State) error {
	id, key := r.decoder.identity(len(r.schema.Components))
	if r.decoder.in.Failed() {
		return ErrMalformed
	}
	shape := r.shapes[key]
	if shape == nil {
		if len(r.shapes) == MaxShapes {
			return ErrTooMuch
		}
		if shape = r.schema.build(key); !shape.sound() {
			return ErrMalformed
		}
		r.shapes[key] = shape
	}
	if known := r.replicas[id]; known != nil && known.Newest().Shape.Resource() != shape.Resource() {
		return ErrMalformed
	}
	s.id, s.state = id, r.pool.get(shape)
	var kept *Row
	if baseline != nil {
		kept = &baseline.Row
	}
	if !r.decoder.whole(&s.state.Row, kept) {
		return ErrStale
	}
	return nil
}

// sound reports whether a world can hold the shape: one resource alone, or components with at most one relation.
func (s *Shape) sound() bool {
	relations := 0
	for _, part := range s.Parts {
		if part.Resource && len(s.Parts) > 1 {
			return false
		}
		if part.Relation {
			relations++
		}
	}
	return relations <= 1
}

func (r *Reader) delta(s *staged, replica *Replica, b basis, f form, tick netid.Tick) error {
	b0 := replica.at(tick)
	if b0 == nil {
		return ErrStale
	}
	b1, b2, rested := b0, b0, uint64(0)
	if f == flat {
		if rested = r.decoder.in.Sized(); rested >= uint64(b.age()) {
			return ErrMalformed
		}
	} else if b.gap1() != 0 {
		b1, b2 = replica.at(tick-b.gap1()), replica.at(tick-b.gap1()-b.gap2())
	}
	if b1 == nil || b2 == nil {
		return ErrStale
	}
	if b1.Shape != b0.Shape || b2.Shape != b0.Shape {
		return ErrMalformed
	}
	s.id, s.state = replica.ID, r.pool.get(b0.Shape)
	if rested > 0 {
		s.state.RestUntil = tick + netid.Tick(rested)
	}
	r.decoder.delta(&s.state.Row, &b0.Row, b1.Lanes, b2.Lanes, b, f)
	return nil
}
