package gen_test

import (
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/internal/gen/sample"
	"github.com/aethernet-go/aether/internal/schema"
)

// BenchmarkGain times the table and the generated code in turns, and reports the median of each.
func BenchmarkGain(b *testing.B) {
	b.Run("Ship", gain[sample.Ship])
	b.Run("Controls", gain[sample.Controls])
	b.Run("Transform", gain[components.Transform])
}

func gain[T any](b *testing.B) {
	typed, table := both[T](b)
	const count = 256
	d, env := newDice(), schema.NoEntities()
	encoder, decoder := schema.Encoder{Env: env}, schema.Decoder{Env: env}
	var (
		values   [count + 1]unsafe.Pointer
		lanes    [count + 1][]int64
		payloads [count + 1]schema.Payload
	)
	// As in a game, about half of the fields change from one value to the next.
	for i := range values {
		values[i], lanes[i] = table.New(), make([]int64, table.Lanes)
		if i == 0 {
			d.fill(table, values[i], 1)
		} else {
			table.Copy(values[i], values[i-1])
			d.fill(table, values[i], 0.5)
		}
		table.Unpack(values[i], packed(table, lanes[i], values[i]), 0, env)
		payload, err := encoder.Value(table, values[i], 0)
		require.NoError(b, err)
		payloads[i].Data = slices.Clone(payload.Data)
	}
	value, scratch := table.New(), make([]int64, table.Lanes)
	for _, job := range []struct {
		name string
		do   func(t *schema.Type, i int)
	}{
		{"pack", func(t *schema.Type, i int) { t.Pack(scratch, values[i], 0, env) }},
		{"unpack", func(t *schema.Type, i int) { t.Unpack(value, lanes[i], 0, env) }},
		{"encode", func(t *schema.Type, i int) { _, _ = encoder.Value(t, values[i], 0) }},
		{"decode", func(t *schema.Type, i int) { _ = decoder.Value(t, value, payloads[i], 0) }},
		{"delta", func(t *schema.Type, i int) { t.Apply(value, lanes[i+1], 0, t.Diff(lanes[i], lanes[i+1]), env) }},
		{"blend", func(t *schema.Type, i int) { t.Blend(value, values[i], values[i+1], 0.3) }},
		{"compare", func(t *schema.Type, i int) { t.Compare(lanes[i], lanes[i+1], 0, true) }},
	} {
		b.Run(job.name, func(b *testing.B) {
			var times [2][]time.Duration
			for b.Loop() {
				for side, t := range []*schema.Type{table, typed} {
					start := time.Now()
					for i := range count {
						job.do(t, i)
					}
					times[side] = append(times[side], time.Since(start))
				}
			}
			median := func(side int) float64 {
				slices.Sort(times[side])
				return float64(times[side][len(times[side])/2]) / count
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(0), "table-ns")
			b.ReportMetric(median(1), "generated-ns")
			b.ReportMetric(median(0)/median(1), "times-faster")
		})
	}
}

func packed(t *schema.Type, lanes []int64, value unsafe.Pointer) []int64 {
	t.Pack(lanes, value, 0, schema.NoEntities())
	return lanes
}
