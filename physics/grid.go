package physics

import (
	"math"
	"math/bits"
	"slices"
)

// The cells of each level of a grid are twice as wide as those of the one before.
const (
	smallestCell = 1.0 / 64
	levels       = 50
)

// few is how many boxes take as long to try as one cell.
const few = 4

// grid finds the boxes that overlap one. Each lies in the few cells that it covers, on the first level whose cells are as wide as it is.
type grid[T any] struct {
	// buckets holds the cells of all levels by their hash. Its length is a power of two.
	buckets [][]*place[T]
	byLevel [levels][]*place[T]
	// used has a bit for each level that is not empty.
	used  uint64
	count int
	// searches numbers the searches, so that each finds a box once.
	searches uint64
}

// place is a value's box in a grid.
type place[T any] struct {
	box          Box
	value        T
	level, index int
	found        uint64
	// in is the grid that holds it, or nil.
	in *grid[T]
}

// cells is a block of the cells of one level.
type cells struct {
	level    int
	from, to [3]int64
}

func cellWidth(level int) float64 { return smallestCell * float64(uint64(1)<<level) }

func cover(b *Box, level int) cells {
	scale := 1 / cellWidth(level)
	cell := func(at float64) int64 { return int64(math.Floor(at * scale)) }
	return cells{level, [3]int64{cell(b.Min.X), cell(b.Min.Y), cell(b.Min.Z)}, [3]int64{cell(b.Max.X), cell(b.Max.Y), cell(b.Max.Z)}}
}

func (c *cells) count() float64 {
	return float64(c.to[0]-c.from[0]+1) * float64(c.to[1]-c.from[1]+1) * float64(c.to[2]-c.from[2]+1)
}

func (g *grid[T]) eachBucket(c cells, visit func(*[]*place[T])) {
	for x := c.from[0]; x <= c.to[0]; x++ {
		for y := c.from[1]; y <= c.to[1]; y++ {
			for z := c.from[2]; z <= c.to[2]; z++ {
				hash := uint64(x*73856093+y*19349663+z*83492791+int64(c.level)*2654435761) * 0x9e3779b97f4a7c15
				visit(&g.buckets[hash>>32&uint64(len(g.buckets)-1)])
			}
		}
	}
}

// put adds a place, or moves it.
func (g *grid[T]) put(p *place[T], box Box) {
	p.remove()
	g.count++
	if 4*g.count > len(g.buckets) {
		g.buckets = make([][]*place[T], max(64, 2*len(g.buckets)))
		for _, level := range g.byLevel {
			for _, other := range level {
				g.fill(other)
			}
		}
	}
	p.box, p.level, p.in = box, 0, g
	for p.level < levels-1 && cellWidth(p.level) < box.size() {
		p.level++
	}
	p.index, g.byLevel[p.level] = len(g.byLevel[p.level]), append(g.byLevel[p.level], p)
	g.used |= 1 << p.level
	g.fill(p)
}

func (g *grid[T]) fill(p *place[T]) {
	g.eachBucket(cover(&p.box, p.level), func(bucket *[]*place[T]) { *bucket = append(*bucket, p) })
}

func (p *place[T]) remove() {
	g := p.in
	if g == nil {
		return
	}
	g.eachBucket(cover(&p.box, p.level), func(bucket *[]*place[T]) {
		*bucket = slices.DeleteFunc(*bucket, func(other *place[T]) bool { return other == p })
	})
	level := g.byLevel[p.level]
	last := level[len(level)-1]
	level[p.index], last.index, level[len(level)-1] = last, p.index, nil
	g.byLevel[p.level], p.in = level[:len(level)-1], nil
	if g.count--; len(level) == 1 {
		g.used &^= 1 << p.level
	}
}

// search appends the values whose boxes overlap one.
func (g *grid[T]) search(found []T, box *Box) []T {
	g.searches++
	try := func(places *[]*place[T]) {
		for _, p := range *places {
			if p.found != g.searches && p.box.overlaps(box) {
				p.found, found = g.searches, append(found, p.value)
			}
		}
	}
	for used := g.used; used != 0; used &= used - 1 {
		level := bits.TrailingZeros64(used)
		places := &g.byLevel[level]
		if len(*places) <= few {
			try(places)
		} else if c := cover(box, level); few*c.count() < float64(len(*places)) {
			g.eachBucket(c, try)
		} else {
			try(places)
		}
	}
	return found
}
