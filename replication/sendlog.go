package replication

import "github.com/aethernet-go/aether/netid"

// sendLog holds the ticks of the last sends, as far back as three baselines reach.
type sendLog struct {
	ticks  [maxTrendAge + baselineSpan]netid.Tick
	newest uint
}

func (l *sendLog) add(tick netid.Tick) {
	l.newest++
	l.ticks[l.newest%uint(len(l.ticks))] = tick
}

// before returns the tick of the send that was n before the newest, or zero if there was none.
func (l *sendLog) before(n netid.Tick) netid.Tick {
	return l.ticks[(l.newest-uint(n))%uint(len(l.ticks))]
}

// inSends counts the newest send's three baselines in sends.
func (l *sendLog) inSends(b basis) basis {
	var counts [3]netid.Tick
	tick, n := l.before(0), netid.Tick(0)
	for i, gap := range [...]netid.Tick{b.age(), b.gap1(), b.gap2()} {
		for tick -= gap; l.before(n) > tick && counts[i] < gap; n++ {
			counts[i]++
		}
	}
	return newBasis(counts[0], int(counts[1]), int(counts[2]))
}

// inTicks undoes inSends. It returns zero where no update could have such baselines.
func (l *sendLog) inTicks(ago basis) basis {
	now, b0 := l.before(0), l.before(ago.age())
	b1, b2 := l.before(ago.age()+ago.gap1()), l.before(ago.age()+ago.gap1()+ago.gap2())
	if ago.gap2() == 0 || b2 == 0 || now-b0 > maxTrendAge || b0-b2 >= baselineSpan {
		return 0
	}
	return newBasis(now-b0, int(b0-b1), int(b1-b2))
}
