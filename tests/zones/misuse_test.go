package zones

import (
	"strings"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
)

// bench is a host of zones, for what aethertest does not let a test get wrong.
type bench struct {
	t           testing.TB
	network     *local.Transport
	now         time.Duration
	zones       map[int]*benched
	checkpoints map[int][]byte
	clients     []*aether.App
	joined      aether.ClientID
	// tap sees each packet.
	tap   func(from, to int, packet []byte)
	token []byte
}

type benched struct {
	*bench
	*aether.Zone
	app *aether.App
	net *aether.Plugin
}

func newBench(t testing.TB) *bench {
	return &bench{t: t, network: local.New(), now: time.Hour, zones: map[int]*benched{}, checkpoints: map[int][]byte{}}
}

func (b *bench) side(role aether.Role, addr string) (*aether.App, *aether.Plugin) {
	config, world := quiet(), ecs.NewWorld()
	config.Transports, config.BindAddr, config.ServerAddr = []transport.Transport{b.network}, addr, addr
	config.ClientID, config.Workers = b.joined, 1
	app, net := aether.NewApp(&world), aether.New(role, config)
	app.AddPlugin(net)
	b.t.Cleanup(app.Close)
	return app, net
}

func (b *bench) add(layout aether.ZoneMap, number int) *benched {
	z := &benched{bench: b}
	z.app, z.net = b.side(aether.RoleServer, strings.Repeat("z", number+1))
	var err error
	z.Zone, err = aether.NewZone(z.net, aether.ZoneConfig{Map: layout, Number: number, Host: z, Checkpoint: b.checkpoints[number]})
	require.NoError(b.t, err)
	b.zones[number] = z
	return z
}

func (b *bench) join(zone int) (*aether.App, *aether.Plugin) {
	b.joined++
	app, net := b.side(aether.RoleClient, strings.Repeat("z", zone+1))
	b.clients = append(b.clients, app)
	return app, net
}

func (b *bench) step(ticks int) error {
	for range ticks {
		b.now += time.Second / 60
		for number := range 2 {
			if z := b.zones[number]; z != nil {
				if err := z.Update(b.now); err != nil {
					return err
				}
			}
		}
		for _, app := range b.clients {
			require.NoError(b.t, app.Update(time.Second/60))
		}
	}
	return nil
}

func (z *benched) Send(to int, packet []byte) {
	packet = append([]byte(nil), packet...)
	if z.tap != nil {
		z.tap(z.Number(), to, packet)
	}
	if other := z.zones[to]; other != nil {
		other.Receive(packet)
	}
}

func (z *benched) Store(checkpoint []byte, stored func()) {
	z.checkpoints[z.Number()] = checkpoint
	stored()
}

func (z *benched) Pass(aether.ClientID) (string, []byte) { return z.net.Addr(), z.token }
func (*benched) Admits(aether.ClientID) bool             { return true }

func (z *benched) play() *game {
	return (&journal{start: Position{-30, -30}}).setup(z.app, z.net, false)
}

func twoZones() aether.ZoneMap {
	return aether.ZoneMap{Origin: components.Vec3{X: -cell, Y: -cell}, Cell: cell, Columns: 2, Rows: 1}
}

func TestAMistakeInAMapIsNamed(t *testing.T) {
	for want, layout := range map[string]aether.ZoneMap{
		"set Cell, Columns and Rows": {},
		"from 1 to 1048576 cells":    {Cell: 1, Columns: 1025, Rows: 1024, Zones: 2},
		"no more than 1024":          {Cell: 1, Columns: 1024, Rows: 1, Spares: 1},
		"has 5 zones":                {Cell: 1, Columns: 2, Rows: 2, Zones: 5},
		"keep Hysteresis below Cell": {Cell: 1, Columns: 2, Rows: 2, Hysteresis: 1},
		"to zone 4; return 0 to 3":   {Cell: 1, Columns: 2, Rows: 2, Owner: func(int, int) int { return 4 }},
	} {
		assert.ErrorContains(t, layout.Validate(), want)
	}
	assert.NoError(t, aether.ZoneMap{Cell: 1, Columns: 1024, Rows: 1024, Zones: 1024}.Validate())
}

func TestAMisusedZoneStopsWithTheFix(t *testing.T) {
	for want, misuse := range map[string]func(*benched){
		"call Locate": func(*benched) {},
		"at least a quarter": func(z *benched) {
			aether.Replicate[Position](z.net).Locate(aether.Interest{Low: 4 * cell}, func(*Position) components.Vec3 { return components.Vec3{} })
		},
		"Cooldown was registered after the app started": func(z *benched) {
			z.play()
			require.NoError(t, z.step(2))
			aether.Mail[Cooldown](z.net)
		},
		"Paw was registered after the app started": func(z *benched) {
			z.play()
			require.NoError(t, z.step(2))
			aether.Carry[Paw](z.net)
		},
		"Who was registered after the app started": func(z *benched) {
			z.play()
			require.NoError(t, z.step(2))
			aether.PerPlayer[Who](z.net)
		},
		"registered as mail twice":     func(z *benched) { z.play(); aether.Mail[Hit](z.net) },
		"carried twice":                func(z *benched) { z.play(); aether.Carry[Mind](z.net) },
		"remove its Carry":             func(z *benched) { z.play(); aether.Carry[Tally](z.net) },
		`aether.Tag("Cache", "-")`:     func(z *benched) { z.play(); aether.Replicate[Hunter](z.net); aether.Carry[Hunter](z.net) },
		"registered for players twice": func(z *benched) { z.play(); aether.PerPlayer[Who](z.net); aether.PerPlayer[Who](z.net) },
		"register it as Unreliable":    func(z *benched) { z.play().counts.OnSpread(func(*aether.Client, Count) {}) },
		"call Zone.Update in place":    func(z *benched) { z.play(); _ = z.app.Update(time.Second / 30) },
		"set it before the app starts": func(z *benched) {
			z.play()
			require.NoError(t, z.step(2))
			require.NoError(t, z.app.SetTickRate(30))
		},
		"despawn its entities instead": func(z *benched) {
			z.play()
			require.NoError(t, z.step(2))
			z.app.World().Reset()
		},
		"ZoneHost.Pass gave": func(z *benched) {
			z.play()
			z.token = make([]byte, 1<<16)
			app, net := z.join(0)
			new(journal).setup(app, net, false)
		},
	} {
		t.Run(want, func(t *testing.T) {
			z := newBench(t).add(twoZones(), 0)
			misuse(z)
			assert.ErrorContains(t, z.step(10), want)
		})
	}
}

