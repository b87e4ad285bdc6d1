//go:build !js

package main

import (
	"net"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether/tests/browsertest"
)

const scoreboard = `[...document.querySelectorAll("#score-rows td")].map(cell => cell.textContent).join()`

func TestReloadOnASlowLinkKeepsOneShipWithItsNameAndScore(t *testing.T) {
	browser := chromium(t)
	s := host(t, options{})
	for _, name := range []string{"Ada", ""} {
		page := s.join(t, browser, name)
		page.Run(`latency.value = 300; latency.dispatchEvent(new Event("input", {bubbles: true}))`)
		s.setScores(7)
		page.Wait(scene + ".Stats.RTT > 250e6 && " + scene + ".Ships.length === 1 && " + mine + ".Score === 7")
		name = value[string](page, mine+".Name")
		page.Do(chromedp.Reload())
		drawSeldom(page)
		page.Wait(mine + ".Health")
		page.Wait(scoreboard + ` === "` + name + `,7,0"`)
		assert.Empty(t, page.Errors())
		page.Do(chromedp.Navigate("about:blank"))
	}
}

func TestNameThatIsTooLongOrTakenCanBeChangedOnThePage(t *testing.T) {
	browser := chromium(t)
	page := browser.Open(t, host(t, options{bots: 1}).url+coarse+"&name="+strings.Repeat("é", 17))
	drawSeldom(page)
	page.Wait(`callsign.checkVisibility() && letters.textContent === "17 / 16"`)
	checkLayout(t, page, "name")
	page.Do(chromedp.KeyEvent("kestrel\r"))
	page.Wait(`callsign.checkVisibility() && /Another pilot has that name/.test(notice.innerText)`)
	longest := strings.Repeat("🚀", 16)
	paste(t, page, longest)
	assert.Equal(t, "16 / 16", value[string](page, "letters.textContent"))
	page.Do(chromedp.KeyEvent("\r"))
	page.Wait(`notice.hidden && ` + mine + `.Name === "` + longest + `"`)

	page.Run("rename.click()")
	page.Do(chromedp.KeyEvent("Ada\r"))
	page.Wait(scene + `.Ships.map(s => s.Name).sort().join() === "Ada,Kestrel"`)
	assert.Empty(t, page.Errors())
}

func TestPageShowsALostServerKeepsItsChatAndRejoins(t *testing.T) {
	browser := chromium(t)
	s := host(t, options{lease: time.Hour}) // or a slow machine would give the suspended room up
	page := s.join(t, browser, "Ada")
	page.Do(chromedp.EmulateViewport(1280, 720))
	page.Wait(`/RTT\s*\d+ ms/.test(graphs.innerText)`)

	resume := s.suspend(t)
	page.Wait(`/silent for \d+ s/.test(transport.textContent) && /RTT\s*–\s*Loss\s*–/.test(graphs.innerText)`)
	say(t, page, "anyone there?")
	page.Wait(`/Not sent/.test(lines.innerText)`)
	checkLayout(t, page, "silent")
	resume()
	page.Wait(`transport.textContent === "webtransport"`)

	s.stop()
	page.Wait(`/^The server has stopped/i.test(notice.innerText) && proceed.textContent === "Rejoin"`)
	checkLayout(t, page, "stopped")
	click(page, "#proceed")
	page.Wait(`/^The server cannot be reached/i.test(notice.innerText)`)

	host(t, options{port: s.listener.Addr().(*net.TCPAddr).Port})
	click(page, "#proceed")
	page.Wait(mine + `.Name === "Ada" && transport.textContent === "webtransport"`)
	page.Do(chromedp.KeyEvent("\r\r"))
	page.Wait(`lines.lastChild.textContent === "Adaanyone there?"`)
}

func TestPageOnALANLinksToASecureOneWithVoice(t *testing.T) {
	// The flag stands for a player who accepts the browser's warning.
	browser := browsertest.Start(t, browsertest.Options{FakeMicrophone: true, Flags: []string{lanName, plainCompositing, "--ignore-certificate-errors"}})
	s := host(t, options{lan: true})
	page := browser.Open(t, strings.Replace(s.url, s.public, "arena.test", 1)+coarse+"&name=Ada")
	page.Wait(mine + ".Health && secure.checkVisibility()")
	click(page, "#secure")
	page.Wait("isSecureContext && " + mine + `.Name === "Ada" && !voice.checkVisibility()`)
	key(page, "keydown", "KeyV")
	page.Wait(mine + ".Speaking")
}
