package snapshot

import (
	"errors"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/stream"
	"github.com/aethernet-go/aether/replication/wire"
)

// MaxShapes bounds the sets of components in the states that a client holds. They are counted when it has seen twice as many.
const MaxShapes = 1 << 14

// Errors of Reader.Read, besides wire.ErrMalformed. The snapshot or frame that has one changes nothing.
var (
	// ErrStale is a snapshot that came twice, or so late that its baselines are gone.
	ErrStale   = errors.New("stale snapshot")
	ErrTooMuch = errors.New("the server sent more state than a client holds")
)

// Reader takes a client's snapshots as they arrive, and says which to acknowledge.
type Reader struct {
	wire.Arrivals
	parser parser
	floor  netid.Tick

	stream stream.Receiver
	// streaming says that the newest snapshot was sent during a chain. framed is the tick of the last frame, and failure its error.
	streaming bool
	framed    netid.Tick
	failure   error
}

// NewReader returns a reader of snapshots into a set, from a server that is at tick.
func NewReader(into *replica.Set, of *store.Schema, server uint16, tick netid.Tick) *Reader {
	r := &Reader{Arrivals: wire.Arrivals{Tick: tick}, parser: parser{replicas: into, schema: of, shapes: map[store.ShapeKey]*store.Shape{}}}
	r.parser.decoder.server, r.parser.decoder.values.Env = server, schema.NoEntities()
	return r
}

// Reset forgets every entity, and ignores snapshots up to floor.
func (r *Reader) Reset(floor netid.Tick) {
	r.floor = floor
	r.parser.replicas.Clear()
}

// Resume carries on over a new connection to a server that is now at tick.
func (r *Reader) Resume(tick netid.Tick) {
	r.parser.replicas.Resume()
	r.Tick, r.Ack, r.stream = tick, wire.Ack{}, stream.Receiver{}
}

// Complete returns the newest tick up to which no frame is known to be missing.
func (r *Reader) Complete() netid.Tick {
	if r.streaming && r.stream.Stalled() {
		return r.framed
	}
	return r.Tick
}

// Read stores a snapshot that came as a datagram, and the frames that its segment completes.
func (r *Reader) Read(payload []byte) (wire.Header, error) {
	header, runs, segment, ok := wire.SplitSnapshot(payload, r.Tick)
	switch {
	case !ok:
		return header, wire.ErrMalformed
	case r.Stale(header):
		return header, ErrStale
	}
	if len(runs) > 0 || !header.Streaming {
		if err := r.body(header.Tick, runs); err != nil {
			return header, err
		}
	}
	if r.Add(header); header.Tick == r.Tick {
		if r.streaming = header.Streaming; !r.streaming {
			r.framed = r.Tick
		}
	}
	if len(segment) == 0 {
		return header, nil
	}
	r.failure = nil
	err := r.stream.Add(segment, r.frame)
	if r.Stream = r.stream.Ack(); err == nil && !errors.Is(r.failure, ErrStale) {
		err = r.failure
	}
	return header, err
}

func (r *Reader) frame(frame []byte) bool {
	tick := r.parser.frameHeader(frame, r.Tick)
	if r.failure = ErrStale; tick > r.floor || r.parser.decoder.in.Failed() {
		r.failure = r.parser.parse(tick)
	}
	r.framed = max(r.framed, tick)
	return r.failure == nil
}

// ReadLarge stores a snapshot that came in pieces. Its Sequence is the serial to answer with.
func (r *Reader) ReadLarge(payload []byte) (wire.Header, error) {
	header, runs, _, ok := wire.SplitSnapshot(payload, r.Tick)
	if !ok {
		return header, wire.ErrMalformed
	}
	return header, r.body(header.Tick, runs)
}

func (r *Reader) body(tick netid.Tick, runs []byte) error {
	if tick <= r.floor {
		return ErrStale
	}
	r.parser.decoder.in.Reset(runs)
	r.parser.framed = false
	return r.parser.parse(tick)
}
