//go:build !js

package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster/internal/engine"
	"github.com/aethernet-go/aether/cluster/internal/protocol"
	"github.com/aethernet-go/aether/cluster/internal/task"
	"github.com/aethernet-go/aether/internal/hubapi"
	"github.com/aethernet-go/aether/lobby"
)

const (
	// storeTimeout is how long a closing node waits for NATS to take its last saves.
	storeTimeout = 15 * time.Second
	poll         = 20 * time.Millisecond
)

// Node is one process of a cluster. It runs rooms, and can serve as a hub. It is safe on any goroutine.
type Node struct {
	config  Config
	driver  *driver
	engine  *engine.Engine
	metrics *metrics
	hub     *hub
	admin   *admin
	// door is nil in a process that is only a hub.
	door             *door
	hubURL, adminURL string

	drain    func()
	draining chan struct{}
	closers  []func() error
	close    func() error

	// These belong to the driver's goroutine. host is nil where door is.
	peer *protocol.Peer
	host *host
}

// Status is how a node stands.
type Status struct {
	// Healthy is false once the node has closed, or if it is stuck. NATS being down does not change it.
	Healthy bool
	// Ready says that the node takes new rooms and players: it is in touch with NATS, and not Draining.
	Ready, Draining bool
	// Rooms and Players are those on this node.
	Rooms, Players int
	// Addr is where its players connect. The URLs are empty for what it does not serve.
	Addr, NATSURL, HubURL, AdminURL string
}

// Run is Start and then Node.Run: all that a server's main function needs.
func Run(ctx context.Context, config Config) error {
	// A node may be given rooms before Start returns.
	signals := catchSignals()
	defer signal.Stop(signals)
	n, err := Start(config)
	if err != nil {
		return err
	}
	return n.run(ctx, signals)
}

func catchSignals() chan os.Signal {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	return signals
}

// Start opens the ports and joins the cluster. The node then works in the background until it is closed.
func Start(config Config) (*Node, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	n := &Node{config: config, draining: make(chan struct{})}
	n.drain = sync.OnceFunc(func() { close(n.draining) })
	n.close = sync.OnceValue(func() (err error) {
		n.drain()
		for _, closer := range slices.Backward(n.closers) {
			err = errors.Join(err, closer())
		}
		return err
	})
	if err := n.start(); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	status := n.Status()
	config.Logger.Info("aether: the node is ready", "players", status.Addr, "hub", status.HubURL, "admin", status.AdminURL, "nats", status.NATSURL)
	return n, nil
}

func (n *Node) onClose(closer func()) {
	n.closers = append(n.closers, func() error {
		closer()
		return nil
	})
}

func (n *Node) start() (err error) {
	c := &n.config
	if n.engine, err = engine.Open(engine.Config{URL: c.NATSURL, Credentials: c.NATSCreds, Dir: c.Dir, Addr: c.NATSAddr, Log: c.Logger}); err != nil {
		return err
	}
	n.onClose(n.engine.Close)
	d := newDriver()
	n.driver, n.metrics = d, newMetrics(n.Status)
	n.onClose(d.close)
	var seed [32]byte
	_, _ = rand.Read(seed[:]) // it cannot fail
	n.peer = protocol.NewPeer(&d.loop, n.do, mathrand.New(mathrand.NewChaCha8(seed)), c.Logger)
	err = n.engine.Follow(func(key string, value []byte, revision uint64) {
		d.post(func() { n.peer.View.Observe(key, value, revision) })
	}, func() { d.post(n.peer.View.Reset) })
	if err == nil && len(c.Kinds) > 0 {
		err = n.startRooms()
	}
	if err != nil {
		return err
	}
	n.hub, n.admin = newHub(c, d, n.peer, n.metrics), newAdmin(c.AdminPassword, d, n.peer, n.metrics, n.Status)
	if err := n.serve("HubAddr", c.HubAddr, n.hub, c.CertPath != "", &n.hubURL); err != nil {
		return err
	}
	return n.serve("AdminAddr", c.AdminAddr, n.admin, false, &n.adminURL)
}

// do is the protocol's backend.
func (n *Node) do(op protocol.Op, done func(protocol.Result)) {
	go func() {
		result := n.engine.Do(op)
		if result.Err != nil && !errors.Is(result.Err, protocol.ErrAbsent) && !errors.Is(result.Err, protocol.ErrConflict) {
			n.metrics.natsErrors.Inc()
		}
		n.driver.post(func() { done(result) })
	}()
}

