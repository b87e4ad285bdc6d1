package replication

import (
	"bytes"
	"math"
	"slices"

	"github.com/aethernet-go/aether/internal/diff"
	"github.com/aethernet-go/aether/netid"
)

// The types of this file describe state apart from Go types and from the wire.
// Stored files are made of them, so what a lane means here can never change.

// FieldKind says what a field's lanes stand for.
type FieldKind uint8

// The kinds of field. Each has one lane, but a rotation has four.
const (
	FieldBool     FieldKind = iota
	FieldInt                // the number
	FieldUint               // the number's 64 bits
	FieldFloat32            // see StateField.Float
	FieldFloat64            // see StateField.Float
	FieldFixed              // see StateField.Float
	FieldRotation           // see StateField.Rotation
	FieldEntity             // a network ID, or zero
	FieldString             // the length of its blob's Bytes
	FieldBytes              // the same, for a []byte or what a codec wrote
	FieldSlice              // the number of its blob's Elements
	FieldMap                // the same. Each is an entry, whose first field is its key, and the keys rise
)

// String returns the kind's name.
func (k FieldKind) String() string {
	return [...]string{"bool", "int", "uint", "float32", "float64", "fixed", "rotation", "entity", "string", "bytes", "slice", "map", "unknown"}[min(k, FieldMap+1)]
}

// StateField describes one leaf of a type.
type StateField struct {
	// Name is the path from the type or the slice's element, such as "Position.X". It is empty if that is itself the leaf.
	Name string
	Kind FieldKind
	// Lo and Hi are the lanes of a fixed field's Min and Max. A rotation's lanes are in steps of which Hi make 1/√2.
	Lo, Hi                                 int64
	Min, Max, Origin, Scale, NegativeScale float64
	// W is the place of a rotation's W among its four numbers. X, Y and Z follow it, round the end.
	W int
	// Element describes a slice's elements, or a map's entries.
	Element []StateField
}

// Lanes returns how many lanes the field has.
func (f *StateField) Lanes() int {
	if f.Kind == FieldRotation {
		return 4
	}
	return 1
}

// HasBlob reports whether the field has a blob besides its lane.
func (f *StateField) HasBlob() bool { return f.Kind >= FieldString }

// Float returns the number that a lane stands for.
func (f *StateField) Float(lane int64) float64 {
	switch {
	case f.Kind == FieldFloat32:
		return float64(math.Float32frombits(uint32(lane) ^ uint32(int32(lane)>>31)>>1))
	case f.Kind == FieldFloat64:
		return math.Float64frombits(uint64(lane) ^ uint64(lane>>63)>>1)
	case f.Kind == FieldUint:
		return float64(uint64(lane))
	case f.Kind != FieldFixed:
		return float64(lane)
	case lane <= f.Lo:
		return f.Min
	case lane >= f.Hi:
		return f.Max
	case lane < 0:
		return min(max(f.Origin+float64(lane)/f.NegativeScale, f.Min), f.Max)
	}
	return min(max(f.Origin+float64(lane)/f.Scale, f.Min), f.Max)
}

// Rotation returns the quaternion that the first four lanes stand for.
func (f *StateField) Rotation(lanes []int64) (x, y, z, w float64) {
	var q [4]float64
	unit := 2 * float64(f.Hi) * float64(f.Hi)
	dropped, rest, next := int(lanes[0]&3), unit, 1
	for i := range q {
		if i != dropped {
			q[i] = float64(lanes[next])
			rest, next = rest-float64(q[i]*q[i]), next+1
		}
	}
	q[dropped], unit = math.Sqrt(max(rest, 0)), math.Sqrt(unit)
	return q[(f.W+1)&3] / unit, q[(f.W+2)&3] / unit, q[(f.W+3)&3] / unit, q[f.W&3] / unit
}

// StateType describes a component, a resource or an effect. A relation's target is its last field, "Target".
type StateType struct {
	Name     string
	Resource bool
	Fields   []StateField
}

// StateLayout lists the types that an entity has. Entities with the same types share one, and it never changes.
type StateLayout struct{ Types []*StateType }

// StateValues holds the lanes and the blobs of some fields, each in the order of those fields.
type StateValues struct {
	Lanes []int64
	Blobs []StateBlob
}

