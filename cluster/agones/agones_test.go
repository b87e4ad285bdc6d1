//go:build !js

package agones

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster"
	"github.com/aethernet-go/aether/lobby"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/quic"
)

const anyPort = "127.0.0.1:0"

var brisk = pace{every: 10 * time.Millisecond, patience: time.Minute}

func configure(t *testing.T) cluster.Config {
	for _, name := range []string{"NATS_URL", "PUBLIC_HOST", "ADMIN_ADDR"} {
		t.Setenv("AETHER_"+name, "") // A developer's own cluster is not for the tests to join.
	}
	return cluster.Config{
		Kinds: map[string]cluster.Kind{"match": {Setup: func(room *cluster.Room) error {
			room.Net.OnLeave(func(*aether.Client, aether.Reason) { room.App.Stop(nil) })
			return nil
		}}},
		Dir: t.TempDir(), NATSAddr: anyPort, BindAddr: anyPort, HubAddr: anyPort, Logger: slog.New(slog.DiscardHandler),
	}
}

// pod is a node that runs beside a fake sidecar.
type pod struct {
	*fake
	*cluster.Node
	stop  func()
	ended func() error
	apps  []*aether.App
}

func launch(f *fake, config cluster.Config) *pod {
	ctx, stop := context.WithCancel(context.Background())
	nodes, ended := make(chan *cluster.Node, 1), make(chan error, 1)
	go func() {
		ended <- run(ctx, config, func(node *cluster.Node) error { nodes <- node; return nil }, brisk)
		close(nodes)
	}()
	p := &pod{fake: f, Node: <-nodes, stop: stop, ended: sync.OnceValue(func() error { return <-ended })}
	f.t.Cleanup(func() { stop(); _ = p.ended() })
	if p.Node == nil {
		require.NoError(f.t, p.ended())
	}
	return p
}

// until runs the players' frames in real time, as real sockets need. done may read the fake.
func (p *pod) until(what string, done func() bool) {
	p.t.Helper()
	for start, met := time.Now(), false; !met; time.Sleep(5 * time.Millisecond) {
		require.Less(p.t, time.Since(start), 40*time.Second, "waited in vain until %s", what)
		for _, app := range p.apps {
			require.NoError(p.t, app.Update(5*time.Millisecond))
		}
		p.with(func() { met = done() })
	}
}

func (p *pod) reaches(states ...string) {
	p.t.Helper()
	p.until("the states are "+strings.Join(states, ", "), func() bool { return slices.Equal(p.states, states) })
}

func (p *pod) counts(rooms, players int64) {
	p.t.Helper()
	p.until("the counts are in", func() bool { return p.counters["rooms"][0] == rooms && p.counters["players"][0] == players })
}

func (p *pod) join() *lobby.Lobby {
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewClient(aether.Config{ManualConnect: true})
	rooms := lobby.New(net, lobby.Config{Hub: p.Status().HubURL})
	app.AddPlugin(net)
	app.AddPlugin(rooms)
	require.NoError(p.t, app.Start())
	p.t.Cleanup(app.Close)
	p.apps = append(p.apps, app)
	rooms.Join(lobby.Request{Kind: "match"})
	return rooms
}

// reachable gives players the node's real port, since nothing forwards the fake's.
func reachable(config cluster.Config) cluster.Config {
	config.Transports = []transport.Transport{quic.New(quic.Config{})}
	return config
}

func TestNodeReportsReadyItsHealthItsCountsAndItsShutdown(t *testing.T) {
	p := launch(newFake(t), reachable(configure(t)))
	p.reaches("Ready")
	p.until("health is reported again and again", func() bool { return p.pulses > 5 })
	player := p.join()
	p.reaches("Ready", "Allocated")
	p.counts(1, 1)
	player.Leave()
	p.reaches("Ready", "Allocated", "Ready")
	p.counts(0, 0)
	p.stop()
	require.NoError(t, p.ended())
	p.reaches("Ready", "Allocated", "Ready", "Shutdown")
}

func TestLabelDrainsANodeWhichShutsDownAfterItsLastMatch(t *testing.T) {
	p := launch(newFake(t), reachable(configure(t)))
	player := p.join()
	p.counts(1, 1)
	p.reaches("Ready", "Allocated")
	var pulses int
	p.with(func() { p.labels["aether-drain"], pulses = "true", p.pulses })
	p.until("it drains, and stays healthy", func() bool { return p.Status().Draining && p.pulses > pulses+5 })
	assert.Equal(t, 1, p.Status().Players)
	player.Leave()
	p.reaches("Ready", "Allocated", "Shutdown")
	require.NoError(t, p.ended())
}

