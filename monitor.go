package aether

import "time"

// ClientStats is what a server has measured of one player. Counts are since the player joined.
type ClientStats struct {
	Transport, RemoteAddr string
	// RTT is from a snapshot to its acknowledgement, and Queueing the part of it that is above the path's best.
	RTT, Queueing time.Duration
	// Loss is the recent fraction of snapshots that were lost.
	Loss float64
	// BytesSent and BytesReceived count what passed to and from the transport. StateBytes is the snapshots' part of BytesSent.
	BytesSent, BytesReceived, StateBytes uint64
	// Budget is in bytes a second, and Rate what congestion leaves of it now. Both are Unlimited if there is no budget.
	Budget, Rate int
	// Visible counts the entities in view, and Deferred those that were due in the last snapshot and did not fit.
	Visible, Deferred int
	// MissedInputs counts ticks that ran without the player's input. RejectedInputs
	// counts inputs that were too far ahead, and inputs and writes for entities that were not the player's.
	MissedInputs, RejectedInputs uint64
	// Dropped counts unreliable payloads past a rate limit, and Malformed those that made no sense.
	Dropped, Malformed uint64
	// Oversized counts updates of an entity or group above 4 MiB, which were not sent.
	Oversized uint64
}

// Stats returns the player's figures.
func (c *Client) Stats() ClientStats {
	p, view := &c.peer, c.peer.View.Stats()
	stats := ClientStats{
		Transport: p.Info.Transport, RemoteAddr: p.Info.RemoteAddr, RTT: view.RTT, Queueing: view.Queueing, Loss: view.Loss,
		StateBytes: view.StateBytes, Budget: p.View.Budget, Rate: view.Rate, Visible: view.Visible, Deferred: view.Deferred,
		MissedInputs: p.Counts.MissedInputs, RejectedInputs: p.Counts.RejectedInputs, Dropped: p.Counts.Dropped, Oversized: view.Oversized,
	}
	if stats.BytesSent, stats.BytesReceived, stats.Malformed = p.Traffic(); stats.Budget == Unlimited {
		stats.Rate = Unlimited
	}
	return stats
}

// FieldBits is the bits that one field took.
type FieldBits struct {
	Component, Field string
	Bits             uint64
}

// Bandwidth says where a player's bytes of state went while they were counted.
// The bits of all fields and HeaderBits add up to Bytes.
type Bandwidth struct {
	Bytes uint64
	// HeaderBits are packet headers, entity handles, change masks and padding.
	HeaderBits uint64
	Fields     []FieldBits
}

// CountBits starts or stops counting the player's bits by field. It doubles the cost of encoding for that player.
func (c *Client) CountBits(on bool) { c.peer.View.CountFields(on) }

// Bandwidth returns what has been counted since CountBits was turned on.
func (c *Client) Bandwidth() Bandwidth {
	bits := c.peer.View.FieldBits()
	b := Bandwidth{Bytes: c.peer.View.Stats().TalliedBytes}
	b.HeaderBits = 8 * b.Bytes
	for _, component := range c.peer.Server.Replicated {
		for i := 0; bits != nil && i < len(component.Fields); i++ {
			if n := bits[component.Stat+i]; n > 0 {
				b.Fields = append(b.Fields, FieldBits{component.Name, component.Fields[i].Name, n})
				// A large value is counted when it is queued, and its bytes as they leave.
				b.HeaderBits -= min(b.HeaderBits, n)
			}
		}
	}
	return b
}

// Stats is what a client has measured. Counts are since it connected.
type Stats struct {
	Transport string
	RTT       time.Duration
	// Snapshots counts those that arrived, and Lost the gaps among them.
	Snapshots, Lost          uint64
	BytesSent, BytesReceived uint64
	// Malformed counts payloads that made no sense, and changed nothing.
	Malformed uint64
	// Confirmed counts reconciliations, Corrected those with a miss, Replayed the ticks run again, and Resyncs the jumps of the clock.
	Confirmed, Corrected, Replayed, Resyncs uint64
	// Lead is how many ticks the client is ahead of the newest state. RenderTick is the time at which remote entities are drawn.
	Lead, RenderTick float64
}

// Stats returns a client's figures. On a server they are zero; see [Client.Stats].
func (p *Plugin) Stats() Stats {
	c := p.core.Client
	if c == nil {
		return Stats{}
	}
	stats := Stats{Confirmed: c.Counts.Confirmed, Corrected: c.Counts.Corrected, Replayed: c.Counts.Replayed, Resyncs: c.Counts.Resyncs}
	if stats.BytesSent, stats.BytesReceived, stats.Malformed = c.Traffic(); c.Reader != nil {
		stats.Snapshots, stats.Lost = c.Reader.Received, c.Reader.Missed
		stats.RTT, stats.Lead, stats.RenderTick = c.Timing()
	}
	if conn := c.Conn(); conn != nil {
		stats.Transport = conn.Info().Transport
	}
	return stats
}

// Clamp counts how often a field was NaN, infinite, out of range or too long, and so was clamped or held.
type Clamp struct {
	Field string
	Count uint64
}

// Clamps lists the fields that have been clamped, in the order that they first were.
func (p *Plugin) Clamps() []Clamp {
	var clamps []Clamp
	for _, fault := range p.core.Faults() {
		clamps = append(clamps, Clamp(*fault))
	}
	return clamps
}
