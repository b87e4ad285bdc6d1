package tests

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/sim"
)

// Wheel is a shared input, whose Tilt may be a little off.
type Wheel struct {
	X    int8
	Hop  bool    `net:"press"`
	Tilt float64 `net:"step=0.01,tolerance=0.1"`
	At   ecs.Entity
	Wind float64 `net:"-"`
}

// racer is a game in which everyone predicts every car.
type racer struct {
	position *aether.Component[Position]
	wheel    *aether.Inputs[Wheel]
	// given is the input that each entity was last simulated with, by tick.
	given map[ecs.Entity]map[aether.Tick]Wheel
}

type race = aethertest.Match[*racer]

func newRace(t testing.TB, options aethertest.Options, delay int, extras ...func(*aether.Plugin, *racer)) *race {
	return aethertest.New(t, options, func(app *aether.App, net *aether.Plugin) *racer {
		g := &racer{aether.Replicate[Position](net), aether.Input[Wheel](net, aether.Shared()), map[ecs.Entity]map[aether.Tick]Wheel{}}
		require.NoError(t, net.SetInputDelay(delay, delay))
		net.AddPredictedFunc(func(*ecs.World) {
			g.position.Each(func(e ecs.Entity, p *Position) {
				input := g.wheel.For(e)
				if p.X += float64(input.X) / 16; input.Hop {
					p.Y++
				}
				if g.given != nil && g.given[e] == nil {
					g.given[e] = map[aether.Tick]Wheel{}
				}
				if g.given != nil {
					g.given[e][app.Tick()] = input
				}
			})
		})
		for _, add := range extras {
			add(net, g)
		}
		return g
	})
}

// car gives a player an entity that all predict.
func car(m *race, driver *aethertest.Node[*racer]) ecs.Entity {
	e := m.Player(driver).Spawn(m.Server.Game.position.ID())
	aether.Set(m.Server.Net, e, components.Strategies{Others: components.Predict})
	m.Run(2 * time.Second)
	return e
}

// swerve changes a player's input at random, and hops now and then.
func swerve(m *race, driver *aethertest.Node[*racer], ticks int) (hops int) {
	random, held := rand.New(rand.NewPCG(1, 2)), Wheel{}
	for range ticks {
		if held.Hop = random.IntN(10) == 0; held.Hop {
			hops++
		}
		if random.IntN(10) == 0 {
			held.X = int8(random.IntN(3) - 1)
		}
		driver.Game.wheel.Set(held)
		m.Step(1)
	}
	driver.Game.wheel.Set(Wheel{})
	m.Run(time.Second)
	return hops
}

func TestOthersSimulateEachTickWithTheInputThatTheServerUses(t *testing.T) {
	for name, options := range map[string]aethertest.Options{
		"guest":          {Clients: 2, Link: slowLink},
		"host":           {Clients: 1, Link: slowLink, Host: true},
		"rare snapshots": {Clients: 2, Link: slowLink, Config: aether.Config{SendRate: 10}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newRace(t, options, 2)
			watcher, driver := m.Clients[0], m.Clients[len(m.Clients)-1]
			if options.Host {
				driver = m.Server
			}
			e := car(m, driver)
			from, corrected := m.Server.App.Tick(), watcher.Net.Stats().Corrected
			hops := swerve(m, driver, 300)
			for tick := from; tick <= m.Server.App.Tick(); tick++ {
				require.Equal(t, m.Server.Game.given[e][tick], watcher.Game.given[m.On(watcher, e)][tick], tick-from)
			}
			assert.Equal(t, corrected, watcher.Net.Stats().Corrected)
			assert.EqualValues(t, hops, watcher.Game.position.Get(m.On(watcher, e)).Y)
		})
	}
}

func TestSharedInputsSurviveLoss(t *testing.T) {
	m := newRace(t, aethertest.Options{Clients: 2, Link: badLink}, 3)
	watcher, driver := m.Clients[0], m.Clients[1]
	e := car(m, driver)
	corrected := watcher.Net.Stats().Corrected
	hops := swerve(m, driver, 600)
	assert.Less(t, watcher.Net.Stats().Corrected-corrected, uint64(hops/10))

	watcher.Link.SetLink(outage)
	driver.Game.wheel.Set(Wheel{X: 1})
	m.Run(time.Second)
	watcher.Link.SetLink(badLink)
	m.Run(time.Second)
	assert.Equal(t, Wheel{X: 1}, watcher.Game.wheel.For(m.On(watcher, e)), "a change during an outage comes after it")
}

