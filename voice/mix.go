package voice

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/aethernet-go/aether/components"
)

const (
	// mixBlock is the most samples that are taken from a speaker at once.
	mixBlock = FrameSamples
	// width keeps some of a voice in the far ear, as a head does.
	width = 0.8
	// unlocatedGain is for a nearby speaker whose distance is unknown.
	unlocatedGain = 0.5
	// glide is the share of a change of gain that each sample makes, about 10 ms in all, so that motion does not click.
	glide = 1.0 / 480
)

type stereo struct{ left, right float32 }

// mixer is the device's side. Its lock is taken before hearing's.
type mixer struct {
	mu      sync.Mutex
	voices  []sounding
	limiter limiter
	blocks  int64
}

// sounding is a stream with audio in this block, as it stood then.
type sounding struct {
	stream  *stream
	speaker Speaker
	gains   stereo
}

// Mix fills out with the next samples for the loudspeakers, left and right in turn, never past full scale.
// The calls are the clock that voices play by, so make them at the device's pace. After an error out is silent.
func (c *Chat) Mix(out []float32) error {
	clear(out)
	if err := c.audible(); err != nil {
		return err
	}
	if len(out)%2 != 0 {
		return fmt.Errorf("voice: Mix was given %d samples; stereo needs an even number", len(out))
	}
	m := &c.mixer
	m.mu.Lock()
	defer m.mu.Unlock()
	for len(out) > 0 {
		block := out[:min(len(out), 2*mixBlock)]
		m.voices = c.hearing.pull(m.voices[:0], len(block)/2)
		for _, v := range m.voices {
			if v.stream.mixed != m.blocks { // it was silent, so there is no gain to glide from
				v.stream.gains = v.gains
			}
			v.stream.mixed = m.blocks + 1
			v.addTo(block)
		}
		m.limiter.apply(block)
		m.blocks, out = m.blocks+1, out[len(block):]
	}
	return nil
}

// Voices is for a game with its own audio engine, in place of Mix. It plays the next samples, up to
// FrameSamples of them, and calls visit with the plain mono audio of each speaker who sounds in them.
// visit must not keep pcm, nor call Mix or Voices.
func (c *Chat) Voices(samples int, visit func(speaker Speaker, pcm []float32)) error {
	if err := c.audible(); err != nil {
		return err
	}
	if samples < 0 || samples > mixBlock {
		return fmt.Errorf("voice: Voices was asked for %d samples; ask for up to %d at a time", samples, mixBlock)
	}
	if visit == nil {
		return errors.New("voice: Voices was given no function; pass one that takes each speaker's audio")
	}
	m := &c.mixer
	m.mu.Lock()
	defer m.mu.Unlock()
	m.voices = c.hearing.pull(m.voices[:0], samples)
	for _, v := range m.voices {
		visit(v.speaker, v.stream.pcm[:samples])
	}
	return nil
}

// pull plays samples of every stream into its pcm, and appends those that sounded.
func (h *hearing) pull(voices []sounding, samples int) []sounding {
	h.mu.Lock()
	defer h.mu.Unlock()
	ear, placed := h.body.pose, h.body.found
	if h.hasCamera {
		ear, placed = h.camera, true
	}
	for _, s := range h.streams {
		if s.buffer == nil || s.stale || !s.buffer.Read(s.pcm[:samples], h.played) {
			continue
		}
		for i, sample := range s.pcm[:samples] {
			s.pcm[i] = tame(sample)
		}
		gains := pan(0, unlocatedGain)
		if s.Channel != Nearby {
			gains = pan(0, 1)
		} else if s.Located && placed {
			gains = h.acoustics.place(s.Position, ear)
		}
		voices = append(voices, sounding{s, s.Speaker, gains})
	}
	h.played += int64(samples)
	return voices
}

// place returns the gains of a voice: the inverse of its distance, tapered to nothing at Range.
func (a voiceAcoustics) place(source components.Vec3, ear components.Transform) stereo {
	toward := source.Sub(ear.Position)
	distance, gain := toward.Length(), 1.0
	if distance > a.Near {
		gain = a.Near / distance * min(max(2*(a.Range-distance)/(a.Range-a.Near), 0), 1)
	}
	// A voice that passes through the listener's head moves across it smoothly.
	side := toward.Dot(ear.Rotation.Normalize().Rotate(components.Vec3{X: 1})) / max(distance, a.Near/4)
	if math.IsNaN(side + gain) {
		return pan(0, unlocatedGain)
	}
	return pan(side, gain)
}

// pan keeps the power the same from a side of -1, the left, to 1.
func pan(side, gain float64) stereo {
	right, left := math.Sincos((1 + width*side) * math.Pi / 4)
	return stereo{float32(gain * left), float32(gain * right)}
}

func (v sounding) addTo(block []float32) {
	gains := &v.stream.gains
	for i, sample := range v.stream.pcm[:len(block)/2] {
		gains.left += (v.gains.left - gains.left) * glide
		gains.right += (v.gains.right - gains.right) * glide
		block[2*i] += sample * gains.left
		block[2*i+1] += sample * gains.right
	}
}
