package server

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication/wire"
)

// maxValueName bounds the name of a player's value in an heir's copy.
const maxValueName = 160

// names returns what each of PerPlayer is called in a copy. The schema's hash does not cover them, so a name also sums up the fields.
func (e *env) names() []string {
	for _, t := range e.PerPlayer[len(e.valueNames):] {
		sum := sha256.Sum256(fmt.Append(nil, t.Name, t.Describe()))
		e.valueNames = append(e.valueNames, fmt.Sprintf("%.*s %x", maxValueName/5, t.Name, sum[:4]))
	}
	return e.valueNames
}

// writeValues writes the game's values for an heir.
func (p *Player) writeValues(w *bitio.Writer) {
	log := &p.env.world.Log
	for i, t := range p.env.PerPlayer {
		value := p.values[t]
		if value == nil {
			continue
		}
		encoder := schema.Encoder{Env: &schema.Env{ID: p.env.identify, Fault: func(*schema.Field) {
			log.WarnOnce("clamp "+t.Name, "aether: a PerPlayer value is NaN, infinite, out of range or too long, so an heir gets it clamped; fix it or widen its tag", "type", t.Name)
		}}}
		payload, err := encoder.Value(t, value, schema.FineBits)
		if err != nil {
			log.ReportOnce("bequeath "+t.Name, fmt.Errorf("aether: an heir cannot be sent the %s of client %d: %w", t.Name, p.ID, err))
			continue
		}
		w.Bool(true)
		w.Block([]byte(p.env.names()[i]))
		wire.WritePayload(w, payload, 0)
	}
	w.Bool(false)
}

func (p *Player) readValues(in *bitio.Reader) {
	for in.Bool() {
		var payload schema.Payload
		name := string(in.Block(nil, maxValueName))
		wire.ReadPayload(in, &payload, 0)
		at := slices.Index(p.env.names(), name)
		if at < 0 {
			p.env.world.Log.WarnOnce("inherit values", "aether: the old host had a PerPlayer value that this one lacks or defines otherwise, so it is lost; register it in Migration.Setup", "type", name)
		} else if t := p.env.PerPlayer[at]; p.env.codec.Decoder.Value(t, p.Value(t), payload, schema.FineBits) != nil {
			in.Fail()
		}
	}
}
