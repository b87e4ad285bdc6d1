//go:build !js

package agones

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aethernet-go/aether/cluster"
)

// pace is how often the sidecar is spoken to, and how long it may take to come up.
type pace struct{ every, patience time.Duration }

// Run is cluster.Run for a pod of Agones. It takes the node's public address from the sidecar, and reports the node's
// state, health, counts and shutdown. Where AGONES_SDK_HTTP_PORT is not set there is no sidecar, and it only runs the node.
//
// started, which may be nil, is called before the node is reported ready, to open rooms or mount handlers. Its error ends the node.
func Run(ctx context.Context, config cluster.Config, started func(*cluster.Node) error) error {
	return run(ctx, config, started, pace{every: time.Second, patience: time.Minute})
}

func run(ctx context.Context, config cluster.Config, started func(*cluster.Node) error, p pace) error {
	port := strings.TrimSpace(os.Getenv("AGONES_SDK_HTTP_PORT"))
	if port == "" {
		node, err := start(config, started)
		if err != nil {
			return err
		}
		return node.Run(ctx)
	}
	s, err := newSidecar(port)
	if err != nil {
		return err
	}
	defer s.client.CloseIdleConnections()
	server, err := s.await(ctx, p)
	if err != nil {
		return err
	}
	log := cmp.Or(config.Logger, slog.Default())
	if config.NATSURL == "" && os.Getenv("AETHER_NATS_URL") == "" {
		log.Warn("aether: this pod embeds NATS, and so is a cluster by itself; set AETHER_NATS_URL in the Fleet")
	}
	config.PublicHost = publicHost(cmp.Or(config.PublicHost, strings.TrimSpace(os.Getenv("AETHER_PUBLIC_HOST"))), server)
	config.MaxRooms = cmp.Or(config.MaxRooms, int(server.Status.Counters[roomsCounter].Capacity))

	// Reports outlast ctx, since a node that is saving its rooms is still healthy.
	reporting, stop := context.WithCancel(context.WithoutCancel(ctx))
	r := &reporter{sidecar: s, log: log}
	var group sync.WaitGroup
	defer group.Wait()
	defer stop()
	group.Go(func() { repeat(reporting, p.every, r.pulse) })
	node, err := start(config, started)
	if err != nil {
		return err // Agones restarts a container that ends before it was ready.
	}
	r.node.Store(node)
	group.Go(func() { repeat(reporting, p.every, r.report) })
	err = node.Run(ctx)
	stop()
	group.Wait()
	return errors.Join(err, s.shutDown(context.WithoutCancel(ctx), p))
}

func start(config cluster.Config, started func(*cluster.Node) error) (*cluster.Node, error) {
	node, err := cluster.Start(config)
	if err != nil || started == nil {
		return node, err
	}
	if err := started(node); err != nil {
		return nil, errors.Join(fmt.Errorf("aether: the node was not started: %w", err), node.Close())
	}
	return node, nil
}

// publicHost fills in what the game has not chosen: the machine's address, and the port that Agones gave the pod.
func publicHost(chosen string, server gameServer) string {
	host, ports := cmp.Or(chosen, server.Status.Address), server.Status.Ports
	if _, _, err := net.SplitHostPort(chosen); err == nil || len(ports) == 0 {
		return host
	}
	port := ports[0]
	for _, p := range ports {
		// Agones splits a TCPUDP port in two, which have the same number.
		if p.Name == portName || p.Name == portName+"-udp" {
			port = p
		}
	}
	return net.JoinHostPort(strings.Trim(host, "[]"), strconv.Itoa(port.Port))
}

// repeat calls f now, and then at intervals until ctx ends. A call is not cut short, or it could reach the sidecar after the shutdown.
func repeat(ctx context.Context, every time.Duration, f func(context.Context)) {
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for ctx.Err() == nil {
		f(context.WithoutCancel(ctx))
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
}
