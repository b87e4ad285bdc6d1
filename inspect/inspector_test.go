package inspect

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/transport/sim"
)

var unlisted = Config{NoListen: true}

func TestHealthyGameHasNoFindings(t *testing.T) {
	m := play(t, faults{}, unlisted, 1)
	m.Clients[0].Game.controls.Set(Controls{Right: true})
	assert.Empty(t, watch(t, m, m.Server).Findings)
	assert.Empty(t, watch(t, m, m.Clients[0]).Findings)
}

func TestBitsByFieldAndHeadersAddUpToWhatTheClientReceived(t *testing.T) {
	m := play(t, faults{noise: true}, unlisted, 1)
	client := m.Clients[0]
	m.SetLink(sim.Link{})
	m.Run(time.Second)
	ask(t, m, m.Server, "")
	before := client.Net.Stats().BytesReceived
	m.Step(119)
	b := ask(t, m, m.Server, "").Bytes

	bits := b.HeaderBits + b.MessageBits
	for _, field := range b.Fields {
		bits += field.Bits
	}
	// The inspector reads a frame before its snapshot leaves, so the two windows are one snapshot apart.
	assert.InEpsilon(t, 8*(client.Net.Stats().BytesReceived-before), bits, 0.002)
	assert.Equal(t, 8*b.Sent, bits)
	// Headers are what the fields leave over, so the fields are also held against their entropy.
	assert.Equal(t, "Heat", b.Fields[0].Field)
	assert.InDelta(t, 58, float64(b.Fields[0].Bits)/(120*30), 8, "bits for each random float64")
	assert.Less(t, b.HeaderBits, bits/4)
}

func TestClientOnlyForceIsNamedWithItsSystem(t *testing.T) {
	m := play(t, faults{wind: true}, unlisted, 1)
	r := watch(t, m, m.Clients[0])
	require.Len(t, r.Findings, 1)
	assert.Equal(t, "Position.Y", r.Findings[0].Subject)
	assert.Contains(t, r.Findings[0].Advice, "System wind changed Position.Y")
	assert.Equal(t, r.Corrections[0].Entity, r.Entity.ID)
	assert.True(t, slices.ContainsFunc(r.Systems, func(s systemTime) bool { return s.Name == "move" && s.Replay }))
}

func TestCorrectionsFromBeforeThePageOpenedAreListedUpToALimit(t *testing.T) {
	m := play(t, faults{wind: true}, unlisted, 1)
	m.Run(40 * time.Second)
	r := ask(t, m, m.Clients[0], "")
	require.Len(t, r.Corrections, maxCorrections)
	assert.Greater(t, r.Corrections[0].Tick, r.Corrections[1].Tick)
	assert.Less(t, r.Tick-r.Corrections[0].Tick, aether.Tick(20))
	assert.Contains(t, r.Findings[0].Advice, "always errs the same way")
}

func TestLateInputIsBlamed(t *testing.T) {
	m := play(t, faults{}, unlisted, 1)
	client := m.Clients[0]
	client.Game.controls.Sample(func(c *Controls) { c.Right = client.App.Tick()%2 == 0 })
	m.SetLink(sim.Link{Latency: 200 * time.Millisecond})
	r := watch(t, m, client)
	require.NotEmpty(t, r.Findings)
	assert.Contains(t, r.Findings[0].Advice, "too late")
}

func TestDivergenceNamesSystemAndField(t *testing.T) {
	m := play(t, faults{hiddenState: true}, unlisted, 1)
	found := watch(t, m, m.Clients[0]).Findings[0]
	assert.Equal(t, []string{"determinism", "Position.Y"}, []string{found.Kind, found.Subject})
	assert.Contains(t, found.Fact, "system move")
}

func TestOftenClampedFieldIsPointedOut(t *testing.T) {
	m := play(t, faults{overflow: true}, unlisted, 1)
	found := watch(t, m, m.Server).Findings
	require.Len(t, found, 1)
	assert.Equal(t, []string{"clamp", "Engine.Fuel"}, []string{found[0].Kind, found[0].Subject})
}

func TestPlayerShortOfBudgetIsPointedOut(t *testing.T) {
	m := play(t, faults{noise: true}, unlisted, 1)
	require.NoError(t, m.Player(m.Clients[0]).SetBudget(2000))
	assert.True(t, slices.ContainsFunc(watch(t, m, m.Server).Findings, func(f finding) bool { return f.Kind == "budget" && f.Subject == "Player 1" }))
}

