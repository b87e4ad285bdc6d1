//go:build !js

package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/tests/browsertest"
)

func TestTwoPagesPlayAMatch(t *testing.T) {
	began := time.Now()
	browser := chromium(t)
	s := host(t, options{})

	// As on a LAN, a page under this name is not secure, and so has no WebTransport.
	lanURL := strings.Replace(s.url, loopback, "arena.test", 1)
	open := func(url string) *browsertest.Page {
		page := browser.Open(t, url)
		drawSeldom(page)
		page.Resize(500, 400)
		return page
	}
	ada, bob := open(s.url+coarse+"&name=Ada"), open(lanURL+coarse+"&name=<i>Bob")
	pages := []*browsertest.Page{ada, bob}
	for _, page := range pages {
		page.Wait(ship("Ada") + ".Health && " + ship("<i>Bob") + ".Health")
	}
	step := func(name string, run func()) {
		t.Logf("at %.1f s: %s", time.Since(began).Seconds(), name)
		run()
	}

	step("each sees the other move", func() {
		for mover, pair := range map[string][2]*browsertest.Page{"Ada": {ada, bob}, "<i>Bob": {bob, ada}} {
			from := value[float64](pair[1], ship(mover)+".Position.Z")
			key(pair[0], "keydown", "KeyW")
			pair[1].Wait(fmt.Sprintf("%s.Position.Z < %f", ship(mover), from-10))
			key(pair[0], "keyup", "KeyW")
		}
		for _, page := range pages {
			page.Wait(scene + ".Ships.every(s => Math.hypot(s.Velocity.X, s.Velocity.Y, s.Velocity.Z) < 0.5)")
		}
	})
	step("typing V in the chat does not open the microphone", func() {
		ada.Run(`window.asked = 0;
			navigator.mediaDevices.getUserMedia = function (wanted) { asked++; return MediaDevices.prototype.getUserMedia.call(this, wanted); }`)
		ada.Do(chromedp.KeyEvent("\rvivid\r"))
		bob.Wait(`lines.innerText.includes("Adavivid")`)
		assert.Zero(t, value[int](ada, "asked"))
	})
	step("holding V marks the speaker on both pages", func() {
		const marked = `[...document.querySelectorAll("tr.speaking")].map(row => row.cells[0].textContent).join()`
		key(ada, "keydown", "KeyV")
		for _, page := range pages {
			page.Wait(ship("Ada") + `.Speaking && ` + marked + ` === "Ada"`)
		}
		key(ada, "keyup", "KeyV")
		bob.Wait(marked + ` === ""`)
		assert.Equal(t, 1, value[int](ada, "asked"))
		assert.Empty(t, value[string](ada, `document.getElementById("voice-trouble").textContent`))
		assert.Contains(t, value[string](bob, "voice.innerText"), "secure page")
	})
	step("the inspector's link opens, and only this machine's page has it", func() {
		for _, page := range pages {
			page.Run("network.open = true")
		}
		assert.False(t, value[bool](bob, "inspector.checkVisibility()"))
		require.True(t, value[bool](ada, "inspector.checkVisibility()"))
		page := browser.Open(t, value[string](ada, "inspector.href"))
		page.Wait(`/webtransport/.test(players.innerText) && /websocket/.test(players.innerText)`)
		assert.Empty(t, page.Errors())
		page.Close()
	})
	const crate = scene + ".Crate"
	home := value[components.Vec3](ada, crate+".Position")
	step("of two ships at the crate, one keeps it", func() {
		for _, name := range []string{"Ada", "<i>Bob"} {
			s.place(t, name, home)
			ada.Wait(crate + ".Carrier === " + ship(name) + ".ID")
		}
		// 100 snapshots outlast a new owner's grace.
		ada.Wait(fmt.Sprintf("%s.Stats.Snapshots > %d", scene, value[int](ada, scene+".Stats.Snapshots")+100))
		assert.Equal(t, "<i>Bob has the crate", value[string](ada, "feed.firstChild.textContent"))
	})
	step("a shot scores, and its victim drops the crate far away", func() {
		s.lineUp(t, "Ada", "<i>Bob")
		key(ada, "keydown", "KeyF")
		for _, page := range pages {
			page.Wait(scoreboard + ` === "Ada,1,0,<i>Bob,0,1"`)
		}
		key(ada, "keyup", "KeyF")
		ada.Wait(crate + ".Position.Y > 1900")
		s.place(t, "Ada", components.Vec3{Y: 2600}) // or she would fly into it
	})
	step("chat arrives as text", func() {
		const markup = `<script>alert(1)</script><img src=x>`
		bob.Do(chromedp.KeyEvent("\r"))
		bob.Run(fmt.Sprintf(`document.activeElement.value = %q`, markup))
		bob.Do(chromedp.KeyEvent("\r"))
		ada.Wait(fmt.Sprintf(`document.querySelector("#lines").innerText.includes(%q)`, "<i>Bob"+markup))
		assert.Zero(t, value[int](ada, `document.querySelectorAll("#lines :is(script, img, i), #scores i").length`))
	})
	step("a page that loses its connection resumes its ship", func() {
		id, from := value[string](ada, ship("Ada")+".ID"), value[float64](bob, ship("Ada")+".Position.Z")
		ada.Run(`new MutationObserver(() => window.banners += banner.textContent).observe(banner, {childList: true}); cut.click()`)
		ada.Wait(`banners.includes("Resuming") && ` + scene + `.State === "Connected"`)
		key(ada, "keydown", "KeyW")
		bob.Wait(fmt.Sprintf("%s.Position.Z < %f", ship("Ada"), from-10))
		assert.True(t, value[bool](ada, fmt.Sprintf(`%s.Ships.some(s => s.Mine && s.ID === %q && s.Score === 1)`, scene, id)))
	})
	step("the latency slider slows the link", func() {
		ada.Run(`latency.value = 500; latency.dispatchEvent(new Event("input", {bubbles: true}))`)
		ada.Wait(scene + ".Stats.RTT > 450e6")
	})
	assert.Equal(t, "webtransport", value[string](ada, scene+".Stats.Transport"))
	assert.Equal(t, "websocket", value[string](bob, scene+".Stats.Transport"))
	assert.Empty(t, bob.Errors())
	bob.Close()

	step("a refused microphone says why, and the ship still flies", func() {
		page := browsertest.Start(t, browsertest.Options{Width: 500, Height: 400, Flags: []string{
			plainCompositing, "--use-fake-device-for-media-stream", "--deny-permission-prompts",
		}}).Open(t, s.url+coarse+"&name=Cy")
		drawSeldom(page)
		page.Wait(ship("Cy") + ".Health")
		page.Do(chromedp.KeyEvent("v"))
		page.Wait(`voice.checkVisibility() && /microphone was refused; allow it/.test(voice.textContent)`)
		from := value[float64](page, scene+".Cockpit.Ghost.Position.Z")
		key(page, "keydown", "KeyW")
		page.Wait(fmt.Sprintf("%s.Cockpit.Ghost.Position.Z < %f", scene, from-10))
		assert.Empty(t, page.Errors())
		page.Close()
	})
	step("a browser without WebGL is told what to do", func() {
		page := browsertest.Start(t, browsertest.Options{Flags: []string{"--disable-3d-apis"}}).Open(t, s.url)
		page.Wait(`!notice.hidden && /no WebGL 2[^]*Turn on graphics acceleration/.test(notice.textContent)`)
		assert.Empty(t, page.Errors())
	})
	step("the crate has come home", func() {
		ada.Wait(fmt.Sprintf("Math.abs(%s.Position.Y - %f) < 1", crate, home.Y))
	})
	assert.Empty(t, ada.Errors())
}

func TestArenaPlaysInFirefox(t *testing.T) {
	browser := browsertest.Start(t, browsertest.Options{Firefox: true, Width: 500, Height: 400})
	s := host(t, options{})
	ada, bob := s.join(t, browser, "Ada"), s.join(t, browser, "Bob")
	s.lineUp(t, "Ada", "Bob")
	key(ada, "keydown", "KeyF")
	bob.Wait(ship("Ada") + ".Score === 1")
	key(ada, "keyup", "KeyF")
	key(ada, "keydown", "KeyW")
	bob.Wait("Math.hypot(...Object.values(" + ship("Ada") + ".Velocity)) > 10")
	assert.Empty(t, append(ada.Errors(), bob.Errors()...))
}
