package tests

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport/sim"
)

// melee is a match in which players shoot, carry and remove things while the match changes under them.
type melee struct {
	*match
	t      *testing.T
	random *rand.Rand
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func newMelee(t *testing.T, seed uint64) *melee {
	type Dice struct{ Rolls int }
	random, link := rand.New(rand.NewPCG(seed, 0)), awfulLink
	link.Seed = seed
	extras := []extra{walking, (&gun{life: 20}).add, func(_ *aether.App, net *aether.Plugin, g *game) {
		g.label.Writable(func(_ *aether.Client, _ ecs.Entity, l *Label) bool { return l.Text != "0" })
		net.OnError(func(err error) { t.Error(err) })
	}}
	if seed&1 != 0 {
		extras = append(extras, located(aether.Interest{Low: 15}))
	}
	if seed&2 != 0 {
		extras = append(extras, func(_ *aether.App, net *aether.Plugin, _ *game) { aether.RollbackResource[Dice](net).Set(Dice{}) })
	}
	config := aether.Config{SendRate: oneOf(random, 0, 20, 7), CheckDeterminism: seed&4 != 0, Logger: quiet}
	options := aethertest.Options{Clients: 2, Host: seed&8 != 0, Link: oneOf(random, link, slowLink), Config: config}
	return &melee{aethertest.New(t, options, setup(extras...)), t, random}
}

func (m *melee) disturb() {
	server, client := m.Server, oneOf(m.random, m.Clients...)
	player := m.Player(client)
	e, twin := oneOf(m.random, append(server.Entities(), ecs.Entity{})...), oneOf(m.random, append(client.Entities(), ecs.Entity{})...)
	client.Game.controls.Set(Controls{X: oneOf(m.random, -1.0, 0, 1), Fire: m.random.IntN(6) == 0})
	if label := client.Game.label.Get(twin); label != nil && has[components.Authority](client, twin) {
		if (*components.Authority)(client.World.Get(twin, ecs.ComponentID[components.Authority](client.World))).Client == client.Net.ClientID() {
			label.Text = oneOf(m.random, "0", "1", "2")
		}
	}
	switch choice := m.random.IntN(120); {
	case player == nil:
	case choice < 5 && len(server.Entities()) < 30:
		player.Spawn(server.Game.position.ID(), server.Game.label.ID())
	case choice == 5:
		client.Link.Cut()
	case choice == 6:
		require.NoError(m.t, server.Net.SetPaused(m.random.IntN(3) == 0))
	case choice == 7 && m.random.IntN(3) == 0:
		require.NoError(m.t, server.Net.ChangeLevel("next"))
	case choice == 8 && m.random.IntN(4) == 0:
		oneOf(m.random, server, client).World.Reset()
	case choice == 9:
		client.Suspended = !client.Suspended
	case choice < 13:
		client.Net.Despawn(twin)
	case e.IsZero():
	case choice < 17:
		put(server, e, components.Authority{Client: oneOf(m.random, player.ID(), 0)})
	case choice < 21:
		server.Net.SetOwner(e, oneOf(m.random, player, nil))
	case choice < 24:
		server.Net.Despawn(e)
	case choice < 27:
		put(server, e, components.PredictionGroup{ID: m.random.Uint32N(3)})
	case choice < 30:
		player.SetStrategy(e, components.Strategy(m.random.IntN(4)))
	case choice < 33:
		oneOf(m.random, player.Hide, player.ResetVisibility, player.Show)(e)
	case choice < 36:
		_ = server.Game.chat.Broadcast(Chat{About: e}) // it may be hidden from some
	case choice < 39:
		put(server, e, Target{oneOf(m.random, server.Entities()...)})
	case choice < 42:
		put(server, e, ChildOf{})
		server.World.Relations().Set(e, server.Game.childOf.ID(), oneOf(m.random, server.Entities()...))
	}
}

func TestPredictionAndAuthoritySurviveResumesPausesLevelsAndResets(t *testing.T) {
	for seed := range slow.Pick[uint64](6, 16) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := newMelee(t, seed)
			for range 600 {
				m.disturb()
				m.Step(1)
			}
			require.NoError(t, m.Server.Net.SetPaused(false))
			m.SetLink(slowLink)
			for _, client := range m.Clients {
				client.Suspended = false
				client.Game.controls.Set(Controls{})
			}
			m.Run(5 * time.Second)
			m.Converge()
			for _, client := range m.Clients {
				require.Equal(t, aether.Connected, client.Net.State())
				assert.Zero(t, client.Net.Stats().Malformed+m.Player(client).Stats().Malformed)
				for _, e := range client.Entities() {
					assert.False(t, has[components.Disabled](client, e) || has[components.Simulated](client, e))
				}
			}
		})
	}
}

// Run it with -race.
func TestWorkersShareEveryKindOfEntity(t *testing.T) {
	options := aethertest.Options{Clients: 6, Link: sim.Link{Latency: 20 * time.Millisecond, Loss: 0.05}, Config: aether.Config{Workers: 4, Budget: aether.Unlimited}}
	m := aethertest.New(t, options, setup(walking, located(aether.Interest{Low: 4000}), func(_ *aether.App, _ *aether.Plugin, g *game) {
		g.label.VisibleTo(func(c *aether.Client, e ecs.Entity) bool { return (uint32(c.ID())+e.ID())%2 == 0 })
	}))
	server := m.Server
	var all []ecs.Entity
	for i := range 3000 {
		e := spawnAt(m, Position{X: float64(i)})
		switch all = append(all, e); i % 50 {
		case 0:
			put(server, e, Health{Ammo: 1})
			server.Net.SetOwner(e, m.Player(m.Clients[i/50%6]))
		case 1:
			put(server, e, Label{"text"})
		case 2:
			put(server, e, Target{all[i/2]})
		case 3:
			put(server, e, components.Relevance{With: all[i-1]})
		}
	}
	put(server, all[4], Terrain{make([]byte, 5000)})
	require.NoError(t, m.Player(m.Clients[0]).SetBudget(60000))
	for range 25 {
		for _, e := range all {
			server.Game.position.Get(e).Y += 0.1
		}
		m.Step(1)
	}
	m.Run(time.Second)
	m.Converge()
}
