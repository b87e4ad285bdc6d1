package metrics

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/aethernet-go/aether"
)

type server struct {
	counts            []count[aether.ClientStats]
	last              map[*aether.Client]aether.ClientStats
	players           *prometheus.GaugeVec
	groups            map[group]int
	transports        labels
	joins             prometheus.Counter
	leaves            *prometheus.CounterVec
	rtt, loss         prometheus.Histogram
	visible, deferred prometheus.Gauge
}

type group struct{ state, transport string }

func newServer(c *Collector) *server {
	type stats = aether.ClientStats
	// Registered first and added to last, so that no scrape sees more of it than of the whole.
	state := c.counter("state_bytes_total", "The snapshots' part of the bytes sent.")
	s := &server{
		counts: []count[stats]{
			{c.counter("sent_bytes_total", sentHelp), func(s stats) uint64 { return s.BytesSent }},
			{c.counter("received_bytes_total", receivedHelp), func(s stats) uint64 { return s.BytesReceived }},
			{c.counter("malformed_payloads_total", malformedHelp), func(s stats) uint64 { return s.Malformed }},
			{state, func(s stats) uint64 { return min(s.StateBytes, s.BytesSent) }},
			{c.counter("missed_inputs_total", "Ticks that ran without a player's input."), func(s stats) uint64 { return s.MissedInputs }},
			{c.counter("rejected_inputs_total", "Inputs and writes that were too far ahead or not the player's to give."), func(s stats) uint64 { return s.RejectedInputs }},
			{c.counter("dropped_payloads_total", "Unreliable payloads past a rate limit."), func(s stats) uint64 { return s.Dropped }},
			{c.counter("oversized_updates_total", "Updates that were too large to send."), func(s stats) uint64 { return s.Oversized }},
		},
		last: map[*aether.Client]stats{}, groups: map[group]int{}, transports: labels{},
		players:  c.gauges("players", "Players in the match.", "state", "transport"),
		joins:    c.counter("joins_total", "Players that were admitted."),
		leaves:   c.counters("leaves_total", "Players that are gone for good.", "cause"),
		rtt:      c.roundTrips(),
		loss:     c.histogram("loss_ratio", "Recent fraction of snapshots lost, observed once a second for each connection.", .001, .01, .02, .05, .1, .25, .5),
		visible:  c.gauge("visible_entities", "Entities in view, summed over players."),
		deferred: c.gauge("deferred_entities", "Entities that did not fit the last snapshot, summed over players."),
	}
	// An alert on a series that does not exist never fires, and increase() misses a counter's first value.
	for cause := aether.CauseLeft; cause <= aether.CauseFull; cause++ {
		s.leaves.WithLabelValues(cause.String())
	}
	for _, state := range []aether.State{aether.Connected, aether.Reconnecting} {
		s.players.WithLabelValues(strings.ToLower(state.String()), "")
	}
	return s
}

func (s *server) attach(net *aether.Plugin) {
	causes := labels{}
	net.OnJoin(func(*aether.Client) { s.joins.Inc() })
	net.OnLeave(func(player *aether.Client, reason aether.Reason) {
		advance(s.counts, s.last[player], player.Stats())
		delete(s.last, player)
		s.leaves.WithLabelValues(causes.bound(reason.Cause.String())).Inc()
	})
}

func (s *server) sample(net *aether.Plugin) {
	for g := range s.groups {
		s.groups[g] = 0
	}
	var visible, deferred int
	for player := range net.Clients() {
		stats := player.Stats()
		// The figures of a link stand still while nothing arrives.
		heard := stats.BytesReceived > s.last[player].BytesReceived
		advance(s.counts, s.last[player], stats)
		s.last[player] = stats
		s.groups[group{strings.ToLower(player.State().String()), s.transports.bound(stats.Transport)}]++
		visible, deferred = visible+stats.Visible, deferred+stats.Deferred
		if player.State() == aether.Connected && heard && !player.IsHost() && stats.RTT > 0 {
			s.rtt.Observe(stats.RTT.Seconds())
			s.loss.Observe(stats.Loss)
		}
	}
	for g, players := range s.groups {
		s.players.WithLabelValues(g.state, g.transport).Set(float64(players))
		if g.transport != "" {
			s.players.DeleteLabelValues(g.state, "")
		}
	}
	s.visible.Set(float64(visible))
	s.deferred.Set(float64(deferred))
}
