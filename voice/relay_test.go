package voice_test

import (
	"math"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport/sim"
	"github.com/aethernet-go/aether/voice"
	"github.com/aethernet-go/aether/voice/internal/wire"
)

// tap returns a setup that keeps each frame that reaches a client.
func tap(t *testing.T, got map[*game][]wire.Frame) func(*aether.Plugin, *game) {
	return func(_ *aether.Plugin, g *game) {
		g.Frames().OnClient(func(data []byte) {
			frame, err := wire.Parse(data)
			require.NoError(t, err)
			got[g] = append(got[g], frame)
		})
	}
}

func TestASpeakerOutOfRangeCostsTheListenerNoBytes(t *testing.T) {
	bytesTo := func(x float64, talks bool) uint64 {
		r := newRig(t, aethertest.Options{Clients: 2}, voice.Config{})
		r.line(0, x)
		if talks {
			r.Clients[1].Game.say(hum)
		}
		r.Run(time.Second)
		return r.Clients[0].Net.Stats().BytesReceived
	}
	assert.Equal(t, bytesTo(31, false), bytesTo(31, true))
	assert.Greater(t, bytesTo(29, true), bytesTo(29, false)+2500)
}

func TestAForgedSenderAndPositionAreIgnored(t *testing.T) {
	got := map[*game][]wire.Frame{}
	r := newRig(t, aethertest.Options{Clients: 3}, voice.Config{}, tap(t, got))
	listener, forger, victim := r.Clients[0], r.Clients[1], r.Clients[2]
	r.line(0, 5, -5)
	forged := wire.Frame{Sender: id(victim), Located: true, Position: components.Vec3{X: -5}, Audio: make([]byte, plainSize)}
	require.NoError(t, forger.Game.Frames().Send(forged.Append(nil)))
	r.Step(5)
	require.Len(t, got[listener.Game], 1)
	assert.Equal(t, id(forger), got[listener.Game][0].Sender)
	assert.Equal(t, components.Vec3{X: 5}, got[listener.Game][0].Position)
	assert.Equal(t, []int{1}, r.heardBy(listener))
	assert.Empty(t, got[forger.Game], "a speaker gets no echo")
}

func TestAHiddenSpeakerIsHeardWithoutAPosition(t *testing.T) {
	for name, hide := range map[string]func(*rig, *bool){
		"hidden":       func(r *rig, _ *bool) { r.Player(r.Clients[0]).Hide(r.bodies[2]) },
		"by MayLocate": func(_ *rig, may *bool) { *may = false },
		"dormant":      func(r *rig, _ *bool) { r.pose(r.Clients[1]).Position.X = 20 },
	} {
		t.Run(name, func(t *testing.T) {
			got, may := map[*game][]wire.Frame{}, true
			config := voice.Config{MayLocate: func(c *aether.Client, _ ecs.Entity) bool { return may || c.ID() != 1 }}
			r := newRig(t, aethertest.Options{Clients: 3}, config, tap(t, got), func(_ *aether.Plugin, g *game) {
				g.transform.Locate(aether.Interest{Low: 10, KeepDormant: true}, func(t *components.Transform) components.Vec3 { return t.Position })
			})
			blind, speaker, sighted := r.Clients[0], r.Clients[1], r.Clients[2]
			r.line(0, 8, 14)
			hide(r, &may)
			r.Run(time.Second)
			r.talk(speaker)
			require.NotEmpty(t, got[blind.Game])
			for _, frame := range got[blind.Game] {
				require.False(t, frame.Located)
			}
			left, right := blind.Game.levels()
			assert.Positive(t, left)
			assert.InDelta(t, left, right, 1e-6)
			assert.Equal(t, r.pose(speaker).Position, r.voices(t, sighted)[id(speaker)].Position)
		})
	}
}

