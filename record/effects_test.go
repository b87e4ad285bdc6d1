package record_test

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/record"
	"github.com/aethernet-go/aether/transport/sim"
)

func (g *game) playToEnd(t *testing.T, player *record.Player) {
	for g.step(t); !player.Ended(); {
		g.step(t)
		require.NoError(t, player.Err())
	}
}

func TestReplayShowsEachEffectOnceAtAnySpeed(t *testing.T) {
	take := film(t, 3, 200, often)
	require.Greater(t, len(take.bangs), 50)
	for _, speed := range []float64{0.4, 1, 16} {
		g, player := watch(t, take.file)
		require.NoError(t, player.SetSpeed(speed))
		g.playToEnd(t, player)
		assert.ElementsMatch(t, take.bangs, g.bangs, "at speed %v", speed)
	}
}

// countdown records an effect in each tick, whose power is the tick.
func countdown(t *testing.T, config aether.Config, recordClient bool) (file []byte, live []float64) {
	m := aethertest.New(t, aethertest.Options{Clients: 1, Config: config, Link: sim.Link{Latency: 30 * time.Millisecond}}, setup)
	m.Sync()
	g, recorded := m.Server.Game, m.Server.Net
	if recordClient {
		recorded = m.Clients[0].Net
	}
	m.Clients[0].Game.bang.OnPlay(func(b Bang) { live = append(live, b.Power) })
	var written bytes.Buffer
	recorder, err := record.Start(recorded, &written, often)
	require.NoError(t, err)
	for range 100 {
		require.NoError(t, g.bang.Play(ecs.Entity{}, Bang{Power: float64(g.app.Tick() + 1)}))
		m.Step(1)
	}
	m.Run(time.Second)
	require.NoError(t, recorder.Close())
	require.Len(t, live, 100)
	return written.Bytes(), live
}

func TestServersAndClientsRecordEffectsBetweenSentTicks(t *testing.T) {
	for _, recordClient := range []bool{false, true} {
		file, live := countdown(t, aether.Config{SendRate: 20}, recordClient)
		g, player := watch(t, file)
		var replayed []float64
		g.bang.OnPlay(func(b Bang) { replayed = append(replayed, b.Power) })
		g.playToEnd(t, player)
		assert.Equal(t, live, replayed)
	}
}

func TestSeekShowsNoEffectOfTheTimeThatItSkips(t *testing.T) {
	file, _ := countdown(t, aether.Config{}, false)
	g, player := watch(t, file)
	var shown []float64
	g.bang.OnPlay(func(b Bang) { shown = append(shown, b.Power) })
	for _, offset := range []aether.Tick{0, 70, 75, 20} {
		tick := player.Info().First + offset
		player.SeekTick(tick)
		shown = nil
		g.step(t)
		g.step(t)
		assert.Equal(t, []float64{float64(tick), float64(tick + 1)}, shown)
	}
}

func TestEffectNamesAnEntityThatComesOrGoesInItsTick(t *testing.T) {
	server := side(t, aether.RoleServer, setup)
	var file bytes.Buffer
	recorder, err := record.Start(server.net, &file, record.Config{})
	require.NoError(t, err)
	server.step(t)
	e := server.spawn(server.flag.ID())
	require.NoError(t, server.bang.Play(e, Bang{By: e}))
	server.step(t)
	id := server.net.ID(e)
	require.NoError(t, server.bang.Play(e, Bang{By: e}))
	server.world.RemoveEntity(e)
	server.step(t)
	require.NoError(t, recorder.Close())

	g, player := watch(t, file.Bytes())
	var named []aether.NetworkID
	g.bang.OnPlay(func(b Bang) { named = append(named, g.net.ID(b.By)) })
	g.playToEnd(t, player)
	assert.Equal(t, []aether.NetworkID{id, id}, named)
}

func TestEffectsPlayAfterTheirTypeHasChangedOrGone(t *testing.T) {
	type Louder struct {
		Colour uint8
		Power  uint16
	}
	file, live := countdown(t, aether.Config{}, false)
	var powers []float64
	for _, name := range []string{"Bang", "Other"} {
		g := side(t, aether.RoleClient, func(app *aether.App, net *aether.Plugin) *game {
			aether.Effect[Louder](net, aether.Name(name)).OnPlay(func(l Louder) { powers = append(powers, float64(l.Power)) })
			return &game{app: app, net: net}
		})
		player, err := record.Play(g.net, bytes.NewReader(file))
		require.NoError(t, err)
		g.playToEnd(t, player)
	}
	assert.Equal(t, live, powers)
}

func TestAFrameHolds16MiBOfEffects(t *testing.T) {
	server := side(t, aether.RoleServer, setup)
	var file bytes.Buffer
	recorder, err := record.Start(server.net, &file, record.Config{})
	require.NoError(t, err)
	for _, played := range []int{70, 1} {
		for range played {
			require.NoError(t, server.bang.Play(ecs.Entity{}, Bang{Items: []Item{{Label: strings.Repeat("x", 256<<10)}}}))
		}
		server.step(t)
	}
	require.NoError(t, recorder.Close())

	reader, err := record.Open(bytes.NewReader(file.Bytes()))
	require.NoError(t, err)
	for _, kept := range []int{63, 1} {
		frame, err := reader.Next()
		require.NoError(t, err)
		assert.Equal(t, kept, len(frame.Effects))
	}
	_, err = reader.Next()
	assert.ErrorIs(t, err, io.EOF)
}
