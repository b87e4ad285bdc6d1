//go:build !js

package main

import (
	"fmt"
	"image"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/examples/arena/game"
	"github.com/aethernet-go/aether/tests/browsertest"
)

func touch(t *testing.T, page *browsertest.Page, event input.DispatchTouchEventType, fingers ...[2]float64) {
	points := []*input.TouchPoint{}
	for i, at := range fingers {
		points = append(points, &input.TouchPoint{X: at[0], Y: at[1], ID: new(float64(i))})
	}
	_, err := chromedp.Call(page.Context(), input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: event, TouchPoints: points})
	require.NoError(t, err)
}

// crowd fills the chat and the news.
func (r *running) crowd(t *testing.T, page *browsertest.Page) {
	r.do(func() {
		for i := range 20 {
			assert.NoError(t, r.main.game.Chat.Broadcast(game.Line{From: "Rook", Text: strings.Repeat("on your left ", i%4+1)}))
			assert.NoError(t, r.main.game.Chat.Broadcast(game.Line{Text: "Kestrel shot down Vega"}))
		}
	})
	page.Wait("lines.childElementCount === 20")
}

func TestPhoneFliesAndFiresByTouchAndItsPanelsFold(t *testing.T) {
	page := chromium(t).Open(t, "about:blank")
	s := host(t, options{bots: 6})
	page.Do(chromedp.EmulateViewport(390, 844, chromedp.EmulateMobile, chromedp.EmulateTouch), chromedp.Navigate(s.url+coarse))
	drawSeldom(page)
	page.Wait(mine + `.Health && banner.textContent.startsWith("Drag to aim")`)
	assert.False(t, value[bool](page, "scores.open || network.open"))
	checkLayout(t, page, "390")

	stickX, stickY := centreOf(page, "#stick")
	fireX, fireY := centreOf(page, "#fire")
	turn := mine + ".Rotation.Y"
	heading := value[float64](page, turn)
	touch(t, page, input.DispatchTouchEventTypeTouchStart, [2]float64{stickX, stickY - 50}, [2]float64{fireX, fireY})
	page.Wait(fmt.Sprintf("Math.hypot(...Object.values(%s.Velocity)) > 20 && %s.Bolts.some(b => b.Hue === %d)", mine, scene, value[int](page, mine+".Hue")))
	touch(t, page, input.DispatchTouchEventTypeTouchMove, [2]float64{stickX, stickY - 50}, [2]float64{fireX - 150, fireY})
	page.Wait(fmt.Sprintf("Math.abs(%s - %f) > 0.2", turn, heading))
	touch(t, page, input.DispatchTouchEventTypeTouchEnd)
	page.Wait(`!fire.matches(".held") && knob.style.translate.startsWith("0%")`)

	s.crowd(t, page)
	for _, panel := range []string{"scores", "network"} {
		page.Do(chromedp.TapXY(centreOf(page, "#"+panel+" summary")))
		page.Wait(`[...document.querySelectorAll("details[open]")].map(d => d.id).join() === "` + panel + `"`)
		checkLayout(t, page, "390-"+panel)
	}
	page.Do(chromedp.TapXY(centreOf(page, "#scores summary")))
	page.Wait("scores.open")
	page.Do(chromedp.TapXY(centreOf(page, "#browse")))
	page.Wait("rooms.open && " + listed)
	checkLayout(t, page, "390-rooms")
	page.Do(chromedp.EmulateViewport(844, 390, chromedp.EmulateMobile, chromedp.EmulateTouch))
	checkLayout(t, page, "844-rooms")
	page.Do(chromedp.TapXY(centreOf(page, "#rooms-close")))
	page.Wait("!rooms.open")
	checkLayout(t, page, "844")
	assert.Empty(t, page.Errors())
}

// captions is an expression for the boxes of the labels that the next frame draws.
const captions = `await new Promise(done => {
	const pen = markers.getContext("2d"), boxes = [];
	pen.reset = () => { if (boxes.length > 0) { delete pen.reset; delete pen.fillText; done(boxes); } Object.getPrototypeOf(pen).reset.call(pen); };
	pen.fillText = (text, x, y) => {
		const at = pen.getTransform().transformPoint({ x, y }), half = pen.measureText(text).width / 2;
		boxes.push({ Min: { X: Math.ceil(at.x - half), Y: Math.ceil(at.y - 12) }, Max: { X: Math.floor(at.x + half), Y: Math.floor(at.y) } });
	};
})`

func TestPanelsFitADesktopAndHintsCanBeRead(t *testing.T) {
	browser := chromium(t)
	s := host(t, options{bots: maxBots})
	page := s.join(t, browser, "Ada")
	s.crowd(t, page)
	for _, size := range [][2]int64{{1280, 720}, {1920, 1080}} {
		page.Do(chromedp.EmulateViewport(size[0], size[1]))
		page.Wait("scores.open && network.open && keys.open")
		checkLayout(t, page, fmt.Sprint(size[0]))
		assert.GreaterOrEqual(t, value[float64](page, "parseFloat(getComputedStyle(hint).fontSize)"), 16.0)
		labels := value[[]image.Rectangle](page, captions)
		assert.Greater(t, len(labels), 3)
		for i, label := range labels {
			assert.True(t, label.In(image.Rect(0, 0, int(size[0]), int(size[1]))), "the label at %v leaves the window", label)
			assert.False(t, slices.ContainsFunc(labels[:i], label.Overlaps), "the label at %v covers another", label)
		}
	}
}

func TestClickedControlGivesTheKeyboardBackToTheShip(t *testing.T) {
	browser := chromium(t)
	page := host(t, options{}).join(t, browser, "Ada")
	page.Do(chromedp.EmulateViewport(1000, 700))
	page.Wait("network.open")
	page.Run(`for (const event of ["input", "click"]) network.addEventListener(event, () => { window.worked = true; })`)
	for _, control := range []string{"#jitter", "#ghost", "#cut"} {
		for _, press := range []string{" ", kb.ArrowLeft, kb.Enter + kb.Escape} {
			click(page, control)
			page.Wait(scene + `.State === "Connected" && worked`)
			page.Run("worked = false")
			page.Do(chromedp.KeyEvent(press))
			assert.False(t, value[bool](page, "worked"), "%q works %s again", press, control)
		}
	}

	click(page, "#ghost")
	_, err := chromedp.Call(page.Context(), input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Code: "Space", Key: " "})
	require.NoError(t, err)
	page.Wait(mine + ".Velocity.Y > 5")

	page.Run(`smoothing.focus(); ghost.checked = false`)
	page.Do(chromedp.KeyEvent("\t "))
	assert.True(t, value[bool](page, "ghost.checked"), "a control that was reached with Tab keeps the keyboard")
}
