package gen_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/cmd/aether/internal/gen/sample"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
)

// plain has no generated code.
type plain struct {
	Name  string
	Level uint8   `net:"min=0,max=100"`
	Speed float32 `net:"step=0.01"`
	Turn  components.Quat
	Who   ecs.Entity
	Items []struct {
		Count int16
		Tags  []string
		Owner ecs.Entity
	}
}

// FuzzDecodeValue holds that whatever is accepted is in range and can be sent on. The sample's types have generated code.
func FuzzDecodeValue(f *testing.F) {
	var tables []*schema.Type
	for i, value := range []any{new(plain), new(sample.Ship), new(sample.Numbers), new(sample.Mixed)} {
		table, err := schema.Compile(reflect.TypeOf(value).Elem(), schema.Options{})
		require.NoError(f, err)
		encoder := schema.Encoder{Env: schema.NoEntities()}
		payload, err := encoder.Value(table, reflect.ValueOf(value).UnsafePointer(), 0)
		require.NoError(f, err)
		f.Add(uint8(i), payload.Data, uint8(len(payload.Refs)), false)
		tables = append(tables, table)
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte, refs uint8, fine bool) {
		table, env, shift := tables[int(which)%len(tables)], schema.NoEntities(), uint(0)
		if fine {
			shift = schema.FineBits
		}
		env.Fault = func(field *schema.Field) { t.Fatalf("%s arrived out of range", field.Name) }
		encoder, decoder, value := schema.Encoder{Env: env}, schema.Decoder{Env: env}, table.New()
		if decoder.Value(table, value, schema.Payload{Data: slices.Clone(data), Refs: make([]netid.ID, refs)}, shift) != nil {
			return
		}
		payload, err := encoder.Value(table, value, shift)
		require.NoError(t, err)
		require.NoError(t, decoder.Value(table, table.New(), payload, shift))
	})
}
