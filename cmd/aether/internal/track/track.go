package track

import "github.com/aethernet-go/aether/components"

// Limits on what Read accepts.
const (
	// MaxBytes bounds a file, both as stored and unzipped.
	MaxBytes = 256 << 20
	// MaxRowBytes bounds one row.
	MaxRowBytes = 64 << 10
	// MaxRows bounds the rows of data.
	MaxRows = 4_000_000
	// MaxEntities bounds the distinct entities.
	MaxEntities = 1_000_000
	// MaxCoordinate bounds each axis of a position, in metres.
	MaxCoordinate = 1e9
	// MaxTime bounds a time, in seconds. It leaves room for Unix times.
	MaxTime = 1e11
)

// Track is recorded motion. The order of a file's rows leaves no trace in it.
type Track struct {
	// Entities holds each entity's label, shortest first and then by text,
	// which puts whole numbers in numeric order.
	Entities    []string
	HasRotation bool
	// Frames holds one frame for each distinct time, earliest first.
	Frames []Frame
}

// Frame is the entities that exist at one time, in the order of Track.Entities.
type Frame struct {
	Time    float64
	Samples []Sample
}

// Sample is one entity at one time.
type Sample struct {
	// Entity is an index into Track.Entities.
	Entity   int
	Position components.Vec3
	// Rotation is as the file gave it, within 1% of unit length. It is the
	// identity in a track without rotations.
	Rotation components.Quat
}

// StepsPerSecond returns the mean rate of the frames, or 0 if there is only one.
func (t *Track) StepsPerSecond() float64 {
	last := len(t.Frames) - 1
	if last < 1 {
		return 0
	}
	return float64(last) / (t.Frames[last].Time - t.Frames[0].Time)
}
