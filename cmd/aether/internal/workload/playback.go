package workload

import (
	"math"

	"github.com/aethernet-go/aether/cmd/aether/internal/track"
)

// maxPlaybackRate is the fastest fixed step that an app runs.
const maxPlaybackRate = 128

type playback struct {
	stage
	frames  []track.Frame
	shownAt []int // by slot, the last step that had it; 0 for none
	steps   int
}

// FromTrack returns a scene that plays t to one client, a frame to a step, at
// the whole rate from 1 to 128 that is nearest to the track's. Nothing is alive
// before the first step, and the last frame holds once the track is over. An
// entity that comes back after a gap is a new one.
func FromTrack(name string, t *track.Track) Scene {
	s := &playback{frames: t.Frames, shownAt: make([]int, len(t.Entities))}
	s.bodies = make([]Body, len(t.Entities))
	s.spec = Spec{
		Name: name, StepsPerSecond: int(min(max(math.Round(t.StepsPerSecond()), 1), maxPlaybackRate)),
		TimedSteps: len(t.Frames), Clients: 1, HasRotation: t.HasRotation,
	}
	return s
}

func (s *playback) Step() {
	if s.steps == len(s.frames) {
		return
	}
	s.steps++
	for _, sample := range s.frames[s.steps-1].Samples {
		body := &s.bodies[sample.Entity]
		if !body.Alive {
			body.Alive = true
			body.Generation++
		}
		body.Position, body.Rotation = sample.Position, sample.Rotation.Normalize()
		s.shownAt[sample.Entity] = s.steps
	}
	if s.steps == 1 {
		return
	}
	for _, sample := range s.frames[s.steps-2].Samples {
		s.bodies[sample.Entity].Alive = s.shownAt[sample.Entity] == s.steps
	}
}
