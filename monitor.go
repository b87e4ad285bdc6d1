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
	// Relayed says that the traffic now goes through a relay, and not straight to the player.
	Relayed bool
}

// Stats returns the player's figures.
func (c *Client) Stats() ClientStats {
	s := c.player.Stats()
	if s.Budget == Unlimited {
		s.Link.Rate = Unlimited
	}
	return ClientStats{
		Transport: c.player.Info.Transport, RemoteAddr: c.player.Info.RemoteAddr, RTT: s.Link.RTT, Queueing: s.Link.Queueing, Loss: s.Link.Loss,
		BytesSent: s.Sent, BytesReceived: s.Received, StateBytes: s.Writer.Bytes, Budget: s.Budget, Rate: s.Link.Rate,
		Visible: s.Visible, Deferred: s.Writer.Deferred, MissedInputs: s.MissedInputs, RejectedInputs: s.RejectedInputs,
		Dropped: s.Dropped, Malformed: s.Malformed, Oversized: s.Writer.Oversized, Relayed: c.player.Relayed(),
	}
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
func (c *Client) CountBits(on bool) { c.player.CountFields(on) }

// Bandwidth returns what has been counted since CountBits was turned on.
func (c *Client) Bandwidth() Bandwidth {
	counted := c.player.Stats().Writer
	b, bits := Bandwidth{Bytes: counted.CountedBytes}, counted.FieldBits
	b.HeaderBits = 8 * b.Bytes
	for _, component := range c.player.World().Types.Replicated {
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
	// Snapshots counts those that arrived, and Lost the gaps among them, within each connection.
	Snapshots, Lost          uint64
	BytesSent, BytesReceived uint64
	// Malformed counts payloads that made no sense, and changed nothing.
	Malformed uint64
	// Confirmed counts reconciliations, Corrected those with a miss, Replayed the ticks run again, and Resyncs the jumps of the clock.
	Confirmed, Corrected, Replayed, Resyncs uint64
	// Lead is how many ticks the client is ahead of the newest state. RenderTick is the time at which remote entities are drawn.
	Lead, RenderTick float64
	// Relayed says that the traffic now goes through a relay, and not straight to the server.
	Relayed bool
}

// Stats returns a client's figures. On a server they are zero; see [Client.Stats].
func (p *Plugin) Stats() Stats {
	if p.client == nil {
		return Stats{}
	}
	link, conn, counts := p.client.Stats(), p.client.Connection, p.client.Screen.Predictor.Counts
	stats := Stats{
		RTT: link.RTT, Snapshots: link.Snapshots, Lost: link.Lost, BytesSent: conn.Sent, BytesReceived: conn.Received, Malformed: conn.Malformed,
		Confirmed: counts.Confirmed, Corrected: counts.Corrected, Replayed: counts.Replayed, Resyncs: counts.Resyncs,
		Lead: link.Lead, RenderTick: link.Render,
	}
	if conn.Conn != nil {
		stats.Transport, stats.Relayed = conn.Conn.Info().Transport, conn.Conn.Stats().Relayed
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
	for _, fault := range p.world.Log.Faults {
		clamps = append(clamps, Clamp(*fault))
	}
	return clamps
}
