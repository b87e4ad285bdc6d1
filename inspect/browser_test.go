//go:build !js

package inspect

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/tests/browsertest"
	"github.com/aethernet-go/aether/transport/sim"
)

// running is a match that steps on a goroutine of its own, as a game's loop would. Locking it suspends it.
type running struct {
	*match
	sync.Mutex
}

func keepRunning(t *testing.T, m *match) *running {
	r := &running{match: m}
	ctx, cancel := context.WithCancel(t.Context())
	var loop sync.WaitGroup
	loop.Go(func() {
		for frames := time.Tick(m.Server.App.Step()); ctx.Err() == nil; <-frames {
			r.do(func() { m.Step(1) })
		}
	})
	t.Cleanup(func() {
		cancel()
		loop.Wait()
	})
	return r
}

func (r *running) do(f func()) {
	r.Lock()
	defer r.Unlock()
	f()
}

// shows waits for the text of an element to match a pattern.
func shows(page *browsertest.Page, selector, pattern string) {
	page.Wait(fmt.Sprintf(`new RegExp(%q, "s").test(document.querySelector(%q).innerText)`, pattern, selector))
}

func text(page *browsertest.Page, selector string) string {
	return browsertest.Eval[string](page, fmt.Sprintf(`document.querySelector(%q).innerText`, selector))
}

func click(page *browsertest.Page, selector string) {
	page.Run(fmt.Sprintf(`document.querySelector(%q).click()`, selector))
}

func TestPageInBrowsers(t *testing.T) { browsertest.Each(t, browsertest.Options{}, showPage) }

func showPage(t *testing.T, browser *browsertest.Browser) {
	for name, test := range map[string]func(*testing.T, *browsertest.Browser){
		"names a noisy field and a client-only force, and fits the window": pageNamesFaults,
		"says when a player is silent or gone":                             pageFollowsAPlayer,
		"says when the game is paused, suspended or new":                   pageFollowsTheGame,
		"finds an entity and stays frozen":                                 pageFindsAnEntity,
		"names a single push and forgets an ended session":                 pageFollowsAClient,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, browser)
		})
	}
}

func pageNamesFaults(t *testing.T, browser *browsertest.Browser) {
	m := play(t, faults{wind: true, noise: true, overflow: true}, Config{Addr: "127.0.0.1:0"}, 2)
	m.Clients[1].Link.SetLink(sim.Link{Latency: 70 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 0.05})
	m.Join(func(config *aether.Config) { config.ClientID = 1<<53 - 1 })
	m.Run(rateWindow)
	keepRunning(t, m)
	server, client := browser.Open(t, m.Server.Game.URL()), browser.Open(t, m.Clients[0].Game.URL())

	shows(server, "[data-kind=bytes] b", `^Engine\.Heat$`)
	shows(client, "[data-kind=snap]", `^Position\.Y was corrected.*System wind changed Position\.Y`)
	assert.Regexp(t, `\d+\t\d+\.0\tPosition.Y\t[-.\de]+\t0\t[.\d]+\twind changed Position.Y`, text(client, "#corrections tbody"))
	sums := browsertest.Eval[[2]int](server, `[8 * document.querySelector("#sent").dataset.bytes,
		[...document.querySelectorAll("[data-bits]")].reduce((sum, row) => sum + Number(row.dataset.bits), 0)]`)
	assert.Positive(t, sums[0])
	assert.Equal(t, sums[0], sums[1], "every field has a row")

	click(server, "[data-choose=player][data-value='2'] button")
	server.Run(`[...document.querySelectorAll("#entities tr")].find((row) => row.textContent.includes("Engine")).click()`)
	shows(server, "#entity", `Player 2.*sees it.*Bucket.*Priority.*<img src=x`)
	assert.Zero(t, browsertest.Eval[int](server, `document.images.length`), "a string field stays text")
	shows(server, "#systems", "drones")
	shows(server, "#players", `\d ms.*\b2\d% of 64.0 kB`)

	for name, page := range map[string]*browsertest.Page{"server": server, "client": client} {
		for _, size := range [][2]int{{1280, 720}, {1366, 768}, {1440, 900}, {1920, 1080}} {
			page.Resize(size[0], size[1])
			assert.Empty(t, browsertest.Eval[[]string](page, `[...document.querySelectorAll("html, section, td, th")]
				.filter((e) => e.scrollWidth > e.clientWidth + 1).map((e) => e.innerText)`), "cut off on the %s's page at %v", name, size)
			if dir := os.Getenv("AETHER_SCREENSHOTS"); dir != "" {
				page.Wait(`document.querySelector(".spark path").getAttribute("d").split("L").length > 12`)
				require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("inspector-%s-%d.png", name, size[0])), page.Screenshot(), 0o644))
			}
		}
		assert.Empty(t, page.Errors())
	}
}