// Cut splits off the values of the first fields. It returns false if there are too few.
func (v StateValues) Cut(fields []StateField) (head, rest StateValues, ok bool) {
	lanes, blobs := 0, 0
	for i := range fields {
		lanes += fields[i].Lanes()
		if fields[i].HasBlob() {
			blobs++
		}
	}
	if lanes > len(v.Lanes) || blobs > len(v.Blobs) {
		return head, v, false
	}
	return StateValues{v.Lanes[:lanes], v.Blobs[:blobs]}, StateValues{v.Lanes[lanes:], v.Blobs[blobs:]}, true
}

// StateBlob is a string's or codec's bytes, or a collection's elements one after another. It never changes once made.
type StateBlob struct {
	Bytes    []byte
	Elements StateValues
}

// Equal reports whether two blobs hold the same.
func (b StateBlob) Equal(other StateBlob) bool {
	return bytes.Equal(b.Bytes, other.Bytes) && slices.Equal(b.Elements.Lanes, other.Elements.Lanes) &&
		slices.EqualFunc(b.Elements.Blobs, other.Elements.Blobs, StateBlob.Equal)
}

// Common visits, in order, the stretches of a blob's Bytes that an old one's have too, for a store that keeps only what has changed.
func (b StateBlob) Common(old StateBlob, visit func(at, oldAt, length int)) {
	for _, c := range new(diff.Finder).Find(old.Bytes, b.Bytes, 8) {
		visit(int(c.To/8), int(c.From/8), int(c.Length/8))
	}
}

// EntityState is the quantized state of an entity. The one with ID zero holds the resources.
type EntityState struct {
	ID     netid.ID
	Layout *StateLayout
	StateValues
}

// EffectState is the quantized value of an effect.
type EffectState struct {
	Type *StateType
	StateValues
}

// EffectSize estimates the bytes of memory that an effect holds.
func EffectSize(e EffectState) int { return 64 + 8*len(e.Lanes) + sizeOf(e.Blobs) }

// StateFrame is a world's replicated state at one tick, or how it has changed since the frame before.
type StateFrame struct {
	Tick     netid.Tick
	TickRate int
	Level    string
	Paused   bool
	// Viewer is the local player of the world that the frame came from, or zero.
	Viewer netid.ClientID
	// Types holds every type that a layout may name, and EffectTypes those of effects. They are the same in each frame of a series.
	Types, EffectTypes []*StateType

	// Whole says that Entities lists all there are, rather than those that are new or have changed.
	Whole    bool
	Entities []EntityState
	// Removed may name entities that no frame has listed.
	Removed []netid.ID
	// Effects were played since the frame before, in this order.
	Effects []EffectState

	lanes     []int64
	blobBytes int
}

// Reset empties the frame, and keeps its memory.
func (f *StateFrame) Reset() {
	*f = StateFrame{Entities: f.Entities[:0], Removed: f.Removed[:0], lanes: f.lanes[:0]}
}

// Add lists an entity, with a copy of its lanes.
func (f *StateFrame) Add(id netid.ID, layout *StateLayout, values StateValues) {
	from := len(f.lanes)
	f.lanes, f.Entities = append(f.lanes, values.Lanes...), append(f.Entities, EntityState{})
	// In place, since building the entity apart and copying it costs as much as the lanes do.
	entity := &f.Entities[len(f.Entities)-1]
	entity.ID, entity.Layout, entity.Lanes = id, layout, f.lanes[from:len(f.lanes):len(f.lanes)]
	if len(values.Blobs) > 0 {
		entity.Blobs, f.blobBytes = values.Blobs, f.blobBytes+sizeOf(values.Blobs)
	}
}

// Size estimates the bytes of memory that a frame made with Add holds. A blob that frames share counts in each.
func (f *StateFrame) Size() int {
	bytes := 256 + 8*len(f.Removed) + 64*len(f.Entities) + 8*len(f.lanes) + f.blobBytes
	for _, effect := range f.Effects {
		bytes += EffectSize(effect)
	}
	return bytes
}

func sizeOf(blobs []StateBlob) (bytes int) {
	for i := range blobs {
		bytes += 72 + len(blobs[i].Bytes) + 8*len(blobs[i].Elements.Lanes) + sizeOf(blobs[i].Elements.Blobs)
	}
	return bytes
}

// Reserve makes room in a frame, which spares a large one many rounds of growth.
func Reserve(f *StateFrame, entities, lanes int) {
	f.Entities, f.lanes = slices.Grow(f.Entities, entities), slices.Grow(f.lanes, lanes)
}

// Extent returns what to Reserve for a frame like this one.
func Extent(f *StateFrame) (entities, lanes int) {
	return len(f.Entities) + len(f.Entities)/8, len(f.lanes) + len(f.lanes)/8
}
