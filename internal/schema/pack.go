package schema

import (
	"math"
	"unsafe"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/netid"
)

// Env is what packing needs from outside a value.
type Env struct {
	ID     func(ecs.Entity) netid.ID
	Entity func(netid.ID) ecs.Entity
	// Fault is told of each value that was clamped or held.
	Fault func(*Field)
}

// Pack quantizes a value into lanes, finer by shift bits. A lane keeps what it
// holds where the value is not a number, and so do the lanes of blobs and of a
// relation's target.
func (t *Type) Pack(lanes []int64, value unsafe.Pointer, shift uint, env *Env) {
	if g := t.Generated; g != nil && g.Pack(lanes, value, shift) {
		for _, i := range g.refs {
			t.Fields[i].pack(lanes[t.Fields[i].Lane:], value, shift, env)
		}
		return
	}
	fields, finer := t.Stored(), float64(int64(1)<<shift)
	for i := range fields {
		f := &fields[i]
		if f.Kind == Fixed && f.Bits == 0 {
			// The common case, kept free of calls.
			if v := f.loadFloat(value, 0); math.Abs(v) < f.Max {
				lanes[f.Lane] = round(v * (f.Scale * finer))
				continue
			}
		}
		if !f.pack(lanes[f.Lane:], value, shift, env) {
			env.Fault(f)
		}
	}
}

// pack returns false if it clamped or held the value.
func (f *Field) pack(lanes []int64, value unsafe.Pointer, shift uint, env *Env) bool {
	switch f.Kind {
	case Bool, Integer:
		v := f.loadInteger(value, f.Signed)
		if v < 0 && !f.Signed && f.Lo >= 0 {
			lanes[0] = f.Hi
			return false
		}
		lanes[0] = min(max(v, f.Lo), f.Hi)
		return lanes[0] == v
	case Exact:
		return f.packExact(&lanes[0], f.loadFloat(value, 0))
	case Fixed:
		return f.packFixed(&lanes[0], f.loadFloat(value, 0), shift)
	case Rotation:
		q := f.loadRotation(value)
		return PackRotation((*[4]int64)(lanes), &q, f.Hi<<shift, f.Real)
	case Ref:
		lanes[0] = int64(env.ID(*(*ecs.Entity)(f.In(value))))
	}
	return true
}

// Rest writes the lanes to hold where a value has never been a number.
func (t *Type) Rest(lanes []int64, shift uint) {
	clear(lanes[:t.Lanes])
	for i := range t.Fields {
		switch f := &t.Fields[i]; f.Kind {
		case Rotation:
			lanes[f.Lane] = int64(f.Real)
		case Fixed:
			lanes[f.Lane] = min(max(0, f.Lo), f.Hi) << shift
		}
	}
}

func (f *Field) packExact(lane *int64, v float64) bool {
	if math.IsNaN(v) {
		return false
	}
	if f.Size == 4 {
		*lane = PackFloat32(float32(min(max(v, -math.MaxFloat32), math.MaxFloat32)))
	} else {
		*lane = PackFloat64(min(max(v, -math.MaxFloat64), math.MaxFloat64))
	}
	return !math.IsInf(v, 0)
}

func (f *Field) packFixed(lane *int64, v float64, shift uint) bool {
	lowest, highest := f.Min, f.Max
	if f.Size == 4 {
		lowest, highest = float64(float32(lowest)), float64(float32(highest))
	}
	if f.Angle && f.Bits > 0 && (v < lowest || v > highest) && highest-lowest > 6.28 {
		v -= float64(2 * math.Pi * math.Floor((v-lowest)/(2*math.Pi)))
		v = min(max(v, lowest), highest)
	}
	switch {
	case math.IsNaN(v):
		return false
	case v <= lowest:
		*lane = f.Lo << shift
		return v == lowest
	case v >= highest:
		*lane = f.Hi << shift
		return v == highest
	}
	v -= f.Origin
	*lane = min(max(round(v*f.scale(v < 0, shift)), f.Lo<<shift), f.Hi<<shift)
	return true
}

func (f *Field) scale(negative bool, shift uint) float64 {
	if negative {
		return f.NegativeScale * float64(int64(1)<<shift)
	}
	return f.Scale * float64(int64(1)<<shift)
}

// Unpack writes lanes into a value, and leaves its blobs alone.
func (t *Type) Unpack(value unsafe.Pointer, lanes []int64, shift uint, env *Env) {
	t.Apply(value, lanes, shift, Everything, env)
}

func (f *Field) unpack(value unsafe.Pointer, lanes []int64, shift uint, env *Env) {
	switch f.Kind {
	case Bool, Integer:
		f.storeInteger(value, lanes[0])
	case Exact, Fixed:
		f.storeFloat(value, 0, f.Float(lanes[0], shift))
	case Rotation:
		f.storeRotation(value, UnpackRotation((*[4]int64)(lanes), f.Hi<<shift))
	case Ref:
		*(*ecs.Entity)(f.In(value)) = env.Entity(netid.ID(lanes[0]))
	}
}

// Float returns the number that a lane stands for.
func (f *Field) Float(lane int64, shift uint) float64 {
	switch {
	case f.Kind == Exact && f.Size == 4:
		return float64(UnpackFloat32(lane))
	case f.Kind == Exact:
		return UnpackFloat64(lane)
	case f.Kind != Fixed:
		return float64(lane)
	case lane <= f.Lo<<shift:
		return f.Min
	case lane >= f.Hi<<shift:
		return f.Max
	}
	return min(max(f.Origin+float64(lane)/f.scale(lane < 0, shift), f.Min), f.Max)
}

// Finite reports whether an Exact lane stands for a number, as every packed one does.
func (f *Field) Finite(lane int64) bool { return math.Abs(f.Float(lane, 0)) <= math.MaxFloat64 }

// Round moves a value's quantized fields onto the fine grid. It leaves those
// that are out of range, which are the game's to mend.
func (t *Type) Round(value unsafe.Pointer) {
	var lanes [4]int64
	for i := range t.Fields {
		if f := &t.Fields[i]; (f.Kind == Fixed || f.Kind == Rotation) && f.pack(lanes[:], value, FineBits, nil) {
			f.unpack(value, lanes[:], FineBits, nil)
		}
	}
}

// NoEntities returns an Env for values whose entities do not matter, and whose faults nobody counts.
func NoEntities() *Env {
	return &Env{
		ID:     func(ecs.Entity) netid.ID { return 0 },
		Entity: func(netid.ID) ecs.Entity { return ecs.Entity{} },
		Fault:  func(*Field) {},
	}
}
