package border

import (
	"maps"
	"math"
	"slices"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
)

// Limits on a grid.
const MaxZones, MaxCells = 1024, 1 << 20

const (
	// handoverAfter is the ticks for which a zone keeps what stands in a cell that it has given away, while the other gathers ghosts.
	handoverAfter = 30
	// ghostsFor is the ticks for which it gets the ghosts of that cell, for the players who have yet to move.
	ghostsFor = 300
)

// Grid divides a plane into cells. Those on its rim go on for ever.
type Grid struct {
	X, Y, Cell           float64
	Columns, Rows, Zones int
	// Reach is how far from its cells a zone has ghosts.
	Reach float64
}

type rect struct{ x0, y0, x1, y1 float64 }

func (r *rect) distance(x, y float64) float64 {
	var dx, dy float64
	if x < r.x0 {
		dx = r.x0 - x
	} else if x > r.x1 {
		dx = x - r.x1
	}
	if y < r.y0 {
		dy = r.y0 - y
	} else if y > r.y1 {
		dy = y - r.y1
	}
	return math.Sqrt(dx*dx + dy*dy)
}

// Index returns the cell that holds a point.
func (g *Grid) Index(x, y float64) int {
	return clamp((y-g.Y)/g.Cell, g.Rows)*g.Columns + clamp((x-g.X)/g.Cell, g.Columns)
}

// Blocks cuts the grid into so many blocks, as square as can be, and returns the block of each cell.
func (g *Grid) Blocks(count int) func(column, row int) int {
	across, best := 0, math.Inf(1)
	for n := 1; n <= min(count, g.Columns); n++ {
		if edges := float64(n*g.Rows + count/n*g.Columns); count%n == 0 && count/n <= g.Rows && edges < best {
			across, best = n, edges
		}
	}
	return func(column, row int) int {
		if across == 0 {
			return (row*g.Columns + column) * count / (g.Columns * g.Rows)
		}
		return row*(count/across)/g.Rows*across + column*across/g.Columns
	}
}

func clamp(at float64, count int) int {
	switch {
	case !(at > 0):
		return 0
	case at >= float64(count):
		return count - 1
	}
	return int(at)
}

func (g *Grid) rect(column, row int) rect {
	side := func(origin float64, at, count int) float64 {
		if at == 0 || at == count {
			return math.Inf(2*at - 1)
		}
		return origin + float64(at)*g.Cell
	}
	return rect{side(g.X, column, g.Columns), side(g.Y, row, g.Rows), side(g.X, column+1, g.Columns), side(g.Y, row+1, g.Rows)}
}

// gift is a cell's last change of owner. Only an owner gives a cell away, and of two gifts the later stands.
type gift struct {
	from, to int
	tick     netid.Tick
}

// Map is one zone's knowledge of who owns each cell. Zones agree on it in the end, and no entity's safety depends on that.
type Map struct {
	Grid
	// Version rises with each change.
	Version int

	self   int
	owners []uint16
	gifts  map[int]gift
	digest uint32
	tick   netid.Tick
	// settled is the tick by which the latest gift has run its course.
	settled netid.Tick
	views   []*view
}

// view is what lies around one cell. No other zone is within reach of its inner part.
type view struct {
	inner  rect
	around []plot
}

type plot struct {
	rect
	zone int
	// past says that the zone has given the cell away, and wants only its ghosts.
	past bool
}

// Near is a zone within reach of a point.
type Near struct {
	Zone     int
	Distance float64
	// Past says that it is near only by cells that it has just given away.
	Past bool
}

// NewMap returns the map of a zone, with the first owner of each cell.
func NewMap(grid Grid, self int, owner func(column, row int) int) *Map {
	m := &Map{Grid: grid, self: self, owners: make([]uint16, grid.Columns*grid.Rows), gifts: map[int]gift{}}
	m.views = make([]*view, len(m.owners))
	for i := range m.owners {
		m.owners[i] = uint16(owner(i%grid.Columns, i/grid.Columns))
	}
	return m
}

// Owner returns the zone of a cell.
func (m *Map) Owner(cell int) int {
	if m.tick < m.settled {
		if g, ok := m.gifts[cell]; ok && g.from == m.self && m.tick < g.tick+handoverAfter {
			return m.self
		}
	}
	return int(m.owners[cell])
}

// Cells lists a zone's cells.
func (m *Map) Cells(zone int) (cells []int) {
	for i, owner := range m.owners {
		if int(owner) == zone {
			cells = append(cells, i)
		}
	}
	return cells
}

// Advance lets gifts run their course.
func (m *Map) Advance(tick netid.Tick) {
	if m.tick < m.settled && tick/(handoverAfter/2) != m.tick/(handoverAfter/2) || m.tick < m.settled && tick >= m.settled {
		m.Version++
		clear(m.views)
	}
	m.tick = tick
}

// Settled reports whether no cell has changed hands lately.
func (m *Map) Settled() bool { return m.tick >= m.settled }