func (n *Node) startRooms() (err error) {
	if n.door, err = openDoor(&n.config, n.driver); err != nil {
		return err
	}
	n.closers = append(n.closers, n.door.close)
	name := rand.Text()[:12]
	n.host, _ = await(context.Background(), n.driver, func(*task.Task) *host { return newHost(name, &n.config, n.driver, n.engine, n.peer, n.door, n.metrics) })
	n.closers = append(n.closers, n.store)
	err = n.engine.Serve(name, func(request []byte, reply func([]byte)) {
		n.driver.post(func() { n.host.node.Serve(request, reply) })
	})
	for start := time.Now(); err == nil && !n.Status().Ready; time.Sleep(poll / 10) {
		if time.Since(start) > storeTimeout {
			err = fmt.Errorf("aether: NATS at %s does not store this node's lease; check that JetStream is healthy, and that the user may write to it", n.engine.URL())
		}
	}
	return err
}

// store stops the rooms, and waits until all that they leave is in NATS.
func (n *Node) store() error {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	_, err := await(ctx, n.driver, func(t *task.Task) bool {
		n.host.node.Close()
		n.host.node.Closed.Wait(t)
		return true
	})
	if err != nil {
		return fmt.Errorf("aether: the node closed before NATS had taken its last saves; what came after the ones before is lost (%w)", err)
	}
	return nil
}

// Run waits until ctx ends or the process is interrupted, and then closes the node.
// After SIGTERM or Drain it first waits for the rooms to end, for up to Config.DrainTimeout or until another signal.
func (n *Node) Run(ctx context.Context) error {
	signals := catchSignals()
	defer signal.Stop(signals)
	return n.run(ctx, signals)
}

func (n *Node) run(ctx context.Context, signals <-chan os.Signal) error {
	select {
	case <-ctx.Done():
		return n.Close()
	case <-n.draining:
	case received := <-signals:
		if received != syscall.SIGTERM {
			return n.Close()
		}
		n.Drain()
	}
	ctx, cancel := context.WithTimeout(ctx, n.config.DrainTimeout)
	defer cancel()
	for ctx.Err() == nil && len(signals) == 0 && n.Status().Rooms > 0 {
		time.Sleep(poll)
	}
	return n.Close()
}

// Drain makes the node take no more rooms. Its lasting rooms move, and the others close as they empty. It returns at once.
func (n *Node) Drain() {
	if n.host != nil {
		n.driver.post(n.host.node.Drain)
	}
	n.drain()
}

// Close ends the passing rooms, leaves the lasting ones to other nodes, saves every character, and frees the ports.
func (n *Node) Close() error { return n.close() }

// Status says how the node stands now.
func (n *Node) Status() Status {
	ctx, cancel := context.WithTimeout(context.Background(), protocol.Timeout)
	defer cancel()
	status, _ := await(ctx, n.driver, func(*task.Task) Status {
		status := Status{Healthy: true, Ready: n.engine.Connected()}
		if n.door != nil {
			status.Ready, status.Addr = status.Ready && n.host.node.Leased() && n.driver.now() >= n.host.unfitUntil, n.door.addr()
			status.Rooms, status.Players = n.host.count()
		}
		return status
	})
	select {
	case <-n.draining:
		status.Ready, status.Draining = false, true
	default:
	}
	status.NATSURL, status.HubURL, status.AdminURL = n.engine.URL(), n.hubURL, n.adminURL
	return status
}

// Hub returns the handler at which lobbies ask for rooms. Mount it on a path that ends in a slash.
// Behind a proxy, set each request's RemoteAddr to the player's address first.
func (n *Node) Hub() http.Handler { return n.hub }

// Admin returns the operator's handler: a page of nodes and rooms, the inspector of any room, /metrics, /healthz and /readyz.
// Mount it on a path that ends in a slash.
func (n *Node) Admin() http.Handler { return n.admin }

// Open makes sure that a room runs, on any node. With a Kind and a Room, it makes one of that name unless there is one.
// It waits out an election or a lease, so call it from outside a room.
func (n *Node) Open(ctx context.Context, request lobby.Request) (lobby.Room, error) {
	if request.Kind == "" && request.Room == "" || request.Leader != 0 || len(request.Party) > 0 {
		return lobby.Room{}, errors.New("aether: Open takes a Kind or a Room, and seats nobody; use Room.Transfer for players")
	}
	q := protocol.Query{Request: plainRequest(request), Version: n.config.Version, Trusted: true}
	a, err := await(ctx, n.driver, func(t *task.Task) hubapi.Answer {
		for until := n.driver.now() + 2*n.config.Lease; ; t.Sleep(10 * poll) {
			if a := n.peer.Find(t, q); a.Error == nil || a.Error.Code != hubapi.Unavailable || n.driver.now() > until || ctx.Err() != nil {
				return a
			}
		}
	})
	return publicRoom(a.Room), cmp.Or(err, asError(a.Error))
}

// Locate returns the ID of the room that a player is in. It waits, so a room uses Room.Locate.
func (n *Node) Locate(ctx context.Context, player aether.ClientID) (string, error) {
	receipt, err := await(ctx, n.driver, func(t *task.Task) protocol.Receipt { return n.peer.Send(t, protocol.Letter{Player: player}) })
	return receipt.Room, cmp.Or(err, asError(receipt.Error))
}
