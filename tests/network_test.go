package tests

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
	"github.com/aethernet-go/aether/transport/sim"
)

var nearLink = sim.Link{Latency: 20 * time.Millisecond}

// runners spawns entities that run along X, and shake so that each update costs bytes.
func runners(server *node, count int) (entities []ecs.Entity) {
	g, noise := server.Game, rand.New(rand.NewPCG(1, 2))
	for range count {
		entities = append(entities, server.Net.Spawn(g.position.ID()))
	}
	server.App.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		for _, e := range entities {
			g.position.Get(e).X += speed * server.App.Step().Seconds()
			g.position.Get(e).Y = noise.Float64()
		}
	})
	return entities
}

// behind returns how far in the past a client draws a runner.
func behind(server, client *node, e ecs.Entity) time.Duration {
	drawn := client.Game.position.Get(client.Net.Entity(server.Net.ID(e)))
	return time.Duration((server.Game.position.Get(e).X - drawn.X) / speed * float64(time.Second))
}

// weave keeps a client's stick moving, so that any input that the server misses is a correction.
func weave(client *node) {
	client.Game.controls.Sample(func(c *Controls) { c.X = math.Sin(float64(client.App.Tick()) / 10) })
}

func TestOthersAreDrawnAsBeforeASecondAfterAnOutage(t *testing.T) {
	for _, c := range []struct {
		latency, outage time.Duration
		runners         int
	}{{20, 200, 30}, {75, 200, 30}, {20, 100, 30}, {40, 600, 30}, {20, 1500, 30}, {20, 200, 300}, {40, 600, 300}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			link := sim.Link{Latency: c.latency * time.Millisecond}
			m, server, client := duo(t, link, walking)
			first := runners(server, c.runners)[0]
			m.Run(3 * time.Second)
			usual := behind(server, client, first)
			for phase := range slow.Pick(2, 7) {
				m.Step(phase)
				m.SetLink(sim.Link{Latency: link.Latency, Loss: 1})
				m.Run(c.outage * time.Millisecond)
				m.SetLink(link)
				m.Run(time.Second)
				for range 90 {
					m.Step(1)
					require.InDelta(t, usual.Milliseconds(), behind(server, client, first).Milliseconds(), 20)
					require.Equal(t, 64000, m.Player(client).Stats().Rate)
				}
			}
		})
	}
}

func TestRateFitsANarrowLinkAndRecovers(t *testing.T) {
	for _, bandwidth := range []int{4000, 12000, 30000} {
		m, server, client := duo(t, nearLink, walking)
		runners(server, 300)
		m.Run(2 * time.Second)
		m.SetLink(sim.Link{Latency: nearLink.Latency, Bandwidth: bandwidth})
		m.Run(5 * time.Second)
		before := client.Net.Stats().BytesReceived
		sent := stateBytes(m, client, func() { m.Run(10 * time.Second) })
		arrived := client.Net.Stats().BytesReceived - before
		assert.Greater(t, float64(arrived), 0.7*10*float64(bandwidth), "the link is used")
		assert.Greater(t, float64(arrived), 0.95*float64(sent), "and not overrun")
		m.SetLink(nearLink)
		m.Run(12 * time.Second)
		assert.Equal(t, 64000, m.Player(client).Stats().Rate)
	}
}

// apart is a server and a client whose frames a test runs itself, over a network of the server's choosing.
type apart struct {
	t              *testing.T
	server, client *node
}

func newSide(t *testing.T, role aether.Role, over transport.Transport, extras ...extra) *node {
	world := ecs.NewWorld()
	config := aether.Config{BindAddr: "match", ServerAddr: "match", ClientID: 1, Transports: []transport.Transport{over}, Logger: quiet}
	n := &node{World: &world, App: aether.NewApp(&world), Net: aether.New(role, config)}
	n.App.AddPlugin(n.Net)
	n.Game = setup(extras...)(n.App, n.Net)
	t.Cleanup(n.App.Close)
	require.NoError(t, n.App.Start())
	return n
}

func newApart(t *testing.T, wrap func(transport.Transport) transport.Transport) apart {
	network := local.New()
	a := apart{t, newSide(t, aether.RoleServer, wrap(network), walking), newSide(t, aether.RoleClient, network, walking)}
	a.server.Net.OnJoin(func(c *aether.Client) { c.Spawn(a.server.Game.position.ID()) })
	weave(a.client)
	return a
}

// onServer puts the link on the server's side, so that packets keep moving while the client stalls.
func onServer(link sim.Link) func(transport.Transport) transport.Transport {
	return func(network transport.Transport) transport.Transport { return sim.Wrap(network, link) }
}