// Give passes one of this zone's cells to another.
func (m *Map) Give(cell, to int) {
	if int(m.owners[cell]) == m.self && to != m.self {
		m.take(cell, gift{m.self, to, max(m.tick, m.gifts[cell].tick+1)})
	}
}

func (m *Map) take(cell int, g gift) {
	old, known := m.gifts[cell]
	if known && (g.tick < old.tick || g.tick == old.tick && g.to <= old.to) {
		return
	}
	if known {
		m.digest ^= old.hash(cell)
	}
	m.gifts[cell], m.owners[cell], m.digest = g, uint16(g.to), m.digest^g.hash(cell)
	m.settled = max(m.settled, g.tick+ghostsFor)
	m.Version++
	clear(m.views)
}

func (g gift) hash(cell int) uint32 {
	h := (uint64(g.tick)<<20 ^ uint64(cell)) * 0x9e3779b97f4a7c15
	return uint32((h ^ h>>29 ^ uint64(g.to)) * 0xbf58476d1ce4e5b9 >> 32)
}

func (m *Map) write(w *bitio.Writer) {
	w.Sized(uint64(len(m.gifts)))
	for _, cell := range slices.Sorted(maps.Keys(m.gifts)) {
		g := m.gifts[cell]
		writeNumbers(w, uint64(cell), uint64(g.from), uint64(g.to), uint64(g.tick))
	}
}

func (m *Map) read(in *bitio.Reader) {
	for range in.Count(len(m.owners), 4) {
		cell, g := in.Count(len(m.owners)-1, 0), gift{in.Count(m.Zones-1, 0), in.Count(m.Zones-1, 0), netid.Tick(in.Sized())}
		if !in.Failed() {
			m.take(cell, g)
		}
	}
}

func (m *Map) view(cell int) *view {
	if v := m.views[cell]; v != nil {
		return v
	}
	column, row, span := cell%m.Columns, cell/m.Columns, int(math.Ceil(m.Reach/m.Cell))
	v := &view{inner: m.rect(column, row)}
	for r := max(row-span, 0); r <= min(row+span, m.Rows-1); r++ {
		for c := max(column-span, 0); c <= min(column+span, m.Columns-1); c++ {
			at := r*m.Columns + c
			if owner := int(m.owners[at]); owner != m.self || m.Owner(cell) != m.self {
				v.add(plot{m.rect(c, r), owner, false}, m, c-column, r-row)
			}
			if g, ok := m.gifts[at]; ok && m.tick < g.tick+ghostsFor {
				v.add(plot{m.rect(c, r), g.from, m.Owner(at) != g.from}, m, c-column, r-row)
			}
		}
	}
	m.views[cell] = v
	return v
}

// add shrinks the inner part, away from a plot that lies so many cells off.
func (v *view) add(p plot, m *Map, columns, rows int) {
	v.around = append(v.around, p)
	switch in := &v.inner; {
	case p.zone == m.self:
	case columns == 0 && rows == 0:
		in.x1 = math.Inf(-1)
	case columns > max(rows, -rows):
		in.x1 = min(in.x1, p.x0-m.Reach)
	case -columns > max(rows, -rows):
		in.x0 = max(in.x0, p.x1+m.Reach)
	case rows > 0:
		in.y1 = min(in.y1, p.y0-m.Reach)
	default:
		in.y0 = max(in.y0, p.y1+m.Reach)
	}
}

// Inner reports whether a point is surely out of every other zone's reach.
func (m *Map) Inner(x, y float64) bool {
	in := &m.view(m.Index(x, y)).inner
	return x > in.x0 && x < in.x1 && y > in.y0 && y < in.y1
}

// Around appends the other zones within reach of a point. It also returns how far the point is outside this zone, or past Reach infinity.
func (m *Map) Around(near []Near, x, y float64) (_ []Near, outside float64) {
	cell := m.Index(x, y)
	if m.Owner(cell) != m.self {
		outside = math.Inf(1)
	}
	around := m.view(cell).around
	for i := range around {
		p := &around[i]
		distance := p.distance(x, y)
		if !(distance <= m.Reach) {
			continue
		}
		if p.zone == m.self {
			if !p.past {
				outside = min(outside, distance)
			}
			continue
		}
		at := 0
		for at < len(near) && near[at].Zone != p.zone {
			at++
		}
		if at == len(near) {
			near = append(near, Near{p.zone, distance, p.past})
		} else if n := &near[at]; n.Past && !p.past || n.Past == p.past && distance < n.Distance {
			n.Distance, n.Past = distance, p.past
		}
	}
	return near, outside
}

// Neighbours marks the zones within reach of this one's cells.
func (m *Map) Neighbours() []bool {
	near := make([]bool, m.Zones)
	for _, cell := range m.Cells(m.self) {
		for _, p := range m.view(cell).around {
			near[p.zone] = p.zone != m.self
		}
	}
	return near
}

func writeNumbers(w *bitio.Writer, numbers ...uint64) {
	for _, n := range numbers {
		w.Sized(n)
	}
}
