package aether

import (
	"errors"
	"slices"

	"github.com/mlange-42/arche/ecs"

	app "github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/systems/predict"
)

// AddPredicted adds a fixed system that is the server's rule, the client's
// prediction and the replay. It must find its entities through Filter or Component.Each.
func (p *Plugin) AddPredicted(system System, order ...Order) {
	if !p.types.Open("a predicted system") {
		return
	}
	p.types.Predicts, order = true, append(slices.Clip(order), app.Replayable(p.runPredicted))
	if add := func() { p.world.App.AddSystem(FixedUpdate, system, order...) }; p.world.App != nil {
		add()
	} else {
		p.pending = append(p.pending, add)
	}
}

func (p *Plugin) runPredicted(name string, system System) {
	if p.client != nil {
		p.client.Screen.Predictor.Run(name, system)
	} else {
		system.Update(p.world.World)
	}
}

// AddPredictedFunc is AddPredicted for a function.
func (p *Plugin) AddPredictedFunc(update func(*ecs.World), order ...Order) {
	p.AddPredicted(SystemFunc(update), order...)
}

// Filter returns the filter for a predicted system. Of the entities that have
// the components, it matches all on a server, the predicted ones on a client,
// and those that missed in a replay. Do not register it with arche's cache.
func (p *Plugin) Filter(ids ...ecs.ID) ecs.Filter {
	return &filter{p, ecs.All(ids...)}
}

type filter struct {
	plugin  *Plugin
	include ecs.Mask
}

// Matches implements arche's Filter.
func (f *filter) Matches(mask *ecs.Mask) bool {
	p := f.plugin
	return mask.Contains(&f.include) && !mask.Get(p.world.Tags.Disabled) && (p.zone == nil || !mask.ContainsAny(&p.world.Ghosts)) &&
		(p.client == nil || mask.Get(p.client.Screen.Predictor.Tag()))
}

// SpawnPredicted makes a replicated entity from predicted code, for the owner of by,
// with the given components, and then calls init. Inside a query it waits for
// the system's end. That owner's client makes it at once, and matches it to the
// server's by tick and key, so two spawns of one player in one tick need different keys.
func (p *Plugin) SpawnPredicted(by ecs.Entity, key uint32, init func(ecs.Entity), ids ...ecs.ID) {
	if w := p.attached("SpawnPredicted"); p.client != nil {
		p.client.Screen.Predictor.Spawn(by, key, init, slices.Clone(ids))
	} else {
		w.SpawnKeyed(by, p.InstanceOf(by), key, init, slices.Clone(ids))
	}
}

// Despawn removes an entity, on a server or from predicted code. Inside a query it waits for the
// system's end. A client tags it components.Disabled until the server agrees, or takes the tag off again.
func (p *Plugin) Despawn(e ecs.Entity) {
	if w := p.attached("Despawn"); p.client != nil {
		p.client.Screen.Predictor.Despawn(e)
	} else {
		w.Later(e, w.Destroy)
	}
}

// Teleport says that an entity's move in this tick is a jump, which no screen should smooth.
func (p *Plugin) Teleport(e ecs.Entity) {
	if w := p.attached("Teleport"); p.client != nil {
		p.client.Screen.Predictor.Teleport(e)
	} else {
		p.smoothing.Snap(e)
		w.Teleport(e, true)
	}
}

// OnRollback joins state outside the world, such as a physics engine's, to a
// client's rollback. save is called after each tick, and restore before a replay
// with a tick that was saved within the last 128. All predicted entities then replay together.
func (p *Plugin) OnRollback(save, restore func(Tick)) {
	if save == nil || restore == nil {
		p.types.Refuse(errors.New("aether: OnRollback needs both functions; pass save and restore"))
		return
	}
	p.hooks.Save, p.hooks.Restore = append(p.hooks.Save, save), append(p.hooks.Restore, restore)
}

// Outcome is what the server's state said of a prediction.
type Outcome uint8

// The outcomes.
const (
	Consistent Outcome = iota
	Corrected
)

// String returns the outcome in lower case.
func (o Outcome) String() string {
	if o == Consistent {
		return "consistent"
	}
	return "corrected"
}

// Reconciliation reports on a confirmed tick.
type Reconciliation struct {
	Tick    Tick
	Outcome Outcome
	// Corrections has one entry for each entity that missed.
	Corrections []Correction
}

// Correction is where a predicted entity differed from the server's.
type Correction struct {
	Tick   Tick
	Entity ecs.Entity
	// Field is a path such as "Position.X", or a component's name if one side lacked it.
	Field string
	// Size is a distance, radians for a rotation, or 1 for what has no measure.
	Size                 float64
	Predicted, Confirmed string
	// LateInput says that an input had just reached the server too late, which is the likely cause.
	LateInput bool
}

// OnReconcile calls f on a client for each frame in which the server confirmed a tick of a predicted entity.
func (p *Plugin) OnReconcile(f func(Reconciliation)) {
	listen(p, &p.hooks.Reconcile, func(r *predict.Reconciliation) {
		report := Reconciliation{Tick: r.Tick}
		for _, correction := range r.Corrections {
			report.Outcome, report.Corrections = Corrected, append(report.Corrections, Correction(correction))
		}
		f(report)
	}, f == nil)
}

// Divergence is a predicted system that gave two results from the same state.
type Divergence struct {
	Tick   Tick
	System string
	// Entity is zero for a resource.
	Entity ecs.Entity
	Field  string
}

// OnDivergence calls f with each finding of Config.CheckDeterminism. The first for each system and field is logged too.
func (p *Plugin) OnDivergence(f func(Divergence)) {
	listen(p, &p.hooks.Divergence, func(d predict.Divergence) { f(Divergence(d)) }, f == nil)
}
