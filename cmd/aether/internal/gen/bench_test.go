package gen_test

import (
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/cmd/aether/internal/gen/sample"
	"github.com/aethernet-go/aether/components"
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

// BenchmarkStep times whole frames in which 2,000 ships move, with and without generated code in turns.
func BenchmarkStep(b *testing.B) {
	matches := []*aethertest.Match[struct{}]{fleet[plainShip](b), fleet[sample.Ship](b)}
	var ratios [2][]float64
	for b.Loop() {
		var took [2][2]time.Duration
		for i, m := range matches {
			for side, app := range []*aether.App{m.Server.App, m.Clients[0].App} {
				start := time.Now()
				require.NoError(b, app.Update(app.Step()))
				took[side][i] = time.Since(start)
			}
		}
		for side := range ratios {
			ratios[side] = append(ratios[side], float64(took[side][0])/float64(took[side][1]))
		}
	}
	for side, name := range []string{"server", "client"} {
		slices.Sort(ratios[side])
		b.ReportMetric(ratios[side][len(ratios[side])/2], name+"-times-faster")
	}
}

func fleet[T plainShip | sample.Ship](b *testing.B) *aethertest.Match[struct{}] {
	options := aethertest.Options{Clients: 1, Config: aether.Config{Budget: aether.Unlimited}}
	m := aethertest.New(b, options, func(app *aether.App, net *aether.Plugin) struct{} {
		if ships := aether.Replicate[T](net); net.IsServer() {
			app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
				ships.Each(func(e ecs.Entity, value *T) {
					ship, phase := sample.Ship(*value), float64(app.Tick())/100+float64(e.ID())
					ship.Rotation = components.AxisAngle(components.Vec3{Y: 1}, phase)
					ship.Velocity = components.Vec3{X: 20 * ship.Rotation.W, Z: 20 * ship.Rotation.Y}
					ship.Position = ship.Position.Add(ship.Velocity.Scale(app.Step().Seconds()))
					*value = T(ship)
				})
			})
		}
		return struct{}{}
	})
	for range 2000 {
		m.Spawn(ecs.ComponentID[T](m.Server.World))
	}
	m.Step(60)
	return m
}
