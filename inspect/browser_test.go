//go:build !js

package inspect

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/tests/browsertest"
	"github.com/aethernet-go/aether/transport/sim"
)

func TestPageNamesAClientOnlyForceAndANoisyField(t *testing.T) {
	browser := browsertest.Start(t, browsertest.Options{Width: 1280, Height: 960})
	m := play(t, faults{wind: true, noise: true, overflow: true}, Config{Addr: "127.0.0.1:0"}, 3)
	m.Clients[1].Link.SetLink(sim.Link{Latency: 70 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 0.05})
	stop := keepRunning(t, m)
	server, client := browser.Open(t, m.Server.Game.URL()), browser.Open(t, m.Clients[0].Game.URL())

	server.Wait(`document.querySelector("[data-kind=bytes] b").textContent === "Engine.Heat"`)
	client.Wait(`/^Position\.Y was corrected.*System wind changes Position\.Y/.test(document.querySelector("[data-kind=snap]").textContent)`)
	assert.Regexp(t, `\d+\t\d+\.0\tPosition.Y\t[-.\de]+\t0\t[.\d]+\ton time`, browsertest.Eval[string](client, `document.querySelector("#corrections tbody").innerText`))
	sums := browsertest.Eval[[2]int](server, `[8 * document.querySelector("#sent").dataset.bytes,
		[...document.querySelectorAll("[data-bits]")].reduce((sum, row) => sum + Number(row.dataset.bits), 0)]`)
	assert.Positive(t, sums[0])
	assert.Equal(t, sums[0], sums[1])

	server.Run(`document.querySelector("[data-choose=player][data-value='2'] button").click()`)
	server.Run(`[...document.querySelectorAll("#entities tr")].find((row) => row.textContent.includes("Engine")).click()`)
	server.Wait(`/Player 2.*sees it.*Bucket.*Priority.*<img src=x/.test(document.querySelector("#entity").textContent)`)
	assert.Zero(t, browsertest.Eval[int](server, `document.images.length`), "a string field stays text")
	server.Wait(`/drones/.test(document.querySelector("#systems").textContent) && /\d ms.*% of 64.0 kB/.test(document.querySelector("#players").textContent)`)
	assert.Empty(t, append(server.Errors(), client.Errors()...))

	if dir := os.Getenv("AETHER_SCREENSHOTS"); dir != "" {
		server.Wait(`document.querySelector("#players polyline").points.length > 16`)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "inspector-server.png"), server.Screenshot(), 0o644))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "inspector-client.png"), client.Screenshot(), 0o644))
	}
	stop()
	m.Server.App.Close()
	server.Wait(`document.body.classList.contains("stale")`)
}

// keepRunning steps the match on a goroutine of its own, as a game's loop would.
func keepRunning(t *testing.T, m *match) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var loop sync.WaitGroup
	loop.Go(func() {
		for frames := time.Tick(m.Server.App.Step()); ctx.Err() == nil; <-frames {
			m.Step(1)
		}
	})
	stop = func() {
		cancel()
		loop.Wait()
	}
	t.Cleanup(stop)
	return stop
}
