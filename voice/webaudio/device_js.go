package webaudio

import (
	_ "embed"
	"errors"
	"fmt"
	"sync"
	"syscall/js"
	"unsafe"

	"github.com/aethernet-go/aether/voice"
)

//go:embed worklet.js
var worklet string

// block is the worklet's BLOCK.
const block = 384

// Config holds a Device's settings. The zero value plays, and leaves the microphone to OpenMicrophone.
type Config struct {
	// TalkKey is the push-to-talk key, as a KeyboardEvent.code such as "KeyV".
	// Its first press asks for the microphone. It does nothing while the player types in a field.
	TalkKey string
	// Unprocessed turns off the browser's echo cancellation, noise suppression and gain control.
	Unprocessed bool
}

// Device joins a Chat to the page's audio. No method blocks, so all may be called from a frame or an event handler.
type Device struct {
	chat   *voice.Chat
	config Config

	mu sync.Mutex
	// err is why nothing plays, and microphoneErr why nothing is captured.
	err, microphoneErr error
	microphone         microphoneState
	closed             bool
	undo               []func()

	context, node, stream, source js.Value
	// loaded is closed once node is set, or err is.
	loaded   chan struct{}
	captured [block]float32
	mixed    [2 * block]float32
}

// Start plays the chat's mix. A browser stays silent until the player's first click or key.
// Whatever goes wrong, the game carries on and Err says why.
func Start(chat *voice.Chat, config Config) *Device {
	d := &Device{chat: chat, config: config, loaded: make(chan struct{})}
	if config.TalkKey != "" {
		d.bindTalkKey()
	}
	go func() {
		defer close(d.loaded)
		if err := attempt(d.load); err != nil {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.err = err
		}
	}()
	return d
}

func (d *Device) load() error {
	if err := d.chat.Mix(nil); err != nil {
		return err
	}
	window := js.Global()
	if secure := window.Get("isSecureContext"); !secure.IsUndefined() && !secure.Truthy() {
		return errors.New("voice needs a secure page; serve the game over https or from localhost")
	}
	if !window.Get("AudioWorkletNode").Truthy() {
		return errors.New("voice needs Web Audio, which this browser lacks; use a newer one")
	}
	d.context = window.Get("AudioContext").New(object{"sampleRate": voice.SampleRate, "latencyHint": "interactive"})
	d.onClose(func() { d.context.Call("close") })
	for _, gesture := range []string{"pointerdown", "pointerup", "keydown"} {
		d.listen(window, gesture, func(js.Value) {
			if d.context.Get("state").String() != "running" {
				d.context.Call("resume")
			}
		})
	}

	url := window.Get("URL").Call("createObjectURL", window.Get("Blob").New([]any{worklet}, object{"type": "text/javascript"}))
	defer window.Get("URL").Call("revokeObjectURL", url)
	if _, err := await(d.context.Get("audioWorklet").Call("addModule", url)); err != nil {
		return fmt.Errorf("voice could not start its audio worklet; the page's script-src policy must allow blob: (%w)", err)
	}
	d.node = window.Get("AudioWorkletNode").New(d.context, "aether-voice",
		object{"channelCount": 1, "channelCountMode": "explicit", "outputChannelCount": []any{2}})
	port := d.node.Get("port")
	d.listen(port, "message", func(event js.Value) { port.Call("postMessage", d.exchange(event.Get("data"))) })
	d.onClose(func() { port.Call("postMessage", "close") })
	port.Call("start")
	d.node.Call("connect", d.context.Get("destination"))
	return nil
}

// exchange takes a block from the microphone, and returns one to play if it is wanted.
func (d *Device) exchange(message js.Value) js.Value {
	js.CopyBytesToGo(bytesOf(d.captured[:]), message.Get("captured"))
	answer, err := js.Null(), d.chat.Capture(d.captured[:])
	if message.Get("wanted").Bool() {
		err = errors.Join(err, d.chat.Mix(d.mixed[:]))
		answer = js.Global().Get("Uint8Array").New(len(bytesOf(d.mixed[:])))
		js.CopyBytesToJS(answer, bytesOf(d.mixed[:]))
	}
	if err != nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.err = err
	}
	return answer
}

// bytesOf is how samples cross to JavaScript in one copy. Both sides are little-endian.
func bytesOf(samples []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&samples[0])), 4*len(samples))
}

// Err returns why the player cannot speak or hear, in words to show them, or nil.
// After a refused microphone the others are still heard.
func (d *Device) Err() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.err != nil {
		return d.err
	}
	d.live()
	return d.microphoneErr
}

// Close releases the microphone, the loudspeakers and the key.
func (d *Device) Close() {
	d.CloseMicrophone()
	d.mu.Lock()
	undo := d.undo
	d.closed, d.undo = true, nil
	d.mu.Unlock()
	for _, step := range undo {
		step()
	}
}

func (d *Device) onClose(step func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		step()
	} else {
		d.undo = append(d.undo, step)
	}
}

// listen captures, so that a game which stops an event from bubbling does not hide it.
func (d *Device) listen(target js.Value, event string, handle func(event js.Value)) {
	listener := callback(handle)
	target.Call("addEventListener", event, listener, true)
	d.onClose(func() {
		target.Call("removeEventListener", event, listener, true)
		listener.Release()
	})
}
