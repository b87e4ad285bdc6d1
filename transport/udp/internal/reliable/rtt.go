package reliable

import "time"

const (
	initialRTT = 100 * time.Millisecond
	maxRTT     = 10 * time.Second
	// timerSlack covers the lateness of timers and schedulers.
	timerSlack = 2 * time.Millisecond
	maxBackoff = time.Second
)

// roundTrip is a smoothed estimate of the round trip time, with the weights of RFC 6298.
type roundTrip struct {
	smoothed, variation time.Duration
	measured            bool
}

func (r *roundTrip) sample(elapsed, ackDelay time.Duration) {
	if ackDelay < elapsed {
		elapsed -= ackDelay
	}
	elapsed = min(elapsed, maxRTT)
	if !r.measured {
		*r = roundTrip{smoothed: elapsed, variation: elapsed / 2, measured: true}
		return
	}
	r.variation += ((r.smoothed - elapsed).Abs() - r.variation) / 4
	r.smoothed += (elapsed - r.smoothed) / 8
}

// overtaken is the age at which a packet is lost, once a later one is acknowledged.
func (r *roundTrip) overtaken() time.Duration {
	return r.smoothed + max(4*r.variation, r.smoothed/8, timerSlack)
}

// unanswered is the age at which a packet is lost in silence. It doubles with each timeout in a row.
func (r *roundTrip) unanswered(timeouts int) time.Duration {
	wait := r.overtaken() + maxAckDelay
	return max(wait, min(wait<<min(timeouts, 8), maxBackoff))
}
