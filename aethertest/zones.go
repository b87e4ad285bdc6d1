package aethertest

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport/local"
	"github.com/aethernet-go/aether/transport/sim"
)

// WorldOptions set up a world of zones.
type WorldOptions struct {
	Map aether.ZoneMap
	// Link and Config are as in Options.
	Link   sim.Link
	Config aether.Config
	// SaveEvery is the time between a zone's checkpoints (10 s), and StoreTime how long one takes to be stored.
	SaveEvery, StoreTime time.Duration
}

// World is a world of zones and its clients, on a virtual clock. Any error of an app fails the test.
type World[G any] struct {
	// Zones has nil for one that has crashed.
	Zones, Clients []*Node[G]
	// Route, if set, says how long a packet from one zone to another takes, or with a negative time that it is lost.
	Route func(from, to int) time.Duration

	match       *Match[G]
	options     WorldOptions
	now         time.Duration
	starts      int
	checkpoints [][]byte
	events      []event
}

type event struct {
	at time.Duration
	do func()
}

// NewWorld starts every zone. setup is called for each zone, each time that it starts, and for each client. It should spawn
// the zone's first entities only if restored is false.
func NewWorld[G any](t testing.TB, options WorldOptions, setup func(app *aether.App, net *aether.Plugin, restored bool) G) *World[G] {
	t.Helper()
	if err := options.Map.Validate(); err != nil {
		t.Fatal(err)
	}
	count := options.Map.Count()
	w := &World[G]{options: options, Zones: make([]*Node[G], count), checkpoints: make([][]byte, count), now: time.Hour}
	w.match = &Match[G]{t: t, options: Options{Link: options.Link, Config: options.Config}, network: local.New()}
	w.match.setup = func(app *aether.App, net *aether.Plugin) G {
		return setup(app, net, net.Zone() != nil && w.checkpoints[net.Zone().Number()] != nil)
	}
	for number := range count {
		w.Restart(number)
	}
	return w
}

// zoneHost is one run of one zone.
type zoneHost[G any] struct {
	world  *World[G]
	number int
	node   *Node[G]
}

func (h *zoneHost[G]) Send(to int, packet []byte) {
	w, delay := h.world, time.Duration(0)
	if w.Route != nil {
		delay = w.Route(h.number, to)
	}
	if packet = bytes.Clone(packet); delay >= 0 {
		w.events = append(w.events, event{w.now + delay, func() {
			if n := w.Zones[to]; n != nil {
				n.Net.Zone().Receive(packet)
			}
		}})
	}
}

func (h *zoneHost[G]) Store(checkpoint []byte, stored func()) {
	w := h.world
	if w.Zones[h.number] == nil {
		w.checkpoints[h.number] = checkpoint // its last
	}
	w.events = append(w.events, event{w.now + w.options.StoreTime, func() {
		if w.Zones[h.number] == h.node {
			w.checkpoints[h.number] = checkpoint
			stored()
		}
	}})
}

func (h *zoneHost[G]) Pass(aether.ClientID) (string, []byte) { return h.node.Net.Addr(), nil }

func (*zoneHost[G]) Admits(aether.ClientID) bool { return true }

// Crash ends a zone with no checkpoint and no OnLeave. Its players are Reconnecting.
func (w *World[G]) Crash(number int) { w.end(number, false) }

// Stop ends a zone as a node does that lets it go. After Restart nothing is lost.
func (w *World[G]) Stop(number int) { w.end(number, true) }

func (w *World[G]) end(number int, save bool) {
	if n := w.Zones[number]; n != nil {
		w.Zones[number] = nil
		n.Net.Zone().Close(save)
		n.App.Close()
	}
}

// Restart starts a zone from its last checkpoint, at a new address, and crashes one that runs. Its players follow, as with a lobby.
func (w *World[G]) Restart(number int) {
	m := w.match
	m.t.Helper()
	w.Crash(number)
	w.starts++
	config, world := m.config(m.network), ecs.NewWorld()
	config.BindAddr = fmt.Sprint("zone-", w.starts)
	n := &Node[G]{World: &world, App: aether.NewApp(&world), Net: aether.NewServer(config)}
	n.App.AddPlugin(n.Net)
	_, err := aether.NewZone(n.Net, aether.ZoneConfig{Map: w.options.Map, Number: number, Host: &zoneHost[G]{w, number, n},
		Checkpoint: w.checkpoints[number], SaveEvery: w.options.SaveEvery})
	if err == nil {
		n.Game = m.setup(n.App, n.Net)
		err = n.App.Start()
	}
	if m.t.Cleanup(n.App.Close); err != nil {
		m.t.Fatal(err)
	}
	w.Zones[number], m.Server = n, cmp.Or(m.Server, n)
}

// Join adds a client, which connects to a zone over the next steps. Each function may change its config.
func (w *World[G]) Join(zone int, adjust ...func(*aether.Config)) *Node[G] {
	w.match.t.Helper()
	n := w.match.Join(slices.Insert(adjust, 0, func(c *aether.Config) { c.ServerAddr = w.Zones[zone].Net.Addr() })...)
	w.Clients = w.match.Clients
	return n
}

// Step runs frames of one tick each, on every zone and then on each client.
func (w *World[G]) Step(ticks int) {
	m := w.match
	m.t.Helper()
	for range ticks {
		step := m.Server.App.Step()
		w.now += step
		w.events = slices.DeleteFunc(w.events, func(e event) bool {
			if e.at <= w.now {
				e.do()
			}
			return e.at <= w.now
		})
		for _, n := range w.Zones {
			if n == nil || n.Suspended {
				continue
			}
			if err := n.Net.Zone().Update(w.now); err != nil {
				m.t.Fatal(err)
			}
		}
		for _, client := range m.Clients {
			w.follow(client, step)
		}
	}
}

// follow runs a client's frame, and does what a lobby would.
func (w *World[G]) follow(client *Node[G], step time.Duration) {
	home, zoned := client.Net.HomeZone()
	lost := zoned && w.Zones[home] != nil && client.Net.State() == aether.Reconnecting
	if lost {
		_ = client.Net.FollowZone(w.Zones[home].Net.Addr(), nil) // it fails unless the zone has moved
	}
	w.match.frame(client, step)
	if lost && client.Net.State() == aether.Disconnected && client.Net.Reason().Cause == aether.CauseRejected {
		if err := client.Net.Connect(w.Zones[home].Net.Addr()); err != nil {
			w.match.t.Fatal(err)
		}
	}
}

// Run steps for a length of virtual time.
func (w *World[G]) Run(d time.Duration) {
	w.match.t.Helper()
	w.Step(int(d / w.match.Server.App.Step()))
}

// Until steps until done returns true, and returns how many steps that took. It fails the test after a virtual minute.
func (w *World[G]) Until(done func() bool) int {
	w.match.t.Helper()
	return w.match.await(done, w.Step)
}

// Find returns the zone that owns an entity, and the entity there. It is nil while none does, as during a hand-over.
func (w *World[G]) Find(id aether.NetworkID) (*Node[G], ecs.Entity) {
	for _, n := range w.Zones {
		if n == nil {
			continue
		}
		if e := n.Net.Entity(id); !e.IsZero() && !n.World.Has(e, ecs.ComponentID[components.Ghost](n.World)) {
			return n, e
		}
	}
	return nil, ecs.Entity{}
}
