package systems

import (
	"fmt"
	"hash/crc32"
	"math"
	"reflect"
	"slices"
	"strconv"
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
)

// Value is one replicated field as text, at the precision of the wire.
type Value struct{ Field, Text string }

// Values describes an entity as it is in the world. The zero entity stands for the resources.
func (c *Core) Values(e Entity) []Value {
	shape := &replication.Shape{ShapeKey: replication.ShapeKey{Owner: true}}
	if c.Client != nil {
		if m := c.Client.mirrorOf(e); m != nil && m.replica != nil {
			shape = m.replica.Newest().Shape
		}
	}
	return c.describeWorld(e, shape, c.ids.ID, func(*Component) bool { return true })
}

// Values describes an entity of the server's world as the client should have it, or returns nil if it should not.
func (p *Peer) Values(e Entity) []Value {
	s := p.Server
	shape := p.View.Shape(s.ids.ID(e))
	if e.IsZero() {
		shape = new(replication.Shape)
	} else if shape == nil {
		return nil
	}
	seen := func(target Entity) netid.ID {
		if !p.View.Sees(s.ids.ID(target)) || !s.Memory.Alive(target) {
			return 0
		}
		return s.ids.ID(target)
	}
	return s.describeWorld(e, shape, seen, func(c *Component) bool {
		return (!c.OwnerOnly || s.OwnerOf(e) == p.ID) && (!c.Conditional || c.Visible(p, e))
	})
}

// ConfirmedValues describes the newest state that the server has given of an entity.
func (c *Client) ConfirmedValues(e Entity) (values []Value, tick netid.Tick) {
	m := c.mirrorOf(e)
	if m == nil || m.replica == nil {
		return nil, 0
	}
	state := m.replica.Newest()
	for i := range state.Shape.Parts {
		part := &state.Shape.Parts[i]
		blob := part.FirstBlob - 1
		values = c.component(part).describe(values, part.In(state.Lanes), state.Shape.Shift, state.Shape.Sends, func(*schema.Field) schema.Payload {
			blob++
			return state.Blobs[blob].Payload
		})
	}
	return values, state.Tick
}

func (c *Core) describeWorld(e Entity, shape *replication.Shape, id func(Entity) netid.ID, shown func(*Component) bool) []Value {
	values := []Value{}
	encoder := schema.Encoder{Env: &schema.Env{ID: id, Fault: func(*schema.Field) {}}}
	for _, component := range c.Replicated {
		var value unsafe.Pointer
		if !component.Resource {
			value = c.Memory.Get(e, component.ID)
		} else if e.IsZero() {
			value = c.resource(component)
		}
		if value == nil || !shown(component) {
			continue
		}
		lanes := make([]int64, component.Lanes)
		if component.Rest(lanes, shape.Shift); c.Server != nil {
			c.Server.held(lanes, component, e, shape.Fine)
		}
		if component.Pack(lanes, value, shape.Shift, encoder.Env); component.Relation && !component.Resource {
			lanes[len(lanes)-1] = int64(id(c.World.Relations().Get(e, component.ID)))
		}
		// A secret that has reached a client shows, so that a test can see the leak.
		listed := func(f *schema.Field) bool { return shape.Sends(f) || c.Client != nil && !f.Value(value).IsZero() }
		values = component.describe(values, lanes, shape.Shift, listed, func(f *schema.Field) schema.Payload {
			payload, _ := encoder.Blob(f, value) // one that is too long reads as empty
			return payload
		})
	}
	return values
}

// held copies the lanes that a value which is not a number stays at.
func (s *Server) held(lanes []int64, component *Component, e Entity, fine bool) {
	if id := s.ids.ID(e); id != 0 {
		if shape, row := s.Store.Current(id.Index(), fine); shape != nil && shape.Fine == fine {
			copy(lanes, component.in(&replication.Row{Shape: shape, Lanes: row}))
		}
	}
}

func (c *Component) describe(values []Value, lanes []int64, shift uint, listed func(*schema.Field) bool, blob func(*schema.Field) schema.Payload) []Value {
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
		values = append(values, Value{c.paths[i], text})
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