func TestARoomIsHeardAtAnyDistanceByItsMembersAlone(t *testing.T) {
	r := newRig(t, aethertest.Options{Clients: 3}, voice.Config{})
	speaker, mate, rival := r.Clients[0], r.Clients[1], r.Clients[2]
	r.line(0, 5000, 1)
	r.Player(speaker).JoinRoom(7)
	r.Player(mate).JoinRoom(7)
	speaker.Game.SetChannel(7)
	rival.Game.SetChannel(7)
	r.talk(speaker, rival)
	assert.Equal(t, []int{0}, r.heardBy(mate), "an outsider cannot speak into the room")
	assert.Empty(t, r.heardBy(rival))
	assert.Positive(t, r.Server.Game.RelayStats().Refused)
	left, right := mate.Game.levels()
	assert.InDelta(t, 0.2, left, 0.02)
	assert.InDelta(t, 0.2, right, 0.02)

	speaker.Game.SetChannel(voice.Nearby)
	r.Run(500 * time.Millisecond)
	assert.Empty(t, r.heardBy(mate))
	assert.Equal(t, []int{0}, r.heardBy(rival))
}

func TestTeamTalkDoesNotLeakWhenTheChannelChangesWithinATick(t *testing.T) {
	got := map[*game][]wire.Frame{}
	r := newRig(t, aethertest.Options{Clients: 2}, voice.Config{}, tap(t, got))
	speaker, rival := r.Clients[0], r.Clients[1]
	r.Player(speaker).JoinRoom(7)
	speaker.Game.Talk(true)
	for _, channel := range []voice.Channel{7, voice.Nearby} {
		speaker.Game.SetChannel(channel)
		require.NoError(t, speaker.Game.Capture(hum[:2*voice.FrameSamples]))
	}
	r.Step(5)
	require.NotEmpty(t, got[rival.Game])
	for _, frame := range got[rival.Game] {
		assert.Zero(t, frame.Channel)
	}
	assert.Empty(t, got[rival.Game][0].Previous)
}

func TestMuteIsOneWayAndBlockIsBoth(t *testing.T) {
	got := map[*game][]wire.Frame{}
	r := newRig(t, aethertest.Options{Clients: 3}, voice.Config{}, tap(t, got))
	me := r.Clients[0]
	require.NoError(t, me.Game.Mute(2, true))
	require.NoError(t, me.Game.Block(3, true))
	r.Step(3)
	r.talk(r.Clients...)
	assert.Empty(t, got[me.Game], "the server still sends them")
	assert.Equal(t, []int{0, 2}, r.heardBy(r.Clients[1]))
	assert.Equal(t, []int{1}, r.heardBy(r.Clients[2]))

	require.NoError(t, me.Game.Mute(2, false))
	require.NoError(t, me.Game.Block(3, false))
	r.Run(200 * time.Millisecond)
	assert.Equal(t, []int{1, 2}, r.heardBy(me))
}

func TestVoiceAndBlocksOutlastAResumeAndARejoin(t *testing.T) {
	r := newRig(t, aethertest.Options{Clients: 3}, voice.Config{})
	me := r.Clients[0]
	require.NoError(t, me.Game.Block(2, true))
	r.talk(me)
	rejoin := func() {
		require.NoError(t, me.Net.Disconnect())
		r.Until(func() bool { return r.Server.Net.Client(1) == nil })
		require.NoError(t, me.Net.Connect(""))
	}
	for _, interrupt := range []func(){me.Link.Cut, rejoin} {
		interrupt()
		r.Run(2 * time.Second)
		assert.Empty(t, r.heardBy(r.Clients[1]))
		assert.Equal(t, []int{0}, r.heardBy(r.Clients[2]))
		assert.Greater(t, r.Clients[2].Game.level(), 0.3)
	}
}

func TestThe257thMuteIsRefused(t *testing.T) {
	r := newRig(t, aethertest.Options{Clients: 2}, voice.Config{})
	me := r.Clients[0].Game
	for other := range aether.ClientID(256) {
		require.NoError(t, me.Mute(math.MaxUint64-other, true))
		require.NoError(t, me.Block(2+other, true))
	}
	require.ErrorContains(t, me.Mute(2, true), "256 players are muted")
	require.ErrorContains(t, me.Block(1000, true), "256 players are blocked")
	r.Step(3)
	r.talk(r.Clients[0])
	assert.Empty(t, r.heardBy(r.Clients[1]), "full lists must still reach the server")
}

