package ecs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aethernet-go/aether/netid"
)

// Update runs one frame that took dt, for an engine that has its own loop.
func (a *App) Update(dt time.Duration) error {
	switch {
	case a.closed:
		return errors.New("aether: Update was called on a closed app; make a new one")
	case a.running:
		return errors.New("aether: Update was called from inside a frame; call it from the engine's loop only")
	case dt < 0:
		return fmt.Errorf("aether: Update was given %v; pass the time since the last frame", dt)
	}
	if err := a.Start(); err != nil {
		return err
	}
	if a.world.IsLocked() {
		return errors.New("aether: Update was called with a query open; finish the query or Close it first")
	}
	a.running = true
	defer a.endFrame()
	a.settle()
	a.clock.advance(dt)
	a.run(EarlyUpdate)
	for a.err == nil && a.clock.takeTick() {
		a.run(FixedUpdate)
	}
	a.run(Update)
	a.run(LateUpdate)
	return a.err
}

func (a *App) endFrame() {
	if a.running = false; a.closed {
		a.Close()
	}
}

// Run runs a frame per tick in real time until ctx ends or Stop is called, and then closes the app.
func (a *App) Run(ctx context.Context) error {
	defer a.Close()
	if err := a.Start(); err != nil {
		return err
	}
	last, timer := time.Now(), time.NewTimer(0)
	defer timer.Stop()
	for !a.stopped {
		select {
		case <-ctx.Done():
			return nil
		case <-timer.C:
		}
		now := time.Now()
		if err := a.Update(now.Sub(last)); err != nil {
			return err
		}
		last = now
		// A browser serves its events only while Go sleeps.
		timer.Reset(max(a.clock.untilTick()-time.Since(now), 100*time.Microsecond))
	}
	return a.err
}

func (a *App) run(phase Phase) {
	paused := phase == FixedUpdate && a.clock.paused
	for _, e := range a.schedule[phase] {
		if !paused || e.rank != 0 {
			a.call(e)
		}
	}
}

func (a *App) call(e *entry) {
	if a.err != nil {
		return
	}
	info := SystemInfo{e.name, e.phase, a.replaying}
	for _, hook := range a.hooks {
		if hook.Before != nil {
			hook.Before(info)
		}
	}
	if e.around != nil && !a.replaying {
		e.around(e.name, e.system)
	} else {
		e.system.Update(a.world)
	}
	if a.world.IsLocked() {
		a.Stop(fmt.Errorf("aether: system %s left a query open; Close a query that you leave early", e.name))
		return
	}
	a.settle()
	for _, hook := range a.hooks {
		if hook.After != nil {
			hook.After(info)
		}
	}
}

// Replaying reports whether a past tick is being simulated again, when sounds and other effects must not fire.
func (a *App) Replaying() bool { return a.replaying }

// Replay runs the replayable systems for a past tick.
func Replay(a *App, tick netid.Tick) {
	now := a.clock.tick
	a.clock.tick, a.replaying = tick, true
	for _, e := range a.schedule[FixedUpdate] {
		if e.around != nil {
			a.call(e)
		}
	}
	a.clock.tick, a.replaying = now, false
}

// Rehearse runs one system as a replay would.
func Rehearse(a *App, system System) {
	a.replaying = true
	if system.Update(a.world); !a.world.IsLocked() {
		a.settle()
	}
	a.replaying = false
}

// Settle makes the changes that Defer has put off.
func Settle(a *App) {
	if !a.world.IsLocked() {
		a.settle()
	}
}
