package tests

import (
	"math"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport/sim"
)

type Bullet struct{ TicksLeft uint8 }

// gun is the rules of a shooting game, and what each side saw of it.
type gun struct {
	life    uint8
	jammed  bool
	flashes map[*aether.Plugin]int
}

func (u *gun) add(_ *aether.App, net *aether.Plugin, g *game) {
	bullet, flash := aether.Replicate[Bullet](net), aether.Effect[Bang](net)
	if u.flashes == nil {
		u.flashes = map[*aether.Plugin]int{}
	}
	flash.OnPlay(func(Bang) { u.flashes[net]++ })
	net.AddPredictedFunc(func(*ecs.World) {
		g.position.Each(func(e ecs.Entity, p *Position) {
			if bullet.Get(e) != nil || !g.controls.For(e).Fire || u.jammed && net.IsServer() {
				return
			}
			from := *p
			net.SpawnPredicted(e, 0, func(shot ecs.Entity) { *g.position.Get(shot), bullet.Get(shot).TicksLeft = from, u.life }, g.position.ID(), bullet.ID())
			_ = flash.Play(e, Bang{})
		})
	})
	net.AddPredictedFunc(func(*ecs.World) {
		bullet.Each(func(e ecs.Entity, b *Bullet) {
			g.position.Get(e).Y++
			if b.TicksLeft--; b.TicksLeft == 0 {
				net.Despawn(e)
			}
		})
	})
}

// bullets returns those that a client would draw.
func bullets(n *node) (all []ecs.Entity) {
	for _, e := range n.Entities() {
		if has[Bullet](n, e) && !has[components.Disabled](n, e) {
			all = append(all, e)
		}
	}
	return all
}

func TestPredictedProjectileShowsOnceWithNoTwinAndNoGhost(t *testing.T) {
	for _, life := range []uint8{1, 4, 60} {
		overLinks(t, func(t *testing.T, link sim.Link) {
			u := &gun{life: life}
			m, server, ann, bob := trio(t, link, walking, u.add)
			e, _ := avatar(m, ann)
			m.Run(3 * time.Second)
			ann.Game.spawns = nil
			for shot := 1; shot <= 10; shot++ {
				ann.Game.controls.Set(Controls{Fire: true})
				// A shove makes the replay pass over the shot.
				server.Game.position.Get(e).Z += float64(shot % 2)
				ticks := 0
				for range 120 {
					before := ann.App.Tick()
					m.Step(1)
					require.LessOrEqual(t, len(bullets(ann)), 1)
					ticks += len(bullets(ann)) * int(ann.App.Tick()-before)
				}
				require.InDelta(t, life-1, ticks, 2)
				require.Len(t, ann.Game.spawns, shot)
				require.Len(t, ann.Entities(), 1)
			}
			m.Run(2 * time.Second)
			assert.Equal(t, 10, u.flashes[ann.Net])
			assert.Equal(t, 10, u.flashes[bob.Net])
		})
	}
}

func TestPredictedSpawnBecomesTheServersEntity(t *testing.T) {
	m, server, client := duo(t, slowLink, walking, (&gun{life: 200}).add)
	avatar(m, client)
	client.Game.controls.Set(Controls{Fire: true})
	m.Step(1)
	require.Len(t, bullets(client), 1)
	shot := bullets(client)[0]
	assert.Zero(t, client.Net.ID(shot))
	m.Run(time.Second)
	assert.Equal(t, shot, m.On(client, bullets(server)[0]))
	assert.Empty(t, client.Game.corrections)
}

func TestPredictedSpawnGoesIfTheServerMadeNone(t *testing.T) {
	m, _, client := duo(t, badLink, walking, (&gun{life: 200, jammed: true}).add)
	avatar(m, client)
	client.Game.controls.Set(Controls{Fire: true})
	m.Step(2)
	require.Len(t, bullets(client), 1)
	m.Run(time.Second)
	assert.Len(t, client.Entities(), 1)
	assert.Len(t, client.Game.despawns, 1)
}

func TestPredictedDespawnRollsBack(t *testing.T) {
	m, _, client := duo(t, badLink, walking)
	_, own := avatar(m, client)
	coin := spawnAt(m, Position{X: 1})
	m.Converge()
	for _, e := range []ecs.Entity{own, m.On(client, coin)} {
		client.Net.Despawn(e)
		m.Step(2)
		assert.True(t, has[components.Disabled](client, e))
		m.Run(time.Second)
		assert.False(t, has[components.Disabled](client, e))
	}
	assert.Empty(t, client.Game.despawns)
}

// Aim is where on the X axis a player fires.
type Aim struct {
	X    float64 `net:"step=0.001"`
	Fire bool    `net:"press"`
}

func TestShotsAtWhatThePlayerSawHitOnlyWithCompensation(t *testing.T) {
	for name, link := range map[string]sim.Link{"clean": slowLink, "bad": badLink} {
		t.Run(name, func(t *testing.T) {
			aims := map[*aether.Plugin]*aether.Inputs[Aim]{}
			m, server, client := duo(t, link, func(_ *aether.App, net *aether.Plugin, _ *game) { aims[net] = aether.Input[Aim](net) })
			shooter, _ := avatar(m, client)
			target := spawnAt(m, Position{})
			cruise(m, target, new(10.0))
			shots, compensated, plain := 0, 0, 0
			server.App.AddFunc(aether.FixedUpdate, func(*ecs.World) {
				aim := aims[server.Net].For(shooter)
				if !aim.Fire {
					return
				}
				shots++
				if seen, ok := server.Game.position.SeenBy(shooter, target); ok && math.Abs(seen.X-aim.X) <= 0.1 {
					compensated++
				}
				if math.Abs(server.Game.position.Get(target).X-aim.X) <= 0.1 {
					plain++
				}
			})
			m.Run(2 * time.Second)
			for frame := range 5000 {
				aims[client.Net].Set(Aim{client.Game.position.Get(m.On(client, target)).X, frame%5 == 0})
				m.Frame(time.Second / 100)
			}
			m.Run(time.Second)
			assert.Equal(t, []int{1000, 1000, 0}, []int{shots, compensated, plain})
		})
	}
}

func TestClaimedTimeIsClamped(t *testing.T) {
	m, server, _ := duo(t, sim.Link{}, walking)
	laggard := m.Join(func(c *aether.Config) { c.InterpolationDelay = time.Second })
	laggard.Link.SetLink(sim.Link{Latency: 300 * time.Millisecond})
	m.Sync()
	shooter, _ := avatar(m, laggard)
	target, hidden := spawnAt(m, Position{}), spawnAt(m, Position{})
	m.Player(laggard).Hide(hidden)
	cruise(m, target, new(10.0))
	m.Run(5 * time.Second)
	seen, ok := server.Game.position.SeenBy(shooter, target)
	require.True(t, ok)
	assert.InDelta(t, server.Game.position.Get(target).X-10, seen.X, 0.01)
	_, ok = server.Game.position.SeenBy(shooter, hidden)
	assert.False(t, ok)
}
