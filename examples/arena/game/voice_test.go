package game

import (
	"math"
	"testing"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/voice"
)

func TestVoiceComesFromTheSpeakersShipAndEndsAtItsRange(t *testing.T) {
	m := newMatch(t, "Ada", "Bob", "Cy")
	ada, _ := m.place(0, openSpace.Add(vec{X: -200}))
	bob, _ := m.place(1, openSpace)
	cy, _ := m.place(2, openSpace.Add(vec{X: voiceRange}))

	const samples = voice.SampleRate / second
	tone, mix := make([]float32, samples), make([]float32, 2*samples)
	var energy [2]float32
	ada.Voice.Talk(true)
	for tick := range second {
		for i := range tone {
			tone[i] = float32(0.3 * math.Sin(2*math.Pi*300*float64(tick*samples+i)/voice.SampleRate))
		}
		require.NoError(t, ada.Voice.Capture(tone))
		m.Step(1)
		require.NoError(t, bob.Voice.Mix(mix))
		for i, sample := range mix {
			energy[i%2] += sample * sample
		}
	}
	assert.Greater(t, energy[0], 2*energy[1], "Ada is on Bob's left")

	marked := func(g *Game) (names []string) {
		All(g, g.Pilots, func(e ecs.Entity, pilot *Pilot) {
			if g.Speaking(e) {
				names = append(names, pilot.Name())
			}
		})
		return names
	}
	assert.Equal(t, []string{"Ada"}, marked(ada))
	assert.Equal(t, []string{"Ada"}, marked(bob))
	assert.Empty(t, marked(cy))
}
