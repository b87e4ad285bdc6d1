package snapshot

import (
	"math"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// parser turns the runs of a snapshot into states. It mirrors packer.
type parser struct {
	replicas *replica.Set
	schema   *store.Schema
	decoder  rowDecoder
	shapes   map[store.ShapeKey]*store.Shape
	staged   []replica.Update
	bases    []wire.Basis
	// framed says that a frame is being read, and settled is the newest that the server knew to have been decoded.
	framed  bool
	settled netid.Tick
	// members are the rosters, by shift.
	members [store.Shifts][]uint32
	merged  []uint32
}

// parse reads into scratch, and commits only if all of it is sound.
func (p *parser) parse(tick netid.Tick) (err error) {
	in := &p.decoder.in
	p.staged, p.bases, p.decoder.allowed = p.staged[:0], p.bases[:0], wire.MaxLarge
	if p.framed {
		p.decoder.allowed = min(wire.MaxLarge*int64(1+in.Left()/8/datagramBytes), replica.MaxMemory)
		err = p.rosters(tick)
	}
	if err == nil {
		err = p.runs(tick)
	}
	if err == nil && !in.Done() {
		err = wire.ErrMalformed
	}
	for _, u := range p.staged {
		if err == nil {
			p.replicas.Commit(u, tick)
		} else if u.State != nil {
			p.replicas.Drop(u.State)
		}
	}
	return err
}

// A frame may make as much as the datagrams that it stands for.
const datagramBytes = 512

func (p *parser) runs(tick netid.Tick) error {
	in := &p.decoder.in
	for next := uint64(0); in.Bool(); {
		switch jump := in.Small(); {
		case jump == backwards:
			next -= in.Small() + 1
		case jump > backwards:
			next += jump - 1
		default:
			next += jump
		}
		b := p.basis(in)
		length := in.Small() + 1
		if in.Failed() || next >= wire.MaxVisible || next+length > wire.MaxVisible || len(p.staged)+int(length) > wire.MaxVisible ||
			b.Age() >= tick || b == wire.Despawn && length > maxDespawns {
			return wire.ErrMalformed
		}
		for end := next + length; next < end; next++ {
			if err := p.update(uint32(next), b, tick); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *parser) basis(in *bitio.Reader) wire.Basis {
	index := in.Small()
	if index < uint64(len(p.bases)) {
		return p.bases[index]
	}
	if index > uint64(len(p.bases)) {
		in.Fail()
	}
	b := wire.ReadBasis(in)
	if len(p.bases) < maxBases {
		p.bases = append(p.bases, b)
	}
	return b
}

func (p *parser) update(handle uint32, b wire.Basis, tick netid.Tick) (err error) {
	u := replica.Update{Handle: handle}
	if b == wire.Despawn {
		p.staged = append(p.staged, u)
		return nil
	}
	r, f, newest := p.replicas.ByHandle(handle), whole, tick-b.Age()
	if b.Age() != 0 {
		f, u.Keep = p.decoder.form(), max(newest, wire.BaselineSpan+1)-wire.BaselineSpan
		if p.framed {
			u.Keep = b.Keeps(tick, p.settled)
		}
	}
	var rested uint64
	if f >= flat && b.Age() != 0 {
		rested = p.decoder.in.Sized()
		if rested >= uint64(b.Age()) {
			return wire.ErrMalformed
		}
	}
	if f == whole {
		err = p.whole(&u, r.At(newest))
	} else {
		err = p.delta(&u, r, b, f, newest)
	}
	if u.State != nil {
		u.State.Tick, u.State.Strategy, u.State.Pace = tick, b.Strategy(), b.Pace()
		if p.framed && len(u.State.Blobs) > 0 {
			u.State.Chained, u.State.Age = true, uint32(min(b.Age(), math.MaxUint32))
			u.Keep = min(u.Keep, r.Anchor(newest, p.settled))
		}
		if u.State.Late = min(b.Late(), tick-1); b.Pace() == wire.FrozenPace {
			u.State.Late = min(netid.Tick(p.decoder.in.Sized()), tick-1)
		}
		if rested > 0 {
			u.State.RestUntil = newest + netid.Tick(rested)
		}
		p.staged = append(p.staged, u)
		if !p.replicas.Hold(u.State) {
			err = ErrTooMuch
		}
	}
	if p.decoder.in.Failed() {
		return wire.ErrMalformed
	}
	return err
}

func (p *parser) whole(u *replica.Update, baseline *replica.State) error {
	id, key := p.decoder.identity(len(p.schema.Components))
	if p.decoder.in.Failed() {
		return wire.ErrMalformed
	}
	shape := p.shapes[key]
	if shape == nil {
		if len(p.shapes) == 2*MaxShapes && !p.sweep() {
			return ErrTooMuch
		}
		shape = p.schema.Build(key)
		if !shape.Sound() {
			return wire.ErrMalformed
		}
		p.shapes[key] = shape
	}
	if known := p.replicas.ByID(id); known != nil && known.Newest().Shape.Resource() != shape.Resource() {
		return wire.ErrMalformed
	}
	u.ID, u.State = id, p.replicas.NewState(shape)
	var kept *store.Row
	if baseline != nil {
		kept = &baseline.Row
	}
	if !p.decoder.whole(&u.State.Row, kept) {
		return ErrStale
	}
	return nil
}

// sweep forgets the shapes that no state has, and reports whether the rest are within MaxShapes.
func (p *parser) sweep() bool {
	held := map[store.ShapeKey]*store.Shape{}
	p.replicas.EachState(func(s *replica.State) { held[s.Shape.ShapeKey] = s.Shape })
	for _, u := range p.staged {
		if u.State != nil {
			held[u.State.Shape.ShapeKey] = u.State.Shape
		}
	}
	p.shapes = held
	return len(held) <= MaxShapes
}

func (p *parser) delta(u *replica.Update, r *replica.Replica, b wire.Basis, f form, tick netid.Tick) error {
	p.replicas.Trim(r)
	b0 := r.At(tick)
	if b0 == nil {
		return ErrStale
	}
	b1, b2 := b0, b0
	if f != flat && b.Gap1() != 0 {
		b1, b2 = r.At(tick-b.Gap1()), r.At(tick-b.Gap1()-b.Gap2())
	}
	if b1 == nil || b2 == nil {
		return ErrStale
	}
	if b1.Shape != b0.Shape || b2.Shape != b0.Shape {
		return wire.ErrMalformed
	}
	u.ID, u.State = r.ID, p.replicas.NewState(b0.Shape)
	p.decoder.delta(&u.State.Row, &b0.Row, b1.Lanes, b2.Lanes, b, f)
	return nil
}
