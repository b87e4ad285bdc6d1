//go:build !js

package browsertest_test

import (
	"bytes"
	"image/png"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/tests/browsertest"
)

func TestBrowser(t *testing.T) {
	url := browsertest.ServeWasm(t, "./testdata/hello")
	browsertest.Each(t, browsertest.Options{FakeMicrophone: true}, func(t *testing.T, browser *browsertest.Browser) { drive(t, browser, url) })
}

func drive(t *testing.T, browser *browsertest.Browser, url string) {
	first := browser.Open(t, url+"/?arg=hello&arg=there")
	second := browser.Open(t, url)

	t.Run("runs a Go program with its arguments", func(t *testing.T) {
		first.Wait("exitCode === 0")
		assert.Equal(t, "hello there", browsertest.Eval[string](first, "greeting"))
		assert.Empty(t, first.Errors())
	})
	t.Run("keeps an earlier page in the foreground", func(t *testing.T) {
		first.Run("new Promise(requestAnimationFrame)")
		assert.Equal(t, "visible", browsertest.Eval[string](first, "document.visibilityState"))
	})
	t.Run("draws WebGL into a screenshot", func(t *testing.T) {
		first.Run(`const gl = document.body.appendChild(document.createElement("canvas")).getContext("webgl2");
			gl.clearColor(1, 0, 0, 1); gl.clear(gl.COLOR_BUFFER_BIT)`)
		picture, err := png.Decode(bytes.NewReader(first.Screenshot()))
		require.NoError(t, err)
		r, g, b, _ := picture.At(50, 50).RGBA()
		assert.Equal(t, []uint32{0xffff, 0, 0}, []uint32{r, g, b})
	})
	t.Run("presses keys", func(t *testing.T) {
		second.Run(`globalThis.codes = []; addEventListener("keydown", event => codes.push(event.code))`)
		second.Press("w \r")
		assert.Equal(t, []string{"KeyW", "Space", "Enter"}, browsertest.Eval[[]string](second, "codes"))
	})
	t.Run("has a microphone", func(t *testing.T) {
		assert.Equal(t, 1, browsertest.Eval[int](first,
			"navigator.mediaDevices.getUserMedia({audio: true}).then(s => s.getAudioTracks().length)"))
	})
	t.Run("collects errors and uncaught exceptions", func(t *testing.T) {
		second.Run(`console.log("fine"); console.error("logged"); setTimeout(() => { throw new Error("thrown") })`)
		require.Eventually(t, func() bool { return len(second.Errors()) == 2 }, time.Minute, 10*time.Millisecond)
		assert.Equal(t, "logged", second.Errors()[0])
		assert.Contains(t, second.Errors()[1], "thrown")
	})
}
