package ecs

import (
	"errors"
	"fmt"
	"slices"

	arche "github.com/mlange-42/arche/ecs"
)

// Plugin adds systems to an app.
type Plugin interface{ Build(*App) error }

// App runs systems over a world. Use it from one goroutine.
type App struct {
	world *arche.World
	clock Clock

	entries     []*entry
	initialized int
	schedule    [phases][]*entry
	hooks       []Hook
	starters    []func() error
	closers     []func()
	deferred    []func()

	running, replaying, stopped, closed bool
	err                                 error
}

// NewApp returns an app for a world, which stays the game's own.
func NewApp(world *arche.World) *App {
	a := &App{world: world, clock: Clock{catchUp: DefaultCatchUp, scale: 1}}
	_ = a.clock.SetRate(DefaultTickRate)
	if world == nil {
		a.Stop(errors.New("aether: NewApp needs a world; pass the address of one from ecs.NewWorld"))
	}
	return a
}

// World returns the app's world.
func (a *App) World() *arche.World { return a.world }

// AddPlugin lets a plugin add its systems. Start, Update and Run return its error.
func (a *App) AddPlugin(plugin Plugin) {
	if a.world == nil {
		return
	}
	if err := plugin.Build(a); err != nil {
		a.Stop(err)
	}
}

// AddSystem adds a system to a phase. One that is added during a frame starts with the next.
func (a *App) AddSystem(phase Phase, system System, order ...Order) {
	if f, isFunc := system.(SystemFunc); phase >= phases || system == nil || isFunc && f == nil {
		a.Stop(fmt.Errorf("aether: a system for %s is nil or has no such phase; pass a system and one of the four phases", phase))
		return
	}
	e := &entry{system: system, name: nameOf(system), phase: phase}
	for _, o := range order {
		if o.apply != nil {
			o.apply(e)
		}
	}
	a.entries = append(a.entries, e)
}

// AddFunc adds a function as a system.
func (a *App) AddFunc(phase Phase, update func(*arche.World), order ...Order) {
	a.AddSystem(phase, SystemFunc(update), order...)
}

// AddHook calls a hook around every system.
func (a *App) AddHook(hook Hook) { a.hooks = append(a.hooks, hook) }

// OnStart calls start before the systems are initialized. Its error stops the app.
func (a *App) OnStart(start func() error) { a.starters = append(a.starters, start) }

// OnClose calls done after the systems are finalized, latest first.
func (a *App) OnClose(done func()) { a.closers = append(a.closers, done) }

// Defer calls change now, or after the current system if a query holds the world locked.
func (a *App) Defer(change func()) {
	if a.world.IsLocked() {
		a.deferred = append(a.deferred, change)
		return
	}
	a.settle()
	change()
}

func (a *App) settle() {
	for len(a.deferred) > 0 {
		changes := a.deferred
		a.deferred = nil
		for _, change := range changes {
			change()
		}
	}
}

// Start starts the plugins and initializes the systems. Update and Run call it,
// so a game needs it only to learn of errors, or of a server's address, sooner.
func (a *App) Start() error {
	for len(a.starters) > 0 && a.err == nil {
		start := a.starters[0]
		a.starters = a.starters[1:]
		a.err = start()
	}
	if a.err != nil || a.initialized == len(a.entries) {
		return a.err
	}
	for a.initialized < len(a.entries) {
		a.initialized++
		a.entries[a.initialized-1].system.Initialize(a.world)
	}
	for phase := range phases {
		var err error
		others := func(e *entry) bool { return e.phase != phase }
		if a.schedule[phase], err = arrange(slices.DeleteFunc(slices.Clone(a.entries), others)); err != nil {
			a.Stop(err)
		}
	}
	return a.err
}

// Stop ends Run after this frame. Run and Update return the first err that is not nil.
func (a *App) Stop(err error) {
	if a.stopped = true; a.err == nil {
		a.err = err
	}
}

// Stopped reports whether Stop or Close has been called, for a loop that stands in for Run.
func (a *App) Stopped() bool { return a.stopped }

// Close finalizes the systems and closes the plugins. Run calls it. Called during a frame, it waits for the frame's end.
func (a *App) Close() {
	a.stopped, a.closed = true, true
	if a.running {
		return
	}
	entries, closers := a.entries[:a.initialized], a.closers
	a.entries, a.initialized, a.closers, a.starters = nil, 0, nil, nil
	for _, e := range entries {
		e.system.Finalize(a.world)
	}
	for _, done := range slices.Backward(closers) {
		done()
	}
}
