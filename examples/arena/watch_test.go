//go:build !js

package main

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/examples/arena/game"
	"github.com/aethernet-go/aether/tests/browsertest"
)

// startWatching serves a recording of Ada and two bots until the test ends, and returns the URL that is printed.
func startWatching(t *testing.T, length time.Duration) (url string) {
	path := filepath.Join(t.TempDir(), "match.aerec")
	require.NoError(t, os.WriteFile(path, recorded(t, length, func(app *aether.App, net *aether.Plugin) *game.Game {
		g := setUp(t)(app, net)
		if net.IsServer() {
			app.OnStart(func() error { g.AddBot("Rook"); g.AddBot("Vega"); return nil })
		}
		return g
	}), 0o600))
	printed, out := io.Pipe()
	go func() { _ = out.CloseWithError(watch(t.Context(), path, options{}, out)) }()
	lines := bufio.NewScanner(printed)
	for url == "" && lines.Scan() {
		_, url, _ = strings.Cut(lines.Text(), " of play at ")
	}
	require.NoError(t, lines.Err())
	return url
}

func TestRecordingIsWatchedWithPauseSpeedAndSeek(t *testing.T) {
	browser := browsertest.Start(t, browsertest.Options{Width: 500, Height: 400})
	page := browser.Open(t, startWatching(t, time.Minute)+"/?resolution=0.15")
	const timeline, followed = scene + ".Timeline", scene + ".Ships.find(s => s.Mine)"
	page.Wait(timeline + ".At > 0.5")
	assert.True(t, value[bool](page, `seek.checkVisibility() && !say.checkVisibility() && !cut.checkVisibility()`))

	page.Do(chromedp.KeyEvent(" "))
	page.Wait(timeline + `.Paused && pause.textContent === "Play"`)
	rookAt := func(seconds string) [3]float64 {
		page.Run(`seek.value = ` + seconds + `; seek.dispatchEvent(new Event("input"))`)
		page.Wait(timeline + ".At === " + seconds)
		return value[[3]float64](page, "Object.values("+ship("Rook")+".Position)")
	}
	early, late := rookAt("10"), rookAt("40")
	assert.NotEqual(t, early, late)
	assert.Equal(t, early, rookAt("10"))
	key(page, "keydown", "ArrowRight")
	page.Wait(timeline + `.At === 15 && time.textContent.startsWith("0:15 / ")`)

	for _, name := range []string{"Vega", "Ada", "Rook"} {
		page.Do(chromedp.KeyEvent("n"))
		page.Wait(followed + `.Name === "` + name + `" && document.querySelector("tr.mine").textContent.startsWith("` + name + `")`)
	}

	rookAt("45")
	page.Run(`pace.value = 16; pace.dispatchEvent(new Event("change")); pause.click()`)
	page.Wait(timeline + ".Ended && " + timeline + ".Speed === 16")
	page.Run(`pace.value = 1; pace.dispatchEvent(new Event("change")); pause.click()`)
	page.Wait(timeline + ".At > 0 && " + timeline + ".At < 30")
	assert.Empty(t, page.Errors())
}