func TestTheServerCanSilenceAPlayerOrApplyItsOwnRule(t *testing.T) {
	r := newRig(t, aethertest.Options{Clients: 3}, voice.Config{
		MayHear: func(listener, speaker *aether.Client, _ voice.Channel) bool {
			return listener.ID() != 2 || speaker.ID() != 3
		},
	})
	r.Server.Game.Silence(r.Player(r.Clients[0]), true)
	r.talk(r.Clients...)
	assert.Empty(t, r.heardBy(r.Clients[1]))
	assert.Equal(t, []int{1}, r.heardBy(r.Clients[2]))
	r.Server.Game.Silence(r.Player(r.Clients[0]), false)
	r.Step(10)
	assert.Equal(t, []int{0}, r.heardBy(r.Clients[1]))
}

func TestAListenerGetsOnlyTheNearestSpeakers(t *testing.T) {
	r := newRig(t, aethertest.Options{Clients: 5}, voice.Config{MaxSpeakers: 2})
	listener := r.Clients[0]
	r.line(0, 20, 4, 10, -9)
	r.talk(r.Clients[1:]...)
	assert.Equal(t, []int{2, 4}, r.heardBy(listener))
	r.line(0, 20, 4, 8.5, -9)
	assert.Equal(t, []int{2, 4}, r.heardBy(listener), "a small lead does not cut a speaker off")
	r.Clients[2].Game.Talk(false)
	r.Run(500 * time.Millisecond)
	assert.Equal(t, []int{3, 4}, r.heardBy(listener))
	require.NoError(t, r.Clients[4].Net.Disconnect())
	r.Run(500 * time.Millisecond)
	assert.Equal(t, []int{1, 3}, r.heardBy(listener))
}

func TestAShortBudgetDropsTheFarthestVoicesFirst(t *testing.T) {
	got := map[*game][]wire.Frame{}
	r := newRig(t, aethertest.Options{Clients: 5}, voice.Config{Budget: 8000}, tap(t, got))
	listener := r.Clients[0]
	r.line(0, 16, 8, 4, 2)
	r.talk(r.Clients[1:]...)
	clear(got)
	r.Run(2 * time.Second)
	frames, bytes := map[aether.ClientID]int{}, 0
	for _, frame := range got[listener.Game] {
		frames[frame.Sender]++
		bytes += len(frame.Append(nil))
	}
	assert.InDelta(t, 16000, bytes, 500)
	assert.InDelta(t, 100, frames[5], 1)
	assert.InDelta(t, 100, frames[4], 1)
	assert.Zero(t, frames[2])
}

func TestVoiceYieldsToStateOnAThinLink(t *testing.T) {
	r := newRig(t, aethertest.Options{Clients: 7}, voice.Config{})
	listener := r.Clients[0]
	r.line(0, 1, 2, 3, 4, 5, 6)
	listener.Link.SetLink(sim.Link{Latency: 20 * time.Millisecond, Bandwidth: 12_000}) // six voices take 21,000
	r.Server.App.AddFunc(aether.FixedUpdate, func(*ecs.World) { r.pose(r.Clients[1]).Position.Y = math.Sin(r.Server.App.Now().Seconds()) })
	r.talk(r.Clients[1:]...)
	r.Run(2 * time.Second)
	before := listener.Net.Stats()
	r.Run(5 * time.Second)
	after := listener.Net.Stats()
	t.Logf("%d snapshots, %d lost", after.Snapshots-before.Snapshots, after.Lost-before.Lost)
	assert.Less(t, after.Lost-before.Lost, uint64(15))
	assert.Greater(t, after.Snapshots-before.Snapshots, uint64(250))
	assert.Contains(t, r.heardBy(listener), 1)
}