func TestBeyondTheNewestASharedInputRepeatsWithoutItsPressOrIsGuessed(t *testing.T) {
	for _, guessed := range []bool{false, true} {
		m := newRace(t, aethertest.Options{Clients: 2, Link: slowLink}, 0, func(_ *aether.Plugin, g *racer) {
			if guessed {
				g.wheel.Guess(func(input *Wheel, age int) { input.X -= int8(age) })
			}
		})
		watcher, driver := m.Clients[0], m.Clients[1]
		twin := m.On(watcher, car(m, driver))
		driver.Game.wheel.Sample(func(input *Wheel) { *input = Wheel{X: 100, Hop: true} })
		m.Run(time.Second)
		newest, given := watcher.App.Tick(), watcher.Game.given[twin]
		for !given[newest].Hop {
			newest--
		}
		require.InDelta(t, 14, float64(watcher.App.Tick()-newest), 2, "about a round trip is not known yet")
		for tick := newest + 1; tick <= watcher.App.Tick(); tick++ {
			want := Wheel{X: 100}
			if guessed {
				want.X -= int8(tick - newest)
			}
			assert.Equal(t, want, given[tick])
		}
	}
}

func TestSharedInputCausesAReplayOnlyIfItWasGuessedWrong(t *testing.T) {
	m := newRace(t, aethertest.Options{Clients: 2, Link: slowLink}, 0)
	watcher, driver := m.Clients[0], m.Clients[1]
	car(m, driver)
	replays := func(input Wheel) uint64 {
		before := watcher.Net.Stats().Replayed
		driver.Game.wheel.Set(input)
		m.Run(time.Second)
		return watcher.Net.Stats().Replayed - before
	}
	assert.InDelta(t, watcher.Net.Stats().Lead, replays(Wheel{X: 1}), 2, "one replay")
	assert.Zero(t, replays(Wheel{X: 1}))
	assert.Zero(t, replays(Wheel{X: 1, Tilt: 0.05}), "within the tolerance")

	require.NoError(t, driver.Net.SetInputDelay(32, 32))
	m.Run(time.Second)
	assert.Zero(t, replays(Wheel{X: -1}), "it came before it was needed")
}

func TestSharedInputsGoOnlyToThoseWhoSeeAndPredictTheEntity(t *testing.T) {
	m := newRace(t, aethertest.Options{Clients: 4}, 0)
	driver, watcher, blind, distant := m.Clients[0], m.Clients[1], m.Clients[2], m.Clients[3]
	secret := m.Player(driver).Spawn(m.Server.Game.position.ID())
	aether.Set(m.Server.Net, secret, components.Relevance{OwnerOnly: true})
	e := car(m, driver)
	m.Player(blind).Hide(e)
	m.Player(distant).SetStrategy(e, components.Interpolate)
	m.Run(time.Second)
	besides := func(n *aethertest.Node[*racer]) uint64 {
		stats := m.Player(n).Stats()
		return stats.BytesSent - stats.StateBytes
	}
	before := [...]uint64{besides(blind), besides(distant)}
	driver.Game.wheel.Set(Wheel{X: 1, At: m.On(driver, secret)})
	m.Run(time.Second)
	assert.Equal(t, secret, m.Server.Game.wheel.For(e).At)
	assert.Equal(t, Wheel{X: 1}, watcher.Game.wheel.For(m.On(watcher, e)))
	assert.Zero(t, distant.Game.wheel.For(m.On(distant, e)))
	assert.Equal(t, before, [...]uint64{besides(blind), besides(distant)})
}

func TestHiddenEntityThatAnInputNamesLeavesNoTraceOnTheWire(t *testing.T) {
	packets := func(naming bool) [][]byte {
		m, line := newRace(t, aethertest.Options{Clients: 1}, 0), new(splice)
		m.Join(func(c *aether.Config) { line.Transport, c.Transports = c.Transports[0], []transport.Transport{line} })
		driver, input := m.Clients[0], Wheel{X: 1}
		secret := m.Player(driver).Spawn()
		aether.Set(m.Server.Net, secret, components.Relevance{OwnerOnly: true})
		car(m, driver)
		if naming {
			input.At = m.On(driver, secret)
		}
		driver.Game.wheel.Set(input)
		m.Run(time.Second)
		return slices.DeleteFunc(line.received, func(p []byte) bool { return wire.Kind(p[0]) != wire.KindInputs })
	}
	require.NotEmpty(t, packets(false))
	assert.Equal(t, packets(false), packets(true))
}

