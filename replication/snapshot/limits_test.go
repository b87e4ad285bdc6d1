package snapshot

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// oneRun returns a snapshot of one run, whose updates are those that e has written.
func oneRun(basis wire.Basis, length uint64, e *rowEncoder) []byte {
	var k packer
	k.open(wire.Header{Tick: 1})
	k.startRun(0, basis)
	k.out.Small(length - 1)
	k.out.Append(e.out.Bytes(), e.out.Len())
	return k.close()
}

func newReader() *Reader { return NewReader(replica.NewSet(1), store.NewSchema(nil), 0, 1) }

func TestFewBytesCannotDespawnManyHandles(t *testing.T) {
	_, err := newReader().Read(oneRun(wire.Despawn, maxDespawns, new(rowEncoder)))
	assert.NoError(t, err)
	_, err = newReader().Read(oneRun(wire.Despawn, maxDespawns+1, new(rowEncoder)))
	assert.ErrorIs(t, err, wire.ErrMalformed)
}

func TestClientRefusesMoreShapesThanItHolds(t *testing.T) {
	var e rowEncoder
	e.whole(netid.New(0, 0, 1), &store.Row{Shape: new(store.Shape)}, 0)
	for known, want := range map[uint64]error{MaxShapes - 1: nil, MaxShapes: ErrTooMuch} {
		reader := newReader()
		for i := range known {
			reader.parser.shapes[store.ShapeKey{Mask: store.Mask{1, i}}] = nil
		}
		_, err := reader.Read(oneRun(wire.Basis(0).With(0, wire.Direct), 1, &e))
		assert.Equal(t, want, err)
	}
}
