package state

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// adapter finds, for the types of portable state, the game's types of the same names.
type adapter struct {
	components []*registry.Component
	parts      map[*replication.StateType]adaptedPart
	layouts    map[*replication.StateLayout]*adaptedLayout
}

// adaptedPart has no component for a type that the game no longer has.
type adaptedPart struct {
	from      *replication.StateType
	component *registry.Component
	importer  *replication.Importer
}

type adaptedLayout struct {
	parts []adaptedPart
	// shape is for a playback to fill in.
	shape *store.Shape
}

func newAdapter(components []*registry.Component) *adapter {
	return &adapter{components, map[*replication.StateType]adaptedPart{}, map[*replication.StateLayout]*adaptedLayout{}}
}

func (a *adapter) part(from *replication.StateType) adaptedPart {
	part, known := a.parts[from]
	if known {
		return part
	}
	part.from = from
	for _, component := range a.components {
		if component.Name == from.Name && component.Resource == from.Resource {
			part.component, part.importer = component, replication.NewImporter(from.Fields, component.Type)
		}
	}
	a.parts[from] = part
	return part
}

func (a *adapter) layout(from *replication.StateLayout) (*adaptedLayout, error) {
	if l := a.layouts[from]; l != nil {
		return l, nil
	}
	if from == nil || slices.Contains(from.Types, nil) {
		return nil, errors.New("its layout or one of its types is nil")
	}
	l, relations := new(adaptedLayout), 0
	for _, t := range from.Types {
		part := a.part(t)
		if part.component != nil && slices.ContainsFunc(l.parts, func(p adaptedPart) bool { return p.component == part.component }) {
			return nil, fmt.Errorf("it has %s twice", t.Name)
		}
		l.parts = append(l.parts, part)
		if part.component != nil && part.component.Relation {
			relations++
		}
	}
	if relations > 1 {
		return nil, errors.New("it has more than one relation")
	}
	a.layouts[from] = l
	return l, nil
}

// each visits the values of those of an entity's types that the game has.
func (l *adaptedLayout) each(entity *replication.EntityState, visit func(adaptedPart, replication.StateValues) error) error {
	rest := entity.StateValues
	for _, part := range l.parts {
		own, after, ok := rest.Cut(part.from.Fields)
		rest = after
		if !ok || part.from.Resource != (entity.ID == 0) {
			return replication.ErrMisfit
		}
		if part.component == nil {
			continue
		}
		if err := visit(part, own); err != nil {
			return err
		}
	}
	return nil
}

// fill writes the part into a fine row whose shape holds it.
func (part adaptedPart) fill(row *store.Row, values replication.StateValues) error {
	c := &part.component.Component
	part.importer.Lanes(c.In(row), values)
	if !c.HasBlobs {
		return nil
	}
	return part.importer.Payloads(values, func(field *schema.Field, payload schema.Payload) {
		row.Blobs[row.Shape.BlobOf(c, field)] = &store.Blob{Payload: payload}
	})
}

// imported is a value in one of the game's types, but for the entities that it names.
type imported struct {
	lanes []int64
	blobs map[*schema.Field]schema.Payload
}

func importValue(importer *replication.Importer, values replication.StateValues) (imported, error) {
	v := imported{lanes: make([]int64, importer.To.Lanes)}
	importer.Lanes(v.lanes, values)
	if importer.To.HasBlobs {
		v.blobs = map[*schema.Field]schema.Payload{}
	}
	for i := range importer.To.Fields {
		if f := &importer.To.Fields[i]; f.Keyed {
			v.blobs[f] = schema.Payload{} // a map that the state lacks is empty, and not nil
		}
	}
	return v, importer.Payloads(values, func(field *schema.Field, payload schema.Payload) { v.blobs[field] = payload })
}

func (v imported) write(w *world.World, t *schema.Type, value unsafe.Pointer, decoder *schema.Decoder) {
	t.Unpack(value, v.lanes, schema.FineBits, decoder.Env)
	for field, payload := range v.blobs {
		decoded, err := decoder.Blob(field, payload)
		if err != nil {
			// The importer has tried the same bytes, so only a codec that is not repeatable gets here.
			w.Log.Fault(field)
		}
		field.Assign(value, decoded)
	}
}

// blankRow gives a row a shape, with empty blobs, and reuses its memory.
func blankRow(row *store.Row, shape *store.Shape) {
	row.Shape, row.Lanes, row.Blobs = shape, slices.Grow(row.Lanes[:0], shape.Lanes)[:shape.Lanes], row.Blobs[:0]
	for range shape.Blobs {
		row.Blobs = append(row.Blobs, new(store.Blob))
	}
}

// fullShape is the shape that holds all there is to some components.
func fullShape(s *store.Schema, parts ...adaptedPart) *store.Shape {
	key := store.ShapeKey{Fine: true, Owner: true}
	for _, part := range parts {
		if part.component != nil {
			key.Mask.Set(part.component.Index)
		}
	}
	return s.Shape(key)
}

func misfit(entity *replication.EntityState, err error) error {
	return fmt.Errorf("aether: entity %s cannot be written into this world: %w; use state from this game, with types that still hold it", entity.ID, err)
}