func TestOthersGetASharedInputAsCheckedAndPrepareItAgainWhenItChanges(t *testing.T) {
	m := newRace(t, aethertest.Options{Clients: 2, Link: slowLink}, 0, func(_ *aether.Plugin, g *racer) {
		g.wheel.Check(func(_ *aether.Client, input *Wheel) { input.X = min(input.X, 2) })
		g.wheel.Prepare(func(_ ecs.Entity, input *Wheel) { input.Wind = float64(input.X) })
	})
	watcher, driver := m.Clients[0], m.Clients[1]
	e := car(m, driver)
	from := m.Server.App.Tick()
	driver.Game.wheel.Set(Wheel{X: 100})
	m.Run(time.Second)
	assert.Equal(t, Wheel{X: 2, Wind: 2}, m.Server.Game.wheel.For(e))
	for tick := from; tick <= m.Server.App.Tick(); tick++ {
		require.Equal(t, m.Server.Game.given[e][tick], watcher.Game.given[m.On(watcher, e)][tick])
	}
}

func TestSharedInputFollowsTheEntityAndItsOwner(t *testing.T) {
	m := newRace(t, aethertest.Options{Clients: 3, Link: slowLink}, 0)
	watcher, ann, bob := m.Clients[0], m.Clients[1], m.Clients[2]
	cars := []ecs.Entity{car(m, ann), car(m, ann), car(m, ann), car(m, ann)}
	seen := func() (all []int8) {
		m.Run(time.Second)
		for _, e := range cars {
			all = append(all, watcher.Game.wheel.For(m.On(watcher, e)).X)
		}
		return all
	}
	ann.Game.wheel.Set(Wheel{X: 1})
	ann.Game.wheel.SetFor(m.On(ann, cars[2]), Wheel{X: 2})
	bob.Game.wheel.Set(Wheel{X: 3})
	assert.Equal(t, []int8{1, 1, 2, 1}, seen())
	for i, owner := range []aether.ClientID{bob.Net.ClientID(), 0, 99} {
		aether.Set(m.Server.Net, cars[i], components.NetworkOwner{Client: owner})
	}
	assert.Equal(t, []int8{3, 0, 0, 1}, seen())
}

func TestSharedInputsCostLittleAndNeverOverHalfTheBudget(t *testing.T) {
	m := newRace(t, aethertest.Options{Clients: 4, Link: slowLink}, 3)
	watcher := m.Player(m.Clients[0])
	for _, driver := range m.Clients {
		car(m, driver)
	}
	perSecond := func(every int) uint64 {
		for i, driver := range m.Clients {
			driver.Game.wheel.Sample(func(input *Wheel) { input.X = int8((int(driver.App.Tick()) + 5*i) / every % 3) })
		}
		m.Run(time.Second)
		before := watcher.Stats()
		m.Run(4 * time.Second)
		return (watcher.Stats().BytesSent - before.BytesSent - watcher.Stats().StateBytes + before.StateBytes) / 4
	}
	held, keys, frantic := perSecond(1<<20), perSecond(20), perSecond(1)
	t.Logf("bytes a second for three other players: %d held, %d at three changes a second, %d at sixty", held, keys, frantic)
	assert.Less(t, held, uint64(100))
	assert.Less(t, keys, uint64(1000))
	require.NoError(t, watcher.SetBudget(2000))
	assert.InDelta(t, 950, perSecond(1), 100)
}

func TestSharedAndDelayedInputsAllocateNothing(t *testing.T) {
	m := newRace(t, aethertest.Options{Clients: 2, Host: true}, 2, func(_ *aether.Plugin, g *racer) { g.given = nil })
	plain := testing.AllocsPerRun(200, func() { m.Step(1) })
	for _, driver := range append(m.Clients[:2:2], m.Server) {
		car(m, driver)
		driver.Game.wheel.Sample(func(input *Wheel) { input.X = int8(driver.App.Tick() / 4 % 3) })
	}
	m.Run(5 * time.Second)
	assert.LessOrEqual(t, testing.AllocsPerRun(200, func() { m.Step(1) }), plain)
}

