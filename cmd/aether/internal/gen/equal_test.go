package gen_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/cmd/aether/internal/gen/sample"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
)

// both returns a type's table with its generated code, and without.
func both[T any](t testing.TB) (typed, table *schema.Type) {
	typed, err := schema.Compile(reflect.TypeFor[T](), schema.Options{})
	require.NoError(t, err)
	require.NotNil(t, typed.Generated)
	table, _ = schema.Compile(reflect.TypeFor[T](), schema.Options{})
	table.Generated = nil
	for _, f := range table.Fields {
		if f.Element != nil {
			f.Element.Generated = nil
		}
	}
	return typed, table
}

// dice makes values. A wild one has numbers that must be clamped or held.
type dice struct {
	*rand.Rand
	entities []ecs.Entity
	wild     bool
}

func newDice() *dice {
	world := ecs.NewWorld()
	return &dice{Rand: rand.New(rand.NewPCG(4, 2)), entities: []ecs.Entity{{}, world.NewEntity(), world.NewEntity()}}
}

func (d *dice) env(faults *[]string) *schema.Env {
	return &schema.Env{
		ID:     func(e ecs.Entity) netid.ID { return netid.ID(slices.Index(d.entities, e)) },
		Entity: func(id netid.ID) ecs.Entity { return d.entities[id] },
		Fault:  func(f *schema.Field) { *faults = append(*faults, f.Name) },
	}
}

func pick[T any](d *dice, from ...T) T { return from[d.IntN(len(from))] }

func (d *dice) float(f *schema.Field) float64 {
	lo, hi := -10.0, 10.0
	if f.Kind == schema.Fixed && f.Bits > 0 {
		lo, hi = f.Min, f.Max
	}
	if d.wild && d.IntN(8) == 0 {
		return pick(d, math.NaN(), math.Inf(1), math.Inf(-1), math.MaxFloat64, -1e30, hi+1, lo-1, math.Nextafter(hi, math.Inf(1)), f.Max, f.Min, f.Max/2)
	}
	v := lo + (hi-lo)*d.Float64()
	if f.Kind == schema.Fixed && d.IntN(3) == 0 { // half way between two lanes
		v = (f.Float(int64((v-f.Origin)*f.Scale), 0) + f.Float(int64((v-f.Origin)*f.Scale)+1, 0)) / 2
	}
	return min(max(pick(d, v, v, v, v, v, lo, hi, 0, math.Copysign(0, -1), math.Nextafter(hi, lo), 1e-310), lo), hi)
}

// fill rolls each field with the given chance.
func (d *dice) fill(t *schema.Type, value unsafe.Pointer, chance float64) {
	for _, f := range t.Stored() {
		if d.Float64() >= chance {
			continue
		}
		switch v := f.Value(value); {
		case f.Kind == schema.Bool:
			v.SetBool(d.IntN(2) == 0)
		case f.Kind == schema.Integer:
			n := pick(d, f.Lo, f.Hi, f.Lo+int64(d.Uint64N(uint64(f.Hi-f.Lo))), min(max(d.Int64N(5), f.Lo), f.Hi))
			if d.wild && d.IntN(8) == 0 {
				n = pick(d, f.Lo-1, f.Hi+1, int64(d.Uint64()))
			}
			v.Set(reflect.ValueOf(n).Convert(f.GoType))
		case f.Kind == schema.Rotation:
			for i := range 4 {
				if f.Size == 4 {
					(*[4]float32)(f.In(value))[i] = float32(d.float(&f))
				} else {
					(*[4]float64)(f.In(value))[i] = d.float(&f)
				}
			}
		case f.Kind == schema.Ref:
			v.Set(reflect.ValueOf(pick(d, d.entities...)))
		case f.Keyed:
			v.Set(reflect.MakeMap(f.GoType))
			for range d.IntN(3) {
				entry := reflect.New(f.Element.GoType)
				d.fill(f.Element, entry.UnsafePointer(), 1)
				v.SetMapIndex(entry.Elem().Field(0), entry.Elem().Field(1))
			}
		case f.Element != nil:
			n := d.IntN(3)
			v.Set(reflect.MakeSlice(f.GoType, n, n))
			for i := range n {
				d.fill(f.Element, v.Index(i).Addr().UnsafePointer(), 1)
			}
		case f.Codec != nil:
			v.Field(0).SetString(pick(d, "", "hi", "hello", "too long"))
		case f.Kind == schema.Blob:
			v.SetString(pick(d, "", "Ada", "twelve bytes", "Grace", "thirteen byte"))
		default:
			v.SetFloat(d.float(&f))
		}
	}
}

