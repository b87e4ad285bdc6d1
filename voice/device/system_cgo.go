//go:build cgo

package device

// #include <stdlib.h>
import "C"

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"unsafe"

	"github.com/gen2brain/malgo"

	"github.com/aethernet-go/aether/voice"
)

var unsupported error

// blockMilliseconds paces the calls to Mix, which are the clock that voices play by.
const blockMilliseconds = 10

// system is the operating system's audio.
type system struct {
	// found is the back end that has answered. It is kept, so that a sound server which restarts does not find its hardware taken.
	found []malgo.Backend
}

// backends leaves out the null one, which would hide that there is no sound.
func (s *system) backends() []malgo.Backend {
	switch {
	case s.found != nil:
		return s.found
	case os.Getenv("PULSE_SERVER") != "":
		return []malgo.Backend{malgo.BackendPulseaudio}
	}
	return []malgo.Backend{malgo.BackendWasapi, malgo.BackendDsound, malgo.BackendCoreaudio, malgo.BackendSndio, malgo.BackendPulseaudio, malgo.BackendAlsa}
}

// open starts a device, which calls exchange with mono samples if it records, and for stereo ones if not.
func (s *system) open(name string, records bool, exchange func([]float32)) (stop func(), err error) {
	defer hush()()
	for _, backend := range s.backends() {
		only := []malgo.Backend{backend}
		context, missing := malgo.InitContext(only, malgo.ContextConfig{}, nil)
		if missing != nil {
			continue
		}
		disconnect := func() {
			_ = context.Uninit() // nothing could be done about it
			context.Free()
		}
		device, err := start(context.Context, name, records, exchange)
		if err != nil {
			disconnect()
			return nil, err
		}
		s.found = only
		return func() {
			device.Uninit()
			disconnect()
		}, nil
	}
	return nil, errors.New("no sound system answers; start one")
}

func start(context malgo.Context, name string, records bool, exchange func([]float32)) (*malgo.Device, error) {
	config := malgo.DefaultDeviceConfig(malgo.Playback)
	config.SampleRate, config.PeriodSizeInMilliseconds = voice.SampleRate, blockMilliseconds
	side := &config.Playback
	if side.Channels = 2; records {
		config.DeviceType, side = malgo.Capture, &config.Capture
		side.Channels = 1
	}
	if side.Format = malgo.FormatF32; name != "" {
		id, err := find(context, config.DeviceType, name)
		if err != nil {
			return nil, err
		}
		side.DeviceID = id.Pointer()
		defer C.free(side.DeviceID)
	}
	device, err := malgo.InitDevice(context, config, malgo.DeviceCallbacks{Data: func(out, in []byte, _ uint32) {
		if records {
			out = in
		}
		exchange(unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(out))), len(out)/4))
	}})
	if err == nil {
		if err = device.Start(); err == nil {
			return device, nil
		}
		device.Uninit()
	}
	return nil, fmt.Errorf("the device would not open (%w); plug one in, and let the game use it", err)
}

func find(context malgo.Context, kind malgo.DeviceType, name string) (*malgo.DeviceID, error) {
	devices, err := context.Devices(kind)
	if err != nil {
		return nil, fmt.Errorf("the devices cannot be listed: %w", err)
	}
	var names []string
	for _, device := range devices {
		if names = append(names, device.Name()); strings.Contains(strings.ToLower(device.Name()), strings.ToLower(name)) {
			return &device.ID, nil
		}
	}
	return nil, fmt.Errorf("no device is called %q; choose among %q", name, names)
}
