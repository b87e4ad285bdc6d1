package predict

import (
	"encoding/binary"
	"slices"
	"time"
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/systems/apply"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

const (
	// MaxEffects bounds the effects that wait for their time, and those that are remembered, on one side.
	MaxEffects = 4096
	// maxShift is how far a correction may move an effect for it to be the same one.
	maxShift = 500 * time.Millisecond
)

// Effects pairs each showing of a predicted effect with its repeat in a replay, and with the server's copy.
type Effects struct {
	// Zoned says that what the client does not own may be a ghost on its server.
	Zoned bool
	shown []*effect
}

type effect struct {
	message *registry.Message
	by      *apply.Mirror
	tick    netid.Tick
	// exact is the whole value, and kind all but its floats and entities, which the two sides may work out a little differently.
	exact, kind string
	// claimed says that the present run of the simulation has played it, and confirmed that the server has.
	claimed, confirmed bool
	// overwritten says that a state has corrected its source since it was confirmed.
	overwritten bool
	// standIn is the server's value, if that was only of the same kind. It is shown after all if the exact one comes too.
	standIn unsafe.Pointer
}

func (pr *Predictor) newEffect(m *registry.Message, by *apply.Mirror, tick netid.Tick, value unsafe.Pointer) *effect {
	encoder := schema.Encoder{Env: &schema.Env{ID: pr.world.IDs.ID, Fault: func(*schema.Field) {}}}
	lanes := make([]int64, m.Type.Lanes)
	m.Type.Pack(lanes, value, 0, encoder.Env)
	var exact, kind []byte
	for i := range m.Type.Fields {
		switch f := &m.Type.Fields[i]; f.Kind {
		case schema.Blob:
			payload, _ := encoder.Blob(f, value) // the server refuses one that is too long
			kind = append(binary.AppendUvarint(kind, uint64(len(payload.Data))), payload.Data...)
		case schema.Bool, schema.Integer:
			kind = binary.AppendVarint(kind, lanes[f.Lane])
		default:
			for _, lane := range lanes[f.Lane:][:f.Lanes()] {
				exact = binary.AppendVarint(exact, lane)
			}
		}
	}
	return &effect{message: m, by: by, tick: tick, exact: string(exact), kind: string(kind)}
}

// twin returns the eligible effect that is most like another, or nil.
func (pr *Predictor) twin(of *effect, eligible func(*effect) bool) (best *effect) {
	reach := max(netid.Tick(pr.world.Ticks(maxShift)), slip)
	unlike := func(e *effect) netid.Tick {
		if e.exact != of.exact {
			return distance(e.tick, of.tick) + reach + 1
		}
		return distance(e.tick, of.tick)
	}
	for _, e := range pr.Effects.shown {
		if e.message == of.message && e.kind == of.kind && distance(e.tick, of.tick) <= reach && eligible(e) && (best == nil || unlike(e) < unlike(best)) {
			best = e
		}
	}
	return best
}

func distance(a, b netid.Tick) netid.Tick { return max(a, b) - min(a, b) }

// PredictEffect reports whether to show an effect that the client's own code plays.
func (pr *Predictor) PredictEffect(m *registry.Message, by world.Entity, value unsafe.Pointer) bool {
	source, app := pr.mirrors.Of(by), pr.world.App
	if !pr.Predicts(source) || pr.rehearsing || len(pr.Effects.shown) >= MaxEffects {
		return false
	}
	// A ghost's state is late, and the server's copy of what it has played since may have shown before it was predicted.
	if r := source.Replica; r != nil && !source.Owned && r.Newest().Confirms() < app.Tick() && app.Tick() <= r.Newest().Tick {
		return false
	}
	played := pr.newEffect(m, source, app.Tick(), value)
	twin := pr.twin(played, func(e *effect) bool {
		// Another player's input comes late, and so may be acted on long after the server did.
		return e.by == source && !e.claimed && (!e.confirmed || app.Replaying() || !source.Owned || distance(e.tick, played.tick) <= slip && e.exact == played.exact)
	})
	if twin != nil {
		// One that the server played later keeps that tick, since each state from before then may have a replay play it again.
		if twin.claimed = true; !twin.confirmed || played.tick > twin.tick {
			twin.tick = played.tick
		}
		return false
	}
	// A ghost that stands still has states that lack what it did, so this may be a repeat. If not, the server's copy shows.
	if pr.Effects.Zoned && !source.Owned && pr.twin(played, func(e *effect) bool { return e.by == source && e.overwritten }) != nil {
		return false
	}
	played.claimed, pr.Effects.shown = true, append(pr.Effects.shown, played)
	return true
}

// ConfirmEffect takes the server's effect from an entity, and returns the value to show, or nil.
func (pr *Predictor) ConfirmEffect(m *registry.Message, by netid.ID, tick netid.Tick, value unsafe.Pointer) unsafe.Pointer {
	source := pr.mirrors.ByID(by)
	// The player's own entity may start to be predicted, and replay the input that caused this.
	mayRepeat := pr.Predicts(source) || source != nil && source.Owned
	if by == 0 || len(pr.Effects.shown) == 0 && !mayRepeat {
		return value
	}
	told := pr.newEffect(m, source, tick, value)
	twin := pr.twin(told, func(e *effect) bool {
		return (e.by.ID == by || e.by.ID == 0 && source == nil) && (!e.confirmed || e.standIn != nil && e.exact == told.exact)
	})
	if twin == nil {
		if mayRepeat && len(pr.Effects.shown) < MaxEffects {
			told.confirmed, pr.Effects.shown = true, append(pr.Effects.shown, told)
		}
		return value
	}
	show := twin.standIn
	twin.confirmed, twin.standIn, twin.tick = true, nil, tick
	if twin.exact != told.exact {
		twin.standIn = m.Type.New()
		m.Type.Clone(twin.standIn, value)
	}
	return show
}

// revoke frees the effects of missed entities that the replay may play again, or that the server may play later.
func (es *Effects) revoke(predictions map[*apply.Mirror]*prediction, from netid.Tick) {
	for _, e := range es.shown {
		if p := predictions[e.by]; p != nil && p.missed {
			e.revoke(p, from)
		}
	}
}

// revokeLate is revoke for one entity that joins a replay on its way.
func (es *Effects) revokeLate(p *prediction) {
	for _, e := range es.shown {
		if e.by == p.Mirror {
			e.revoke(p, p.from)
		}
	}
}

func (e *effect) revoke(p *prediction, from netid.Tick) {
	if e.tick > p.from || p.from == never && e.tick > from || !e.confirmed && e.tick > p.agreed {
		e.claimed = false
	}
}

// overwrite does the same when a confirmed state takes the place of what the replay has made so far.
func (es *Effects) overwrite(p *prediction, tick netid.Tick) {
	for _, e := range es.shown {
		if e.by == p.Mirror && (!e.confirmed && e.tick > min(p.agreed, p.from) || e.tick > tick) {
			e.claimed = false
		}
		e.overwritten = e.overwritten || e.by == p.Mirror && e.confirmed
	}
}

func (es *Effects) expire(heard netid.Tick) {
	es.shown = slices.DeleteFunc(es.shown, func(e *effect) bool {
		return heard > e.tick+4*historyTicks || e.confirmed && heard > e.tick+historyTicks
	})
}