// image returns a value's numbers bit for bit, with all NaNs alike, and its other fields as they are.
func image(t *schema.Type, value unsafe.Pointer) (parts []any) {
	for _, f := range t.Stored() {
		if f.Kind != schema.Exact && f.Kind != schema.Fixed && f.Kind != schema.Rotation {
			parts = append(parts, f.Value(value).Interface())
			continue
		}
		for i := range uintptr(f.Lanes()) {
			var v float64
			if at := unsafe.Add(f.In(value), i*f.Size); f.Size == 4 {
				v = float64(*(*float32)(at))
			} else {
				v = *(*float64)(at)
			}
			if math.IsNaN(v) {
				v = math.NaN()
			}
			parts = append(parts, math.Float64bits(v))
		}
	}
	return parts
}

// outcome is all that a table makes of two values.
type outcome struct {
	A, B                               []int64
	Faults                             []string
	Changed                            schema.Changes
	Unpacked, Applied, Blended, Echoed []any
	Worst                              string
	Size                               float64
	Payload                            schema.Payload
	EncodeErr, DecodeErr, CorruptErr   error
	Corrupted                          []any
}

type trial struct {
	a, b     unsafe.Pointer
	shift    uint
	owner    bool
	fraction float64
	flip     int
}

func (d *dice) try(t *schema.Type, c trial) (o outcome) {
	env := d.env(&o.Faults)
	o.A = make([]int64, t.Lanes)
	t.Rest(o.A, c.shift)
	t.Pack(o.A, c.a, c.shift, env)
	o.B = slices.Clone(o.A)
	t.Pack(o.B, c.b, c.shift, env)
	if worst, size := t.Compare(o.A, o.B, c.shift, c.owner); worst != nil {
		o.Worst, o.Size = worst.Name, size
	}

	value := t.New()
	t.Unpack(value, o.B, c.shift, env)
	o.Unpacked, o.Changed = image(t, value), t.Diff(o.A, o.B)
	t.Unpack(value, o.A, c.shift, env)
	t.Apply(value, o.B, c.shift, o.Changed, env)
	o.Applied = image(t, value)
	t.Copy(value, c.a)
	t.Blend(value, value, c.b, c.fraction)
	o.Blended = image(t, value)

	encoder, decoder := schema.Encoder{Env: env}, schema.Decoder{Env: env}
	if o.Payload, o.EncodeErr = encoder.Value(t, c.b, c.shift); o.EncodeErr != nil {
		return o
	}
	value = t.New()
	if o.DecodeErr = decoder.Value(t, value, o.Payload, c.shift); o.DecodeErr == nil {
		o.Echoed = image(t, value)
	}
	corrupt := schema.Payload{Data: slices.Clone(o.Payload.Data), Refs: o.Payload.Refs}
	corrupt.Data[c.flip/8%len(corrupt.Data)] ^= 1 << (c.flip % 8)
	if o.CorruptErr = decoder.Value(t, value, corrupt, c.shift); o.CorruptErr == nil {
		o.Corrupted = image(t, value)
	}
	return o
}

func agree[T any](t *testing.T) {
	typed, table := both[T](t)
	d, direct, misses := newDice(), 0, 0
	const trials = 2000
	for i := range trials {
		c := trial{table.New(), table.New(), pick[uint](d, 0, schema.FineBits), d.IntN(2) == 0, pick(d, 0, 1, d.Float64(), 1+d.Float64()), d.IntN(1 << 16)}
		d.wild = i%3 == 0
		d.fill(table, c.a, 1)
		table.Copy(c.b, c.a)
		d.fill(table, c.b, pick(d, 0.05, 0.3, 1))
		want, got := d.try(table, c), d.try(typed, c)
		if (want.CorruptErr == nil) == (got.CorruptErr == nil) {
			got.CorruptErr = want.CorruptErr // either may meet another mistake first
		}
		require.Equal(t, want, got, "trial %d", i)
		require.Equal(t, want.Unpacked, want.Applied, "a delta brings one value to the other")
		if typed.Generated.Pack(want.A, c.b, c.shift) {
			direct++
		}
		if want.Worst != "" {
			misses++
		}
	}
	assert.Greater(t, direct, trials/2, "generated code must not leave most values to the table")
	assert.Less(t, direct, trials)
	assert.Greater(t, misses, trials/4)
}

func TestGeneratedCodeGivesTheSameBytesAndValuesAsTheTable(t *testing.T) {
	t.Run("Ship", agree[sample.Ship])
	t.Run("Controls", agree[sample.Controls])
	t.Run("Numbers", agree[sample.Numbers])
	t.Run("Mixed", agree[sample.Mixed])
	t.Run("Transform", agree[components.Transform])
}
