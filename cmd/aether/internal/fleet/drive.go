//go:build !js

package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cmd/aether/internal/workload"
	"github.com/aethernet-go/aether/lobby"
)

const (
	natsServers = 3
	// patience bounds each step of a run.
	patience = 2 * time.Minute
)

// Options describe a run.
type Options struct {
	Nodes, Rooms, Clients int
	Duration, Lease       time.Duration
	// Zones makes it one world, with so many Entities, and clients on those Links.
	Zones, Entities int
	Links           workload.Links
	// Kill ends a node and the leader of NATS halfway through.
	Kill bool
	// Progress is called each second.
	Progress func()
}

// Check says which option is wrong, if one is.
func (o Options) Check() error {
	switch {
	case o.Nodes < 1 || o.Nodes > 32:
		return fmt.Errorf("--nodes is %d; use 1 to 32", o.Nodes)
	case o.Kill && o.Nodes < 2:
		return errors.New("--kill needs a node that lives on; use --nodes 2 or more")
	case o.Rooms < 2 || o.Rooms > 10_000:
		return fmt.Errorf("--rooms is %d; use 2 to 10000", o.Rooms)
	case o.Clients < 1 || o.Clients > 2000:
		return fmt.Errorf("--clients is %d; use 1 to 2000", o.Clients)
	case o.Duration < time.Second || o.Lease < time.Second:
		return errors.New("--duration and --lease must be 1s or more")
	}
	return nil
}

// Result is one run's figures.
type Result struct {
	Transfers  int `json:"transfers"`
	Lost       int `json:"lost"`
	Duplicated int `json:"duplicated"`
	Overfilled int `json:"overfilled"`
	// Recovery runs from the kill until that node's rooms run again, and its players are back in rooms.
	Recovery float64 `json:"recovery_seconds"`
	// Restored counts the characters that came back from their last save, because they were on the killed node.
	Restored int `json:"restored"`
	// Strayed counts the times that a lobby gave up, and was sent to some other room.
	Strayed int `json:"strayed"`
}

type client struct {
	app   *aether.App
	net   *aether.Plugin
	lobby *lobby.Lobby
}

type driver struct {
	Options
	processes
	audit   audit
	nats    string
	clients []client
	strayed int
	last    time.Time
}

// Drive runs a fleet. command returns one that calls Serve.
func Drive(ctx context.Context, command func() *exec.Cmd, options Options) (result Result, _ error) {
	err := withFleet(ctx, command, options, func(d *driver, hub string) error {
		if err := d.join(ctx, hub); err != nil {
			return err
		}
		recovery, err := d.play(ctx)
		if err == nil {
			err = d.takeCensus(ctx)
		}
		events, _ := d.said()
		result = d.audit.count(events)
		result.Recovery, result.Strayed = recovery.Round(100*time.Millisecond).Seconds(), d.strayed
		return err
	})
	return result, err
}

// withFleet starts the processes, and ends them after run.
func withFleet(ctx context.Context, command func() *exec.Cmd, options Options, run func(d *driver, hub string) error) error {
	dir, err := os.MkdirTemp("", "aether-load")
	if err != nil {
		return err
	}
	// Half as many seats again as players, so that rooms are often full.
	seats := (3*options.Clients + 2*options.Rooms - 1) / (2 * options.Rooms)
	d := &driver{Options: options, audit: audit{seats: max(seats, 2), clients: options.Clients, victim: natsServers}, last: time.Now()}
	d.command = command
	defer func() {
		for _, c := range d.clients {
			_ = c.net.Disconnect() // so that all say goodbye at once
		}
		for _, c := range d.clients {
			c.app.Close()
		}
		d.kill(d.all...)
		_ = os.RemoveAll(dir)
	}()
	hub, err := d.startCluster(ctx, dir)
	if err != nil {
		return err
	}
	return run(d, hub)
}

// until runs the clients' frames while it waits.
func (d *driver) until(ctx context.Context, what string, done func([]event) bool) error {
	frame := time.Second / tickRate
	if d.Zones > 0 {
		frame = time.Second / realmRate
	}
	for start := time.Now(); ; time.Sleep(frame - time.Since(d.last)) {
		events, err := d.said()
		if err = errors.Join(err, ctx.Err()); err != nil || done(events) {
			return err
		} else if time.Since(start) > patience {
			return fmt.Errorf("waited %v in vain until %s", patience, what)
		}
		elapsed := time.Since(d.last)
		d.last = d.last.Add(elapsed)
		for _, c := range d.clients {
			if err := c.app.Update(elapsed); err != nil {
				return err
			}
		}
	}
}

func only(events []event, what string) []event {
	return slices.DeleteFunc(slices.Clone(events), func(e event) bool { return e.What != what })
}

// startAll returns what each process says once it is ready.
func (d *driver) startAll(ctx context.Context, roles ...role) (texts []string, err error) {
	first := len(d.all)
	for _, r := range roles {
		if err := d.start(r); err != nil {
			return nil, err
		}
	}
	err = d.until(ctx, "the cluster had started", func(events []event) bool {
		texts = nil
		for _, e := range only(events, ready) {
			if e.node >= first {
				texts = append(texts, e.Text)
			}
		}
		return len(texts) == len(roles)
	})
	return texts, err
}

