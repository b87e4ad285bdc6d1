//go:build !js

package main

import (
	"fmt"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/examples/arena/game"
	"github.com/aethernet-go/aether/tests/browsertest"
)

// paste puts text in the field that has the focus.
func paste(t *testing.T, page *browsertest.Page, text string) {
	_, err := chromedp.Call(page.Context(), input.InsertText, input.InsertTextParams{Text: text})
	require.NoError(t, err)
}

func say(t *testing.T, page *browsertest.Page, text string) {
	page.Do(chromedp.KeyEvent("\r"))
	paste(t, page, text)
	page.Do(chromedp.KeyEvent("\r"))
}

func TestPageShowsChatAsTypedAndKeeps200Lines(t *testing.T) {
	browser := chromium(t)
	s := host(t, options{})
	page := s.join(t, browser, "Ada")
	const typed = "می\u200cخواهم\t👩\u200d🚀 \U0001FAE9"
	say(t, page, typed)
	page.Wait("lines.lastChild")
	assert.Equal(t, typed, value[string](page, "lines.lastChild.lastChild.innerText"))
	assert.Equal(t, 120, value[int](page, "say.maxLength"))

	chatter := func(first, last int) {
		s.do(func() {
			for i := first; i <= last; i++ {
				assert.NoError(t, s.main.game.Chat.Broadcast(game.Line{Text: "Rook crashed"}))
				assert.NoError(t, s.main.game.Chat.Broadcast(game.Line{From: "Rook", Text: fmt.Sprint(i)}))
			}
		})
		page.Wait(fmt.Sprintf(`lines.lastChild.textContent === "Rook%d"`, last))
	}
	chatter(1, 100)
	assert.Less(t, value[float64](page, "lines.scrollHeight - lines.scrollTop - lines.clientHeight"), 2.0, "the newest line is in view")
	x, y := centreOf(page, "#lines")
	page.Do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseWheel, x, y, func(wheel *input.DispatchMouseEventParams) { wheel.DeltaX, wheel.DeltaY = 1, -10000 }))
	page.Wait("lines.scrollTop === 0")
	chatter(101, 199)
	assert.Zero(t, value[float64](page, "lines.scrollTop"), "a reader is left where they are")
	assert.Contains(t, value[string](page, "lines.firstChild.textContent"), typed, "news pushes out no chat")
	chatter(200, 200)
	assert.Equal(t, "Rook1", value[string](page, "lines.firstChild.textContent"))
}