func TestDelayedInputTakesEffectThatManyTicksLaterOnEverySide(t *testing.T) {
	for _, host := range []bool{false, true} {
		m := newRace(t, aethertest.Options{Clients: 1, Host: host, Link: slowLink}, 5)
		driver := m.Clients[0]
		if host {
			driver = m.Server
		}
		e := car(m, driver)
		at, corrected := driver.App.Tick()+10, driver.Net.Stats().Corrected
		driver.Game.wheel.Sample(func(input *Wheel) { input.Hop = driver.App.Tick() == at })
		m.Run(time.Second)
		assert.Equal(t, 5, driver.Net.InputDelay())
		assert.True(t, m.Server.Game.given[e][at+5].Hop)
		assert.True(t, driver.Game.given[m.On(driver, e)][at+5].Hop)
		assert.Equal(t, 1.0, m.Server.Game.position.Get(e).Y)
		assert.Equal(t, corrected, driver.Net.Stats().Corrected)
	}
}

func TestInputDelayFollowsTheRoundTripAndShortensThePrediction(t *testing.T) {
	m := newRace(t, aethertest.Options{Clients: 2}, 0)
	plain, delayed := m.Clients[0], m.Clients[1]
	require.NoError(t, delayed.Net.SetInputDelay(2, 8))
	for _, c := range []struct {
		latency time.Duration
		delay   float64
	}{{0, 2}, {40, 6}, {150, 8}, {25, 4}} {
		m.SetLink(sim.Link{Latency: c.latency * time.Millisecond})
		m.Run(8 * time.Second)
		assert.InDelta(t, c.delay, delayed.Net.InputDelay(), 1, c.latency)
		assert.GreaterOrEqual(t, delayed.Net.Stats().Lead, 1.0)
		if c.latency == 150 {
			assert.InDelta(t, 8, plain.Net.Stats().Lead-delayed.Net.Stats().Lead, 1)
		}
	}
}

func TestChangeOfInputDelayDropsAndDoublesNoPressAndMakesNoInputLate(t *testing.T) {
	for name, options := range map[string]aethertest.Options{
		"host": {Host: true}, "clean": {Clients: 1, Link: slowLink}, "awful": {Clients: 1, Link: awfulLink},
	} {
		for _, sampled := range []bool{false, true} {
			m := newRace(t, options, 0)
			driver := m.Server
			if !options.Host {
				driver = m.Clients[0]
			}
			e, random, hops := car(m, driver), rand.New(rand.NewPCG(3, 4)), 0
			press := func(input *Wheel) {
				if input.Hop = random.IntN(3) == 0; input.Hop {
					hops++
				}
			}
			if sampled {
				driver.Game.wheel.Sample(press)
			}
			missed, corrected := m.Player(driver).Stats().MissedInputs, driver.Net.Stats().Corrected
			for range 40 {
				delay := random.IntN(33) >> random.IntN(3)
				require.NoError(t, driver.Net.SetInputDelay(delay, delay))
				for range 1 + random.IntN(40) {
					// Two presses need a frame between them, since a frame may run no tick.
					if input := (Wheel{}); !sampled {
						press(&input)
						driver.Game.wheel.Set(input)
						driver.Game.wheel.Set(Wheel{})
					}
					m.Step(1)
				}
			}
			driver.Game.wheel.Sample(nil)
			m.Run(3 * time.Second)
			assert.EqualValues(t, hops, m.Server.Game.position.Get(e).Y, name)
			if name != "awful" {
				assert.Equal(t, missed, m.Player(driver).Stats().MissedInputs, name)
				assert.Equal(t, corrected, driver.Net.Stats().Corrected, name)
			}
		}
	}
}

func TestBadUseOfSharingAndDelayIsNamed(t *testing.T) {
	net := aether.NewClient(aether.Config{Logger: quiet})
	assert.ErrorContains(t, net.SetInputDelay(0, 200), "200 ticks is past the history")
	assert.ErrorContains(t, net.SetInputDelay(4, 2), "from 4 to 2")
	assert.ErrorContains(t, net.SetInputDelay(-1, 2), "from -1 to 2")
	aether.Message[Chat](net, aether.Unreliable, aether.Shared())
	aether.Input[Controls](net).Guess(func(*Controls, int) {})
	assert.ErrorContains(t, net.Err(), "Chat is not an input; remove Shared")
	assert.ErrorContains(t, net.Err(), "Controls has a Guess")
}
