//go:build !js

package hub

import (
	"time"

	"golang.org/x/time/rate"

	"github.com/aethernet-go/aether/transport/invite/internal/protocol"
)

// leastCharge is what a small packet counts for, so that a rate of bytes bounds packets too.
const leastCharge = 100

// meters hands out the rates of both relays, ours and TURN.
type meters struct {
	each  int
	total *rate.Limiter
}

func newMeters(cfg Config) meters { return meters{cfg.RelayRate, bytesPerSecond(cfg.TotalRelayRate)} }

func bytesPerSecond(n int) *rate.Limiter {
	return rate.NewLimiter(rate.Limit(n), max(n, protocol.MaxPacket))
}

// meter is one guest's rate, for each side as the sender.
type meter struct {
	sides [2]*rate.Limiter
	total *rate.Limiter
}

func (m meters) forGuest() meter {
	return meter{[2]*rate.Limiter{bytesPerSecond(m.each), bytesPerSecond(m.each)}, m.total}
}

func (m meter) allow(now time.Time, from protocol.Side, bytes int) bool {
	bytes = max(bytes, leastCharge)
	return m.sides[from].AllowN(now, bytes) && m.total.AllowN(now, bytes)
}
