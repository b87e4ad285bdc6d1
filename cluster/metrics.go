//go:build !js

package cluster

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
)

// metrics are one process's figures. Rooms are not labels, since there may be any number of them.
type metrics struct {
	registry *prometheus.Registry
	hubCalls *prometheus.CounterVec

	natsErrors, roomFailures, saveFailures, lateFrames, transfers prometheus.Counter
}

func newMetrics(status func() Status) *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	counter := func(name, help string) prometheus.Counter {
		c := prometheus.NewCounter(prometheus.CounterOpts{Name: "aether_node_" + name, Help: help})
		m.registry.MustRegister(c)
		return c
	}
	gauge := func(name, help string, value func(Status) int) {
		m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "aether_node_" + name, Help: help}, func() float64 { return float64(value(status())) }))
	}
	flag := map[bool]int{true: 1}
	gauge("rooms", "Rooms that run on this node.", func(s Status) int { return s.Rooms })
	gauge("players", "Players in those rooms.", func(s Status) int { return s.Players })
	gauge("ready", "1 while the node takes new rooms and players.", func(s Status) int { return flag[s.Ready] })
	gauge("draining", "1 once the node is draining.", func(s Status) int { return flag[s.Draining] })
	m.natsErrors = counter("nats_errors_total", "Operations that NATS did not carry out in time.")
	m.roomFailures = counter("room_failures_total", "Rooms that panicked, hung or stopped with an error.")
	m.saveFailures = counter("save_failures_total", "Characters and checkpoints that could not be encoded, or were too large.")
	m.lateFrames = counter("late_frames_total", "Frames of rooms that began a whole tick late.")
	m.transfers = counter("transfers_total", "Players who were sent to another room.")
	m.hubCalls = prometheus.NewCounterVec(prometheus.CounterOpts{Name: "aether_hub_calls_total", Help: "Calls to the hub, by outcome."}, []string{"outcome"})
	m.hubCalls.WithLabelValues("ok")
	m.registry.MustRegister(m.hubCalls, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}
