package inspect

import (
	"errors"
	"slices"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

const (
	// maxWaiting bounds the requests that wait for a frame. A frame answers one.
	maxWaiting = 16
	// lease is how long measuring goes on after a page's last request.
	lease = 5 * time.Second
)

// Config holds an inspector's settings. The zero value works.
type Config struct {
	// Addr is where the page is served. The default is 127.0.0.1:4480, or a free
	// loopback port if that is taken. Whoever can reach it can read the whole world.
	Addr string
	// NoListen opens no port, for a game that mounts the inspector on an HTTP server of its own.
	NoListen bool
	// Hosts are the DNS names by which the page may be opened. localhost and IP addresses always may.
	Hosts []string
}

// Inspector is a plugin that serves the page, and an http.Handler.
type Inspector struct {
	config    Config
	url       string
	questions chan question
	closed    chan struct{}

	// The rest belongs to the app's goroutine.
	net         *aether.Plugin
	app         *aether.App
	watched     bool
	asked       time.Duration
	timer       timer
	meters      meters
	corrections corrections
	suspect     suspect
}

// New returns an inspector for a plugin. Add it to the same app with App.AddPlugin.
func New(net *aether.Plugin, config Config) *Inspector {
	config.Hosts = slices.Clone(config.Hosts)
	return &Inspector{net: net, config: config, questions: make(chan question, maxWaiting), closed: make(chan struct{})}
}

// Build is called by App.AddPlugin.
func (in *Inspector) Build(app *aether.App) error {
	switch {
	case in.net == nil || in.net.App() != app:
		return errors.New("aether: the inspector's plugin is not in this app; pass it to app.AddPlugin before the inspector")
	case in.app != nil:
		return errors.New("aether: the inspector was added twice; add it once")
	}
	if err := in.config.check(); err != nil {
		return err
	}
	in.app = app
	app.OnClose(func() { close(in.closed) })
	app.AddHook(aether.Hook{Before: in.before, After: in.after})
	app.AddFunc(aether.LateUpdate, in.update, aether.Named("aether.inspect"))
	in.net.OnReconcile(in.noteReconciliation)
	in.net.OnDivergence(in.corrections.noteDivergence)
	if in.config.NoListen {
		return nil
	}
	return in.listen()
}

// URL returns the page's address once the inspector has been added. It is empty with Config.NoListen.
func (in *Inspector) URL() string { return in.url }

func (in *Inspector) before(system aether.SystemInfo) {
	if in.watched {
		in.suspect.before(in.net, system)
		in.timer.before()
	}
}

func (in *Inspector) after(system aether.SystemInfo) {
	if in.watched {
		in.timer.after(system)
		in.suspect.after(in.net, system)
	}
}

func (in *Inspector) update(*ecs.World) {
	now := in.app.Now()
	if in.watched {
		in.timer.endFrame(now)
		in.meters.expire(now)
		if in.watched = now-in.asked <= lease; !in.watched {
			in.timer, in.suspect = timer{}, suspect{}
		}
	}
	for range len(in.questions) {
		q := <-in.questions
		select {
		case <-q.abandoned:
		default:
			in.watched, in.asked = true, now
			q.answer <- in.report(q)
			return
		}
	}
}
