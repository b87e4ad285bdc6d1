package device

import (
	"errors"
	"runtime"
	"sync/atomic"
	"time"
)

var errLost = errors.New("the device has stopped; plug it in again")

// line is the loudspeakers or the microphone.
type line struct {
	name    string
	records bool
	// handle takes the samples that were recorded, or writes those to play.
	handle func([]float32) error

	// stop is nil unless the line is open, and err then says why.
	stop   func()
	err    error
	system system
	// blocks counts the device's calls, and counted is that at the last look. young says that there has been none since it opened.
	blocks  atomic.Uint64
	counted uint64
	young   bool
	refused atomic.Pointer[error]
}

// keep opens or closes the line, and returns what is wrong with it. due says that it is time to try again, or to see that it still runs.
func (l *line) keep(wanted, due bool) error {
	switch blocks := l.blocks.Load(); {
	case !wanted:
		l.close(nil)
	case l.stop == nil && (due || l.err == nil):
		l.open()
	case l.stop != nil && due && blocks == l.counted && !l.young:
		l.close(errLost)
	case due:
		l.counted, l.young = blocks, false
	}
	if refused := l.refused.Swap(nil); refused != nil && l.err == nil {
		return *refused
	}
	return l.err
}

// open gives the device a thread of its own, since Windows ties it to one.
func (l *line) open() {
	opened, release, released := make(chan error), make(chan struct{}), make(chan struct{})
	go func() {
		runtime.LockOSThread()
		stop, err := l.system.open(l.name, l.records, l.exchange)
		if opened <- err; err == nil {
			<-release
			stop()
			close(released)
		}
	}()
	if l.err, l.young = <-opened, true; l.err == nil {
		l.stop = func() {
			close(release)
			await(released, retry/2)
		}
	}
}

// await gives up after a time, because miniaudio never returns from a sound server that has died.
func await(done <-chan struct{}, patience time.Duration) {
	select {
	case <-done:
	case <-time.After(patience):
	}
}

func (l *line) close(why error) {
	if l.stop != nil {
		l.stop()
	}
	l.stop, l.err = nil, why
}

// exchange runs on the device's thread.
func (l *line) exchange(samples []float32) {
	l.blocks.Add(1)
	if err := l.handle(samples); err != nil {
		l.refused.Store(new(err))
	}
}