func TestCongestionCutsVoiceToItsFloorUnlessStateIsUnlimited(t *testing.T) {
	forwarded := func(stateBudget int) uint64 {
		r := newRig(t, aethertest.Options{Clients: 4}, voice.Config{
			Budget:  8000,
			MayHear: func(listener, _ *aether.Client, _ voice.Channel) bool { return listener.ID() == 1 },
		})
		require.NoError(t, r.Player(r.Clients[0]).SetBudget(stateBudget))
		r.Clients[0].Link.SetLink(sim.Link{Latency: 20 * time.Millisecond, Bandwidth: 4000})
		r.Server.App.AddFunc(aether.FixedUpdate, func(*ecs.World) { r.pose(r.Clients[1]).Position.Y = math.Sin(r.Server.App.Now().Seconds()) })
		r.talk(r.Clients[1:]...)
		r.Run(3 * time.Second)
		before := r.Server.Game.RelayStats().Bytes
		r.Run(2 * time.Second)
		return (r.Server.Game.RelayStats().Bytes - before) / 2
	}
	assert.InDelta(t, 5000, forwarded(100_000), 200)
	assert.InDelta(t, 8000, forwarded(aether.Unlimited), 200)
}

func TestAFloodingSenderIsLimitedAndOthersAreStillHeard(t *testing.T) {
	for name, size := range map[string]int{"many frames": 10, "large frames": wire.MaxPacket} {
		t.Run(name, func(t *testing.T) {
			got := map[*game][]wire.Frame{}
			r := newRig(t, aethertest.Options{Clients: 3}, voice.Config{}, tap(t, got))
			listener, flooder := r.Clients[0], r.Clients[1]
			r.line(0, 1, 10)
			r.Clients[2].Game.say(hum)
			flood := wire.Frame{Audio: make([]byte, size), Previous: make([]byte, size)}
			for range 120 {
				for range 10 {
					flood.Sequence++
					require.NoError(t, flooder.Game.Frames().Send(flood.Append(nil)))
				}
				r.Step(1)
			}
			frames := map[aether.ClientID]int{}
			for _, frame := range got[listener.Game] {
				frames[frame.Sender]++
			}
			assert.LessOrEqual(t, frames[2], min(150, 30_000/(2*size)))
			assert.Greater(t, frames[3], 95)
			assert.Greater(t, r.Server.Game.RelayStats().Flooded, uint64(1000))
		})
	}
}

func TestMalformedFramesAreCountedAndGoNoFurther(t *testing.T) {
	r := newRig(t, aethertest.Options{Clients: 2}, voice.Config{})
	for _, data := range [][]byte{{}, {0xff, 0, 0, 0, 0}, make([]byte, 900)} {
		require.NoError(t, r.Clients[0].Game.Frames().Send(data))
		require.NoError(t, r.Server.Game.Frames().SendTo(r.Player(r.Clients[0]), data))
	}
	r.Step(5)
	assert.Equal(t, voice.RelayStats{Malformed: 3}, r.Server.Game.RelayStats())
	assert.Equal(t, voice.Stats{Malformed: 3}, r.Clients[0].Game.Stats())
}

func TestAHostSpeaksAndHearsLikeAnyPlayer(t *testing.T) {
	r := newRig(t, aethertest.Options{Clients: 1, Host: true}, voice.Config{})
	r.line(3)
	r.talk(r.Server, r.Clients[0])
	left, right := r.Server.Game.levels()
	assert.Greater(t, right, 2*left)
	left, right = r.Clients[0].Game.levels()
	assert.Greater(t, left, 2*right)
}

func TestAVoiceStaysWithItsBodyAndEndsWithIt(t *testing.T) {
	r := newRig(t, aethertest.Options{Clients: 2}, voice.Config{})
	listener, speaker := r.Clients[0], r.Clients[1]
	r.line(0, 3)
	r.talk(speaker)
	grenade := r.Player(speaker).Spawn(r.Server.Game.transform.ID())
	r.Server.Game.transform.Get(grenade).Position.X = -2
	r.Server.World.Add(r.bodies[2], ecs.ComponentID[components.Relevance](r.Server.World)) // it now comes later in a query
	assert.Equal(t, 3.0, r.voices(t, listener)[2].Position.X)

	r.Server.World.RemoveEntity(grenade)
	r.Server.World.RemoveEntity(r.bodies[2])
	r.Run(500 * time.Millisecond)
	assert.Empty(t, r.heardBy(listener))
}
