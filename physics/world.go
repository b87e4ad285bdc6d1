package physics

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

// Config holds the kit's settings. The zero value suits bodies that are about a unit in size.
type Config struct {
	// A client predicts a body that could come within Margin of a predicted one in the time Lookahead: 0.5 units, and 200 ms, at most 1 s.
	Margin    float64
	Lookahead time.Duration
	// MaxNearby bounds the bodies that a client predicts for that reason, and the nearest win: 24, or none if negative.
	MaxNearby int
	// Options are for the registration of the body's component, such as aether.Tag for another precision.
	Options []aether.Option
}

// World is the physics plugin, for every role. Add it after the network's plugin.
// An entity is a body for as long as it has both components.
//
// The step is the predicted system "physics.step". Order a system that pushes bodies before it, and read contacts after it.
type World[B, S comparable] struct {
	// Bodies holds each body's motion. Predicted code pushes a body by changing its velocity.
	Bodies *aether.Component[B]
	// Shapes says how each body is built.
	Shapes *aether.Component[S]

	net     *aether.Plugin
	engine  Engine[B, S]
	config  Config
	stepper *stepper[B, S]
}

// New registers the two components with the network's plugin, as every side of a match must.
// A mistake in the config comes back from the app's Start, Update and Run.
func New[B, S comparable](net *aether.Plugin, engine Engine[B, S], config Config) *World[B, S] {
	config.Margin, config.Lookahead, config.MaxNearby = cmp.Or(config.Margin, 0.5), cmp.Or(config.Lookahead, 200*time.Millisecond), cmp.Or(config.MaxNearby, 24)
	w := &World[B, S]{
		Bodies: aether.Replicate[B](net, append([]aether.Option{aether.Name("physics.Body")}, config.Options...)...),
		Shapes: aether.Replicate[S](net), net: net, engine: engine, config: config,
	}
	net.AddPredictedFunc(func(*ecs.World) {
		if w.stepper == nil {
			net.App().Stop(errors.New("physics: the world was never added to the app, so nothing would move; pass it to App.AddPlugin"))
		}
	})
	return w
}

// Build is called by App.AddPlugin.
func (w *World[B, S]) Build(app *aether.App) error {
	switch c := w.config; {
	case w.engine == nil:
		return errors.New("physics: the engine is nil; pass one, or use box2d.New")
	case w.engine.Err() != nil:
		return w.engine.Err()
	case !(c.Margin > 0 && c.Margin < maxExtent):
		return fmt.Errorf("physics: Config.Margin is %v; use a positive distance, or zero for the default", c.Margin)
	case c.Lookahead < 0 || c.Lookahead > time.Second:
		return fmt.Errorf("physics: Config.Lookahead is %v; use up to 1s, or zero for the default", c.Lookahead)
	case w.stepper != nil:
		return errors.New("physics: the plugin was added twice; add it once")
	case w.net.App() != app:
		return errors.New("physics: the network's plugin is not in this app; add it first")
	}
	scene := newScene(w.net, w.engine, w.Bodies, w.Shapes, w.config.Margin)
	w.stepper = &stepper[B, S]{scene: scene, engine: w.engine}
	w.net.AddPredictedFunc(w.stepper.run, aether.Named("physics.step"))
	if !w.net.IsServer() {
		app.AddFunc(aether.EarlyUpdate, scene.survey, aether.Named("physics.survey"), aether.After("aether.apply"), aether.Before("aether.reconcile"))
	}
	if !w.net.IsServer() && w.config.MaxNearby > 0 {
		near := &nearby[B, S]{scene: scene, lookahead: w.config.Lookahead.Seconds(), limit: w.config.MaxNearby}
		app.AddFunc(aether.LateUpdate, near.choose, aether.Named("physics.nearby"))
	}
	app.OnClose(scene.clear)
	return nil
}

// Add makes an entity a body. Inside a query it waits for the system's end.
func (w *World[B, S]) Add(e ecs.Entity, shape S, body B) {
	aether.Set(w.net, e, shape)
	aether.Set(w.net, e, body)
}

// Contacts yields what a body touched in the last step, which in a replay is that of the replayed tick.
// The order is the same on every side. Bodies that are all asleep or fixed have no contacts.
func (w *World[B, S]) Contacts(e ecs.Entity) iter.Seq[Contact] {
	return func(yield func(Contact) bool) {
		if w.stepper == nil {
			return
		}
		for _, contact := range w.stepper.contactsOf(e) {
			if !yield(contact) {
				return
			}
		}
	}
}
