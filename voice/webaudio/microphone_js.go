package webaudio

import (
	"errors"
	"fmt"
	"syscall/js"
)

// Why the microphone is not open. Test Device.Err for them with errors.Is.
var (
	ErrRefused      = errors.New("the microphone was refused; allow it in the browser's settings for this site")
	ErrNoMicrophone = errors.New("there is no microphone; plug one in")
)

type microphoneState struct {
	wanted, asking, open bool
}

// OpenMicrophone asks for the microphone, unless it is open or being asked for.
// MicrophoneOpen or Err gives the outcome. After an error it asks again.
func (d *Device) OpenMicrophone() {
	d.mu.Lock()
	defer d.mu.Unlock()
	m := &d.microphone
	if d.live() || d.closed {
		return
	}
	if m.wanted = true; !m.asking {
		m.asking = true
		go d.ask()
	}
}

func (d *Device) ask() {
	<-d.loaded
	var stream js.Value
	err := attempt(func() (err error) {
		if d.node.Truthy() {
			processed := !d.config.Unprocessed
			stream, err = await(js.Global().Get("navigator").Get("mediaDevices").Call("getUserMedia", object{"audio": object{
				"echoCancellation": processed, "noiseSuppression": processed, "autoGainControl": processed,
			}}))
		}
		return err
	})
	d.mu.Lock()
	defer d.mu.Unlock()
	d.microphone.asking, d.stream = false, stream
	if stream.Truthy() && d.microphone.wanted {
		err = attempt(d.connect)
	}
	if d.microphoneErr = explain(err); !d.microphone.open {
		d.release()
	}
}

func (d *Device) connect() error {
	d.source = d.context.Call("createMediaStreamSource", d.stream)
	d.source.Call("connect", d.node)
	d.microphone.open = true
	return nil
}

func explain(err error) error {
	var thrown exception
	if !errors.As(err, &thrown) {
		return err
	}
	switch thrown.name {
	case "NotAllowedError", "SecurityError":
		return fmt.Errorf("%w (%s)", ErrRefused, thrown.message)
	case "NotFoundError", "OverconstrainedError":
		return ErrNoMicrophone
	}
	return fmt.Errorf("the microphone could not be opened; another program may be using it (%w)", err)
}

// MicrophoneOpen reports whether the microphone is being captured.
func (d *Device) MicrophoneOpen() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.live()
}

// live reports whether the microphone is open, and notices one that has gone.
func (d *Device) live() bool {
	if d.microphone.open && !d.stream.Get("active").Bool() {
		d.release()
		d.microphoneErr = errors.New("the microphone was unplugged, or its permission withdrawn")
	}
	return d.microphone.open
}

// CloseMicrophone gives the microphone back, which turns the browser's recording light off.
func (d *Device) CloseMicrophone() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.microphone.wanted = false
	d.release()
}

func (d *Device) release() {
	if d.source.Truthy() {
		d.source.Call("disconnect")
	}
	if d.stream.Truthy() {
		tracks := d.stream.Call("getTracks")
		for i := range tracks.Length() {
			tracks.Index(i).Call("stop")
		}
	}
	d.microphone.open, d.source, d.stream = false, js.Undefined(), js.Undefined()
}
