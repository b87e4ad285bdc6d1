package simulation

import (
	"log/slog"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/sim"
)

// The random play is too small and too wild for the paths that share updates between clients.
// They need hundreds of entities that are mostly left to move, over links that are mostly steady.

type Drift struct {
	X, Y int32
}

type crowd struct {
	*aethertest.Match[*aether.Component[Drift]]
	t      *testing.T
	random *rand.Rand

	members []member
	truth   map[moment]Drift
	// hiddenAt is when an entity was hidden from the first client.
	hiddenAt map[aether.NetworkID]aether.Tick
}

type member struct {
	ecs.Entity
	speed int32
}

func TestCrowdOverSteadierLinksIsAlwaysRight(t *testing.T) {
	const share = 10
	eachSeed(t, (*seeds+share-1)/share, func(t *testing.T, seed uint64) {
		t.Cleanup(func() {
			if t.Failed() {
				t.Logf("replay it with: go test ./tests/simulation -run Crowd -seed %d -seeds 1", seed)
			}
		})
		runCrowd(t, seed)
	})
}

func runCrowd(t *testing.T, seed uint64) {
	c := &crowd{t: t, random: rand.New(rand.NewPCG(seed, 2)), truth: map[moment]Drift{}, hiddenAt: map[aether.NetworkID]aether.Tick{}}
	link := sim.Link{Latency: time.Duration(c.random.IntN(3)) * 25 * time.Millisecond, Loss: float64(c.random.IntN(3)) * 0.04, Seed: seed}
	if seed%3 == 0 {
		link.Reorder, link.Duplicate = 0.03, 0.03
	}
	config := aether.Config{Budget: aether.Unlimited, Logger: slog.New(slog.DiscardHandler)}
	c.Match = aethertest.New(t, aethertest.Options{Clients: 1, Link: link, Config: config}, func(_ *aether.App, net *aether.Plugin) *aether.Component[Drift] {
		drift := aether.Replicate[Drift](net)
		if seed%4 == 3 {
			drift.Locate(aether.Interest{Critical: 20, High: 50, Low: 200}, func(d *Drift) components.Vec3 { return components.Vec3{X: float64(d.X) / 1000} })
		}
		return drift
	})
	var third *counter
	c.Join()
	c.Sync()
	for range 600 {
		c.members = append(c.members, c.newMember(int32(len(c.members))*330))
	}
	for tick := range 150 {
		if tick == 40 {
			c.Join(func(config *aether.Config) {
				third = &counter{Transport: config.Transports[0]}
				config.Transports = []transport.Transport{third}
			})
		}
		for player := range c.Server.Net.Clients() {
			require.NoError(t, player.LookFrom(components.Vec3{}))
		}
		c.move()
		c.jostle()
		c.Step(1)
		c.check()
	}
	c.Converge()
	for _, client := range c.Clients {
		require.Zero(t, client.Net.Stats().Malformed)
	}
	if link.Reorder == 0 {
		require.Equal(t, third.snapshots, c.Clients[2].Net.Stats().Snapshots, "a snapshot named a baseline that the client never had")
	}
}

// counter counts the snapshots that reach a client.
type counter struct {
	transport.Transport
	snapshots uint64
}

type countedConn struct {
	transport.Conn
	*counter
}

func (c *counter) Dial(config transport.DialConfig) (transport.Conn, error) {
	conn, err := c.Transport.Dial(config)
	return countedConn{conn, c}, err
}

func (c countedConn) Receive() ([]byte, transport.Mode, bool) {
	payload, mode, ok := c.Conn.Receive()
	if ok && (wire.Kind(payload[0]) == wire.KindState || wire.Kind(payload[0]) == wire.KindStream) {
		c.snapshots++
	}
	return payload, mode, ok
}

func (c *crowd) newMember(x int32) member {
	m := member{c.Spawn(c.Server.Game.ID()), 20 + c.random.Int32N(100)}
	c.Server.Game.Get(m.Entity).X = x
	return m
}

func (c *crowd) move() {
	for _, m := range c.members {
		if d := c.Server.Game.Get(m.Entity); m.speed != 0 {
			d.X, d.Y = d.X+m.speed, d.Y+1+c.random.Int32N(2000)
		}
	}
}

func (c *crowd) jostle() {
	m, first := &c.members[c.random.IntN(len(c.members))], c.Player(c.Clients[0])
	switch id := c.Server.Net.ID(m.Entity); c.random.IntN(12) {
	case 0, 1:
		c.Server.Net.Despawn(m.Entity)
		*m = c.newMember(c.random.Int32N(200_000))
	case 2:
		m.speed = 0
	case 3:
		c.Server.Game.Get(m.Entity).Y = c.random.Int32()
	case 4:
		first.SetStrategy(m.Entity, components.Direct)
	case 5:
		if first.Hide(m.Entity); c.hiddenAt[id] == 0 && id != 0 {
			c.hiddenAt[id] = c.Server.App.Tick()
		}
	case 6:
		if c.random.IntN(10) == 0 {
			c.Clients[1].Link.Cut()
		}
	}
}

func (c *crowd) check() {
	for _, m := range c.members {
		c.truth[moment{c.Server.Net.ID(m.Entity), c.Server.App.Tick()}] = *c.Server.Game.Get(m.Entity)
	}
	for i, client := range c.Clients {
		for _, e := range client.Entities() {
			id := client.Net.ID(e)
			got, tick := client.Game.Confirmed(e)
			if hidden := c.hiddenAt[id]; i == 0 && hidden != 0 && tick > hidden {
				require.Fail(c.t, "a hidden entity was sent", "%s at tick %d", id, tick)
			}
			if want := c.truth[moment{id, tick}]; want != got {
				require.Equal(c.t, want, got, "client %d, entity %s, tick %d", i+1, id, tick)
			}
		}
	}
}
