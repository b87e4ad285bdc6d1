package flight

import (
	"errors"
	"fmt"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

// Level is what bodies move through. The server and its clients each need the
// same one. The zero value is empty space.
type Level struct {
	Scenery Collider
	Field   Field
}

// Bodies is a Model that a server runs and its clients predict. A body is an
// entity with the model's Sync and Aux components.
type Bodies[Input, Sync, Aux any] struct {
	// Input takes the player's controls. Its Prepare is in use; see Autopilot.
	Input *aether.Inputs[Input]
	Sync  *aether.Component[Sync]
	// Aux may be written by the server, or by a predicted system on both sides.
	Aux *aether.Component[Aux]

	net       *aether.Plugin
	model     Model[Input, Sync, Aux]
	level     Level
	autopilot func(ecs.Entity, *Input)
	// caches has one entry for each body that this client has predicted.
	caches map[ecs.Entity]*TraceCache
	warned bool
}

// Register replicates a model's three types, and adds its step as a predicted
// system with the name of the model's type, such as "flight.Ship". Call it on
// every side.
func Register[Input, Sync, Aux any](net *aether.Plugin, model Model[Input, Sync, Aux], level Level) *Bodies[Input, Sync, Aux] {
	b := &Bodies[Input, Sync, Aux]{
		Input: aether.Input[Input](net),
		Sync:  aether.Replicate[Sync](net),
		Aux:   aether.Replicate[Aux](net, aether.NoInterpolate()),
		net:   net, model: model, level: level, caches: map[ecs.Entity]*TraceCache{},
	}
	b.Input.Prepare(b.prepare)
	net.AddPredictedFunc(func(*ecs.World) { b.Sync.Each(b.step) }, aether.Named(fmt.Sprintf("%T", model)))
	if !net.IsServer() {
		b.Sync.OnRemove(func(e ecs.Entity) { delete(b.caches, e) })
	}
	return b
}

// Place makes an entity a body, or gives a body a new state, which no screen
// smooths. On an error it changes nothing. Like World.Add, it cannot make a body inside a query.
func (b *Bodies[Input, Sync, Aux]) Place(e ecs.Entity, sync Sync, aux Aux) error {
	if err := b.model.Check(aux); err != nil {
		return err
	}
	if b.net.App() == nil {
		return errors.New("flight: the plugin has no app; call App.AddPlugin before Place")
	}
	world := b.net.App().World()
	if e.IsZero() || !world.Alive(e) {
		return errors.New("flight: Place needs a living entity, such as one from Client.Spawn")
	}
	if b.Sync.Get(e) != nil {
		b.net.Teleport(e)
	}
	for _, id := range [...]ecs.ID{b.Sync.ID(), b.Aux.ID()} {
		if !world.Has(e, id) {
			world.Add(e, id)
		}
	}
	*b.Sync.Get(e), *b.Aux.Get(e) = sync, aux
	return nil
}

// Autopilot has the server call steer for the input of each body that no player owns.
func (b *Bodies[Input, Sync, Aux]) Autopilot(steer func(e ecs.Entity, input *Input)) {
	b.autopilot = steer
}

// SetLevel changes the level, and forgets the traces of the last. Call it too when scenery has changed.
func (b *Bodies[Input, Sync, Aux]) SetLevel(level Level) {
	b.level = level
	clear(b.caches)
}

// Visual returns where to draw a body, and so where a camera should follow it:
// blended between ticks, and with corrections eased out.
func (b *Bodies[Input, Sync, Aux]) Visual(e ecs.Entity) (components.Transform, bool) {
	sync, ok := b.Sync.Visual(e)
	return b.model.Transform(sync), ok
}

// prepare runs on the server too, so what a client sampled counts for nothing there.
func (b *Bodies[Input, Sync, Aux]) prepare(e ecs.Entity, input *Input) {
	sync := b.Sync.Get(e)
	if sync == nil {
		return
	}
	if b.autopilot != nil && b.net.IsServer() && b.net.Owner(e) == nil {
		b.autopilot(e, input)
	}
	*input = b.model.Sample(*input, *sync, b.level.Field)
}

func (b *Bodies[Input, Sync, Aux]) step(e ecs.Entity, sync *Sync) {
	aux := b.Aux.Get(e)
	if aux == nil {
		b.warn(errors.New("it has no Aux; make it with Place"))
	} else if err := b.model.Check(*aux); err != nil {
		b.warn(err)
	} else {
		*sync = b.model.Step(b.Input.For(e), *sync, *aux, b.sceneryFor(e), b.net.App().Step().Seconds())
	}
}

func (b *Bodies[Input, Sync, Aux]) warn(cause error) {
	if !b.warned {
		b.warned = true
		b.net.Logger().Error("flight: a body cannot move", "cause", cause)
	}
}

// sceneryFor puts a cache in front of the scenery on a client. A server never replays.
func (b *Bodies[Input, Sync, Aux]) sceneryFor(e ecs.Entity) Collider {
	if b.net.IsServer() || b.level.Scenery == nil {
		return b.level.Scenery
	}
	if b.caches[e] == nil {
		b.caches[e] = NewTraceCache(b.level.Scenery)
	}
	return b.caches[e].At(b.net.App().Tick())
}
