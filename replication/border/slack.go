package border

import "math"

// Slack returns how far a point can move and stay in its cell, and on the same side of Reach and of some other distances from every zone.
func (m *Map) Slack(x, y float64, own, other float64) float64 {
	cell := m.Index(x, y)
	r := m.rect(cell%m.Columns, cell/m.Columns)
	slack, around := min(x-r.x0, r.x1-x, y-r.y0, r.y1-y), m.view(cell).around
	for i := range around {
		distance, mark := around[i].distance(x, y), other
		if around[i].zone == m.self {
			mark = own
		}
		slack = min(slack, math.Abs(distance-m.Reach), math.Abs(distance-mark))
	}
	if slack > 0 {
		return slack
	}
	return 0
}