func TestEntityIsExplainedForTheChosenPlayer(t *testing.T) {
	m := play(t, faults{}, unlisted, 2)
	e := m.Player(m.Clients[0]).Spawn(m.Server.Game.position.ID())
	m.Server.Game.position.Get(e).X = 1.5
	m.Player(m.Clients[1]).Hide(e)
	m.Run(time.Second)
	id := m.Server.Net.ID(e).String()

	owner := ask(t, m, m.Server, "player=1&entity="+id).Entity
	assert.Equal(t, aether.ClientID(1), owner.Owner)
	assert.Equal(t, "critical", owner.Sight.Bucket)
	assert.Contains(t, owner.Other, aether.Value{Field: "Position.X", Text: "1.5"})

	other := ask(t, m, m.Server, "player=2&entity="+id).Entity
	assert.False(t, other.Sight.Visible)
	assert.Equal(t, m.Player(m.Clients[1]).Explain(e).Why, other.Sight.Why)
	assert.Empty(t, other.Other)

	type Mana struct{ Points int }
	assert.Empty(t, other.Unregistered)
	aether.Set(m.Server.Net, e, Mana{})
	assert.Equal(t, []string{"Mana"}, ask(t, m, m.Server, "entity="+id).Entity.Unregistered)

	m.Server.Game.position.Get(e).X = math.NaN()
	assert.NotNil(t, ask(t, m, m.Server, "player=2&entity="+id).Entity)
	m.Server.World.RemoveEntity(e)
	assert.Nil(t, ask(t, m, m.Server, "entity="+id).Entity)
	assert.Nil(t, ask(t, m, m.Server, "player=99&entity=7:16777215.9").Entity)
}

func TestListsComeInPages(t *testing.T) {
	m := play(t, faults{}, unlisted, pageSize+1)
	first, last := ask(t, m, m.Server, ""), ask(t, m, m.Server, "firstPlayer=25&firstEntity=1000000")
	assert.Len(t, first.Players.Items, pageSize)
	assert.Len(t, first.Entities.Items, pageSize)
	assert.Len(t, last.Players.Items, 1)
	assert.Len(t, last.Entities.Items, (30+pageSize+1)%pageSize)
}

func TestMeasuringStopsWhenThePageCloses(t *testing.T) {
	m := play(t, faults{}, unlisted, maxMeters+1)
	counted := func() (n int) {
		for player := range m.Server.Net.Clients() {
			if player.Bandwidth().Bytes > 0 {
				n++
			}
		}
		return n
	}
	assert.Zero(t, counted())
	own := m.Player(m.Clients[0])
	own.CountBits(true)
	m.Step(10)
	for i := range maxMeters + 1 {
		assert.Equal(t, i < maxMeters, ask(t, m, m.Server, fmt.Sprint("player=", i+1)).Bytes != nil)
	}
	m.Step(10)
	assert.Equal(t, maxMeters, counted())

	m.Run(lease + time.Second)
	assert.Equal(t, 1, counted(), "the game's own count goes on")
	in := m.Server.Game.Inspector
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		in.before(aether.SystemInfo{})
		in.update(nil)
		in.after(aether.SystemInfo{})
	}))
	assert.Empty(t, in.timer.totals)
}

func TestMisuseIsRefused(t *testing.T) {
	for want, add := range map[string]func(*aether.App, *aether.Plugin){
		"not in this app": func(app *aether.App, _ *aether.Plugin) { app.AddPlugin(New(nil, unlisted)) },
		"keep one":        func(app *aether.App, net *aether.Plugin) { app.AddPlugin(New(net, Config{Addr: ":0", NoListen: true})) },
		"not a host name": func(app *aether.App, net *aether.Plugin) {
			app.AddPlugin(New(net, Config{Hosts: []string{"http://a"}}))
		},
		"inspect.Config.Addr": func(app *aether.App, net *aether.Plugin) { app.AddPlugin(New(net, Config{Addr: "127.0.0.1"})) },
		"added twice": func(app *aether.App, net *aether.Plugin) {
			in := New(net, unlisted)
			app.AddPlugin(in)
			app.AddPlugin(in)
		},
	} {
		world := ecs.NewWorld()
		app, net := aether.NewApp(&world), aether.NewSinglePlayer(aether.Config{})
		app.AddPlugin(net)
		add(app, net)
		assert.ErrorContains(t, app.Start(), want)
		app.Close()
	}
}

func TestHostIsInspectedWhilePlayersComeAndGo(t *testing.T) {
	m := aethertest.New(t, aethertest.Options{Host: true}, func(app *aether.App, net *aether.Plugin) *game {
		g := &game{Inspector: New(net, unlisted), position: aether.Replicate[Position](net)}
		app.AddPlugin(g.Inspector)
		net.OnJoin(func(player *aether.Client) { player.Spawn(g.position.ID()) })
		return g
	})
	assert.Equal(t, aethertest.HostID, watch(t, m, m.Server).Entity.Owner)
	assert.Equal(t, aethertest.HostID, ask(t, m, m.Server, fmt.Sprint("player=", aethertest.HostID)).Chosen)

	guest := m.Join()
	assert.Empty(t, ask(t, m, guest, "").Entities.Items)
	m.Sync()
	assert.Equal(t, guest.Net.ClientID(), watch(t, m, m.Server).Chosen)
	m.Player(guest).Kick("")
	m.Run(2 * lease)
	assert.Len(t, ask(t, m, m.Server, "player=1").Players.Items, 1)
	assert.Equal(t, "Disconnected", ask(t, m, guest, "").Link.State)
}
