package border

import "math"

// Slack returns how far a point can move before it is a hysteresis from this zone's cells. Nor will it by then be more than
// an eighth of that into another cell, or past Reach or contact from any zone.
func (m *Map) Slack(x, y, hysteresis, contact float64) float64 {
	cell := m.Index(x, y)
	r, exact := m.rect(cell%m.Columns, cell/m.Columns), math.Inf(1)
	rough, around := min(x-r.x0, r.x1-x, y-r.y0, r.y1-y), m.view(cell).around
	for i := range around {
		if distance := around[i].distance(x, y); around[i].zone == m.self {
			exact = min(exact, math.Abs(distance-hysteresis))
		} else {
			rough = min(rough, math.Abs(distance-m.Reach), math.Abs(distance-contact))
		}
	}
	if slack := min(exact, rough+hysteresis/8); slack > 0 {
		return slack
	}
	return 0
}
