package replication

import (
	"errors"
	"slices"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
)

// Limits on what a server can make a client hold.
const (
	MaxClientMemory = 1 << 30
	MaxShapes       = 1 << 14
)

// Errors of Reader.Read. After any of them nothing has changed.
var (
	ErrMalformed = errors.New("malformed packet")
	// ErrStale is a snapshot that came twice, or so late that its baselines are gone.
	ErrStale   = errors.New("stale snapshot")
	ErrTooMuch = errors.New("the server sent more state than a client holds")
)

// Header is what a snapshot says besides its entities.
type Header struct {
	Sequence  uint16
	Tick      netid.Tick
	InputLead int8
}

// slot is what a handle names. last outlives the entity, so that no late packet brings it back.
type slot struct {
	replica *Replica
	last    netid.Tick
}

// Reader turns snapshots into replicas.
type Reader struct {
	schema   *Schema
	interval int
	decoder  decoder
	pool     statePool
	shapes   map[ShapeKey]*Shape

	slots    []slot
	replicas map[netid.ID]*Replica
	changed  []*Replica
	graves   []*Replica
	staged   []staged
	bases    []basis

	// KeepFrom is the oldest tick that may still be drawn.
	KeepFrom    netid.Tick
	tick, floor netid.Tick
	ack         Ack
	// Received and Missed count snapshots.
	Received, Missed uint64
}

// NewReader returns a reader for a server that is at tick and sends every interval ticks.
func NewReader(s *Schema, server uint16, interval int, tick netid.Tick) *Reader {
	r := &Reader{schema: s, interval: interval, tick: tick, shapes: map[ShapeKey]*Shape{}}
	r.decoder.server = server
	r.decoder.values.Env = schema.NoEntities()
	r.Reset(0)
	return r
}

// Reset forgets every entity, and ignores snapshots up to floor.
func (r *Reader) Reset(floor netid.Tick) {
	r.slots, r.changed, r.graves, r.floor = nil, nil, nil, floor
	r.replicas, r.pool = map[netid.ID]*Replica{}, statePool{blobs: map[*byte]int{}}
}

// Resume carries on over a new connection to a server that is now at tick.
func (r *Reader) Resume(tick netid.Tick) { r.tick, r.ack = tick, Ack{} }

// Ack returns the acknowledgement of what has been stored.
func (r *Reader) Ack() Ack { return r.ack }

// Replica returns the record of an entity, or nil.
func (r *Reader) Replica(id netid.ID) *Replica { return r.replicas[id] }

// Changed returns the replicas that have had news since the last call, until the next Read.
func (r *Reader) Changed() []*Replica {
	changed := r.changed
	for _, replica := range changed {
		replica.changed = false
	}
	r.changed = changed[:0]
	return changed
}

// Read stores a snapshot that came as a datagram.
func (r *Reader) Read(payload []byte) (Header, error) {
	header := r.header(payload)
	behind := int(r.ack.Newest - header.Sequence)
	if r.ack.Earlier == 0 || header.Tick > r.tick || header.Tick == r.tick && int16(behind) < 0 {
		behind = -int(header.Sequence - r.ack.Newest)
	} else if behind >= ackSpan || r.ack.Earlier>>behind&1 != 0 {
		return header, ErrStale
	}
	if err := r.body(header); err != nil {
		return header, err
	}
	if r.Received++; behind > 0 {
		r.ack.Earlier |= 1 << behind
		r.Missed -= min(r.Missed, 1)
		return header, nil
	}
	if r.ack.Earlier != 0 && behind < 0 {
		r.Missed += uint64(-behind - 1)
	}
	r.tick, r.ack = header.Tick, Ack{header.Sequence, r.ack.Earlier<<-behind | 1}
	return header, nil
}

// ReadLarge stores a snapshot that came in pieces. Its Sequence is the serial to answer with.
func (r *Reader) ReadLarge(payload []byte) (Header, error) {
	header := r.header(payload)
	return header, r.body(header)
}

// ParseHeader returns the header of a snapshot whose tick is near the given one.
func ParseHeader(payload []byte, near netid.Tick) Header {
	return readHeader(new(bitio.Reader), payload, near)
}

func (r *Reader) header(payload []byte) Header { return readHeader(&r.decoder.in, payload, r.tick) }

func readHeader(in *bitio.Reader, payload []byte, near netid.Tick) Header {
	in.Reset(payload)
	in.Read(8)
	return Header{
		Sequence:  uint16(in.Read(sequenceBits)),
		Tick:      netid.Tick(unwrap(in.Read(tickBits), uint64(near), tickBits)),
		InputLead: int8(in.Read(8)),
	}
}

func (r *Reader) commit(s staged, tick netid.Tick) {
	r.slots = grow(r.slots, int(s.handle)+1)
	slot := &r.slots[s.handle]
	replica, news := slot.replica, tick > slot.last
	slot.last = max(slot.last, tick)
	if s.state == nil {
		if news && replica != nil {
			r.bury(replica, tick)
		}
		return
	}
	if replica == nil || replica.ID != s.id {
		if !news {
			r.pool.put(s.state)
			return
		}
		replica = r.install(s, tick)
	}
	if news && replica.Gone != 0 {
		replica.Since, replica.Gone, replica.Delay = tick, 0, Delay{}
	}
	if news {
		replica.Delay.Set(tick, s.state.Pace, r.interval)
	}
	drawn := r.KeepFrom - min(r.KeepFrom, netid.Tick(replica.Delay.At(float64(r.KeepFrom)))+1)
	replica.insert(&r.pool, s.state, min(s.keep, drawn))
	r.notice(replica)
}

// install gives a handle to an entity that is new, or was shown before under another.
func (r *Reader) install(s staged, tick netid.Tick) *Replica {
	if old := r.slots[s.handle].replica; old != nil {
		r.bury(old, tick)
	}
	replica := r.replicas[s.id]
	if replica == nil {
		replica = &Replica{ID: s.id, Since: tick}
		r.replicas[s.id] = replica
	} else {
		r.vacate(replica)
	}
	replica.handle, r.slots[s.handle].replica = s.handle, replica
	return replica
}

func (r *Reader) vacate(replica *Replica) {
	if slot := &r.slots[replica.handle]; slot.replica == replica {
		slot.replica = nil
	}
}

func (r *Reader) bury(replica *Replica, tick netid.Tick) {
	if replica.Gone == 0 {
		replica.Gone = tick
		r.notice(replica)
	}
	if !replica.buried {
		replica.buried, r.graves = true, append(r.graves, replica)
	}
}

func (r *Reader) notice(replica *Replica) {
	if !replica.changed {
		replica.changed = true
		r.changed = append(r.changed, replica)
	}
}

// Sweep frees the despawned replicas that no late snapshot needs and that are not in use.
func (r *Reader) Sweep(inUse func(netid.ID) bool) {
	r.graves = slices.DeleteFunc(r.graves, func(replica *Replica) bool {
		if replica.Gone == 0 || r.replicas[replica.ID] != replica {
			replica.buried = false
			return true
		}
		if replica.Gone+ackSpan > r.tick || replica.changed || inUse(replica.ID) {
			return false
		}
		r.vacate(replica)
		delete(r.replicas, replica.ID)
		for _, state := range replica.States {
			r.pool.put(state)
		}
		return true
	})
}