// frames runs the client's frames, each as long as some of the server's ticks.
func (a apart) frames(count, ticks int) {
	step := a.server.App.Step()
	for range count {
		for range ticks {
			require.NoError(a.t, a.server.App.Update(step))
		}
		require.NoError(a.t, a.client.App.Update(time.Duration(ticks)*step))
	}
}

func (a apart) player() aether.ClientStats { return a.server.Net.Client(1).Stats() }

// overRoutes runs a story on a short route and a long one.
func overRoutes(t *testing.T, story func(t *testing.T, link sim.Link)) {
	for _, link := range []sim.Link{nearLink, slowLink} {
		t.Run(fmt.Sprint(2*link.Latency), func(t *testing.T) { story(t, link) })
	}
}

func TestInputsAreOnTime200msAfterAClientHitch(t *testing.T) {
	overRoutes(t, func(t *testing.T, link sim.Link) {
		for _, hitch := range []int{6, 12, 18, 30, 60, 120} {
			a := newApart(t, onServer(link))
			a.frames(300, 1)
			a.frames(1, hitch)
			a.frames(12, 1)
			missed := a.player().MissedInputs
			a.frames(12, 1)
			a.client.Game.corrections = nil
			a.frames(300, 1)
			assert.Equal(t, missed, a.player().MissedInputs, "after %d ticks", hitch)
			assert.Empty(t, a.client.Game.corrections, "after %d ticks", hitch)
		}
	})
}

func TestClientAtAFewFramesASecondLosesFewInputs(t *testing.T) {
	overRoutes(t, func(t *testing.T, link sim.Link) {
		for _, ticks := range []int{4, 9, 12, 20} { // 15, 7, 5 and 3 frames a second
			a := newApart(t, onServer(link))
			a.frames(120, 1)
			a.frames(12, ticks)
			missed := a.player().MissedInputs
			a.frames(900/ticks, ticks)
			assert.Less(t, a.player().MissedInputs-missed, uint64(900/20), "at %d ticks a frame", ticks)
			assert.Equal(t, 64000, a.player().Rate)
		}
	})
}

// hitch stops the server for a while, with the player walking along X.
func hitch(t *testing.T, link sim.Link, length time.Duration) (m *match, onServer, onClient *Position) {
	m, server, client := duo(t, link, walking)
	e, twin := avatar(m, client)
	client.Game.controls.Set(Controls{X: 1})
	m.Run(time.Second)
	server.Suspended = true
	m.Run(length)
	server.Suspended = false
	t.Cleanup(func() { assert.Equal(t, twin, m.On(client, e), "a server that was only slow keeps the session") })
	return m, server.Game.position.Get(e), client.Game.position.Get(twin)
}

func TestPlayerMovesAgain300msAfterAServerHitch(t *testing.T) {
	for _, length := range []time.Duration{800, 1000, 2000, 2400, 3000, 5000, 12000} {
		t.Run(fmt.Sprint(length*time.Millisecond), func(t *testing.T) {
			m, there, here := hitch(t, nearLink, length*time.Millisecond)
			m.Clients[0].Game.controls.Set(Controls{Z: 1})
			m.Run(300 * time.Millisecond)
			assert.Positive(t, there.Z)
			for range 8 {
				wasThere, wasHere := *there, *here
				m.Run(250 * time.Millisecond)
				assert.InDelta(t, speed/4.0, there.Z-wasThere.Z, 0.01)
				assert.InDelta(t, speed/4.0, here.Z-wasHere.Z, 0.3, "the client may still be fitting its clock")
			}
		})
	}
}

func TestShortServerHitchCostsNoInputAndNoCorrection(t *testing.T) {
	overRoutes(t, func(t *testing.T, link sim.Link) {
		for _, length := range []time.Duration{100, 300, 600} {
			m, _, _ := hitch(t, link, length*time.Millisecond)
			client := m.Clients[0]
			missed := m.Player(client).Stats().MissedInputs
			m.Run(3 * time.Second)
			assert.Equal(t, missed, m.Player(client).Stats().MissedInputs, "after %d ms", length)
			assert.Empty(t, client.Game.corrections, "after %d ms", length)
			assert.InDelta(t, 2*link.Latency.Seconds()*60+4, client.Net.Stats().Lead, 2.5, "after %d ms", length)
		}
	})
}

func TestClientKnowsIn3sThatItsServerIsGoneAndTheTimeoutsStillDecide(t *testing.T) {
	m, _, client := duo(t, nearLink, walking)
	avatar(m, client)
	m.SetLink(outage)
	m.Run(2 * time.Second)
	assert.Equal(t, aether.Connected, client.Net.State())
	m.Run(time.Second)
	assert.Equal(t, aether.Reconnecting, client.Net.State())
	m.Run(56 * time.Second)
	assert.Equal(t, aether.Reconnecting, client.Net.State())
	m.Run(5 * time.Second)
	assert.Equal(t, aether.Disconnected, client.Net.State())
}