func pageFollowsAPlayer(t *testing.T, browser *browsertest.Browser) {
	m := keepRunning(t, play(t, faults{}, Config{Addr: "127.0.0.1:0"}, 2))
	page := browser.Open(t, m.Server.Game.URL())
	const first = "#players tbody tr"
	shows(page, first, `^1\s+Connected.*\d ms`)
	m.do(func() {
		m.Clients[0].Link.SetLink(sim.Link{Loss: 1})
		m.Run(4200 * time.Millisecond)
	})
	shows(page, first, `Silent for [4-9] s`)
	assert.NotRegexp(t, `ms|%`, text(page, first))

	m.do(func() { m.Player(m.Clients[0]).Kick("") })
	shows(page, "#bytes", `Player 1 has left`)
	assert.NotContains(t, text(page, "#bytes")+text(page, "#entity dl"), "Player 2")
	assert.Zero(t, browsertest.Eval[int](page, `document.querySelectorAll("#players .chosen").length`))
}

func pageFollowsTheGame(t *testing.T, browser *browsertest.Browser) {
	m := keepRunning(t, play(t, faults{overflow: true}, unlisted, 1))
	var process atomic.Pointer[Inspector]
	process.Store(m.Server.Game.Inspector)
	url := browsertest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { process.Load().ServeHTTP(w, r) }))
	page := browser.Open(t, url+"/#entity=ship")
	shows(page, "#problem", "entity must be a network ID")
	shows(page, "#findings", "Engine.Fuel")
	const dimmed = `getComputedStyle(document.querySelector("main")).opacity < 1`
	assert.False(t, browsertest.Eval[bool](page, dimmed), "a bad ID spoils nothing else")

	m.do(func() { assert.NoError(t, m.Server.Net.SetPaused(true)) })
	shows(page, "#summary", "Paused")
	m.do(func() {
		shows(page, "#status", `^Stale, \d+ s old`)
		assert.True(t, browsertest.Eval[bool](page, dimmed))
	})
	shows(page, "#status", "^Live$")

	process.Store(keepRunning(t, play(t, faults{}, unlisted, 0)).Server.Game.Inspector)
	shows(page, "#findings", "Nothing stands out")
	assert.Equal(t, "No player is connected.", text(page, "#bytes"))
}

func pageFindsAnEntity(t *testing.T, browser *browsertest.Browser) {
	m := play(t, faults{}, Config{Addr: "127.0.0.1:0"}, 1)
	g := m.Server.Game
	g.badge.Get(m.Player(m.Clients[0]).Spawn(g.badge.ID())).Name = "Kestrel"
	game, page := keepRunning(t, m), browser.Open(t, g.URL())
	page.Resize(1280, 900)
	shows(page, "#entities", "1–25 of 32")
	click(page, "#entities [aria-label='Next page']")
	shows(page, "#entities", "Kestrel.*26–32 of 32")
	click(page, "#entities [aria-label='Previous page']")
	shows(page, "#entities", "1–25 of 32")

	const places = `[...document.querySelectorAll("#entities tr")].map((row) => row.cells[0].innerText + " at " + row.getBoundingClientRect().y)`
	before := browsertest.Eval[[]string](page, places)
	if browser.Firefox() {
		return // the rest needs a real mouse and keyboard, which the harness has only for Chromium
	}
	page.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, 200, 600))
	page.Wait(`entities.matches(":hover")`)
	game.do(func() { m.Server.World.RemoveEntity(m.Server.Entities()[2]) })
	page.Wait(`document.querySelector("#entities .gone")`)
	assert.Equal(t, before, browsertest.Eval[[]string](page, places), "rows stay put under the pointer")

	click(page, "#freeze")
	const rest = `[summary, players, systems].map((panel) => panel.innerText).join()`
	frozen := browsertest.Eval[string](page, rest)
	page.Run(`filter.focus()`)
	page.Do(chromedp.KeyEvent("kest"))
	shows(page, "#entities tbody", `^\d+\.0\tKestrel\tplayer 1\tBadge\s*$`)
	click(page, "#entities tbody tr")
	shows(page, "#entity", `after the freeze.*Badge.Name.*Kestrel`)
	assert.Equal(t, frozen, browsertest.Eval[string](page, rest))
	assert.Contains(t, text(page, "#status"), "Frozen")
	assert.Empty(t, page.Errors())
}

func pageFollowsAClient(t *testing.T, browser *browsertest.Browser) {
	m := keepRunning(t, play(t, faults{}, Config{Addr: "127.0.0.1:0"}, 1))
	page := browser.Open(t, m.Clients[0].Game.URL())
	shows(page, "#systems", "shove")
	m.do(func() { m.Clients[0].Game.shove = 1 })
	shows(page, "#findings", "corrected once.*System shove changed Position.X")

	m.do(func() { assert.NoError(t, m.Server.Net.Shutdown("")) })
	shows(page, "#link", `Disconnected \(shutdown`)
	assert.NotRegexp(t, `\d`, text(page, "#link tbody"))
	assert.Contains(t, text(page, "#corrections"), "No correction")
	assert.Equal(t, "Nothing stands out.", text(page, "#findings"))
}