func (d *driver) startCluster(ctx context.Context, dir string) (hub string, err error) {
	routes, err := freePorts(natsServers)
	if err != nil {
		return "", err
	}
	var servers []role
	for i := range natsServers {
		servers = append(servers, role{Dir: filepath.Join(dir, natsName(i)), Index: i, Routes: routes})
	}
	urls, err := d.startAll(ctx, servers...)
	if err != nil {
		return "", err
	}
	d.nats = strings.Join(urls, ",")
	node := role{NATS: d.nats, Rooms: d.Rooms, Seats: d.audit.seats, Lease: d.Lease, Zones: d.Zones, Entities: d.Entities}
	if _, err := d.startAll(ctx, slices.Repeat([]role{node}, d.Nodes)...); err != nil {
		return "", err
	}
	node.Seats = 0
	urls, err = d.startAll(ctx, node)
	return strings.Join(urls, ""), err
}

func freePorts(count int) (ports []int, _ error) {
	for range count {
		listener, err := net.Listen("tcp", anyPort)
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}

// join adds a few clients on each frame, as players would come.
func (d *driver) join(ctx context.Context, hub string) error {
	return d.until(ctx, "all had joined", func(events []event) bool {
		for range min(10, d.Clients-len(d.clients)) {
			world, number := ecs.NewWorld(), len(d.clients)
			c := client{app: aether.NewApp(&world), net: aether.NewClient(aether.Config{ClientID: aether.ClientID(number + 1), ManualConnect: true, Logger: slog.New(slog.DiscardHandler)})}
			c.lobby = lobby.New(c.net, lobby.Config{Hub: hub})
			c.app.AddPlugin(c.net)
			c.app.AddPlugin(c.lobby)
			register(c.net)
			c.lobby.OnError(func(error) {
				d.strayed++
				c.lobby.Join(lobby.Request{Room: roomName(rand.N(d.Rooms))})
			})
			c.lobby.Join(lobby.Request{Room: roomName(number % d.Rooms)})
			d.clients = append(d.clients, c)
		}
		joined := map[aether.ClientID]bool{}
		for _, e := range only(events, entered) {
			joined[e.Characters[0].Whose] = true
		}
		return len(joined) == d.Clients
	})
}

func (d *driver) pass(ctx context.Context, seconds int) (err error) {
	for i := 0; i < seconds && err == nil; i++ {
		start := time.Now()
		err = d.until(ctx, "a second had passed", func([]event) bool { return time.Since(start) >= time.Second })
		d.Progress()
	}
	return err
}

func (d *driver) play(ctx context.Context) (recovery time.Duration, err error) {
	seconds := int(d.Duration / time.Second)
	if err = d.pass(ctx, seconds/2); err == nil && d.Kill {
		if err = d.strike(ctx); err == nil {
			looked := time.Now()
			err = d.until(ctx, "the cluster had recovered", func(events []event) (done bool) {
				if time.Since(looked) > time.Second {
					looked = time.Now()
					recovery, done = d.audit.recovery(events)
				}
				return done
			})
		}
	}
	if err != nil {
		return 0, err
	}
	return recovery, d.pass(ctx, seconds-seconds/2)
}

// strike kills a node, and a NATS server that has first been made the leader of everything.
func (d *driver) strike(ctx context.Context) error {
	var leader int
	err := d.until(ctx, "NATS had a leader", func(events []event) bool {
		d.tell(leading, d.all[:natsServers])
		for _, e := range only(events, leading) {
			leader = e.node
			return true
		}
		return false
	})
	if err != nil {
		return err
	}
	gathered := make(chan error, 1)
	go func() { gathered <- gather(ctx, d.nats, natsName(leader)) }()
	if err := d.until(ctx, "one server led every bucket", func([]event) bool { return len(gathered) > 0 }); err != nil {
		return err
	}
	d.audit.killedAt = time.Now()
	d.kill(d.all[d.audit.victim], d.all[leader])
	return <-gathered
}

func gather(ctx context.Context, url, leader string) error {
	conn, err := nats.Connect(url)
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, patience/2)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(500 * time.Millisecond) {
		streams, led, all := js.ListStreams(ctx), 0, 0
		for info := range streams.Info() {
			if all++; info.Cluster != nil && info.Cluster.Leader == leader {
				led++
			} else {
				_, _ = conn.Request("$JS.API.STREAM.LEADER.STEPDOWN."+info.Config.Name, fmt.Appendf(nil, `{"placement":{"preferred":%q}}`, leader), time.Second) // the next round checks
			}
		}
		if all > 0 && led == all {
			return nil
		}
	}
	return fmt.Errorf("the buckets' leaders did not move to one NATS server: %w", ctx.Err())
}

// takeCensus ends the transfers, waits until nobody has moved for a while, and has each room list what it holds.
func (d *driver) takeCensus(ctx context.Context) error {
	nodes, moved := d.all[natsServers:], time.Now()
	d.tell("halt", nodes)
	err := d.until(ctx, "every player was in a room", func(events []event) bool {
		if slices.ContainsFunc(d.clients, func(c client) bool { return c.net.State() != aether.Connected || c.lobby.Joining() }) {
			moved = time.Now()
		}
		return time.Since(moved) > 2*time.Second
	})
	if err != nil {
		return err
	}
	d.tell(census, nodes)
	return d.until(ctx, "every room had been counted", func(events []event) bool { return len(only(events, census)) >= d.Rooms })
}