// moved dials whichever network a test has put in it.
type moved struct{ transport.Transport }

func TestClientOfARestartedServerIsToldToJoinAgain(t *testing.T) {
	network := &moved{local.New()}
	a := apart{t, newSide(t, aether.RoleServer, network.Transport), newSide(t, aether.RoleClient, network)}
	a.frames(60, 1)
	require.True(t, a.client.Net.Synced())

	network.Transport = local.New()
	a.server = newSide(t, aether.RoleServer, network.Transport)
	a.frames(180, 1)
	assert.Equal(t, []aether.State{aether.Reconnecting, aether.Disconnected}, a.client.Game.states[3:])
	assert.ErrorContains(t, a.client.Net.Reason(), "join again")
	require.NoError(t, a.client.Net.Connect(""))
	a.frames(60, 1)
	assert.True(t, a.client.Net.Synced())
}

func crash(client *node) {
	client.Link.Abandon()
	client.Suspended = true
}

func restart(m *match, secret []byte) *node {
	client := m.Join(func(c *aether.Config) { c.ClientID, c.Secret = 1, secret })
	m.Run(time.Second)
	return client
}

func TestCrashedGameIsToldHowLongItsPlaceIsHeld(t *testing.T) {
	m, _, client := duo(t, nearLink, walking)
	crash(client)
	m.Run(10 * time.Second)
	assert.Regexp(t, "in use.* 50 s more.*Config.Secret", restart(m, nil).Net.Reason().Text)
	m.Run(29 * time.Second)
	assert.Regexp(t, "in use.* 20 s more", restart(m, make([]byte, 16)).Net.Reason().Text)
	m.Run(20 * time.Second)
	assert.Equal(t, aether.Connected, restart(m, nil).Net.State())
}

func TestCrashedGameTakesItsPlaceBackByItsSecret(t *testing.T) {
	for _, gone := range []time.Duration{0, 40 * time.Second} {
		var log []string
		m, server, client := duo(t, nearLink, walking, presence(&log))
		e, _ := avatar(m, client)
		require.NoError(t, client.Game.chat.Send(Chat{Number: 1}))
		require.NoError(t, server.Game.chat.Broadcast(Chat{Number: 1}))
		m.Run(time.Second)
		secret := client.Net.Secret()
		crash(client)
		m.Run(gone)

		again := restart(m, secret)
		assert.Equal(t, []string{"join", "away", "resume"}, log)
		assert.True(t, again.Net.Synced() && again.Net.Owns(m.On(again, e)))
		again.Game.controls.Set(Controls{X: 1})
		require.NoError(t, again.Game.chat.Send(Chat{Number: 2}))
		require.NoError(t, server.Game.chat.Broadcast(Chat{Number: 2}))
		m.Run(time.Second)
		assert.InDelta(t, speed, server.Game.position.Get(e).X, 0.6)
		assert.Equal(t, []Chat{{Number: 1}, {Number: 2}}, server.Game.told)
		assert.Equal(t, []Chat{{Number: 2}}, again.Game.heard)
	}
}

func TestSecretOfAPlaceThatIsGoneJoinsAfresh(t *testing.T) {
	var log []string
	m, server, client := duo(t, nearLink, presence(&log))
	assert.Nil(t, server.Net.Secret())
	secret := client.Net.Secret()
	crash(client)
	m.Run(61 * time.Second)
	assert.NotEqual(t, secret, restart(m, secret).Net.Secret())
	assert.Equal(t, []string{"join", "away", "leave: timeout", "join"}, log)

	_, err := start(t, aether.NewClient(aether.Config{Secret: []byte("short")}))
	assert.ErrorContains(t, err, "Config.Secret has 5 bytes")
	_, err = start(t, aether.NewClient(aether.Config{Secret: secret}))
	assert.ErrorContains(t, err, "ClientID is not")
}

