package sim

import (
	"errors"
	"fmt"
	"time"
)

const maxBurst = 10_000

// Link is the state of a network. It applies to each direction separately, and
// its zero value is perfect.
type Link struct {
	// Latency is the delay one way. Jitter adds up to that much more to each payload.
	Latency, Jitter time.Duration
	// Loss, Duplicate and Reorder are chances per packet, from 0 to 1. A reliable
	// payload is never lost but waits for its resend. Loss 1 is an outage: reliable
	// payloads and dials wait for its end, or for their timeouts.
	Loss, Duplicate, Reorder float64
	// Burst is the mean length of a run of losses, in packets. The share that is lost
	// stays Loss. At 1 or less, each packet is lost on its own.
	Burst float64
	// Outage is how long the link is down at the end of each OutageEvery, by the
	// clock that the connection is polled with.
	Outage, OutageEvery time.Duration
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
	if valid := l.Burst >= 0 && l.Burst <= maxBurst; !valid {
		return fmt.Errorf("aether: sim.Link.Burst is %v; give a mean number of packets up to %d, or 0 for no bursts", l.Burst, maxBurst)
	}
	if l.Outage < 0 || l.OutageEvery < 0 || l.Outage > 0 && l.Outage >= l.OutageEvery {
		return fmt.Errorf("aether: sim.Link has Outage %v and OutageEvery %v; neither may be negative, and OutageEvery must be the longer", l.Outage, l.OutageEvery)
	}
	if l.OutageEvery > 0 && l.Outage == 0 {
		return errors.New("aether: sim.Link has OutageEvery and no Outage; say how long each lasts")
	}
	names := [...]string{"Loss", "Duplicate", "Reorder"}
	for i, chance := range [...]float64{l.Loss, l.Duplicate, l.Reorder} {
		if valid := chance >= 0 && chance <= 1; !valid {
			return fmt.Errorf("aether: sim.Link.%s is %v; give a chance from 0 to 1, such as 0.05 for 5%%", names[i], chance)
		}
	}
	return nil
}

func (l *Link) down(now time.Duration) bool {
	return l.Loss == 1 || l.Outage > 0 && now%l.OutageEvery >= l.OutageEvery-l.Outage
}

// lossAfter returns a packet's chance of loss, given the fate of the one before (Gilbert's model).
func (l *Link) lossAfter(lost bool) float64 {
	if l.Burst <= 1 {
		return l.Loss
	}
	// Heavy loss comes in long runs even when each packet is lost on its own.
	recovery := min(1/l.Burst, 1-l.Loss)
	if lost {
		return 1 - recovery
	}
	return recovery * l.Loss / (1 - l.Loss)
}
