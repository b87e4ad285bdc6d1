package predict

import (
	"cmp"
	"slices"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/systems/apply"
	"github.com/aethernet-go/aether/systems/player"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// MaxPredicted bounds the entities whose history a server can make a client keep. Others are applied directly.
const MaxPredicted = 4096

// Hooks are the game's functions that take part in prediction.
type Hooks struct {
	// Save and Restore are for state that lives outside the world.
	Save, Restore []func(netid.Tick)
	Correct       []func(world.Entity, netid.Tick)
	Reconcile     []func(*Reconciliation)
	Divergence    []func(Divergence)
	// CheckDeterminism runs each predicted system twice.
	CheckDeterminism bool
}

// Counts says how prediction has gone.
type Counts struct{ Confirmed, Corrected, Replayed, Resyncs uint64 }

// Predictor simulates a client's own entities, and reconciles them with the server's.
type Predictor struct {
	Counts  Counts
	Effects Effects

	hooks     *Hooks
	world     *world.World
	rows      *world.Rows
	mirrors   *apply.Mirrors
	smoothing *Smoothing
	match     *player.Match

	// rewound are the components that history keeps.
	rewound     []*registry.Component
	rewoundMask arche.Mask
	of          map[*apply.Mirror]*prediction
	predicted   []*prediction
	shared      shared
	journal     *journal
	spawns      []*spawn

	missed, island []*prediction
	// redo, if not zero, is a tick after which all must be replayed. In entangled, predicted code last spawned or despawned.
	redo, entangled netid.Tick
	// late is the last tick for which an input reached the server too late.
	late   netid.Tick
	report Reconciliation
	// gatherUntil is the tick until which misses are gathered, after a replay of local predictions.
	gatherUntil netid.Tick
	// silent is a state that silence has confirmed for a later tick.
	silent                 replica.State
	groups                 map[uint32]bool
	simulating, rehearsing bool
}

// New returns a predictor of some mirrors.
func New(w *world.World, rows *world.Rows, mirrors *apply.Mirrors, smoothing *Smoothing, match *player.Match, hooks *Hooks) *Predictor {
	pr := &Predictor{hooks: hooks, world: w, rows: rows, mirrors: mirrors, smoothing: smoothing, match: match,
		of: map[*apply.Mirror]*prediction{}, groups: map[uint32]bool{}, journal: newJournal(w, mirrors), shared: shared{world: w, hooks: hooks}}
	for _, c := range w.Types.Components {
		if c.Resource && c.Local {
			pr.shared.resources = append(pr.shared.resources, newTrack(c))
		} else if c.Predicts() {
			pr.rewound = append(pr.rewound, c)
			pr.rewoundMask.Set(c.ID, true)
		}
	}
	w.OnReset(pr.forget)
	return pr
}

// Predicts reports whether a mirror is predicted. It may be nil.
func (pr *Predictor) Predicts(m *apply.Mirror) bool { return pr.of[m] != nil }

// Full reports whether no more entities can be predicted.
func (pr *Predictor) Full() bool { return len(pr.predicted) >= MaxPredicted }

// Run runs a predicted system for the present tick.
func (pr *Predictor) Run(name string, system ecs.System) {
	pr.simulate(pr.world.App.Tick(), func() {
		if pr.hooks.CheckDeterminism {
			pr.runTwice(name, system)
		} else {
			system.Update(pr.world.World)
		}
	})
}

// simulate runs predicted code, and notes what it changes besides the entities that it predicts.
func (pr *Predictor) simulate(tick netid.Tick, run func()) {
	if len(pr.predicted) > 0 {
		pr.journal.open()
	}
	pr.simulating = true
	run()
	ecs.Settle(pr.world.App)
	pr.simulating = false
	pr.journal.close(tick)
}

// Tag returns the tag of the entities that predicted systems should simulate now.
func (pr *Predictor) Tag() arche.ID {
	if pr.world.App.Replaying() && !pr.rehearsing {
		return pr.world.Tags.Simulated
	}
	return pr.world.Tags.Predicted
}

func (pr *Predictor) start(m *apply.Mirror) *prediction {
	p := &prediction{Mirror: m}
	pr.of[m], pr.predicted = p, append(pr.predicted, p)
	return p
}

// Stop ends the prediction of a mirror, if there is one.
func (pr *Predictor) Stop(m *apply.Mirror) {
	p := pr.of[m]
	if p == nil {
		return
	}
	p.stopped = true
	delete(pr.of, m)
	if pr.world.Get(m.Entity, pr.world.Tags.Disabled) != nil {
		// If another entity despawned it, the replay does so again, and the journal can take that back.
		pr.world.Toggle(m.Entity, pr.world.Tags.Disabled, false)
		pr.Redo(p.confirmed)
	}
}

// live reports whether an entity is still predicted, and still in the world.
func (pr *Predictor) live(p *prediction) bool {
	return p != nil && !p.stopped && pr.mirrors.Present(p.Mirror)
}

// Record saves the predicted entities as they stand after a tick.
func (pr *Predictor) Record() {
	tick := pr.world.App.Tick()
	for _, p := range pr.predicted {
		if pr.live(p) {
			pr.record(p, tick)
			p.forgetPartners(tick)
		}
	}
	pr.shared.save(slotOf(tick), tick)
}

// Announce tells the game of the predicted entities that are new, or have gained or lost a component.
func (pr *Predictor) Announce() {
	pr.predicted = slices.DeleteFunc(pr.predicted, func(p *prediction) bool {
		if p.Gone {
			pr.Stop(p.Mirror)
		}
		return p.stopped
	})
	for i := 0; i < len(pr.predicted); i++ {
		p := pr.predicted[i]
		if !pr.live(p) {
			continue
		}
		if now := (looks{pr.world.Mask(p.Entity), p.Owned}); now != p.announced {
			p.announced = now
			pr.mirrors.Announce(p.Mirror, p.recall)
		}
	}
}

// Confirm takes the server's newest word on a predicted entity.
func (pr *Predictor) Confirm(m *apply.Mirror, state *replica.State) {
	p := pr.of[m]
	if !pr.live(p) {
		pr.Stop(m)
		pr.mirrors.Show(m, state, apply.All|apply.Verify)
		if pr.mirrors.Present(m) {
			p = pr.start(m)
			p.confirmed = state.Confirms()
			pr.miss(p, true)
			pr.takeOverWrites(p)
		}
		return
	}
	if state.Confirms() <= p.confirmed {
		return
	}
	if pr.mirrors.Jumps(m, state) {
		p.landed = state.Confirms()
	}
	pr.mirrors.Show(m, state, apply.Others)
	if !pr.live(p) {
		return
	}
	p.confirmed, p.rested, pr.report.Tick = state.Confirms(), 0, max(pr.report.Tick, state.Confirms())
	if !p.covers(state.Confirms()) || pr.differs(p, state) {
		pr.miss(p, true)
	} else if !p.missed {
		p.agreed = state.Confirms()
	}
	for _, t := range p.tracks {
		// A state that matches is not written, so a former owner would keep these.
		if value := pr.world.Get(m.Entity, t.ID); t.HasOwnerFields && value != nil {
			world.ClearSecrets(value, t.Type, state.Shape)
		}
	}
}

// Unconfirm has the next state count for an entity, however old it is.
func (pr *Predictor) Unconfirm(m *apply.Mirror) {
	if p := pr.of[m]; p != nil {
		p.confirmed = 0
	}
}

// miss queues an entity for the next replay.
func (pr *Predictor) miss(p *prediction, adopt bool) {
	if !p.missed {
		p.missed, pr.missed = true, append(pr.missed, p)
	}
	p.adopt = p.adopt || adopt
}

// Redo has all predicted entities simulate the ticks after one again.
func (pr *Predictor) Redo(after netid.Tick) { pr.redo = min(cmp.Or(pr.redo, after), after) }

// Resync follows a jump of the clock, after which no history leads to the present.
func (pr *Predictor) Resync() {
	pr.Counts.Resyncs++
	pr.journal.undo(pr.world.App.Tick())
	pr.redo, pr.entangled, pr.gatherUntil = 0, 0, 0
	clear(pr.shared.ticks[:])
	for _, p := range pr.predicted {
		p.last, p.rested, p.partners = 0, 0, nil
		if p.Replica != nil {
			pr.miss(p, true)
		}
	}
}

func (pr *Predictor) forget() {
	pr.redo, pr.entangled, pr.gatherUntil, pr.journal.entries = 0, 0, 0, nil
	clear(pr.shared.ticks[:])
}

// Clear follows the end of a level or a session.
func (pr *Predictor) Clear() {
	pr.forget()
	pr.spawns, pr.Effects = nil, Effects{}
}

// sitsOut reports whether a replay runs without an entity, whose history then stands for it.
func (pr *Predictor) sitsOut(p *prediction) bool {
	return p != nil && pr.world.App.Replaying() && !p.joined && p.covers(pr.world.App.Tick())
}

// At writes a predicted component as of the tick that is being simulated, and reports whether the entity has it.
func (pr *Predictor) At(dst unsafe.Pointer, c *registry.Component, m *apply.Mirror) bool {
	p, tick := pr.of[m], pr.world.App.Tick()
	if t := p.track(c); t != nil && pr.sitsOut(p) {
		c.Copy(dst, t.at(slotOf(tick)))
		return t.present[slotOf(tick)]
	}
	return pr.world.Current(dst, c, m.Entity)
}

// Teleport notes that the client's own code has made an entity jump, or has again in a replay.
func (pr *Predictor) Teleport(e world.Entity) {
	pr.smoothing.Snap(e)
	if m := pr.mirrors.Of(e); m != nil && !pr.rehearsing {
		m.Jumped = pr.world.App.Tick()
	}
}
