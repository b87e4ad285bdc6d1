package snapshot

import (
	"errors"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// MaxShapes bounds the sets of components in the states that a client holds. They are counted when it has seen twice as many.
const MaxShapes = 1 << 14

// Errors of Reader.Read, besides wire.ErrMalformed. After any of them nothing has changed.
var (
	// ErrStale is a snapshot that came twice, or so late that its baselines are gone.
	ErrStale   = errors.New("stale snapshot")
	ErrTooMuch = errors.New("the server sent more state than a client holds")
)

// Reader takes a client's snapshots as they arrive, and says which to acknowledge.
type Reader struct {
	parser      parser
	tick, floor netid.Tick
	ack         wire.Ack
	// Received and Missed count snapshots.
	Received, Missed uint64
}

// NewReader returns a reader of snapshots into a set, from a server that is at tick.
func NewReader(into *replica.Set, of *store.Schema, server uint16, tick netid.Tick) *Reader {
	r := &Reader{tick: tick, parser: parser{replicas: into, schema: of, shapes: map[store.ShapeKey]*store.Shape{}}}
	r.parser.decoder.server, r.parser.decoder.values.Env = server, schema.NoEntities()
	return r
}

// Reset forgets every entity, and ignores snapshots up to floor.
func (r *Reader) Reset(floor netid.Tick) {
	r.floor = floor
	r.parser.replicas.Clear()
}

// Resume carries on over a new connection to a server that is now at tick.
func (r *Reader) Resume(tick netid.Tick) { r.tick, r.ack = tick, wire.Ack{} }

// Tick returns the tick of the newest snapshot.
func (r *Reader) Tick() netid.Tick { return r.tick }

// Ack returns the acknowledgement of what has been stored.
func (r *Reader) Ack() wire.Ack { return r.ack }

// Read stores a snapshot that came as a datagram.
func (r *Reader) Read(payload []byte) (wire.Header, error) {
	header := wire.ReadHeader(&r.parser.decoder.in, payload, r.tick)
	behind := int(r.ack.Newest - header.Sequence)
	if r.ack.Earlier == 0 || header.Tick > r.tick || header.Tick == r.tick && int16(behind) < 0 {
		behind = -int(header.Sequence - r.ack.Newest)
	} else if behind >= wire.AckSpan || r.ack.Earlier>>behind&1 != 0 {
		return header, ErrStale
	}
	if err := r.body(header.Tick); err != nil {
		return header, err
	}
	r.Received++
	if behind > 0 {
		r.ack.Earlier |= 1 << behind
		r.Missed -= min(r.Missed, 1)
		return header, nil
	}
	if r.ack.Earlier != 0 && behind < 0 {
		r.Missed += uint64(-behind - 1)
	}
	r.tick, r.ack = header.Tick, wire.Ack{Newest: header.Sequence, Earlier: r.ack.Earlier<<-behind | 1}
	return header, nil
}

// ReadLarge stores a snapshot that came in pieces. Its Sequence is the serial to answer with.
func (r *Reader) ReadLarge(payload []byte) (wire.Header, error) {
	header := wire.ReadHeader(&r.parser.decoder.in, payload, r.tick)
	return header, r.body(header.Tick)
}

func (r *Reader) body(tick netid.Tick) error {
	if tick <= r.floor && !r.parser.decoder.in.Failed() {
		return ErrStale
	}
	return r.parser.parse(tick)
}