func TestOnlyADedicatedServerThatHasNotStartedBecomesAZone(t *testing.T) {
	b := newBench(t)
	config := aether.ZoneConfig{Map: twoZones(), Host: &benched{bench: b}}
	refusal := func(net *aether.Plugin, config aether.ZoneConfig) error {
		_, err := aether.NewZone(net, config)
		return err
	}
	_, client := b.side(aether.RoleClient, "client")
	assert.ErrorContains(t, refusal(client, config), "a zone is a dedicated server")
	assert.ErrorContains(t, refusal(b.add(twoZones(), 0).net, config), "call NewZone once")
	app, net := b.side(aether.RoleServer, "server")
	assert.ErrorContains(t, refusal(net, aether.ZoneConfig{Map: twoZones()}), "needs a Host")
	assert.ErrorContains(t, refusal(net, aether.ZoneConfig{Map: twoZones(), Number: 2}), "there is no zone 2")

	new(journal).setup(app, net, false)
	require.NoError(t, net.SetPaused(true))
	require.NoError(t, refusal(net, config))
	assert.ErrorContains(t, app.Start(), "a zone cannot pause")
}

func TestAZoneWithAnotherMapIsReportedAndAWall(t *testing.T) {
	for name, change := range map[string]func(*aether.ZoneMap){
		"cell":   func(m *aether.ZoneMap) { m.Cell++ },
		"origin": func(m *aether.ZoneMap) { m.Origin.X++ },
		"plane":  func(m *aether.ZoneMap) { m.UseZ, m.Origin.Z = true, m.Origin.Y },
		"owners": func(m *aether.ZoneMap) { m.Owner = func(column, _ int) int { return 1 - column } },
		"zones":  func(m *aether.ZoneMap) { m.Spares++ },
	} {
		t.Run(name, func(t *testing.T) {
			b, other := newBench(t), twoZones()
			change(&other)
			west := b.add(twoZones(), 0).play()
			b.add(other, 1).play()
			require.NoError(t, b.step(10))
			require.Len(t, west.errs, 1)
			assert.ErrorContains(t, west.errs[0], "zone 1: it has other types, another tick rate or another map")
			assert.False(t, b.zones[0].Up(1))
		})
	}
}

func TestWhatAZoneOrItsClientCannotDoIsRefused(t *testing.T) {
	config, lines := logged()
	shouts, values, unheard := map[*aether.Plugin]*aether.Messages[Paw]{}, map[*aether.Plugin]*aether.PlayerValues[Paw]{}, map[*aether.Plugin]*aether.Mailbox[Paw]{}
	w := newWorldWith(t, aethertest.WorldOptions{Config: config}, func(net *aether.Plugin) {
		shouts[net], values[net], unheard[net] = aether.Message[Paw](net, aether.Unreliable), aether.PerPlayer[Paw](net), aether.Mail[Paw](net)
	})
	client, _ := w.player(0, Position{-50, -50})
	west, player := w.Zones[0].Net, w.Zones[0].Net.Client(1)
	assert.ErrorContains(t, west.SetPaused(true), "a zone cannot pause")
	assert.ErrorContains(t, west.ChangeLevel("cave"), "has one level")
	assert.ErrorContains(t, west.Zone().GiveCells(0), "name another zone")
	assert.ErrorContains(t, west.Zone().GiveCells(4), "name another zone")
	assert.ErrorContains(t, west.FollowZone("there", nil), "only a client")
	assert.ErrorContains(t, shouts[west].Spread(player, ecs.Entity{}, 0, Paw{}), "call its OnSpread")
	assert.ErrorIs(t, values[w.Zones[1].Net].Set(player, Paw{}), aether.ErrNotConnected)
	require.NoError(t, unheard[west].SendAll(Paw{}))
	w.Step(1)
	assert.Contains(t, lines()[0], "call its OnReceive")

	assert.ErrorContains(t, client.Game.hits.Send(client.Game.avatar, Hit{}), "only a server")
	assert.ErrorContains(t, client.Game.hits.SendAll(Hit{}), "only a server")
	assert.ErrorContains(t, shouts[client.Net].Spread(nil, ecs.Entity{}, 0, Paw{}), "this side cannot send that")
	assert.ErrorContains(t, client.Net.FollowZone("there", nil), "has not lost its zone")
	assert.PanicsWithValue(t, "aether: Zone.Holds was called on a client, or on a server that is no zone; first check that Plugin.Zone is not nil",
		func() { client.Net.Zone().Holds(components.Vec3{}) })
}
