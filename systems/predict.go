package systems

import (
	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication"
)

// MaxPredicted bounds the entities whose history a server can make a client keep. Others are applied directly.
const MaxPredicted = 4096

// predictor keeps the history of what a client predicts, and replays what the server corrects.
type predictor struct {
	*Client
	// rewound are the components that history keeps.
	rewound     []*Component
	rewoundMask arche.Mask
	predicted   []*mirror
	missed      []*mirror
	shared      shared
	spawns      []*spawn

	report     Reconciliation
	quiet      schema.Env
	blobs      schema.Encoder
	lanes      []int64
	tag        []arche.ID
	groups     []uint32
	simulating bool
	rehearsing bool
}

func (pr *predictor) init(c *Client) {
	pr.Client, pr.tag = c, []arche.ID{c.tags.simulated}
	pr.quiet = schema.Env{ID: c.ids.ID, Fault: func(*schema.Field) {}}
	pr.blobs.Env = &pr.quiet
	for _, component := range c.registered {
		if component.Resource && component.Local {
			pr.shared.resources = append(pr.shared.resources, newTrack(component))
		} else if component.predicts() {
			pr.rewound = append(pr.rewound, component)
			pr.rewoundMask.Set(component.ID, true)
		}
	}
}

// AddPredicted adds a system that is the server's rule, the client's prediction and the replay.
func (c *Core) AddPredicted(system ecs.System, order []ecs.Order) {
	c.App.AddSystem(ecs.FixedUpdate, system, append(order[:len(order):len(order)], ecs.Replayable(c.runPredicted))...)
}

func (c *Core) runPredicted(name string, system ecs.System) {
	if c.Client == nil {
		system.Update(c.World)
		return
	}
	pr := &c.Client.predictor
	pr.simulating = true
	if c.CheckDeterminism {
		pr.runTwice(name, system)
	} else {
		system.Update(c.World)
	}
	pr.simulating = false
}

// Filter matches what predicted systems should simulate now, among the entities that have some components.
type Filter struct {
	Core    *Core
	Include arche.Mask
}

// Matches implements arche's Filter.
func (f *Filter) Matches(mask *arche.Mask) bool {
	c := f.Core
	switch {
	case !mask.Contains(&f.Include) || mask.Get(c.tags.disabled):
		return false
	case c.Client == nil:
		return true
	case c.App.Replaying() && !c.Client.predictor.rehearsing:
		return mask.Get(c.tags.simulated)
	}
	return mask.Get(c.tags.predicted)
}

func (pr *predictor) start(m *mirror) {
	m.prediction = &prediction{index: len(pr.predicted)}
	pr.predicted = append(pr.predicted, m)
}

func (pr *predictor) stop(m *mirror) {
	if m.prediction == nil {
		return
	}
	// Its values may point into its history's memory, or into what was kept when it last stopped.
	for _, t := range m.prediction.tracks {
		if value := pr.Memory.Get(m.entity, t.ID); t.HasPointers && value != nil {
			m.keep(t.Component, value)
		}
	}
	for i := range m.blobs {
		m.blobs[i].from = nil
	}
	end := len(pr.predicted) - 1
	moved := pr.predicted[end]
	pr.predicted[m.prediction.index], moved.prediction.index = moved, m.prediction.index
	pr.predicted[end], pr.predicted, m.prediction = nil, pr.predicted[:end], nil
	if pr.Memory.Get(m.entity, pr.tags.disabled) != nil {
		pr.mirrors.hide(m)
	}
}

// live reports whether the mirror is predicted, and still in the world.
func (pr *predictor) live(m *mirror) bool { return m.prediction != nil && pr.Memory.Alive(m.entity) }

func (pr *predictor) recordTick() {
	if pr.Reader == nil {
		return
	}
	tick := pr.App.Tick()
	for _, m := range pr.predicted {
		if pr.live(m) {
			pr.record(m, tick)
		}
	}
	pr.saveShared(slotOf(tick), tick)
	pr.mirrors.finish()
	pr.sendWrites()
}

// confirm takes the server's newest word on a predicted entity.
func (pr *predictor) confirm(m *mirror, state *replication.State) {
	ms := &pr.mirrors
	if state.Shape.HasRefs() {
		// A reference that read as zero until its target's render time would be wrong on every tick.
		ms.hasten(state.AppendRefs(nil))
	}
	if !pr.live(m) {
		pr.stop(m)
		if ms.show(m, state, allParts); ms.present(m) {
			pr.start(m)
			m.prediction.confirmed = state.Tick
			pr.miss(m, true)
		}
		return
	}
	p := m.prediction
	if state.Tick <= p.confirmed {
		return
	}
	if ms.show(m, state, otherParts); !pr.live(m) {
		return
	}
	p.confirmed, pr.report.Tick = state.Tick, max(pr.report.Tick, state.Tick)
	if !p.covers(state.Tick) || pr.differs(m, state) {
		pr.miss(m, true)
	}
}

// miss queues an entity for the next replay.
func (pr *predictor) miss(m *mirror, adopt bool) {
	if p := m.prediction; !p.missed {
		p.missed, pr.missed = true, append(pr.missed, m)
	}
	m.prediction.adopt = m.prediction.adopt || adopt
}

// resync follows a jump of the clock, after which no history leads to the present.
func (pr *predictor) resync() {
	pr.Counts.Resyncs++
	pr.forgetShared()
	for _, m := range pr.predicted {
		if m.prediction.last = 0; m.replica != nil {
			pr.miss(m, true)
		}
	}
}
