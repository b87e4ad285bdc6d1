//go:build !js

package main

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/examples/arena/game"
	"github.com/aethernet-go/aether/record"
	"github.com/aethernet-go/aether/tests/browsertest"
)

const timeline = scene + ".Timeline"

// dogfight returns a minute of Ada and two bots. Ada leaves after 50 s.
func dogfight(t *testing.T) []byte {
	if sharedDogfight != nil {
		return sharedDogfight
	}
	sharedDogfight = recorded(t, time.Minute, func(app *aether.App, net *aether.Plugin) *game.Game {
		g := setUp(t)(app, net)
		if net.IsServer() {
			app.OnStart(func() error { g.AddBot("Rook"); g.AddBot("Vega"); return nil })
			app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
				if app.Tick() == aether.Tick(50*app.TickRate()) {
					net.Client(1).Kick("")
				}
			})
		}
		return g
	})
	return sharedDogfight
}

func seekTo(page *browsertest.Page, seconds string) {
	page.Run(`seek.value = ` + seconds + `; seek.dispatchEvent(new Event("input"))`)
	page.Wait(timeline + ".At === " + seconds)
}

// startWatching serves a recording until the test ends, and returns the URL that is printed.
func startWatching(t *testing.T, recording []byte) (url string) {
	path := filepath.Join(t.TempDir(), "match.aerec")
	require.NoError(t, os.WriteFile(path, recording, 0o600))
	client := builtClient(t)
	printed, out := io.Pipe()
	go func() { _ = out.CloseWithError(watch(t.Context(), path, options{client: client}, out)) }()
	lines := bufio.NewScanner(printed)
	for url == "" && lines.Scan() {
		_, url, _ = strings.Cut(lines.Text(), " of play at ")
	}
	require.NoError(t, lines.Err())
	return url
}

func TestRecordingIsWatchedWithPauseSpeedAndSeek(t *testing.T) {
	page := chromium(t).Open(t, startWatching(t, dogfight(t))+coarse)
	page.Resize(500, 400)
	page.Wait(timeline + ".At > 0.5")
	assert.True(t, value[bool](page, `seek.checkVisibility() && !say.checkVisibility() && !cut.checkVisibility()`))

	page.Do(chromedp.KeyEvent(" "))
	page.Wait(timeline + `.Paused && pause.textContent === "Play"`)
	rookAt := func(seconds string) [3]float64 {
		seekTo(page, seconds)
		return value[[3]float64](page, "Object.values("+ship("Rook")+".Position)")
	}
	early, late := rookAt("10"), rookAt("40")
	assert.NotEqual(t, early, late)
	assert.Equal(t, early, rookAt("10"))
	key(page, "keydown", "ArrowRight")
	page.Wait(timeline + `.At === 15 && time.textContent.startsWith("0:15 / ")`)

	for _, name := range []string{"Vega", "Ada"} {
		page.Do(chromedp.KeyEvent("n"))
		page.Wait(mine + `.Name === "` + name + `" && document.querySelector("tr.mine").textContent.startsWith("` + name + `")`)
	}
	seekTo(page, "55")
	page.Wait(`banner.textContent === "Ada is not in the match now. Following Rook."`)

	rookAt("45")
	page.Wait(mine + `.Name === "Ada" && banner.textContent === ""`)
	page.Run(`pace.value = 16; pace.dispatchEvent(new Event("change")); pause.click()`)
	page.Wait(timeline + ".Ended && " + timeline + ".Speed === 16")
	page.Run(`pace.value = 1; pace.dispatchEvent(new Event("change")); pause.click()`)
	page.Wait(timeline + ".At > 0 && " + timeline + ".At < 30")

	x, y := centreOf(page, "#seek")
	page.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	page.Wait(timeline + ".Paused && Math.abs(" + timeline + ".At - 30) < 1")
	held := value[float64](page, timeline+".At")
	checkLayout(t, page, "viewer-500")
	assert.InDelta(t, held, value[float64](page, timeline+".At"), 0, "time stands while the slider is held")
	page.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, x, y, chromedp.ButtonLeft))
	page.Wait(timeline + ".At > 31")
	assert.False(t, value[bool](page, "partial.checkVisibility()"))
	assert.Empty(t, page.Errors())
}

// The first release wrote this file, when a name had 16 bytes.
func TestRecordingOfTheFirstReleasePlaysWithItsNames(t *testing.T) {
	recording, _, err := readRecording("testdata/v1-match.aerec")
	require.NoError(t, err)
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.NewClient(aether.Config{ManualConnect: true})
	app.AddPlugin(net)
	g := setUp(t)(app, net)
	require.NoError(t, app.Start())
	defer app.Close()
	player, err := record.Play(net, bytes.NewReader(recording))
	require.NoError(t, err)
	for !player.Ended() {
		require.NoError(t, app.Update(app.Step()))
		require.NoError(t, player.Err())
	}
	var names []string
	game.All(g, g.Pilots, func(_ ecs.Entity, pilot *game.Pilot) { names = append(names, pilot.Name()) })
	assert.ElementsMatch(t, []string{"Ada", "Sixteen bytes ok"}, names)
}

func TestViewerShowsExplosionsSaysThatAFileIsCutAndFitsAPhone(t *testing.T) {
	browser := chromium(t)
	whole := dogfight(t)
	page := browser.Open(t, startWatching(t, whole[:len(whole)/2])+coarse)
	page.Wait(`partial.checkVisibility() && ` + mine)
	page.Run(`import("/effects.js").then(({ Effects: { prototype } }) => {
		const { advance } = prototype;
		prototype.advance = function (scene, seconds) {
			window.exploded ||= scene.Blasts?.some(blast => blast.Fatal);
			advance.call(this, scene, seconds);
		};
		seek.value = 0; seek.dispatchEvent(new Event("input"));
		pace.value = 4; pace.dispatchEvent(new Event("change"));
	})`)
	page.Wait("exploded")
	page.Run(`seek.value = seek.max; seek.dispatchEvent(new Event("input"))`)
	page.Wait(`banner.textContent === "The file is cut short here"`)
	page.Do(chromedp.EmulateViewport(1280, 720))
	checkLayout(t, page, "viewer-1280")
	page.Do(chromedp.EmulateViewport(375, 667, chromedp.EmulateMobile, chromedp.EmulateTouch))
	checkLayout(t, page, "viewer-375")
}
