package interest

import (
	"math"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/replication/store"
)

// Point is a position. A flat world leaves one axis at zero.
type Point struct{ X, Y, Z float64 }

func (p *Point) squaredDistance(o *Point) float64 {
	x, y, z := p.X-o.X, p.Y-o.Y, p.Z-o.Z
	return float64(x*x) + float64(y*y) + float64(z*z)
}

type cellKey struct {
	x, y, z  int32
	instance uint32
}

type cell struct {
	key       cellKey
	occupants []store.Slot
}

type residence struct {
	key   cellKey
	index int32
}

// grid is a spatial hash that follows each entity as it moves.
type grid struct {
	perCell     float64
	cells       map[cellKey]*cell
	spare       []*cell
	residences  []residence
	least, most cellKey // of all cells so far, which spares a flat world the third axis
}

func (g *grid) init(size float64) {
	const far = math.MaxInt32
	*g = grid{perCell: 1 / size, cells: map[cellKey]*cell{}, least: cellKey{far, far, far, 0}, most: cellKey{-far, -far, -far, 0}}
}

func (g *grid) coordinate(v float64) int32 {
	// Above zero, a conversion rounds down.
	const edge = 1 << 29
	v = float64(v*g.perCell) + edge
	if v > 0 && v < 2*edge {
		return int32(v)
	} else if v <= 0 {
		return 0
	}
	return 2 * edge
}

func (g *grid) keyOf(p Point, offset float64) cellKey {
	return cellKey{g.coordinate(p.X + offset), g.coordinate(p.Y + offset), g.coordinate(p.Z + offset), 0}
}

func (k cellKey) min(o cellKey) cellKey {
	return cellKey{min(k.x, o.x), min(k.y, o.y), min(k.z, o.z), 0}
}
func (k cellKey) max(o cellKey) cellKey {
	return cellKey{max(k.x, o.x), max(k.y, o.y), max(k.z, o.z), 0}
}

func (g *grid) cellAt(key cellKey) *cell {
	c := g.cells[key]
	if c != nil {
		return c
	}
	if n := len(g.spare); n > 0 {
		c, g.spare = g.spare[n-1], g.spare[:n-1]
	} else {
		c = new(cell)
	}
	c.key, g.cells[key] = key, c
	g.least, g.most = g.least.min(key), g.most.max(key)
	return c
}

func (g *grid) evict(slot store.Slot) {
	home := g.residences[slot]
	c := g.cells[home.key]
	last := len(c.occupants) - 1
	c.occupants[home.index] = c.occupants[last]
	g.residences[c.occupants[last]].index = home.index
	c.occupants = c.occupants[:last]
	if last == 0 {
		delete(g.cells, c.key)
		g.spare = append(g.spare, c)
	}
}

// around appends an instance's cells that reach within radius of p.
func (g *grid) around(cells []*cell, p Point, radius float64, instance uint32) []*cell {
	from, to := g.keyOf(p, -radius).max(g.least), g.keyOf(p, radius).min(g.most)
	for x := from.x; x <= to.x; x++ {
		for y := from.y; y <= to.y; y++ {
			for z := from.z; z <= to.z; z++ {
				if c := g.cells[cellKey{x, y, z, instance}]; c != nil {
					cells = append(cells, c)
				}
			}
		}
	}
	return cells
}

// move puts an entity in the cell of a point. placed says that it is in one already.
func (g *grid) move(slot store.Slot, p *Point, instance uint32, placed bool) {
	key := cellKey{g.coordinate(p.X), g.coordinate(p.Y), g.coordinate(p.Z), instance}
	switch {
	case !placed:
		g.residences = buffer.Grow(g.residences, int(slot)+1)
	case g.residences[slot].key == key:
		return
	default:
		g.evict(slot)
	}
	c := g.cellAt(key)
	g.residences[slot] = residence{key, int32(len(c.occupants))}
	c.occupants = append(c.occupants, slot)
}
