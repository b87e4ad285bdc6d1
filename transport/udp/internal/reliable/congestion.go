package reliable

import "time"

const (
	initialWindow = 16 * MaxPacket
	// minWindow keeps a game playable where loss comes from radio noise, which backing off does not cure.
	minWindow = 8 * MaxPacket
	maxWindow = streamWindow * MaxPacket
	// probeWindow is all that is risked on a path that has gone silent.
	probeWindow = 2 * MaxPacket
	maxBurst    = 10 * MaxPacket
)

// congestion holds the bytes allowed in one round trip, and spreads them over it.
type congestion struct {
	window, threshold int
	// recovery is the first packet sent after the last cut. Earlier ones tell of the old window.
	recovery int64
	// paidUntil is when all that was sent would have left at the paced rate.
	paidUntil time.Duration
}

func (c *congestion) grow(sequence int64, size int) {
	if sequence < c.recovery {
		return
	}
	if c.window >= c.threshold {
		size = max(1, size*MaxPacket/c.window)
	}
	c.window = min(c.window+size, maxWindow)
}

func (c *congestion) cut(sequence, next int64) {
	if sequence >= c.recovery {
		c.window = max(c.window*7/10, minWindow)
		c.threshold, c.recovery = c.window, next
	}
}

// cost runs a quarter faster than a window per round trip, so that pacing never leaves the window unused.
func (c *congestion) cost(size int, rtt time.Duration) time.Duration {
	return max(rtt, time.Millisecond) * time.Duration(size) / time.Duration(c.window+c.window/4)
}

func (c *congestion) pay(now time.Duration, size int, rtt time.Duration) {
	c.paidUntil = max(c.paidUntil, now) + c.cost(size, rtt)
}

func (c *congestion) nextSend(rtt time.Duration) time.Duration {
	return c.paidUntil - c.cost(maxBurst-MaxPacket, rtt)
}
