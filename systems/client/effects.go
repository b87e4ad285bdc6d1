package client

import (
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/predict"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// maxEffectBytes bounds the effects that wait for render time.
const maxEffectBytes = 4 << 20

// effects holds the server's effects until their sources are drawn at their ticks.
type effects struct {
	waiting []effect
	bytes   int
	in      bitio.Reader
}

type effect struct {
	message *registry.Message
	tick    netid.Tick
	by      netid.ID
	payload schema.Payload
}

// Play shows an effect of the client's own code, if that predicts by and has not shown it before.
func (s *Screen) Play(m *registry.Message, by world.Entity, value unsafe.Pointer) {
	if s.Predictor.PredictEffect(m, by, value) {
		s.codec.CallSoon(m, value)
	}
}

// receiveEffect reports whether an effect was sound.
func (s *Screen) receiveEffect(m *registry.Message, rest []byte) bool {
	es := &s.effects
	es.in.Reset(rest)
	e := effect{message: m, tick: netid.Tick(es.in.Sized())}
	e.by, e.payload = s.codec.ReadFor(&es.in)
	if !es.in.Done() {
		return false
	}
	e.payload = e.payload.Clone()
	source := s.Mirrors.ByID(e.by)
	// A source that is not drawn in the past has had its time already.
	if source != nil && source.Strategy != wire.Interpolate || len(es.waiting) == predict.MaxEffects || es.bytes+len(rest) > maxEffectBytes {
		return s.play(e)
	}
	es.waiting, es.bytes = append(es.waiting, e), es.bytes+e.payload.Size()
	return true
}

func (s *Screen) play(e effect) bool {
	s.codec.Summon(e.payload.Refs)
	if !s.codec.Decode(e.message, e.payload) {
		return false
	}
	if value := s.Predictor.ConfirmEffect(e.message, e.by, e.tick, e.message.Value); value != nil {
		s.codec.Show(e.message, value)
	}
	return true
}

func (s *Screen) playEffects() (malformed uint64) {
	es := &s.effects
	es.waiting = slices.DeleteFunc(es.waiting, func(e effect) bool {
		at := s.Interpolator.Render
		if source := s.Mirrors.ByID(e.by); source != nil {
			at = s.Interpolator.DrawTime(source)
		}
		if at < float64(e.tick) {
			return false
		}
		es.bytes -= e.payload.Size()
		if !s.play(e) {
			malformed++
		}
		return true
	})
	return malformed
}
