package snapshot

import (
	"reflect"
	"testing"
	"unsafe"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/diff"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// FuzzBlob checks that whatever a patch makes, and the parser takes, can be applied and is a value that an encoder could have written.
func FuzzBlob(f *testing.F) {
	type shelves map[string]struct {
		Keeper ecs.Entity
		Label  string
		Counts map[int16][]uint8
		Sizes  []uint16
	}
	table, err := schema.Compile(reflect.TypeFor[shelves](), schema.Options{})
	require.NoError(f, err)
	field, env := &table.Fields[0], schema.NoEntities()
	env.ID = func(ecs.Entity) netid.ID { return netid.New(0, 0, 7) }
	encode := func(value unsafe.Pointer) *store.Blob {
		payload, err := (&schema.Encoder{Env: env}).Blob(field, value)
		require.NoError(f, err)
		return &store.Blob{Payload: payload}
	}
	value := shelves{"bottom": {Label: "a label of some length"}, "top": {Counts: map[int16][]uint8{-1: {1}, 5: nil}, Sizes: []uint16{1, 2}}}
	old := encode(unsafe.Pointer(&value))
	value["middle"] = value["top"]
	next := encode(unsafe.Pointer(&value))
	next.Since, next.RefEdits = 2, diff.NewLog(1)
	next.RefEdits.Add(2, []diff.Copy{{Length: 2 * store.RefBits}}, 0)
	for baseline, from := range []*store.Blob{nil, old} {
		e := rowEncoder{baseline: netid.Tick(baseline)}
		e.blob(field, next, from)
		f.Add(e.out.Bytes())
		d := rowDecoder{allowed: wire.MaxLarge, values: schema.Decoder{Env: env}}
		d.in.Reset(e.out.Bytes())
		require.Equal(f, next.Payload, d.blob(field, from).Payload)
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		d := rowDecoder{allowed: wire.MaxLarge, values: schema.Decoder{Env: env}}
		d.in.Reset(input)
		if blob := d.blob(field, old); !d.in.Failed() {
			decoded, err := d.values.Blob(field, blob.Payload)
			require.NoError(t, err)
			again, err := (&schema.Encoder{Env: env}).Blob(field, decoded)
			require.NoError(t, err)
			require.True(t, len(blob.Data) == 0 || len(again.Refs) == len(blob.Refs), "no entry is lost to another with its key")
		}
	})
}
