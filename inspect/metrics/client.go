package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/aethernet-go/aether"
)

// Both sides have these, and one registry takes a name with one help text only.
const (
	sentHelp      = "Bytes given to the transport."
	receivedHelp  = "Bytes taken from the transport."
	malformedHelp = "Payloads that made no sense, and changed nothing."
)

type client struct {
	counts    []count[aether.Stats]
	last      aether.Stats
	connected prometheus.Gauge
	rtt       prometheus.Histogram
}

func newClient(c *Collector) *client {
	type stats = aether.Stats
	return &client{
		counts: []count[stats]{
			{c.counter("sent_bytes_total", sentHelp), func(s stats) uint64 { return s.BytesSent }},
			{c.counter("received_bytes_total", receivedHelp), func(s stats) uint64 { return s.BytesReceived }},
			{c.counter("malformed_payloads_total", malformedHelp), func(s stats) uint64 { return s.Malformed }},
			{c.counter("snapshots_total", "Snapshots that arrived."), func(s stats) uint64 { return s.Snapshots }},
			{c.counter("lost_snapshots_total", "Gaps among the snapshots that arrived."), func(s stats) uint64 { return s.Lost }},
			{c.counter("reconciliations_total", "Predictions that the server confirmed or corrected."), func(s stats) uint64 { return s.Confirmed }},
			{c.counter("corrections_total", "Reconciliations with a miss."), func(s stats) uint64 { return s.Corrected }},
			{c.counter("replayed_ticks_total", "Ticks that were run again."), func(s stats) uint64 { return s.Replayed }},
			{c.counter("resyncs_total", "Jumps of the clock."), func(s stats) uint64 { return s.Resyncs }},
		},
		connected: c.gauge("connected", "1 while the client is connected."),
		rtt:       c.roundTrips(),
	}
}

// attach counts at each change of state too, since a new connection starts its totals again.
func (c *client) attach(net *aether.Plugin) {
	net.OnState(func(aether.State, aether.Reason) { c.count(net) })
}

func (c *client) count(net *aether.Plugin) {
	stats := net.Stats()
	advance(c.counts, c.last, stats)
	c.last = stats
}

func (c *client) sample(net *aether.Plugin) {
	before := c.last.BytesReceived
	c.count(net)
	if net.State() != aether.Connected {
		c.connected.Set(0)
		return
	}
	c.connected.Set(1)
	if c.last.RTT > 0 && c.last.BytesReceived != before {
		c.rtt.Observe(c.last.RTT.Seconds())
	}
}
