package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cmd/aether/internal/track"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/record"
)

// trackColumns are the paths that the user chose, or empty.
type trackColumns struct{ position, rotation string }

// trackSource is a component's position or rotation.
type trackSource struct {
	path string
	of   *aether.StateType
	// A position has X, Y and Z, of which one may be nil. A rotation has the first alone.
	fields [3]*aether.StateField
	lanes  [3]int
}

func trackSources(types []*aether.StateType) (positions, rotations []*trackSource) {
	for _, t := range types {
		lane, byPath := 0, map[string]*trackSource{}
		for i := 0; i < len(t.Fields) && !t.Resource; i++ {
			f := &t.Fields[i]
			path := strings.TrimSuffix(strings.Replace(t.Name+"."+f.Name, ".[", "[", 1), ".")
			if f.Kind == aether.FieldRotation {
				rotations = append(rotations, &trackSource{path, t, [3]*aether.StateField{f}, [3]int{lane}})
			} else if vector, axis := trackAxis(path); axis >= 0 && f.Kind != aether.FieldBool && f.Kind <= aether.FieldFixed {
				if byPath[vector] == nil {
					byPath[vector] = &trackSource{path: vector, of: t}
					positions = append(positions, byPath[vector])
				}
				byPath[vector].fields[axis], byPath[vector].lanes[axis] = f, lane
			}
			lane += f.Lanes()
		}
	}
	return slices.DeleteFunc(positions, func(s *trackSource) bool { return s.fields[0] == nil || s.fields[1] == nil && s.fields[2] == nil }), rotations
}

func trackAxis(path string) (vector string, axis int) {
	for i, suffix := range []string{".X", ".Y", ".Z", ".x", ".y", ".z", "[0]", "[1]", "[2]"} {
		if vector, ok := strings.CutSuffix(path, suffix); ok {
			return vector, i % 3
		}
	}
	return "", -1
}

// chooseSource returns the source at a path, or else the first that is likely, or else the first.
func chooseSource(flag, path string, sources []*trackSource, likely func(*trackSource) bool) (*trackSource, error) {
	if path == "" && len(sources) > 0 {
		return sources[max(0, slices.IndexFunc(sources, likely))], nil
	}
	var paths []string
	for _, source := range sources {
		if paths = append(paths, replayName(source.path)); source.path == path {
			return source, nil
		}
	}
	if path == "" {
		return nil, nil
	}
	return nil, fmt.Errorf("%s is %q; the file has %s", flag, path, cmp.Or(strings.Join(paths, ", "), "none"))
}

// in returns the lanes of the source's component, or nil if the entity lacks it.
func (s *trackSource) in(entity *aether.EntityState) []int64 {
	rest := entity.StateValues
	for i := 0; s != nil && i < len(entity.Layout.Types); i++ {
		t := entity.Layout.Types[i]
		if t == s.of {
			return rest.Lanes
		}
		_, rest, _ = rest.Cut(t.Fields)
	}
	return nil
}

func trackSample(entity *aether.EntityState, position, rotation *trackSource) (sample track.Sample, ok bool) {
	lanes := position.in(entity)
	if lanes == nil {
		return sample, false
	}
	var at [3]float64
	for axis, f := range position.fields {
		if f != nil {
			at[axis] = f.Float(lanes[position.lanes[axis]])
		}
	}
	sample.Position, sample.Rotation = components.Vec3{X: at[0], Y: at[1], Z: at[2]}, components.Quat{W: 1}
	if lanes = rotation.in(entity); lanes != nil {
		// Six places are finer than any rotation is sent.
		short := func(v float64) float64 { return math.Round(v*1e6) / 1e6 }
		x, y, z, w := rotation.fields[0].Rotation(lanes[rotation.lanes[0]:])
		sample.Rotation = components.Quat{X: short(x), Y: short(y), Z: short(z), W: short(w)}
	}
	return sample, true
}

func (c trackColumns) choose(types []*aether.StateType) (position, rotation *trackSource, err error) {
	positions, rotations := trackSources(types)
	position, err = chooseSource("--position", c.position, positions, func(s *trackSource) bool { return strings.Contains(strings.ToLower(s.path), "pos") })
	if err == nil && position == nil {
		err = errors.New("no component has an X with a Y or Z, so there is no track; use --format json")
	}
	if err == nil && c.rotation != "none" {
		rotation, err = chooseSource("--rotation", c.rotation, rotations, func(s *trackSource) bool { return s.of == position.of })
	}
	return position, rotation, err
}

var errLongTrack = fmt.Errorf("a track holds at most %d rows, %d entities and %d MiB; choose fewer ticks with --from and --to",
	track.MaxRows, track.MaxEntities, track.MaxBytes>>20)

func dumpTrack(out io.Writer, reader *record.Reader, from, to aether.Tick, columns trackColumns) error {
	info := reader.Info()
	position, rotation, err := columns.choose(info.Types)
	if err != nil {
		return err
	}
	t, world, labels, rows := track.Track{HasRotation: rotation != nil}, replayWorld[track.Sample]{}, map[aether.NetworkID]int{}, 0
	err = replayFrames(reader, from, to, func(frame *aether.StateFrame) error {
		world.forget(frame)
		for i := range frame.Entities {
			id := frame.Entities[i].ID
			if sample, ok := trackSample(&frame.Entities[i], position, rotation); ok {
				if sample.Entity, ok = labels[id]; !ok {
					sample.Entity, labels[id], t.Entities = len(t.Entities), len(t.Entities), append(t.Entities, id.String())
				}
				world[id] = sample
			}
		}
		if rows += len(world); rows > track.MaxRows || len(labels) > track.MaxEntities {
			return errLongTrack
		}
		t.Frames = append(t.Frames, track.Frame{Time: float64(frame.Tick) / float64(info.TickRate),
			Samples: slices.SortedFunc(maps.Values(world), func(a, b track.Sample) int { return a.Entity - b.Entity })})
		return nil
	})
	if err != nil {
		return err
	}
	if rows == 0 {
		return fmt.Errorf("no entity has %s in those ticks; choose another with --position", replayName(position.path))
	}
	var text bytes.Buffer
	if err := track.Write(&text, &t); err != nil {
		return err
	}
	if text.Len() > track.MaxBytes {
		return errLongTrack
	}
	_, err = text.WriteTo(out)
	return err
}
