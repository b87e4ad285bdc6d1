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
	k.startRun(0, basis)
	k.out.Small(length - 1)
	k.out.Append(e.out.Bytes(), e.out.Len())
	return wire.Header{Tick: 1}.Append(nil, k.close(), nil)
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
	e.whole(netid.New(0, 0, 1), &store.Row{Shape: new(store.Shape)})
	for held, want := range map[uint32]error{0: nil, MaxShapes: nil, MaxShapes + 1: ErrTooMuch} {
		reader := newReader()
		set := reader.parser.replicas
		for i := range uint32(2 * MaxShapes) {
			shape := &store.Shape{ShapeKey: store.ShapeKey{Mask: store.Mask{1, uint64(i)}}}
			reader.parser.shapes[shape.ShapeKey] = shape
			if i < held {
				set.Commit(replica.Update{Handle: 1 + i, ID: netid.New(0, 0, 2+i), State: set.NewState(shape)}, 1)
			}
		}
		_, err := reader.Read(oneRun(wire.Basis(0).With(0, wire.Direct), 1, &e))
		assert.Equal(t, want, err)
	}
}
