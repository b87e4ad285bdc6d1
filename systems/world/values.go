package world

import (
	"fmt"
	"hash/crc32"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/systems/registry"
)

// Value is one replicated field as text, at the precision of the wire.
type Value struct{ Field, Text string }

// Audience says how to describe an entity for whoever is to have it.
type Audience struct {
	// Shape gives the precision, and whether an owner's fields are listed. With Leaks, those that are set are listed anyway.
	Shape *store.Shape
	Leaks bool
	ID    func(Entity) netid.ID
	Shown func(*registry.Component) bool
	// Held, if set, returns the row whose values stand in for those that cannot be sent, or nil.
	Held func(*registry.Component) *store.Row
	// Append, if set, stands in for AppendValues.
	Append func([]Value, *registry.Component, []int64, uint, func(*schema.Field) bool, func(*schema.Field) schema.Payload) []Value
}

// Describe lists an entity's values as they are in the world. The zero entity stands for the resources.
func (w *World) Describe(e Entity, to Audience) []Value {
	values, shape := []Value{}, to.Shape
	if to.Append == nil {
		to.Append = AppendValues
	}
	encoder := schema.Encoder{Env: &schema.Env{ID: to.ID, Fault: func(*schema.Field) {}}}
	for _, c := range w.Types.Replicated {
		value := w.Value(e, c)
		if value == nil || c.Resource != e.IsZero() || to.Shown != nil && !to.Shown(c) {
			continue
		}
		lanes := make([]int64, c.Lanes)
		c.Rest(lanes, shape.Shift)
		var held *store.Row
		if to.Held != nil {
			held = to.Held(c)
		}
		if held != nil {
			copy(lanes, c.In(held))
		}
		c.Pack(lanes, value, shape.Shift, encoder.Env)
		if c.Relation && !c.Resource {
			lanes[len(lanes)-1] = int64(to.ID(w.Relations().Get(e, c.ID)))
		}
		listed := func(f *schema.Field) bool { return shape.Sends(f) || to.Leaks && !f.Value(value).IsZero() }
		values = to.Append(values, c, lanes, shape.Shift, listed, func(f *schema.Field) schema.Payload {
			payload, err := encoder.Blob(f, value)
			if err != nil && held != nil {
				return held.Payload(&c.Component, f)
			}
			return payload
		})
	}
	return values
}

// AppendValues describes a component by its lanes and blobs, as far as its fields are listed.
func AppendValues(values []Value, c *registry.Component, lanes []int64, shift uint, listed func(*schema.Field) bool, blob func(*schema.Field) schema.Payload) []Value {
	if len(c.Fields) == 0 {
		return append(values, Value{c.Name, "present"})
	}
	values = slices.Grow(values, max(len(c.Fields), 24-len(values)))
	for i := range c.Fields {
		f := &c.Fields[i]
		if !listed(f) {
			continue
		}
		var text string
		switch lane := lanes[f.Lane]; {
		case f.Kind == schema.Bool:
			text = strconv.FormatBool(lane == 1)
		case f.Kind == schema.Integer && f.Signed:
			text = strconv.FormatInt(lane, 10)
		case f.Kind == schema.Integer:
			text = strconv.FormatUint(uint64(lane), 10)
		case f.Kind == schema.Rotation:
			text = describeRotation(schema.UnpackRotation((*[4]int64)(lanes[f.Lane:]), f.Hi<<shift))
		case f.Kind == schema.Ref:
			text = describeRefs(netid.ID(lane))
		case f.Kind == schema.Blob:
			text = describeBlob(f, blob(f))
		default:
			text = strconv.FormatFloat(f.Float(lane, shift), 'g', -1, int(f.Size*8))
		}
		values = append(values, Value{c.Paths[i], text})
	}
	return values
}

func describeRotation(q [4]float64) string {
	text := make([]byte, 0, 64)
	for _, v := range q {
		text = append(strconv.AppendFloat(text, math.Round(v*1e8)/1e8, 'g', -1, 64), ' ')
	}
	return string(text[:len(text)-1])
}

func describeRefs(ids ...netid.ID) string {
	if !slices.ContainsFunc(ids, func(id netid.ID) bool { return id != 0 }) {
		return "no entity"
	}
	return fmt.Sprint("entity ", ids)
}

func describeBlob(f *schema.Field, payload schema.Payload) string {
	if f.Codec == nil && f.GoType.Kind() == reflect.String && len(payload.Data) <= 256 {
		return strconv.Quote(string(payload.Data))
	}
	text := fmt.Sprintf("%d bytes, checksum %08x", len(payload.Data), crc32.ChecksumIEEE(payload.Data))
	if len(payload.Refs) > 0 {
		text += ", " + describeRefs(payload.Refs...)
	}
	return text
}
