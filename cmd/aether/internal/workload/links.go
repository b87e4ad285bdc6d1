package workload

import (
	"fmt"
	"math"
	"time"

	"github.com/aethernet-go/aether/transport/sim"
)

// Links is a population of clients' links: "lan", which is also the empty one, or "internet".
type Links string

// Check refuses any other.
func (l Links) Check() error {
	if l != "" && l != "lan" && l != "internet" {
		return fmt.Errorf("--links is %q; use lan or internet", string(l))
	}
	return nil
}

// Of returns the link of a client, from 0. The internet is a model of mixed home connections, and no measurement of any.
func (l Links) Of(client int) sim.Link {
	link := sim.Link{Seed: uint64(client + 1)}
	if l == "internet" {
		rtt := time.Duration((20 + 160*math.Mod(float64(client)*0.618034, 1)) * float64(time.Millisecond))
		link.Latency, link.Jitter = rtt/2, rtt/10
		link.Loss = [...]float64{0.002, 0.01, 0.002, 0.002, 0.01, 0.002, 0.002, 0.01, 0.002, 0.05}[client%10]
	}
	return link
}
