//go:build !js

package agones

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"

	"github.com/aethernet-go/aether/cluster"
)

// The names that a Fleet's manifest shares with its nodes.
const (
	portName                     = "game"
	roomsCounter, playersCounter = "rooms", "players"
	drainLabel                   = "aether-drain"
)

// reporter tells the sidecar how a node stands. What fails is tried again on the next round.
type reporter struct {
	sidecar *sidecar
	log     *slog.Logger
	// node is nil while it starts, which an election in NATS can make slow.
	node atomic.Pointer[cluster.Node]

	// pulse and report each have a goroutine, so that a slow report costs no health.
	pulseFails, reportFails bool
	// state is the path of the last one that the sidecar took.
	state string
}

func (r *reporter) pulse(ctx context.Context) {
	if node := r.node.Load(); node == nil || node.Status().Healthy {
		r.note(&r.pulseFails, r.sidecar.post(ctx, "/health"))
	}
}

func (r *reporter) report(ctx context.Context) {
	node := r.node.Load()
	status := node.Status()
	if !status.Healthy {
		return // Its counts are not known.
	}
	err := r.setState(ctx, status)
	server, unread := r.sidecar.gameServer(ctx)
	if server.Meta.Labels[drainLabel] == "true" && !status.Draining {
		r.log.Info("aether: the node drains, as its label asks", "label", drainLabel)
		node.Drain()
	}
	for name, count := range map[string]int{roomsCounter: status.Rooms, playersCounter: status.Players} {
		// The sidecar refuses a counter that the manifest lacks, and a count over its capacity.
		counter, declared := server.Status.Counters[name]
		if count := min(int64(count), counter.Capacity); declared && count != counter.Count {
			err = errors.Join(err, r.sidecar.setCount(ctx, name, count))
		}
	}
	r.note(&r.reportFails, errors.Join(err, unread))
}

// setState keeps a node with rooms Allocated, since Agones may delete a Ready one at any time.
func (r *reporter) setState(ctx context.Context, status cluster.Status) error {
	state := r.state
	switch {
	case status.Rooms > 0 && r.state != "": // A game server starts by being Ready.
		state = "/allocate"
	case status.Ready:
		state = "/ready"
	}
	if state == r.state {
		return nil
	}
	if err := r.sidecar.post(ctx, state); err != nil {
		return err
	}
	r.state = state
	return nil
}

// note logs only the first of a run of failures.
func (r *reporter) note(failing *bool, err error) {
	if err != nil && !*failing {
		r.log.Warn("aether: a report to Agones failed, and is tried again; the rooms go on", "error", err)
	}
	*failing = err != nil
}
