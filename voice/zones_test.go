package voice_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport/sim"
	"github.com/aethernet-go/aether/voice"
)

type badge struct{ Faction int8 }

// realm is zones of 100 units in a row. The first two meet at zero.
type realm struct {
	*aethertest.World[*game]
	t      *testing.T
	bodies map[aether.ClientID]aether.NetworkID
	badges map[*aether.Plugin]*aether.Joins[badge]
}

func newRealm(t *testing.T, sight float64, options aethertest.WorldOptions, config voice.Config, xs ...float64) *realm {
	r := &realm{t: t, bodies: map[aether.ClientID]aether.NetworkID{}, badges: map[*aether.Plugin]*aether.Joins[badge]{}}
	options.Map = aether.ZoneMap{Origin: components.Vec3{X: -100}, Cell: 100, Columns: 3, Rows: 1}
	r.World = aethertest.NewWorld(t, options, func(app *aether.App, net *aether.Plugin, _ bool) *game {
		g := newGame(t, app, net, config)
		g.transform.Locate(aether.Interest{Low: sight}, func(at *components.Transform) components.Vec3 { return at.Position })
		r.badges[net] = aether.Join[badge](net)
		r.badges[net].Set(badge{int8(net.ClientID() % 2)})
		net.OnJoin(func(player *aether.Client) {
			e := player.Spawn(g.transform.ID())
			g.transform.Get(e).Position.X, r.bodies[player.ID()] = xs[player.ID()-1], net.ID(e)
		})
		return g
	})
	r.Step(10)
	for _, x := range xs {
		r.Join(int(x+100) / 100)
	}
	r.Run(time.Second)
	return r
}

// home returns the zone that has a client's player, and the player there.
func (r *realm) home(n *node) (*node, *aether.Client) {
	for _, zone := range r.Zones {
		if player := zone.Net.Client(id(n)); player != nil {
			return zone, player
		}
	}
	return nil, nil
}

// walk moves some bodies along the row, for a second.
func (r *realm) walk(distance float64, walkers ...*node) {
	for range 60 {
		for _, n := range walkers {
			if zone, e := r.Find(r.bodies[id(n)]); zone != nil {
				zone.Game.transform.Get(e).Position.X += distance / 60
			}
		}
		r.Step(1)
	}
}

// listeners returns the numbers of the clients who hear a speaker, who is left humming.
func (r *realm) listeners(speaker *node) (heard []int) {
	speaker.Game.say(hum)
	r.Run(600 * time.Millisecond)
	for i, n := range r.Clients {
		if n != speaker && n.Game.Speaking(id(speaker)) {
			heard = append(heard, i)
		}
	}
	return heard
}

// voice returns how a listener's engine is told of a speaker.
func (r *realm) voice(listener *node) (speaker voice.Speaker) {
	listener.Game.ownEngine = true
	r.Step(3)
	require.NoError(r.t, listener.Game.Voices(480, func(s voice.Speaker, _ []float32) { speaker = s }))
	listener.Game.ownEngine = false
	return speaker
}

func TestAVoiceCrossesABorderFromWhereTheGhostIs(t *testing.T) {
	r := newRealm(t, 40, aethertest.WorldOptions{}, voice.Config{}, 18, -10, -13, 40)
	speaker, listener := r.Clients[0], r.Clients[1]
	assert.Equal(t, []int{1, 3}, r.listeners(speaker))
	left, right := listener.Game.levels()
	assert.Greater(t, right, 2*left)
	assert.Equal(t, voice.Speaker{ID: id(speaker), Position: components.Vec3{X: 18}, Located: true}, r.voice(listener))
	assert.Zero(t, r.Zones[2].Game.RelayStats().Accepted, "a zone that is out of range gets nothing")

	zone, player := r.home(listener)
	player.Hide(zone.Net.Entity(r.bodies[id(speaker)]))
	r.Step(10)
	assert.Equal(t, voice.Speaker{ID: id(speaker)}, r.voice(listener))
}

func TestAVoiceCarriesFurtherThanZonesSee(t *testing.T) {
	r := newRealm(t, 10, aethertest.WorldOptions{}, voice.Config{Range: 60}, 50, -5, -15)
	assert.Equal(t, []int{1}, r.listeners(r.Clients[0]))
	assert.Equal(t, voice.Speaker{ID: 1}, r.voice(r.Clients[1]))
}

func TestARoomIsHeardInEveryZone(t *testing.T) {
	r := newRealm(t, 40, aethertest.WorldOptions{}, voice.Config{}, -90, 190, 50, -89)
	r.Clients[0].Game.SetChannel(7)
	for _, n := range r.Clients[1:3] {
		_, player := r.home(n)
		player.JoinRoom(7)
	}
	assert.Empty(t, r.listeners(r.Clients[0]), "only a member may speak into it")
	_, player := r.home(r.Clients[0])
	player.JoinRoom(7)
	assert.Equal(t, []int{1, 2}, r.listeners(r.Clients[0]))
	assert.Equal(t, voice.Speaker{ID: 1, Channel: 7}, r.voice(r.Clients[1]))
}

