package bench

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cmd/aether/internal/workload"
	"github.com/aethernet-go/aether/tests/bot"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
	"github.com/aethernet-go/aether/transport/quic"
	"github.com/aethernet-go/aether/transport/sim"
)

// Options set the network and the plugin up. The zero value is the benchmark's: a perfect simulated link, and every change on every step.
type Options struct {
	// QUIC uses real sockets in real time.
	QUIC bool
	RTT  time.Duration
	Loss float64
	// Links gives each client a link of its own, unless RTT or Loss is set.
	Links workload.Links
	// Budget is in bytes a second for each client, and zero for none.
	Budget int
	// Buckets uses the default distance buckets.
	Buckets bool
	// Workers is as in aether.Config.
	Workers int
	// Clients replaces the scene's number of them.
	Clients int
	// Setup is called for the server and for client 0, before they start.
	Setup func(*Side)
}

// Rig is a scene's server and clients, joined and ready for the first step.
type Rig struct {
	Server *Stage
	// Client is client 0, and Link its simulated network, if it has one.
	Client *Side
	Link   *sim.Transport

	options Options
	spec    workload.Spec
	bots    []*bot.Bot
	paths   Paths
	// In real time, next is when the next step is due, and polled when the clients last ran.
	next, polled time.Time
}

// New starts the server and joins the clients.
func New(scene workload.Scene, options Options) (*Rig, error) {
	r := &Rig{options: options, spec: scene.Spec(), next: time.Now(), polled: time.Now()}
	r.spec.Clients = cmp.Or(options.Clients, r.spec.Clients)
	if err := r.start(scene); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Rig) start(scene workload.Scene) error {
	var network transport.Transport = local.New()
	if r.options.QUIC {
		network = quic.New(quic.Config{})
	}
	config := aether.Config{TickRate: r.spec.StepsPerSecond, Transports: []transport.Transport{network}, BindAddr: "127.0.0.1:0",
		Budget: cmp.Or(r.options.Budget, aether.Unlimited), MaxPending: r.spec.Clients + 1, Workers: r.options.Workers, ClientID: 1}
	r.Server = NewStage(NewSide(aether.RoleServer, config, r.spec, r.options.Buckets), scene)
	ready := 0
	r.Server.Net.OnReady(func(client *aether.Client) {
		if ready++; r.spec.ViewRadius > 0 {
			_ = client.Follow(r.Server.Entities[workload.ViewSlot(int(client.ID())-1)]) // one is within the limit
		}
	})
	if err := r.startSide(r.Server.Side); err != nil {
		return err
	}
	if err := r.join(config, network); err != nil {
		return err
	}
	for steps := 0; ready < r.spec.Clients; steps++ {
		if _, err := r.frame(false); err != nil {
			return err
		}
		if steps > 60*r.spec.StepsPerSecond {
			return fmt.Errorf("only %d of %d clients had joined after a minute", ready, r.spec.Clients)
		}
	}
	return nil
}

func (r *Rig) startSide(side *Side) error {
	if r.options.Setup != nil {
		r.options.Setup(side)
	}
	return side.App.Start()
}

func (o *Options) link(client int) sim.Link {
	if o.RTT == 0 && o.Loss == 0 {
		return o.Links.Of(client)
	}
	return sim.Link{Latency: o.RTT / 2, Loss: o.Loss, Seed: uint64(client + 1)}
}

func (r *Rig) join(config aether.Config, network transport.Transport) error {
	r.paths = Paths{Network: network, Addr: r.Server.Net.Addr(), QUIC: r.options.QUIC}
	for i := range r.spec.Clients {
		via, addr, err := r.paths.Open(r.options.link(i))
		if err != nil {
			return err
		}
		if config.Transports, config.ServerAddr = []transport.Transport{via}, addr; i == 0 {
			r.Link, _ = via.(*sim.Transport)
			r.Client = NewSide(aether.RoleClient, config, r.spec, r.options.Buckets)
			if err := r.startSide(r.Client); err != nil {
				return err
			}
			continue
		}
		conn, err := via.Dial(transport.DialConfig{Addr: addr, Client: aether.ClientID(i + 1)})
		if err != nil {
			return err
		}
		r.bots = append(r.bots, bot.New(conn, r.Server.Net.SchemaHash()))
	}
	return nil
}

// Close ends the clients and the server.
func (r *Rig) Close() {
	for _, b := range r.bots {
		b.Conn.Close(transport.Reason{Cause: transport.CauseLeft})
	}
	if r.Client != nil {
		r.Client.App.Close()
	}
	r.Server.App.Close()
	r.paths.Close()
}

// Cost is the server's network work in one step.
type Cost struct {
	Time   time.Duration
	Allocs uint64
}

// Step moves the scene, and runs the server and then the clients.
func (r *Rig) Step() (Cost, error) {
	r.Server.Scene.Step()
	r.Server.Sync()
	return r.frame(true)
}

// Idle is Step with the scene at rest.
func (r *Rig) Idle() error {
	_, err := r.frame(false)
	return err
}

func (r *Rig) frame(measured bool) (cost Cost, err error) {
	var before, after runtime.MemStats
	if measured {
		runtime.ReadMemStats(&before)
	}
	start := time.Now()
	err = r.Server.App.Update(r.Server.App.Step())
	if cost.Time = time.Since(start); measured {
		runtime.ReadMemStats(&after)
	}
	cost.Allocs = after.Mallocs - before.Mallocs
	return cost, errors.Join(err, r.runClients())
}

// runClients runs them several times in a step, since a real client does not wait for the server's tick to answer.
func (r *Rig) runClients() error {
	step := r.Server.App.Step()
	if !r.options.QUIC {
		frames := time.Duration(1)
		if r.options.link(0).Latency > 0 {
			frames = 4
		}
		for i := range frames {
			if err := r.clientFrame(step*(i+1)/frames - step*i/frames); err != nil {
				return err
			}
		}
		return nil
	}
	if r.next = r.next.Add(step); time.Since(r.next) > 0 {
		r.next = time.Now()
	}
	for first := true; first || time.Until(r.next) > 0; first = false {
		time.Sleep(min(time.Until(r.next), step/4))
		now := time.Now()
		if err := r.clientFrame(now.Sub(r.polled)); err != nil {
			return err
		}
		r.polled = now
	}
	return nil
}

func (r *Rig) clientFrame(dt time.Duration) error {
	if err := r.Client.App.Update(dt); err != nil {
		return err
	}
	if r.Client.Net.State() == aether.Disconnected {
		return fmt.Errorf("client 0 was disconnected: %w", r.Client.Net.Reason())
	}
	for i, b := range r.bots {
		if r.spec.Played {
			b.SetInput(controlsAt(aether.ClientID(i+2), b.Tick).payload())
		}
		if b.Update(r.Client.App.Now()) == transport.Disconnected {
			return fmt.Errorf("client %d was disconnected: %w", i+1, b.Conn.Reason())
		}
	}
	return nil
}
