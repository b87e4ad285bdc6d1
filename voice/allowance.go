package voice

import "time"

// allowance is a token bucket. It counts what is owed, so the zero value is full.
type allowance struct {
	owed float64
	at   time.Duration
}

// take spends cost unless that would leave more than burst seconds of the rate owed.
func (a *allowance) take(cost, rate, burst float64, now time.Duration) bool {
	a.owed, a.at = max(a.owed-rate*(now-a.at).Seconds(), 0), now
	if a.owed+cost > rate*burst {
		return false
	}
	a.owed += cost
	return true
}
