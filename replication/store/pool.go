package store

// lanePool cuts rows from shared slabs, so that entities made together lie together.
type lanePool struct {
	slab   []int64
	vacant map[int][][]int64
}

func (p *lanePool) get(n int) []int64 {
	if rows := p.vacant[n]; len(rows) > 0 {
		p.vacant[n] = rows[:len(rows)-1]
		return rows[len(rows)-1]
	}
	if len(p.slab) < n {
		p.slab = make([]int64, max(n, 4096))
	}
	row := p.slab[:n:n]
	p.slab = p.slab[n:]
	return row
}

func (p *lanePool) put(row []int64) {
	if len(row) == 0 {
		return
	}
	if p.vacant == nil {
		p.vacant = map[int][][]int64{}
	}
	p.vacant[len(row)] = append(p.vacant[len(row)], row)
}
