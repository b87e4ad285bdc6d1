package sim

import (
	"fmt"
	"time"
)

// Link is the state of a network. It applies to each direction separately, and
// its zero value is perfect.
type Link struct {
	// Latency is the delay one way. Jitter adds up to that much more to each payload.
	Latency, Jitter time.Duration
	// Loss, Duplicate and Reorder are chances per packet, from 0 to 1. A reliable
	// payload is never lost but waits for its resend. Loss 1 is an outage: reliable
	// payloads and dials wait for its end, or for their timeouts.
	Loss, Duplicate, Reorder float64
	// Bandwidth is in bytes of payload a second; zero is unlimited. An unreliable
	// payload that would queue for more than 200 ms is lost.
	Bandwidth int
	// Seed decides the fate of every packet of the connections made after it is set.
	Seed uint64
}

// Validate says which field is wrong, if one is.
func (l Link) Validate() error {
	if l.Latency < 0 || l.Jitter < 0 || l.Latency > time.Hour || l.Jitter > time.Hour {
		return fmt.Errorf("aether: sim.Link has Latency %v and Jitter %v; each must be from 0 to an hour", l.Latency, l.Jitter)
	}
	if l.Bandwidth < 0 {
		return fmt.Errorf("aether: sim.Link.Bandwidth is %d; give bytes a second, or 0 for no cap", l.Bandwidth)
	}
	names := [...]string{"Loss", "Duplicate", "Reorder"}
	for i, chance := range [...]float64{l.Loss, l.Duplicate, l.Reorder} {
		if valid := chance >= 0 && chance <= 1; !valid {
			return fmt.Errorf("aether: sim.Link.%s is %v; give a chance from 0 to 1, such as 0.05 for 5%%", names[i], chance)
		}
	}
	return nil
}

func (l *Link) down() bool { return l.Loss == 1 }