func TestRangeEndsAtAnInstanceAcrossABorder(t *testing.T) {
	r := newRealm(t, 40, aethertest.WorldOptions{}, voice.Config{}, 20, -5, -6)
	for _, zone := range r.Zones {
		require.NoError(t, zone.Net.SetInstance(4, true))
	}
	for _, n := range r.Clients[:2] {
		zone, player := r.home(n)
		player.JoinRoom(4)
		aether.Set(zone.Net, zone.Net.Entity(r.bodies[id(n)]), components.Relevance{Room: 4})
	}
	assert.Equal(t, []int{1}, r.listeners(r.Clients[0]))
}

func TestTheGamesRuleKnowsASpeakerInAnotherZone(t *testing.T) {
	var r *realm
	r = newRealm(t, 40, aethertest.WorldOptions{}, voice.Config{MayHear: func(listener, speaker *aether.Client, _ voice.Channel) bool {
		zone, _ := r.home(r.Clients[listener.ID()-1])
		return r.badges[zone.Net].Of(speaker) == r.badges[zone.Net].Of(listener) && speaker.State() == aether.Connected && !speaker.InRoom(9)
	}}, 20, -5, -6)
	assert.Equal(t, []int{2}, r.listeners(r.Clients[0]))
	_, player := r.home(r.Clients[0])
	player.JoinRoom(9)
	assert.Empty(t, r.listeners(r.Clients[0]))
}

func TestSilenceMutesAndBlocksHoldAcrossABorderAndMoveAlong(t *testing.T) {
	r := newRealm(t, 40, aethertest.WorldOptions{Link: sim.Link{Latency: 40 * time.Millisecond}, SaveEvery: time.Second}, voice.Config{}, -5, 5, 6, 7, -6)
	speaker, muter, blocked, silenced := r.Clients[0], r.Clients[1], r.Clients[2], r.Clients[4]
	require.NoError(t, muter.Game.Mute(id(speaker), true))
	require.NoError(t, speaker.Game.Block(id(blocked), true))
	zone, player := r.home(silenced)
	zone.Game.Silence(player, true)
	r.Step(10)
	silenced.Game.say(hum)
	check := func() {
		t.Helper()
		assert.Equal(t, []int{3, 4}, r.listeners(speaker))
		assert.Empty(t, r.listeners(silenced))
	}
	check()
	r.walk(12, speaker, silenced)
	r.walk(-12, muter, blocked)
	require.Equal(t, 2, r.Zones[0].Net.Zone().Stats().Players)
	check()
	// A client drops a muted voice by itself, so only the zone's count tells.
	forwarded := r.Zones[0].Game.RelayStats().Forwarded
	r.Restart(1)
	r.Run(2 * time.Second)
	check()

	assert.Zero(t, blocked.Game.Stats(), "not one frame got through on the way")
	assert.Equal(t, forwarded, r.Zones[0].Game.RelayStats().Forwarded)
	zone, player = r.home(silenced)
	zone.Game.Silence(player, false)
	assert.Equal(t, []int{0, 1, 2, 3}, r.listeners(silenced))
}

func TestAHandOverLeavesNoGapAndNoDoubledFrame(t *testing.T) {
	for _, walkers := range [][]int{{0}, {1}, {2}, {0, 1}} {
		for _, rate := range []int{60, 20} {
			t.Run(fmt.Sprint(walkers, rate), func(t *testing.T) {
				options := aethertest.WorldOptions{Link: sim.Link{Latency: 40 * time.Millisecond}, Config: aether.Config{SendRate: rate}}
				r := newRealm(t, 40, options, voice.Config{}, -5, -5.3, 5)
				r.Route = func(int, int) time.Duration { return 5 * time.Millisecond }
				var moving []*node
				for _, i := range walkers {
					moving = append(moving, r.Clients[i])
				}
				speaker, way := r.Clients[0], 10.0
				if walkers[0] == 2 {
					way = -way
				}
				speaker.Game.say(hum)
				for range 6 {
					r.walk(way, moving...)
					r.Step(7)
					way = -way
				}
				speaker.Game.Talk(false)
				r.Run(time.Second)

				require.EqualValues(t, 6*len(walkers), r.Zones[0].Net.Zone().Stats().Arrivals+r.Zones[1].Net.Zone().Stats().Arrivals)
				for _, listener := range r.Clients[1:] {
					stats := listener.Game.Stats()
					assert.Equal(t, voice.Stats{Received: speaker.Game.Stats().Sent - 1, Delay: stats.Delay}, stats)
				}
			})
		}
	}
}
