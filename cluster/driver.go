//go:build !js

package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/aethernet-go/aether/cluster/internal/task"
)

var errClosed = errors.New("aether: the node has closed")

// driver runs the protocol's tasks in real time, on one goroutine.
type driver struct {
	loop          task.Loop
	start         time.Time
	events        queue
	wake          chan struct{}
	stop, stopped chan struct{}
}

func newDriver() *driver {
	d := &driver{start: time.Now(), wake: make(chan struct{}, 1), stop: make(chan struct{}), stopped: make(chan struct{})}
	go d.run()
	return d
}

// now is safe on any goroutine.
func (d *driver) now() time.Duration { return time.Since(d.start) }

func (d *driver) run() {
	defer close(d.stopped)
	defer d.loop.Close()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-d.stop:
			return
		case <-d.wake:
		case <-timer.C:
		}
		idle := false
		next := d.loop.Run(d.now(), func() { idle = d.events.run() })
		if !idle {
			next = 0
		}
		timer.Reset(next - d.now())
	}
}

func (d *driver) close() {
	close(d.stop)
	<-d.stopped
}

// post runs f on the loop, from any goroutine.
func (d *driver) post(f func()) {
	if d.events.push(f) {
		select {
		case d.wake <- struct{}{}:
		default:
		}
	}
}

// spawn starts a task, from any goroutine.
func (d *driver) spawn(body func(*task.Task)) { d.post(func() { d.loop.Go(body) }) }

// await runs a task and waits for its result. The task goes on if ctx ends first.
func await[T any](ctx context.Context, d *driver, body func(*task.Task) T) (result T, _ error) {
	select {
	case <-d.stopped:
		return result, errClosed
	default:
	}
	done := make(chan T, 1)
	d.spawn(func(t *task.Task) { done <- body(t) })
	select {
	case result = <-done:
		return result, nil
	case <-ctx.Done():
		return result, ctx.Err()
	case <-d.stopped:
		return result, errClosed
	}
}