func TestHiddenTabKeepsItsSessionAndCostsTheServerNothing(t *testing.T) {
	var log []string
	m := aethertest.New(t, aethertest.Options{Clients: 1, Link: nearLink, Config: aether.Config{TickRate: 20}}, setup(walking, presence(&log)))
	server, client := m.Server, m.Clients[0]
	e, _ := avatar(m, client)
	var sparks []ecs.Entity
	minute := func() {
		require.NoError(t, server.Game.chat.Broadcast(Chat{}))
		for range 60 * 20 {
			for _, spark := range sparks {
				server.World.RemoveEntity(spark)
			}
			sparks = append(sparks[:0], spawnAt(m, Position{}), spawnAt(m, Position{}))
			m.Step(1)
		}
	}
	client.Suspended = true
	minute()
	heap := liveHeap()
	sent := stateBytes(m, client, func() {
		for range 4 {
			minute()
		}
	})
	assert.LessOrEqual(t, sent, uint64(240*heartbeats))
	assert.Less(t, liveHeap(), heap+256<<10)

	for range 2 { // A page that is run by timers gets a frame a minute.
		client.Suspended = false
		m.Step(1)
		client.Suspended = true
		minute()
	}
	client.Suspended = false
	client.Game.controls.Set(Controls{X: 1})
	m.Run(time.Second)
	assert.Positive(t, server.Game.position.Get(e).X)
	client.Game.controls.Set(Controls{})
	m.Converge()
	assert.Len(t, client.Game.heard, 7)
	assert.Equal(t, []string{"join"}, log)
	assert.Len(t, client.Game.states, 3)
}

// valve is a server's network whose connections report the room that a test sets, and count what they carry.
type valve struct {
	transport.Transport
	room, state, feedback int
}

type valveListener struct {
	transport.Listener
	valve *valve
}

type valveConn struct {
	transport.Conn
	valve *valve
}

func (v *valve) wrap(network transport.Transport) transport.Transport {
	v.Transport = network
	return v
}

func (v *valve) Listen(config transport.ListenConfig) (transport.Listener, error) {
	listener, err := v.Transport.Listen(config)
	return valveListener{listener, v}, err
}

func (l valveListener) Accept(now time.Duration) transport.Conn {
	if conn := l.Listener.Accept(now); conn != nil {
		return valveConn{conn, l.valve}
	}
	return nil
}

func (c valveConn) Stats() transport.Stats { return transport.Stats{Room: c.valve.room} }

func (c valveConn) Send(mode transport.Mode, payload []byte) error {
	if wire.Kind(payload[0]) == wire.KindState || wire.Kind(payload[0]) == wire.KindStream {
		c.valve.state += len(payload)
	}
	return c.Conn.Send(mode, payload)
}

func (c valveConn) Receive() ([]byte, transport.Mode, bool) {
	payload, mode, ok := c.Conn.Receive()
	if ok && wire.Kind(payload[0]) == wire.KindFeedback {
		c.valve.feedback++
	}
	return payload, mode, ok
}

func TestServerSendsOnlyWhatItsTransportHasRoomFor(t *testing.T) {
	for _, budget := range []int{64000, aether.Unlimited} {
		v := new(valve)
		a := newApart(t, v.wrap)
		a.frames(30, 1)
		own := a.client.Entities()[0]
		require.NoError(t, a.server.Net.Client(1).SetBudget(budget))
		runners(a.server, 300)
		a.frames(60, 1)
		for _, v.room = range []int{450, 120} {
			var sent []int
			for range 60 {
				v.state = 0
				a.frames(1, 1)
				sent = append(sent, v.state)
				_, tick := a.client.Game.position.Confirmed(own)
				require.Less(t, a.server.App.Tick()-tick, aether.Tick(5), "the player's own entity goes first")
			}
			assert.LessOrEqual(t, slices.Max(sent), v.room)
			assert.Greater(t, slices.Max(sent), v.room/2)
		}

		v.room, v.state = -1, 0
		a.frames(240, 1)
		assert.LessOrEqual(t, v.state, 4*heartbeats)
		assert.Len(t, a.client.Game.states, 3, "heartbeats still go")

		v.room = 0
		a.frames(60, 1)
		assert.Zero(t, a.player().Deferred)
	}
}

func TestClientSendsAtMostOnePacketATick(t *testing.T) {
	for _, extras := range [][]extra{nil, {walking}} {
		for _, rate := range []int{10, 60} {
			v, network := new(valve), local.New()
			server := newSide(t, aether.RoleServer, v.wrap(sim.Wrap(network, sim.Link{Jitter: 15 * time.Millisecond})), extras...)
			require.NoError(t, server.App.SetTickRate(rate))
			client := newSide(t, aether.RoleClient, network, extras...)
			runners(server, 600)
			for frame := range 3000 {
				if frame == 1000 {
					v.feedback = 0
					require.NoError(t, server.Net.Client(1).SetBudget(aether.Unlimited))
				}
				require.NoError(t, server.App.Update(time.Millisecond))
				require.NoError(t, client.App.Update(time.Millisecond))
			}
			assert.InDelta(t, 2*rate, v.feedback, float64(rate)/10+1)
		}
	}
}
