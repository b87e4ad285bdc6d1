package aether

import (
	"errors"
	"log/slog"

	"github.com/aethernet-go/aether/systems/world"
)

// Err returns the mistakes in the config and the registrations so far.
func (p *Plugin) Err() error { return p.types.Err() }

// App returns the app that the plugin was added to, or nil.
func (p *Plugin) App() *App { return p.world.App }

// Logger returns the plugin's logger, for a kit to share.
func (p *Plugin) Logger() *slog.Logger { return p.settings.logger }

// SchemaHash identifies all that was registered, once the app has started. Peers can play together only if theirs are equal.
func (p *Plugin) SchemaHash() uint64 { return p.types.Manifest.Hash }

// Level returns the name that ChangeLevel last gave.
func (p *Plugin) Level() string { return p.match.Level }

// Paused reports whether the server has paused the match.
func (p *Plugin) Paused() bool { return p.match.Paused }

// OnError calls f with errors that no call could return, such as a panic in a handler. They are logged too.
func (p *Plugin) OnError(f func(error)) { listen(p, &p.world.Log.OnError, f, f == nil) }

// attached returns the world, and stops a program that needs a world before there is one.
func (p *Plugin) attached(what string) *world.World {
	if p.world.App == nil {
		panic("aether: " + what + " was called before the plugin had a world; call app.AddPlugin first")
	}
	return p.world
}

func listen[F any](p *Plugin, callbacks *[]F, f F, isNil bool) {
	if isNil {
		p.types.Refuse(errors.New("aether: a callback is nil; pass a function, or leave the call out"))
		return
	}
	*callbacks = append(*callbacks, f)
}
