//go:build !js

package cluster_test

import (
	"bytes"
	"cmp"
	"flag"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster"
	"github.com/aethernet-go/aether/lobby"
)

const anyPort = "127.0.0.1:0"

func TestMain(m *testing.M) {
	// A developer's own cluster is not for the tests to join.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AETHER_") {
			_ = os.Unsetenv(name)
		}
	}
	if os.Getenv(servesVariable) != "" {
		serveUntilInputEnds()
		return
	}
	// They wait on sockets and leases, and hardly use a core.
	_ = flag.Set("test.parallel", "16")
	os.Exit(m.Run())
}

// The tests' game: each player has a purse with a gem in it, and each room a well that counts its ticks.
type (
	Purse struct {
		Whose aether.ClientID
		Gold  int32
	}
	Gem  struct{ ecs.Relation }
	Well struct{ Ticks, Wishes int32 }
	// Order is a player's command to the room.
	Order struct{ Verb, Text string }
	Note  struct{ Text string }
)

type game struct {
	purses *aether.Component[Purse]
	gems   *aether.Component[Gem]
	wells  *aether.Component[Well]
	orders *aether.Messages[Order]
	notes  *aether.Messages[Note]
}

func newGame(net *aether.Plugin) game {
	return game{aether.Replicate[Purse](net), aether.Replicate[Gem](net), aether.Replicate[Well](net),
		aether.Message[Order](net, aether.ReliableOrdered), aether.Message[Note](net, aether.ReliableOrdered)}
}

// verbs are further commands, by which a test runs code in a room.
type verbs map[string]func(room *cluster.Room, from *aether.Client, text string, reply func(string))

func (v verbs) setup(room *cluster.Room) error {
	g, world := newGame(room.Net), room.App.World()
	if !room.Restored {
		room.Net.Spawn(g.wells.ID())
	}
	doomed := false
	room.App.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		g.wells.Each(func(_ ecs.Entity, well *Well) {
			if well.Ticks++; doomed {
				panic("the well has run dry")
			}
		})
	})
	room.Net.OnJoin(func(player *aether.Client) {
		if room.Character(player).IsZero() {
			purse := player.Spawn(g.purses.ID())
			g.purses.Get(purse).Whose = player.ID()
			world.Relations().Set(room.Net.Spawn(g.gems.ID()), g.gems.ID(), purse)
			_ = room.SetCharacter(player, purse) // some kinds keep none
		}
	})
	cluster.OnMessage(room, func(to *aether.Client, note Note) {
		if to == nil {
			_ = g.notes.Broadcast(note)
		} else {
			_ = g.notes.SendTo(to, note)
		}
	})
	g.orders.OnServer(func(from *aether.Client, order Order) {
		reply := func(text string) { _ = g.notes.SendTo(from, Note{text}) }
		switch order.Verb {
		case "earn":
			g.purses.Get(room.Character(from)).Gold++
		case "wish":
			g.wells.Each(func(_ ecs.Entity, well *Well) { well.Wishes++ })
		case "go":
			kind, name, _ := strings.Cut(order.Text, " ")
			room.Transfer(from, lobby.Request{Kind: kind, Room: name}, func(err error) {
				if err != nil {
					reply(err.Error())
				}
			})
		case "panic":
			doomed = true
		case "finish":
			room.App.Stop(nil)
		default:
			v[order.Verb](room, from, order.Text, reply)
		}
	})
	return nil
}

func (v verbs) kinds() map[string]cluster.Kind {
	return map[string]cluster.Kind{
		"match": {Setup: v.setup, MaxPlayers: 4, Characters: true},
		"town":  {Setup: v.setup, Characters: true, Lasting: true, SaveEvery: 100 * time.Millisecond},
		"menu":  {Setup: v.setup},
	}
}

// rig is a cluster on loopback: a hub that embeds NATS, nodes, and players whose frames run while a test waits.
type rig struct {
	*testing.T
	hub     *cluster.Node
	log     *journal
	dir     string
	players []*player
	last    time.Time
	// register, if set, adds to the types of each player.
	register func(*aether.Plugin)
}

type journal struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (j *journal) Write(b []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.Write(b)
}

func (j *journal) String() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.String()
}

func newRig(t *testing.T, hub cluster.Config) *rig {
	t.Parallel()
	r := &rig{T: t, log: new(journal), dir: cmp.Or(hub.Dir, t.TempDir()), last: time.Now()}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(r.log.String())
		}
	})
	r.startHub(hub)
	return r
}

func (r *rig) startHub(config cluster.Config) {
	config.Dir, config.NATSAddr, config.HubAddr, config.AdminAddr = r.dir, anyPort, anyPort, anyPort
	config.HubRate = cmp.Or(config.HubRate, 100)
	r.hub = r.start(config)
}

func (r *rig) start(config cluster.Config) *cluster.Node {
	config.BindAddr, config.Logger = anyPort, slog.New(slog.NewTextHandler(r.log, nil))
	node, err := cluster.Start(config)
	require.NoError(r, err)
	r.Cleanup(func() { _ = node.Close() })
	return node
}

// node adds one, and waits until the hub knows it.
func (r *rig) node(config cluster.Config) *cluster.Node {
	config.NATSURL = cmp.Or(config.NATSURL, r.hub.Status().NATSURL)
	if config.Kinds == nil {
		config.Kinds = verbs{}.kinds()
	}
	node := r.start(config)
	host, _, _ := strings.Cut(node.Status().Addr, "#")
	r.until("the hub lists the node", func() bool { return strings.Contains(r.admin(""), host) })
	return node
}

