//go:build !js

package inspect

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
)

// browser is one connection to an inspector, which has asked for the page.
type browser struct{ net.Conn }

func visit(t *testing.T, in *Inspector, header string) browser {
	socket, err := net.Dial("tcp", strings.Trim(strings.TrimPrefix(in.URL(), "http:"), "/"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	_, _ = io.WriteString(socket, "HEAD / HTTP/1.1\r\nHost: localhost\r\nX: "+header+"\r\n\r\n") // A refusal may come first.
	return browser{socket}
}

func (b browser) status(within time.Duration) (string, error) {
	_ = b.SetReadDeadline(time.Now().Add(within))
	return bufio.NewReader(b).ReadString('\n')
}

func (b browser) expect(t *testing.T, want string) {
	t.Helper()
	status, err := b.status(time.Minute)
	require.NoError(t, err)
	require.Contains(t, status, want)
}

func TestThe65thConnectionWaitsForAFreePlace(t *testing.T) {
	in := play(t, faults{}, Config{Addr: "127.0.0.1:0"}, 0).Server.Game.Inspector
	var last browser
	for range 64 {
		last = visit(t, in, "")
		last.expect(t, "200")
	}
	waiting := visit(t, in, "")
	_, err := waiting.status(100 * time.Millisecond)
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)
	require.NoError(t, last.Close())
	waiting.expect(t, "200")
}

func TestRequestWithHugeHeadersIsRefused(t *testing.T) {
	in := play(t, faults{}, Config{Addr: "127.0.0.1:0"}, 0).Server.Game.Inspector
	visit(t, in, strings.Repeat("x", 67<<10)).expect(t, "200") // net/http adds 4 KiB to MaxHeaderBytes
	visit(t, in, strings.Repeat("x", 68<<10)).expect(t, "431")
}

func TestRequestWaitsFiveSecondsForAFrame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		assert.Equal(t, http.StatusServiceUnavailable, request(New(nil, unlisted), stateRequest("")).Code)
		assert.Equal(t, 5*time.Second, time.Since(start))
	})
}

type Wide struct{ Cells [600]uint16 }

// playWide has a client whose system changes every field of its Wide outside prediction.
func playWide(t *testing.T) *match {
	m := aethertest.New(t, aethertest.Options{Clients: 1}, func(app *aether.App, net *aether.Plugin) *game {
		g, wide := &game{Inspector: New(net, unlisted), controls: aether.Input[Controls](net)}, aether.Replicate[Wide](net)
		app.AddPlugin(g.Inspector)
		net.OnJoin(func(player *aether.Client) { player.Spawn(wide.ID()) })
		net.AddPredictedFunc(func(*ecs.World) {})
		if !net.IsServer() {
			app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
				wide.Each(func(_ ecs.Entity, w *Wide) {
					for i := range w.Cells {
						w.Cells[i]++
					}
				})
			}, aether.Named("stir"))
		}
		return g
	})
	m.Run(time.Second)
	return m
}

func TestOnly512FieldsOfAnEntityAreShown(t *testing.T) {
	m := playWide(t)
	for _, node := range []*aethertest.Node[*game]{m.Server, m.Clients[0]} {
		entity := ask(t, m, node, "").Entity
		require.NotNil(t, entity)
		assert.Equal(t, 512, len(entity.Values))
		assert.Equal(t, 512, len(entity.Other))
		assert.GreaterOrEqual(t, entity.Omitted, 600-512)
	}
}

func TestOnly64WritesOutsidePredictionAreKept(t *testing.T) {
	m := playWide(t)
	ask(t, m, m.Clients[0], "")
	m.Step(5)
	assert.Len(t, m.Clients[0].Game.suspects.writes, 64)
}

func TestOnly8PredictedEntitiesAreWatchedForWrites(t *testing.T) {
	m := play(t, faults{}, unlisted, 1)
	for range 20 {
		m.Player(m.Clients[0]).Spawn(m.Server.Game.position.ID())
	}
	watch(t, m, m.Clients[0])
	assert.Len(t, m.Clients[0].Game.suspects.entities, 8)
}

func TestOnly64DeparturesAreRemembered(t *testing.T) {
	m := play(t, faults{}, unlisted, 65)
	for _, client := range m.Clients {
		m.Player(client).Kick("")
	}
	m.Step(2)
	assert.Equal(t, "is not in this match", ask(t, m, m.Server, "player=1").Absence)
	assert.Equal(t, "has left (kicked)", ask(t, m, m.Server, "player=2").Absence)
}

func TestOnly64CharactersOfANameAreShown(t *testing.T) {
	m := play(t, faults{}, Config{NoListen: true, Name: func(ecs.Entity) string { return strings.Repeat("é", 65) }}, 0)
	assert.Equal(t, strings.Repeat("é", 64)+"…", ask(t, m, m.Server, "").Entities.Items[0].Name)
}

func TestOnly256SystemsAreTimed(t *testing.T) {
	m := play(t, faults{}, unlisted, 0)
	for i := range 300 {
		m.Server.App.AddFunc(aether.Update, func(*ecs.World) {}, aether.Named(fmt.Sprint("system ", i)))
	}
	assert.Equal(t, 256, len(watch(t, m, m.Server).Systems))
}

func TestOnly64DivergencesAreKeptAndThreeBecomeFindings(t *testing.T) {
	m := play(t, faults{}, unlisted, 1)
	for i := range 200 {
		m.Clients[0].Game.corrections.noteDivergence(aether.Divergence{System: fmt.Sprint(i % 100)})
	}
	r := ask(t, m, m.Clients[0], "")
	require.Equal(t, 64, len(r.Divergences))
	assert.Equal(t, divergence{System: "63", Count: 2}, r.Divergences[63], "those that are kept are still counted")
	assert.Len(t, r.Findings, 3)
}
