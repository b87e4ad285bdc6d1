package systems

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
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
)

// Component is a registered component or resource, with the game's functions for it.
type Component struct {
	replication.Component
	ID    arche.ID
	ResID arche.ResID
	// Local says that it is rolled back but not sent.
	Local                                 bool
	NoPredict, NoInterpolate, Independent bool

	OnAdd, OnRemove []func(Entity)
	Visible         func(*Peer, Entity) bool
	Agrees          func(predicted, confirmed unsafe.Pointer) bool
	Mix             func(dst, a, b unsafe.Pointer, fraction float64)
	Accepts         func(from *Peer, e Entity, value unsafe.Pointer) bool

	blends  bool
	paths   []string
	scratch [3]unsafe.Pointer
}

func (c *Component) bind(w *arche.World) {
	if c.Resource {
		c.ResID = arche.ResourceTypeID(w, c.GoType)
	} else {
		c.ID = arche.TypeID(w, c.GoType)
	}
}

// predicts is false for a relation, whose target is not among the bytes that history keeps.
func (c *Component) predicts() bool { return !c.NoPredict && !c.Relation && !c.Resource }

// teleported counts an entity's teleports, so that a client knows which moves not to smooth.
type teleported struct{ Count uint8 }

// spawnKey lets an owner match the server's entity with the one that it predicted.
type spawnKey struct {
	Tick netid.Tick
	Key  uint32
}

// Registry is all that a game registers.
type Registry struct {
	// Replicated is in the order of the wire, and Schema describes it. Start fills in both.
	Replicated []*Component
	Schema     *replication.Schema
	// Predicts says that the game has predicted systems.
	Predicts bool
	// Interest, if set, finds an entity's place from its Located component.
	Interest *replication.Interest
	Located  *Component
	Locate   func(unsafe.Pointer) replication.Point
	// Hooks save and restore state that lives outside the world.
	Hooks []RollbackHook

	registered []*Component
	messages   []*Message
	inputs     []input
	join       *Join
	manifest   manifest
	errs       []error
	sealed     bool

	owner, authority, group, teleported, spawnKey *Component
}

func (c *Core) registerBuiltins() {
	builtin := func(goType reflect.Type, name string) *Component {
		component := &Component{NoPredict: true}
		component.Type = c.Compile(goType, schema.Options{Name: "aether." + name})
		return c.Register(component)
	}
	c.owner = builtin(reflect.TypeFor[components.NetworkOwner](), "NetworkOwner")
	c.authority = builtin(reflect.TypeFor[components.Authority](), "Authority")
	c.group = builtin(reflect.TypeFor[components.PredictionGroup](), "PredictionGroup")
	c.teleported = builtin(reflect.TypeFor[teleported](), "Teleported")
	c.spawnKey = builtin(reflect.TypeFor[spawnKey](), "SpawnKey")
	c.spawnKey.OwnerOnly = true
	c.Register(&Component{Local: true, Component: replication.Component{Type: schema.Opaque(reflect.TypeFor[components.Disabled]())}})
}

// Refuse notes a mistake in registration, which stops the app.
func (c *Core) Refuse(err error) {
	if c.errs = append(c.errs, err); c.sealed {
		c.App.Stop(err)
	}
}

// Err returns the mistakes in registration so far.
func (r *Registry) Err() error { return errors.Join(r.errs...) }

// Open reports whether registration is still open, and refuses what if not.
func (c *Core) Open(what string) bool {
	if c.sealed {
		c.Refuse(fmt.Errorf("aether: %s was registered after the app started; register it before the first Update", what))
	}
	return !c.sealed
}

// Compile compiles a type. After a mistake it returns one with no fields, so that setup can go on to the next.
func (c *Core) Compile(goType reflect.Type, options schema.Options) *schema.Type {
	t, err := schema.Compile(goType, options)
	if err != nil {
		c.Refuse(err)
		return schema.Opaque(goType)
	}
	return t
}

// Register adds a component or resource.
func (c *Core) Register(component *Component) *Component {
	twice := false
	for _, other := range c.registered {
		if other.GoType == component.GoType && other.Resource == component.Resource {
			c.Refuse(fmt.Errorf("aether: %s is registered twice; keep one registration and share its handle", component.Name))
			twice = true
		}
	}
	if c.World != nil {
		component.bind(c.World)
	}
	for i := range component.scratch {
		component.scratch[i] = component.New()
	}
	for i := range component.Fields {
		component.paths = append(component.paths, component.Path(&component.Fields[i]))
	}
	if c.Open(component.Name) && !twice {
		c.registered = append(c.registered, component)
	}
	return component
}

// seal orders everything by name, so that the order of registration does not matter.
func (c *Core) seal() error {
	var wire []*replication.Component
	conditional := 0
	slices.SortStableFunc(c.registered, func(a, b *Component) int { return cmp.Compare(a.Name, b.Name) })
	for _, component := range c.registered {
		component.blends = !component.NoInterpolate && (component.Mix != nil || component.Blends())
		if component.Conditional = component.Visible != nil; component.Conditional {
			conditional++
		}
		if !component.Local {
			c.Replicated, wire = append(c.Replicated, component), append(wire, &component.Component)
		}
	}
	slices.SortStableFunc(c.messages, func(a, b *Message) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortStableFunc(c.inputs, func(a, b input) int { return cmp.Compare(a.schema().Name, b.schema().Name) })
	for i, message := range c.messages {
		message.code = firstGameCode + uint64(i)
	}
	switch {
	case len(wire) > replication.MaxComponents:
		c.Refuse(fmt.Errorf("aether: %d types are replicated and the limit is %d; merge some", len(wire), replication.MaxComponents))
	case conditional > replication.MaxConditional:
		c.Refuse(fmt.Errorf("aether: %d components have VisibleTo and the limit is %d; merge some", conditional, replication.MaxConditional))
	}
	c.Schema = replication.NewSchema(wire)
	if err := c.manifest.build(&c.Registry); err != nil {
		c.Refuse(err)
	}
	c.sealed = true
	return c.Err()
}
