package state

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// maxEffectBytes bounds the effects that wait for a feed's next frame, which a pause holds back.
const maxEffectBytes = 16 << 20

// effectLog collects the effects for a feed's next frame.
type effectLog struct {
	messages []*registry.Message
	types    []*replication.StateType
	exporter *replication.Exporter
	waiting  []replication.EffectState
	bytes    int
}

func newEffectLog(w *world.World) *effectLog {
	l := &effectLog{exporter: replication.NewExporter(knownIDs(w))}
	for _, m := range w.Types.Messages {
		if m.Effect {
			l.messages, l.types = append(l.messages, m), append(l.types, replication.Describe(m.Type, false, 0))
		}
	}
	return l
}

func (l *effectLog) add(m *registry.Message, value unsafe.Pointer) {
	effect := replication.EffectState{Type: l.types[slices.Index(l.messages, m)]}
	effect.Lanes, effect.Blobs = make([]int64, m.Type.Lanes), make([]replication.StateBlob, countBlobs(effect.Type))
	m.Type.Rest(effect.Lanes, 0)
	l.exporter.Update(effect.StateValues, nil, m.Type, value, 0)
	if size := replication.EffectSize(effect); l.bytes+size <= maxEffectBytes {
		l.waiting, l.bytes = append(l.waiting, effect), l.bytes+size
	}
}

func (l *effectLog) moveTo(frame *replication.StateFrame) {
	frame.EffectTypes, frame.Effects = l.types, l.waiting
	l.waiting, l.bytes = nil, 0
}

// cuedEffect is an effect that a playback has yet to show.
type cuedEffect struct {
	message *registry.Message
	imported
}

// effectPlayer shows a playback's effects to the game's effects of the same names.
type effectPlayer struct {
	world     *world.World
	show      func(*registry.Message, unsafe.Pointer)
	importers map[*replication.StateType]*replication.Importer
}

// cue passes over the effects that the game no longer has.
func (ep *effectPlayer) cue(effects []replication.EffectState) (cued []cuedEffect, err error) {
	for _, effect := range effects {
		if effect.Type == nil {
			return nil, fmt.Errorf("aether: an effect has no type: %w; set its Type", replication.ErrMisfit)
		}
		at := slices.IndexFunc(ep.world.Types.Messages, func(m *registry.Message) bool { return m.Effect && m.Name == effect.Type.Name })
		if at < 0 {
			continue
		}
		next := cuedEffect{message: ep.world.Types.Messages[at]}
		if next.imported, err = ep.convert(effect, next.message.Type); err != nil {
			return nil, fmt.Errorf("aether: effect %s cannot be shown in this game: %w; use state from this game, with types that still hold it", next.message.Name, err)
		}
		cued = append(cued, next)
	}
	return cued, nil
}

func (ep *effectPlayer) convert(effect replication.EffectState, to *schema.Type) (imported, error) {
	values, _, ok := effect.Cut(effect.Type.Fields)
	if !ok {
		return imported{}, replication.ErrMisfit
	}
	if ep.importers[effect.Type] == nil {
		ep.importers[effect.Type] = replication.NewImporter(effect.Type.Fields, to)
	}
	return importValue(ep.importers[effect.Type], values)
}

// play shows effects. If patient, it returns those that name an entity which is not there, and does not show them.
func (ep *effectPlayer) play(effects []cuedEffect, patient bool) (left []cuedEffect) {
	for _, effect := range effects {
		missing, m := false, effect.message
		env := schema.Env{Entity: func(id netid.ID) world.Entity {
			e := ep.world.Entity(id)
			missing = missing || id != 0 && e.IsZero()
			return e
		}}
		value := m.Type.New()
		effect.write(ep.world, m.Type, value, &schema.Decoder{Env: &env})
		if missing && patient {
			left = append(left, effect)
		} else {
			ep.show(m, value)
		}
	}
	return left
}