func TestNodeTakesItsAddressAndItsRoomsFromTheSidecarOnceThatIsUp(t *testing.T) {
	f := newFake(t)
	f.down, f.address = true, "192.0.2.7" // It is only passed on.
	delete(f.counters, "players")
	go func() {
		assert.Eventually(t, func() (up bool) {
			f.with(func() { up = f.refused > 2; f.down = !up })
			return up
		}, time.Minute, time.Millisecond)
	}()
	p := launch(f, configure(t))
	assert.Regexp(t, `^quic://192\.0\.2\.7:7777#.*,https://192\.0\.2\.7:7777#.*,ws://192\.0\.2\.7:7777$`, p.Status().Addr)
	for range 2 {
		_, err := p.Open(t.Context(), lobby.Request{Kind: "match", Create: true})
		require.NoError(t, err)
	}
	p.until("both rooms are counted", func() bool { return p.counters["rooms"][0] == 2 })
	_, err := p.Open(t.Context(), lobby.Request{Kind: "match", Create: true})
	assert.ErrorIs(t, err, lobby.ErrFull)
}

func TestChosenHostKeepsThePortThatAgonesGave(t *testing.T) {
	f := newFake(t)
	f.address = "2001:db8::7"
	s, err := newSidecar(os.Getenv("AGONES_SDK_HTTP_PORT"))
	require.NoError(t, err)
	server, err := s.gameServer(t.Context())
	require.NoError(t, err)
	for chosen, want := range map[string]string{"": "[2001:db8::7]:7777", "a.example.com": "a.example.com:7777", "a.example.com:443": "a.example.com:443"} {
		assert.Equal(t, want, publicHost(chosen, server))
	}
}

func TestRoomsGoOnWhileTheSidecarIsDownAndAreReportedAfter(t *testing.T) {
	f, config, log := newFake(t), reachable(configure(t)), new(bytes.Buffer)
	f.counters["players"][1] = 1
	config.Logger = slog.New(slog.NewTextHandler(log, nil))
	p := launch(f, config)
	p.reaches("Ready")
	p.with(func() { p.down = true })
	p.join()
	p.join()
	p.until("both play", func() bool { return p.Status().Players == 2 && p.refused > 20 })
	p.with(func() { p.down = false })
	p.reaches("Ready", "Allocated")
	p.counts(1, 1) // as many as the counter holds

	p.stop()
	require.NoError(t, p.ended())
	assert.Equal(t, 2, strings.Count(log.String(), "report to Agones failed"), "once for health, and once for the rest")
}

func TestNodeThatIsNotHealthyIsNotReportedSo(t *testing.T) {
	f := newFake(t)
	s, err := newSidecar(os.Getenv("AGONES_SDK_HTTP_PORT"))
	require.NoError(t, err)
	node, err := cluster.Start(configure(t))
	require.NoError(t, err)
	r := &reporter{sidecar: s}
	r.node.Store(node)
	r.pulse(t.Context())
	require.NoError(t, node.Close())
	r.pulse(t.Context())
	f.with(func() { assert.Equal(t, 1, f.pulses) })
}

func TestNodeThatCannotStartIsNeverReady(t *testing.T) {
	f, broken := newFake(t), errors.New("no map")
	require.ErrorIs(t, Run(t.Context(), configure(t), func(*cluster.Node) error { return broken }), broken)
	f.with(func() { assert.Empty(t, f.states) })
}

func TestWithoutASidecarTheNodeJustRuns(t *testing.T) {
	t.Setenv("AGONES_SDK_HTTP_PORT", "")
	ready := false
	require.NoError(t, Run(t.Context(), configure(t), func(node *cluster.Node) error {
		ready = node.Status().Ready
		node.Drain()
		return nil
	}))
	assert.True(t, ready)
}

func TestSidecarThatIsOfNoUseSaysWhatToDo(t *testing.T) {
	f, hasty := newFake(t), pace{every: time.Millisecond, patience: 10 * time.Millisecond}
	f.address = ""
	require.ErrorContains(t, run(t.Context(), configure(t), nil, hasty), "gave no address")
	f.with(func() { f.address = "127.0.0.1" })
	require.ErrorContains(t, run(t.Context(), configure(t), func(node *cluster.Node) error {
		f.with(func() { f.down = true })
		node.Drain()
		return nil
	}, hasty), "Agones could not be told")
	t.Setenv("AGONES_SDK_HTTP_PORT", "localhost:9358")
	assert.ErrorContains(t, Run(t.Context(), configure(t), nil), "set it to the sidecar's port")
}

func TestManifestUsesTheNamesThatANodeLooksFor(t *testing.T) {
	manifest, err := os.ReadFile("fleet.yaml")
	require.NoError(t, err)
	for _, line := range []string{drainLabel + `: "true"`, "- name: " + portName + `\s+portPolicy:`, roomsCounter + `:\s+count:`, playersCounter + `:\s+count:`} {
		assert.Regexp(t, line, string(manifest))
	}
}
