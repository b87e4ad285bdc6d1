package systems

import (
	"bytes"
	"fmt"
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
)

// Reconciliation is what a frame's confirmed states said of the prediction.
type Reconciliation struct {
	Tick        netid.Tick
	Corrections []Correction
}

// Correction is one entity's worst miss.
type Correction struct {
	Tick                 netid.Tick
	Entity               Entity
	Field                string
	Size                 float64
	Predicted, Confirmed string
	LateInput            bool
}

// lateReach is for how many ticks a late input is blamed for a miss.
const lateReach = 8

// differs compares the history with a confirmed state, and notes the first component that is past its tolerance.
func (pr *predictor) differs(m *mirror, state *replication.State) bool {
	p, slot := m.prediction, slotOf(state.Tick)
	for _, t := range p.tracks {
		if t.present[slot] && (t.ID == pr.tags.disabled || !t.Local && !state.Shape.Mask.Has(t.Index)) {
			pr.correct(m, state, Correction{Field: t.Name, Size: 1, Predicted: "present", Confirmed: "absent"})
			return true
		}
	}
	for i := range state.Shape.Parts {
		part := &state.Shape.Parts[i]
		component := pr.component(part)
		if !component.predicts() {
			continue
		}
		t := p.track(component)
		if t == nil || !t.present[slot] {
			pr.correct(m, state, Correction{Field: component.Name, Size: 1, Predicted: "absent", Confirmed: "present"})
			return true
		}
		if field, size := pr.compare(component, t.at(slot), &state.Row); field != nil {
			pr.correct(m, state, pr.explain(component, field, size, t.at(slot), &state.Row))
			return true
		}
	}
	return false
}

func (pr *predictor) compare(component *Component, predicted unsafe.Pointer, row *replication.Row) (*schema.Field, float64) {
	confirmed := component.in(row)
	// A value that is not a number must not pass for the confirmed one.
	pr.lanes = slices.Grow(pr.lanes[:0], len(confirmed))[:len(confirmed)]
	component.Rest(pr.lanes, row.Shape.Shift)
	component.Pack(pr.lanes, predicted, row.Shape.Shift, &pr.quiet)
	field, size := component.Compare(pr.lanes, confirmed, row.Shape.Shift, row.Shape.Owner)
	for i := 0; field == nil && component.HasBlobs && i < len(row.Blobs); i++ {
		if blob := row.Shape.Blobs[i]; blob.Component == &component.Component {
			payload, err := pr.blobs.Blob(blob.Field, predicted)
			if err != nil || !bytes.Equal(payload.Data, row.Blobs[i].Data) || !slices.Equal(payload.Refs, row.Blobs[i].Refs) {
				field, size = blob.Field, 1
			}
		}
	}
	if field != nil && component.Agrees != nil {
		component.Copy(component.scratch[0], predicted)
		if pr.decode(component.scratch[0], component, row); component.Agrees(predicted, component.scratch[0]) {
			return nil, 0
		}
	}
	return field, size
}

func (pr *predictor) explain(component *Component, field *schema.Field, size float64, predicted unsafe.Pointer, row *replication.Row) Correction {
	correction := Correction{Size: size}
	for i := range component.Fields {
		if &component.Fields[i] == field {
			correction.Field = component.paths[i]
		}
	}
	if len(pr.Events.Reconcile) > 0 {
		pr.decode(component.scratch[0], component, row)
		correction.Predicted, correction.Confirmed = printField(field, predicted), printField(field, component.scratch[0])
	}
	return correction
}

func printField(field *schema.Field, value unsafe.Pointer) string {
	return fmt.Sprintf("%.200s", fmt.Sprint(field.Value(value)))
}

func (pr *predictor) correct(m *mirror, state *replication.State, correction Correction) {
	correction.Tick, correction.Entity = state.Tick, m.entity
	correction.LateInput = pr.sync.late != 0 && pr.sync.late+lateReach >= state.Tick
	pr.report.Corrections = append(pr.report.Corrections, correction)
}
