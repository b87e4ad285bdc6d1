//go:build !js

package webaudio_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/tests/browsertest"
)

// audioThread stands in for the browser's, so that the test sets the clock.
// capture runs the worklet for a second, and returns the milliseconds of audio that it posted.
const audioThread = `
	let posted = 0;
	globalThis.AudioWorkletProcessor = class { port = {postMessage: ({captured}) => posted += captured.length / 4} };
	globalThis.registerProcessor = (_, Processor) => globalThis.worklet = new Processor();
	globalThis.capture = () => {
		const quantum = () => new Float32Array(128);
		posted = 0;
		for (let i = 0; i < 48000 / 128; i++) worklet.process([[quantum()]], [[quantum(), quantum()]]);
		return posted / 48;
	};`

func TestAStalledPageIsSentOnly200msOfAudio(t *testing.T) {
	source, err := os.ReadFile("worklet.js")
	require.NoError(t, err)
	page := browsertest.Start(t, browsertest.Options{}).Open(t, "about:blank")
	page.Run(audioThread + string(source))
	assert.Equal(t, 200, browsertest.Eval[int](page, `capture()`))
	assert.Zero(t, browsertest.Eval[int](page, `capture()`))
	page.Run(`for (let i = 0; i < 25; i++) worklet.port.onmessage({data: null})`)
	assert.Equal(t, 200, browsertest.Eval[int](page, `capture()`), "once the page has answered")
}
