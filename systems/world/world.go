package world

import (
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"runtime/debug"
	"time"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/internal/idmap"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/systems/registry"
)

// Entity is arche's.
type Entity = arche.Entity

// World is an arche world whose Get and Alive take an entity from anywhere.
type World struct {
	*arche.World
	App    *ecs.App
	Memory *ecs.Memory
	Types  *registry.Registry
	Tags   Tags
	IDs    idmap.Map
	Log    Log
	// Serves says that this is a server's world.
	Serves bool
	// Ghosts holds the tag of another zone's entities, and is empty in a world that is no zone.
	Ghosts arche.Mask
	// OnGhostMoved is told of one whose place has been rewritten, because its parent has died.
	OnGhostMoved func(Entity)
	// TeleportSalt differs between a zone's starts. A crash takes a count of teleports back, and the next must not repeat one that a client has seen.
	TeleportSalt uint8

	kept     keeper
	attached attachments
	walker   schema.Walker
	onReset  []func()
	// onDestroy hear of an entity while it can still be read.
	onDestroy []func(Entity)
	// one spares an allocation, since arche lets its arguments escape.
	one      [1]arche.ID
	children childFilter
}

// Tags are the IDs of the components that the plugin reads or sets and never sends.
type Tags struct {
	Network, Relevance, Strategies                        arche.ID
	Predicted, Interpolated, Simulated, Disabled, Dormant arche.ID
}

// New returns a world that waits for its app.
func New(types *registry.Registry, logger *slog.Logger) *World {
	return &World{Types: types, Log: Log{Logger: logger}}
}

// Attach gives the world its app.
func (w *World) Attach(app *ecs.App) (err error) {
	if w.App != nil {
		return errors.New("aether: the plugin was added twice; make one plugin for each app")
	}
	if w.Memory, err = ecs.NewMemory(app.World()); err != nil {
		return err
	}
	w.App, w.World = app, app.World()
	w.Types.Bind(w.World)
	id := w.Types.TypeID
	w.Tags = Tags{
		id(reflect.TypeFor[components.NetworkEntity]()), id(reflect.TypeFor[components.Relevance]()),
		id(reflect.TypeFor[components.Strategies]()), id(reflect.TypeFor[components.Predicted]()),
		id(reflect.TypeFor[components.Interpolated]()), id(reflect.TypeFor[components.Simulated]()),
		w.Types.Disabled.ID, id(reflect.TypeFor[components.Dormant]()),
	}
	return nil
}

// OnReset calls f when the game has reset the world, while IDs is still as it was. f must not call the game.
func (w *World) OnReset(f func()) { w.onReset = append(w.onReset, f) }

// NoticeReset must follow the game's code, since after a reset old entities look like new ones.
func (w *World) NoticeReset() {
	if w.Memory == nil || !w.Memory.WasReset() {
		return
	}
	for _, f := range w.onReset {
		f()
	}
	w.IDs, w.kept.byEntity = idmap.Map{}, nil
}

// Alive reports whether an entity lives.
func (w *World) Alive(e Entity) bool { return w.Memory.Alive(e) }

// Get returns an entity's component, or nil if it has none or is dead.
func (w *World) Get(e Entity, id arche.ID) unsafe.Pointer { return w.Memory.Get(e, id) }

// IsGhost reports whether a living entity is another zone's.
func (w *World) IsGhost(e Entity) bool {
	mask := w.Mask(e)
	return mask.ContainsAny(&w.Ghosts)
}

// Entity returns the living entity that has an ID, or the zero entity.
func (w *World) Entity(id netid.ID) Entity {
	if e := w.IDs.Entity(id); !e.IsZero() && w.Alive(e) {
		return e
	}
	return Entity{}
}

// Value returns an entity's component or the world's resource, or nil.
func (w *World) Value(e Entity, c *registry.Component) unsafe.Pointer {
	if !c.Resource {
		return w.Get(e, c.ID)
	}
	if value := reflect.ValueOf(w.Resources().Get(c.ResID)); value.Kind() == reflect.Pointer {
		return value.UnsafePointer()
	}
	return nil
}

// Current copies an entity's component, and reports whether it has one.
func (w *World) Current(dst unsafe.Pointer, c *registry.Component, e Entity) bool {
	value := w.Get(e, c.ID)
	if value != nil {
		c.Copy(dst, value)
	}
	return value != nil
}

// OwnerOf returns the client that owns an entity, or zero.
func (w *World) OwnerOf(e Entity) netid.ClientID {
	if owner := (*components.NetworkOwner)(w.Get(e, w.Types.Owner.ID)); owner != nil {
		return owner.Client
	}
	return 0
}

// With appends the entities that have a component.
func (w *World) With(all []Entity, id arche.ID) []Entity {
	filter := arche.All(id)
	for query := w.Query(&filter); query.Next(); {
		all = append(all, query.Entity())
	}
	return all
}

// Ticks returns a time in ticks.
func (w *World) Ticks(d time.Duration) float64 { return float64(d) / float64(w.App.Step()) }

// Contain, when deferred, keeps a panic in a handler from ending the match for everyone. from is zero for the server.
func (w *World) Contain(what string, from netid.ClientID) {
	cause := recover()
	if cause == nil {
		return
	}
	sender := "the server"
	if from != 0 {
		sender = fmt.Sprintf("client %d", from)
	}
	err := fmt.Errorf("aether: the handler of %s from %s panicked: %v\n%s", what, sender, cause, debug.Stack())
	w.Log.Report(err)
	if w.IsLocked() {
		// arche cannot unlock a world without the query that the handler dropped.
		w.App.Stop(err)
	}
}

// Emit calls each of the game's callbacks.
func Emit[T any](callbacks []func(T), value T) {
	for _, callback := range callbacks {
		callback(value)
	}
}
