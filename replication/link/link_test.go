package link

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
)

const step = 20 * time.Millisecond

// path carries a link's packets through a queue, and acknowledges each one that it does not lose.
type path struct {
	*Link
	delay time.Duration
	// capacity is in bytes a second. Every lossEvery-th packet is lost.
	capacity, lossEvery int

	tick   netid.Tick
	free   time.Duration
	flying []arrival
}

type arrival struct {
	at       time.Duration
	sequence uint64
}

func newPath(budget, capacity int) *path {
	return &path{Link: New(Config{Step: step, Interval: 1, Budget: budget}), delay: 100 * time.Millisecond, capacity: capacity, lossEvery: 1 << 30}
}

// run sends all that is allowed for a time, and returns the bytes a second.
func (p *path) run(length time.Duration) float64 {
	sent := 0
	for range length / step {
		p.tick++
		now := time.Duration(p.tick) * step
		for ; len(p.flying) > 0 && p.flying[0].at <= now; p.flying = p.flying[1:] {
			p.Acknowledge(&wire.Ack{Newest: uint16(p.flying[0].sequence), Earlier: [8]uint64{1}}, now)
		}
		p.Settle(func(uint64) {})
		for left := p.Allowance(p.tick, now, 1200); left >= p.Limit(); {
			size := min(left, 1200)
			p.free = max(p.free, now) + time.Duration(size)*time.Second/time.Duration(p.capacity)
			if (p.Next()+1)%uint64(p.lossEvery) != 0 {
				p.flying = append(p.flying, arrival{p.free + p.delay, p.Next()})
			}
			p.Sent(now, size)
			p.Spend(size)
			left, sent = left-size, sent+size
		}
	}
	return float64(sent) / length.Seconds()
}

func TestEverySecondKeepsToTheBudgetAndUsesIt(t *testing.T) {
	p := newPath(50_000, 1e9)
	for range 5 {
		assert.InDelta(t, 49_500, p.run(time.Second), 500)
	}
}

func TestRateFollowsThePathsCapacityDownAndUp(t *testing.T) {
	p := newPath(100_000, 20_000)
	p.run(20 * time.Second)
	assert.InDelta(t, 17_500, p.run(10*time.Second), 3000)
	assert.Less(t, p.Stats().RTT, 2*p.delay)
	p.capacity = 1e9
	p.run(20 * time.Second)
	assert.Greater(t, p.run(time.Second), 95_000.0)
}

func TestLongerRouteAndRadioLossAreNotCongestion(t *testing.T) {
	p := newPath(50_000, 1e9)
	p.run(time.Second)
	p.delay, p.lossEvery = 290*time.Millisecond, 10
	p.run(10 * time.Second)
	assert.Greater(t, p.run(2*time.Second), 48_000.0)
	assert.InDelta(t, 300*time.Millisecond, p.Stats().RTT, float64(step))
	assert.InDelta(t, 0.1, p.Stats().Loss, 0.02)
}

func TestEachArrivalIsReportedOnceAndNoneThatWasNeverSent(t *testing.T) {
	l := New(Config{Step: step, Interval: 1, Budget: -1})
	l.flight.next = 1<<16 - 2 // the wire's numbers wrap
	for range 4 {
		l.Sent(time.Second, 100)
	}
	var reported []uint64
	for _, ack := range []wire.Ack{{Newest: 500, Earlier: [8]uint64{1<<64 - 1}}, {Newest: 1, Earlier: [8]uint64{0b1001}}, {Newest: 1, Earlier: [8]uint64{0b1101}}} {
		l.Acknowledge(&ack, 2*time.Second)
		l.Settle(func(sequence uint64) { reported = append(reported, sequence) })
	}
	assert.Equal(t, []uint64{1<<16 - 2, 1<<16 + 1, 1<<16 - 1}, reported)
}

func TestClientThatAnswersNothingCostsBoundedMemory(t *testing.T) {
	l := New(Config{Step: step, Interval: 1, Budget: -1})
	for range 2 * maxInFlight {
		l.Sent(time.Second, 100)
	}
	assert.EqualValues(t, maxInFlight, l.Next()-l.Oldest())
	assert.False(t, l.Silent(time.Second+silence))
	assert.True(t, l.Silent(time.Second+silence+step))
}
