package registry

import (
	"reflect"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/transport"
)

// Component is a registered component or resource, with the game's functions for it.
type Component struct {
	store.Component
	ID    arche.ID
	ResID arche.ResID
	// Local says that it is rolled back but not sent. Smooth says that any of it is interpolated.
	Local, Smooth                                 bool
	NoPredict, NoInterpolate, Independent, Curved bool
	// Paths names each field with its type.
	Paths []string

	OnAdd, OnRemove []func(arche.Entity)
	Visible         func(netid.ClientID, arche.Entity) bool
	Agrees          func(predicted, confirmed unsafe.Pointer) bool
	Mix             func(dst, a, b unsafe.Pointer, fraction float64)
	Accepts         func(from netid.ClientID, e arche.Entity, value unsafe.Pointer) bool

	// Scratch holds values for any one step to use.
	Scratch [3]unsafe.Pointer
}

// Predicts reports whether the component is simulated on a predicted entity.
func (c *Component) Predicts() bool { return !c.NoPredict && !c.Resource }

// Target returns the ID that a relation points to in a row, or zero.
func (c *Component) Target(row *store.Row) netid.ID {
	if lanes := c.In(row); c.Relation && lanes != nil {
		return netid.ID(lanes[c.Lanes-1])
	}
	return 0
}

// Interpolate writes the interpolated fields, a fraction of the way from a to b.
func (c *Component) Interpolate(dst, a, b unsafe.Pointer, fraction float64) {
	if c.Mix != nil {
		c.Mix(dst, a, b, fraction)
	} else {
		c.Blend(dst, a, b, fraction)
	}
}

// Curve is Interpolate along the parabola that also passes through an earlier value, so many times b's distance before a.
// That value may be the last of Scratch.
func (c *Component) Curve(dst, earlier, a, b unsafe.Pointer, before, fraction float64) {
	// A slope from a much shorter gap is mostly rounding.
	if before < 0.4 {
		c.Blend(dst, a, b, fraction)
		return
	}
	c.Blend(c.Scratch[2], earlier, a, 1+fraction/before)
	c.Blend(dst, a, b, fraction)
	c.Blend(dst, c.Scratch[2], dst, (before+fraction)/(before+1))
}

// Difference returns the path of the first field on which two values differ, or "".
func (c *Component) Difference(a, b unsafe.Pointer) string {
	return differenceAt(c.Name, reflect.NewAt(c.GoType, a).Elem(), reflect.NewAt(c.GoType, b).Elem())
}

func differenceAt(path string, a, b reflect.Value) string {
	// By address, so that unexported fields are compared too. Equal bytes let NaN equal itself.
	x, y, size := a.Addr().UnsafePointer(), b.Addr().UnsafePointer(), a.Type().Size()
	if unsafe.String((*byte)(x), size) == unsafe.String((*byte)(y), size) ||
		reflect.DeepEqual(reflect.NewAt(a.Type(), x).Interface(), reflect.NewAt(a.Type(), y).Interface()) {
		return ""
	}
	if a.Kind() != reflect.Struct || a.Type() == reflect.TypeFor[arche.Entity]() {
		return path
	}
	for i := range a.NumField() {
		if found := differenceAt(path+"."+a.Type().Field(i).Name, a.Field(i), b.Field(i)); found != "" {
			return found
		}
	}
	return ""
}

// Teleported counts an entity's teleports, so that a client knows which moves not to smooth.
// Forced counts those that were not made by a client with authority.
type Teleported struct{ Count, Forced uint8 }

// SpawnKey lets an owner match the server's entity with the one that it predicted.
type SpawnKey struct {
	Tick netid.Tick
	Key  uint32
}

// Message is a registered kind of message.
type Message struct {
	Name string
	Mode transport.Mode
	// Type is nil for plain bytes. A value is then a *[]byte, which a handler may not keep.
	Type   *schema.Type
	Effect bool
	Code   uint64

	OnServer []func(from netid.ClientID, value unsafe.Pointer)
	OnClient []func(value unsafe.Pointer)
	// OnSpread are given a server's player, or its stand-in, and the value.
	OnSpread []func(from, value unsafe.Pointer)
	// Value is what a message is decoded into, and Blank stays zero.
	Value, Blank unsafe.Pointer
}