// until runs the players' frames in real time, as real sockets need.
func (r *rig) until(what string, done func() bool) {
	r.Helper()
	for start := time.Now(); !done(); time.Sleep(10 * time.Millisecond) {
		require.Less(r, time.Since(start), 40*time.Second, "waited in vain until %s", what)
		elapsed := time.Since(r.last)
		r.last = r.last.Add(elapsed)
		for _, p := range r.players {
			require.NoError(r, p.app.Update(elapsed))
		}
	}
}

type player struct {
	game
	*lobby.Lobby
	rig    *rig
	world  ecs.World
	app    *aether.App
	net    *aether.Plugin
	joins  []lobby.Room
	errors []error
	heard  []string
}

func (r *rig) player(id aether.ClientID) *player {
	return r.playerWith(aether.Config{ClientID: id}, lobby.Config{})
}

func (r *rig) playerWith(config aether.Config, hub lobby.Config) *player {
	config.ManualConnect, config.Logger = true, slog.New(slog.DiscardHandler)
	hub.Hub = cmp.Or(hub.Hub, r.hub.Status().HubURL)
	p := &player{rig: r, world: ecs.NewWorld(), net: aether.NewClient(config)}
	p.app, p.Lobby = aether.NewApp(&p.world), lobby.New(p.net, hub)
	p.app.AddPlugin(p.net)
	p.app.AddPlugin(p.Lobby)
	if r.register != nil {
		r.register(p.net)
	}
	p.game = newGame(p.net)
	p.OnJoin(func(room lobby.Room) { p.joins = append(p.joins, room) })
	p.OnError(func(err error) { p.errors = append(p.errors, err) })
	p.notes.OnClient(func(note Note) { p.heard = append(p.heard, note.Text) })
	require.NoError(r, p.app.Start())
	r.Cleanup(p.app.Close)
	r.players = append(r.players, p)
	return p
}

// outcome waits for the end of the search that begin causes.
func (p *player) outcome(begin func()) (lobby.Room, error) {
	p.rig.Helper()
	joins, errors := len(p.joins), len(p.errors)
	begin()
	p.rig.until("a search ends", func() bool { return len(p.joins) > joins && p.net.Synced() || len(p.errors) > errors })
	if len(p.errors) > errors {
		return lobby.Room{}, p.errors[errors]
	}
	return p.joins[len(p.joins)-1], nil
}

func (p *player) try(request lobby.Request) error {
	p.rig.Helper()
	_, err := p.outcome(func() { p.Join(request) })
	return err
}

func (p *player) lands(begin func()) lobby.Room {
	p.rig.Helper()
	room, err := p.outcome(begin)
	require.NoError(p.rig, err)
	return room
}

func (p *player) enter(request lobby.Request) lobby.Room {
	p.rig.Helper()
	return p.lands(func() { p.Join(request) })
}

func (p *player) order(verb, text string) { require.NoError(p.rig, p.orders.Send(Order{verb, text})) }

// ask gives an order, and returns the next note.
func (p *player) ask(verb, text string) string {
	p.rig.Helper()
	before := len(p.heard)
	p.order(verb, text)
	p.rig.until("the room replies", func() bool { return len(p.heard) > before })
	return p.heard[before]
}

func (p *player) earn(gold int32) {
	p.rig.Helper()
	want := p.gold() + gold
	for range gold {
		p.order("earn", "")
	}
	p.rig.until("the gold shows", func() bool { return p.gold() == want })
}

func (p *player) list(request lobby.Request) (rooms []lobby.Room) {
	done := false
	p.List(request, func(found []lobby.Room, err error) {
		require.NoError(p.rig, err)
		rooms, done = found, true
	})
	p.rig.until("the list comes", func() bool { return done })
	return rooms
}

func all[T any](world *ecs.World) (values []T) {
	id := ecs.ComponentID[T](world)
	for query := world.Query(ecs.All(id)); query.Next(); {
		values = append(values, *(*T)(query.Get(id)))
	}
	return values
}

func (p *player) gold() int32 {
	for _, purse := range all[Purse](&p.world) {
		if purse.Whose == p.net.ClientID() {
			return purse.Gold
		}
	}
	return -1
}

func (p *player) well() Well { return append(all[Well](&p.world), Well{})[0] }

// wire stands between a node and NATS, and can be cut.
type wire struct {
	url   string
	mu    sync.Mutex
	cut   bool
	conns []net.Conn
}

func (r *rig) wire() *wire {
	listener, err := net.Listen("tcp", anyPort)
	require.NoError(r, err)
	w, nats := &wire{url: "nats://" + listener.Addr().String()}, strings.TrimPrefix(r.hub.Status().NATSURL, "nats://")
	r.Cleanup(func() {
		_ = listener.Close()
		w.set(true)
	})
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", nats)
			if err != nil {
				_ = near.Close()
				continue
			}
			w.mu.Lock()
			w.conns = append(w.conns, near, far)
			cut := w.cut
			w.mu.Unlock()
			if cut {
				w.set(true)
			}
			go func() { _, _ = io.Copy(near, far) }()
			go func() { _, _ = io.Copy(far, near) }()
		}
	}()
	return w
}

func (w *wire) set(cut bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cut = cut; cut {
		for _, conn := range w.conns {
			_ = conn.Close()
		}
	}
}
