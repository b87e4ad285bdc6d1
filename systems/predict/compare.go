package predict

import (
	"fmt"
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// Reconciliation is what a frame's confirmed states said of the prediction.
type Reconciliation struct {
	Tick        netid.Tick
	Corrections []Correction
}

// Correction is one entity's worst miss.
type Correction struct {
	Tick                 netid.Tick
	Entity               world.Entity
	Field                string
	Size                 float64
	Predicted, Confirmed string
	LateInput            bool
}

// lateReach is for how many ticks a late input is blamed for a miss.
const lateReach = 8

// differs compares the history with a confirmed state, and notes the first component that is past its tolerance.
func (pr *Predictor) differs(p *prediction, state *replica.State) bool {
	slot := slotOf(state.Confirms())
	for _, t := range p.tracks {
		if t.present[slot] && (t.ID == pr.world.Tags.Disabled || !t.Local && !state.Shape.Mask.Has(t.Index)) {
			pr.correct(p, state, Correction{Field: t.Name, Size: 1, Predicted: "present", Confirmed: "absent"})
			return true
		}
	}
	for i := range state.Shape.Parts {
		part := &state.Shape.Parts[i]
		component := pr.world.Types.Of(part)
		if !component.Predicts() {
			continue
		}
		t := p.track(component)
		if t == nil || !t.present[slot] {
			pr.correct(p, state, Correction{Field: component.Name, Size: 1, Predicted: "absent", Confirmed: "present"})
			return true
		}
		if own, confirmed := pr.world.Living(t.target(slot)), pr.world.Entity(component.Target(&state.Row)); own != confirmed {
			pr.correct(p, state, Correction{Field: component.Paths[len(component.Paths)-1], Size: 1, Predicted: fmt.Sprint(own), Confirmed: fmt.Sprint(confirmed)})
			return true
		}
		if field, size := pr.rows.Compare(component, t.at(slot), &state.Row); field != nil {
			pr.correct(p, state, pr.explain(component, field, size, t.at(slot), &state.Row))
			return true
		}
	}
	return false
}

func (pr *Predictor) explain(component *registry.Component, field *schema.Field, size float64, predicted unsafe.Pointer, row *store.Row) Correction {
	correction := Correction{Size: size}
	for i := range component.Fields {
		if &component.Fields[i] == field {
			correction.Field = component.Paths[i]
		}
	}
	if len(pr.hooks.Reconcile) > 0 {
		pr.rows.Decode(component.Scratch[0], component, row)
		correction.Predicted, correction.Confirmed = printField(field, predicted), printField(field, component.Scratch[0])
	}
	return correction
}

func printField(field *schema.Field, value unsafe.Pointer) string {
	return fmt.Sprintf("%.200s", fmt.Sprint(field.Value(value)))
}

func (pr *Predictor) correct(p *prediction, state *replica.State, correction Correction) {
	correction.Tick, correction.Entity = state.Confirms(), p.Entity
	correction.LateInput = pr.late != 0 && pr.late+lateReach >= state.Confirms()
	pr.report.Corrections = append(pr.report.Corrections, correction)
}
