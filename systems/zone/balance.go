package zone

import (
	"cmp"
	"slices"

	"github.com/aethernet-go/aether/netid"
)

// balanceEvery is the ticks between two looks at the load.
const balanceEvery = 120

// balance gives half of a crowded zone to one that has no cells, and all of a quiet one to a neighbour.
func (z *Zone) balance(tick netid.Tick) {
	c, grid := z.config, z.config.Map
	if c.SplitAt == 0 && c.MergeAt == 0 || tick < z.balanceAt || !grid.Settled() {
		return
	}
	// Each zone at its own time, so that two seldom act on the same news.
	z.balanceAt = tick - tick%balanceEvery + balanceEvery + netid.Tick(c.Number*37%balanceEvery)
	cells, load := grid.Cells(c.Number), z.border.Load
	for i := 1; i < grid.Zones && len(cells) > 0; i++ {
		other := (c.Number + i) % grid.Zones
		if !z.border.Up(other) {
			continue
		}
		switch {
		case c.SplitAt > 0 && load > c.SplitAt && len(cells) > 1 && len(grid.Cells(other)) == 0:
			z.give(z.half(cells), other)
			return
		case other < c.Number && z.border.Neighbour(other) && load+z.border.LoadOf(other) < c.MergeAt:
			z.give(cells, other)
			return
		}
	}
}

// GiveAll passes all of the zone's cells to another. Its entities and players follow as over any border.
func (z *Zone) GiveAll(to int) { z.give(z.config.Map.Cells(z.config.Number), to) }

func (z *Zone) give(cells []int, to int) {
	for _, cell := range cells {
		z.config.Map.Give(cell, to)
	}
}

// half returns the cells on one side of the zone's longer axis that hold about half of its entities. Some are always left.
func (z *Zone) half(cells []int) []int {
	grid, counts, total := z.config.Map, map[int]int{}, 0
	for slot := range z.store.Slots() {
		if at, placed := z.scene.Position(slot); placed && !z.store.Dead(slot) {
			counts[grid.Index(z.plane(at))]++
		}
	}
	first, last := grid.Columns, 0
	for _, cell := range cells {
		first, last, total = min(first, cell%grid.Columns), max(last, cell%grid.Columns), total+counts[cell]
	}
	if last-first > cells[len(cells)-1]/grid.Columns-cells[0]/grid.Columns {
		slices.SortStableFunc(cells, func(a, b int) int { return cmp.Compare(a%grid.Columns, b%grid.Columns) })
	}
	end, sum := 1, counts[cells[0]]
	for ; end < len(cells)-1 && 2*sum+counts[cells[end]] <= total; end++ {
		sum += counts[cells[end]]
	}
	return cells[:end]
}
