package device

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/aethernet-go/aether/voice"
)

// retry is how often a device that is missing is looked for, and how long one may be silent before it counts as lost.
const retry = time.Second

// Config holds a Device's settings. The zero value takes the system's default devices.
type Config struct {
	// Microphone and Loudspeakers each choose the first device whose name holds that text, in any case. If none does, Err lists the names.
	Microphone, Loudspeakers string
}

// Device joins a Chat to the system's audio. Only Close blocks, and every method is safe on any goroutine.
type Device struct {
	changed chan struct{}
	done    chan struct{}

	mu sync.Mutex
	// listening says that the game wants the microphone, and open that it has it.
	listening, open, closed bool
	// err is why nothing plays, and microphoneErr why nothing is captured.
	err, microphoneErr error
}

// Start plays the chat's mix, and leaves the microphone to OpenMicrophone. Whatever goes wrong, the game
// carries on and Err says why. A device that is missing or unplugged is taken up when it comes back.
func Start(chat *voice.Chat, config Config) *Device {
	d := &Device{changed: make(chan struct{}, 1), done: make(chan struct{})}
	if chat == nil {
		d.err = errors.New("voice: the chat is nil; pass what voice.New returned")
	} else {
		d.err = cmp.Or(chat.Mix(nil), unsupported)
	}
	if d.err != nil {
		close(d.done)
		return d
	}
	go d.tend(&line{name: config.Loudspeakers, handle: chat.Mix}, &line{name: config.Microphone, records: true, handle: chat.Capture})
	return d
}

// tend keeps the two lines as the game wants them, until it closes the device.
func (d *Device) tend(out, in *line) {
	defer close(d.done)
	ticker := time.NewTicker(retry)
	defer ticker.Stop()
	for due := false; ; {
		d.mu.Lock()
		listening, closed := d.listening, d.closed
		d.mu.Unlock()
		outErr, inErr := out.keep(!closed, due), in.keep(listening && !closed, due)
		d.mu.Lock()
		d.err, d.microphoneErr, d.open = explain("the others cannot be heard", outErr), explain("the microphone does not work", inErr), in.stop != nil
		d.mu.Unlock()
		if closed {
			return
		}
		select {
		case <-d.changed:
			due = false
		case <-ticker.C:
			due = true
			ticker.Reset(retry)
		}
	}
}

func explain(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", what, err)
}

func (d *Device) set(field *bool, value bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if *field == value {
		return
	}
	*field = value
	select {
	case d.changed <- struct{}{}:
	default:
	}
}

// OpenMicrophone starts to capture, which the system may first ask the player about. Chat.Talk still decides what is sent.
func (d *Device) OpenMicrophone() { d.set(&d.listening, true) }

// CloseMicrophone releases the microphone.
func (d *Device) CloseMicrophone() { d.set(&d.listening, false) }

// MicrophoneOpen reports whether the microphone is capturing.
func (d *Device) MicrophoneOpen() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.open
}

// Err returns why the player cannot speak or hear, in words to show them, or nil. Without a microphone the others are still heard.
func (d *Device) Err() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return cmp.Or(d.err, d.microphoneErr)
}

// Close releases both devices, and waits up to 2 s for that.
func (d *Device) Close() {
	d.set(&d.closed, true)
	await(d.done, 2*retry)
}
