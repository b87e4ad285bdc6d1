package voice

import "time"

// Stats is what a player has sent and played, in frames of 20 ms and over all speakers.
type Stats struct {
	// Sent includes the short frame that ends each stretch of speech.
	Sent uint64
	// Each frame that was played was Received, Recovered from the one after it, or Concealed.
	Received, Recovered, Concealed uint64
	// Stalled were made up while waiting for a frame that then came.
	Stalled uint64
	// These were dropped. Skipped is audio that was too far behind to catch up on.
	Late, Duplicate, Skipped, Malformed uint64
	// Delay is how long the last frame waited in the jitter buffer, for the speaker whose wait is longest.
	Delay time.Duration
}

// RelayStats is what a server has done with frames.
type RelayStats struct {
	// A frame from a player is Accepted, past the sender's rate (Flooded), Malformed,
	// or Refused because the player is silenced or not in that room.
	Accepted, Flooded, Malformed, Refused uint64
	// Forwarded and OverBudget count a frame once for each listener. Bytes is the size of those forwarded.
	Forwarded, OverBudget, Bytes uint64
}

// Stats returns the local player's figures.
func (c *Chat) Stats() Stats {
	c.microphone.mu.Lock()
	sent := c.microphone.sent
	c.microphone.mu.Unlock()

	h := &c.hearing
	h.mu.Lock()
	defer h.mu.Unlock()
	n := h.counts
	stats := Stats{
		Sent: sent, Received: n.Received, Recovered: n.Recovered, Concealed: n.Concealed, Stalled: n.Stalled,
		Late: n.Late, Duplicate: n.Duplicate, Skipped: n.Skipped, Malformed: h.malformed,
	}
	for _, s := range h.streams {
		if s.buffer != nil && !s.stale {
			stats.Delay = max(stats.Delay, time.Duration(s.buffer.Waited())*time.Second/SampleRate)
		}
	}
	return stats
}

// RelayStats returns a server's figures. On a client they are zero.
func (c *Chat) RelayStats() RelayStats { return c.relay.counts }
