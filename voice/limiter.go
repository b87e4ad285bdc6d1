package voice

const (
	ceiling = 0.95
	// lookahead is the 2 ms by which the mix is delayed, so that the volume is down before a peak comes.
	lookahead = 96
	// hold spans a period of the lowest voice, and release then restores the volume in about 100 ms.
	hold    = lookahead + FrameSamples
	release = 1.0 / 4800
)

// limiter keeps a mix under the ceiling by turning it down, which leaves the shape of the wave alone.
type limiter struct {
	line [lookahead]stereo
	at   int
	// cut is the share of the volume that is taken off. It rises by slope until it is at goal.
	cut, goal, slope float64
	holding          int
}

func (l *limiter) apply(block []float32) {
	for i := 0; i < len(block); i += 2 {
		in := stereo{block[i], block[i+1]}
		if peak := float64(max(in.left, -in.left, in.right, -in.right)); peak > ceiling {
			need := 1 - ceiling/peak
			l.goal, l.slope = max(l.goal, need), max(l.slope, (need-l.cut)/lookahead)
			if need > 0.9*l.cut {
				l.holding = hold
			}
		}
		switch l.holding--; {
		case l.cut < l.goal:
			l.cut = min(l.cut+l.slope, l.goal)
		case l.holding < 0:
			l.cut -= l.cut * release
			l.goal, l.slope, l.holding = l.cut, 0, 0
			if l.cut < 1e-6 {
				l.cut, l.goal = 0, 0
			}
		default:
			l.slope = 0
		}
		out, gain := l.line[l.at], float32(1-l.cut)
		l.line[l.at], l.at = in, (l.at+1)%lookahead
		block[i], block[i+1] = out.left*gain, out.right*gain
	}
}
