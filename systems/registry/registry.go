package registry

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/transport"
)

// Registry is all that a game registers.
type Registry struct {
	// Components holds the local ones too. Seal sorts the lists, and fills in Replicated and Schema.
	Components, Replicated []*Component
	Schema                 *store.Schema
	Messages               []*Message
	Inputs                 []*schema.Type
	// Join is the type of the join payload, or nil.
	Join *schema.Type
	// Predicts says that the game has predicted systems, and Writable that a client can have authority.
	Predicts, Writable bool
	// Ranges, if set, turns interest management on. Locate finds an entity's place from its Located component.
	Ranges  *interest.Ranges
	Located *Component
	Locate  func(unsafe.Pointer) interest.Point
	// Attachment is nil unless places are relative to parents.
	Attachment *Attachment

	Owner, Authority, Group, Teleported, SpawnKey, Disabled *Component
	Manifest                                                Manifest

	world    *arche.World
	errs     []error
	required []*schema.Type
	// stop is set once registration has closed.
	stop func(error)
}

// New returns a registry of the built-in components.
func New() *Registry {
	r := new(Registry)
	builtin := func(goType reflect.Type) *Component {
		t := r.Compile(goType, schema.Options{Name: "aether." + goType.Name()})
		return r.Register(&Component{Component: store.Component{Type: t}, NoPredict: true})
	}
	r.Owner, r.Authority = builtin(reflect.TypeFor[components.NetworkOwner]()), builtin(reflect.TypeFor[components.Authority]())
	r.Group, r.Teleported = builtin(reflect.TypeFor[components.PredictionGroup]()), builtin(reflect.TypeFor[Teleported]())
	r.SpawnKey = builtin(reflect.TypeFor[SpawnKey]())
	r.SpawnKey.OwnerOnly = true
	r.Disabled = r.Register(&Component{Local: true, Component: store.Component{Type: schema.Opaque(reflect.TypeFor[components.Disabled]())}})
	return r
}

// Refuse notes a mistake in registration, which stops the app.
func (r *Registry) Refuse(err error) {
	r.errs = append(r.errs, err)
	if r.stop != nil {
		r.stop(err)
	}
}

// Err returns the mistakes in registration so far.
func (r *Registry) Err() error { return errors.Join(r.errs...) }

// Open reports whether registration is still open, and refuses what if not.
func (r *Registry) Open(what string) bool {
	if r.stop != nil {
		r.Refuse(fmt.Errorf("aether: %s was registered after the app started; register it before Start, Update or Run is called", what))
	}
	return r.stop == nil
}

// Compile compiles a type. After a mistake it returns one with no fields, so that setup can go on to the next.
func (r *Registry) Compile(goType reflect.Type, options schema.Options) *schema.Type {
	t, err := schema.Compile(goType, options)
	if err != nil {
		r.Refuse(err)
		return schema.Opaque(goType)
	}
	return t
}

// Register adds a component or resource.
func (r *Registry) Register(c *Component) *Component {
	if r.world != nil {
		r.bind(c)
	}
	c.Scratch = [...]unsafe.Pointer{c.New(), c.New(), c.New()}
	for i := range c.Fields {
		c.Paths = append(c.Paths, c.Path(&c.Fields[i]))
	}
	if slices.ContainsFunc(r.Components, func(other *Component) bool { return other.GoType == c.GoType && other.Resource == c.Resource }) {
		r.Refuse(fmt.Errorf("aether: %s is registered twice; keep one registration and share its handle", c.Name))
	} else if r.Open(c.Name) {
		r.Components = append(r.Components, c)
	}
	return c
}

// RegisterMessage adds a kind of message.
func (r *Registry) RegisterMessage(m *Message) *Message {
	if m.Type != nil {
		m.Value, m.Blank = m.Type.New(), m.Type.New()
	} else {
		m.Value = unsafe.Pointer(new([]byte))
	}
	if m.Mode > transport.ReliableOrdered {
		r.Refuse(fmt.Errorf("aether: %s: there is no delivery mode %d; use one of the four", m.Name, m.Mode))
	}
	if r.Open(m.Name) {
		r.Messages = append(r.Messages, m)
	}
	return m
}

// RegisterJoin sets the type of the join payload.
func (r *Registry) RegisterJoin(t *schema.Type) {
	switch {
	case r.Join != nil:
		r.Refuse(fmt.Errorf("aether: %s and %s are both join payloads; put them in one struct", r.Join.Name, t.Name))
	case t.HasRefs:
		r.Refuse(fmt.Errorf("aether: %s: a joining client has no entities to name; remove the ecs.Entity field", t.Name))
	case r.Open(t.Name):
		r.Join = t
	}
}

// Seal closes registration, and orders everything by name so that its order does not matter. Later mistakes go to stop.
func (r *Registry) Seal(stop func(error)) error {
	var sent []*store.Component
	conditional := 0
	slices.SortStableFunc(r.Components, func(a, b *Component) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortStableFunc(r.Messages, func(a, b *Message) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortStableFunc(r.Inputs, func(a, b *schema.Type) int { return cmp.Compare(a.Name, b.Name) })
	for _, c := range r.Components {
		c.Smooth, c.Conditional = !c.NoInterpolate && (c.Mix != nil || c.Blends()), c.Visible != nil
		if c.Curved && (!c.Smooth || c.Mix != nil) {
			r.Refuse(fmt.Errorf("aether: %s is Curved, but has no field that the library blends; drop Curved, or NoInterpolate and InterpolateWith", c.Name))
		}
		if c.Coarse && !slices.ContainsFunc(c.Fields, func(f schema.Field) bool { return store.Coarsens(&f) }) {
			r.Refuse(fmt.Errorf("aether: %s is CoarseWhenFar, but has no rotation and no float with a step or bits; tag one, or drop the option", c.Name))
		}
		r.Writable = r.Writable || c.Accepts != nil
		if c.Conditional {
			conditional++
		}
		if !c.Local {
			r.Replicated, sent = append(r.Replicated, c), append(sent, &c.Component)
		}
	}
	for i, m := range r.Messages {
		m.Code = wire.FirstGameCode + uint64(i)
	}
	switch {
	case len(sent) > store.MaxComponents:
		r.Refuse(fmt.Errorf("aether: %d types are replicated and the limit is %d; merge some", len(sent), store.MaxComponents))
	case conditional > store.MaxConditional:
		r.Refuse(fmt.Errorf("aether: %d components have VisibleTo and the limit is %d; merge some", conditional, store.MaxConditional))
	}
	r.Schema, r.Manifest = store.NewSchema(sent), r.describe()
	r.stop = stop
	return r.Err()
}

// Message returns the game's message that has a code, or nil.
func (r *Registry) Message(code uint64) *Message {
	if code < wire.FirstGameCode || code-wire.FirstGameCode >= uint64(len(r.Messages)) {
		return nil
	}
	return r.Messages[code-wire.FirstGameCode]
}

// Of returns the registration behind a part of a row.
func (r *Registry) Of(part *store.Part) *Component { return r.Replicated[part.Index] }

// Leads reports whether a client's ticks must run ahead of the server's, because it sends something for each.
func (r *Registry) Leads() bool { return r.Predicts || r.Writable || len(r.Inputs) > 0 }
