package physics

import (
	"math"

	"github.com/aethernet-go/aether/components"
)

// maxExtent bounds a coordinate, so that a cell's number fits an integer.
const maxExtent = 1e12

// Box is a space whose sides lie along the axes. A 2D engine leaves Z at zero.
type Box struct{ Min, Max components.Vec3 }

func (b *Box) overlaps(o *Box) bool {
	return b.Min.X <= o.Max.X && o.Min.X <= b.Max.X && b.Min.Y <= o.Max.Y && o.Min.Y <= b.Max.Y && b.Min.Z <= o.Max.Z && o.Min.Z <= b.Max.Z
}

func (b *Box) contains(o *Box) bool {
	return b.Min.X <= o.Min.X && o.Max.X <= b.Max.X && b.Min.Y <= o.Min.Y && o.Max.Y <= b.Max.Y && b.Min.Z <= o.Min.Z && o.Max.Z <= b.Max.Z
}

// sound is false for a box that is not a number, or is out of this world.
func (b *Box) sound() bool {
	all := Box{}.grown(maxExtent)
	all.Min.Z, all.Max.Z = -maxExtent, maxExtent
	return all.contains(b) && b.overlaps(b)
}

// grown leaves a flat box flat.
func (b Box) grown(by float64) Box {
	margin := components.Vec3{X: by, Y: by}
	if b.Min.Z != b.Max.Z {
		margin.Z = by
	}
	return Box{b.Min.Sub(margin), b.Max.Add(margin)}
}

func (b Box) union(o Box) Box {
	return Box{
		components.Vec3{X: min(b.Min.X, o.Min.X), Y: min(b.Min.Y, o.Min.Y), Z: min(b.Min.Z, o.Min.Z)},
		components.Vec3{X: max(b.Max.X, o.Max.X), Y: max(b.Max.Y, o.Max.Y), Z: max(b.Max.Z, o.Max.Z)},
	}
}

// size is the longest side.
func (b *Box) size() float64 { return max(b.Max.X-b.Min.X, b.Max.Y-b.Min.Y, b.Max.Z-b.Min.Z) }

// gap is the distance between two boxes.
func (b *Box) gap(o *Box) float64 {
	x, y, z := max(b.Min.X-o.Max.X, o.Min.X-b.Max.X, 0), max(b.Min.Y-o.Max.Y, o.Min.Y-b.Max.Y, 0), max(b.Min.Z-o.Max.Z, o.Min.Z-b.Max.Z, 0)
	return math.Sqrt(x*x + y*y + z*z)
}
