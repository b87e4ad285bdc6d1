package inspect

import (
	"crypto/rand"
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
	// Name gives the name by which an entity is listed and found, or "". It runs on the app's goroutine, and
	// must not change the world. Without it, an entity's name is a component's string field called Name.
	Name func(ecs.Entity) string
}

// Inspector is a plugin that serves the page, and an http.Handler.
type Inspector struct {
	config    Config
	url       string
	questions chan question
	closed    chan struct{}

	// The rest belongs to the app's goroutine.
	net *aether.Plugin
	app *aether.App
	// match tells one process or session from the next, so that a page starts clean.
	match       string
	watched     bool
	asked       time.Duration
	timer       timer
	meters      meters
	links       links
	directory   directory
	corrections corrections
	suspects    suspects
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
	in.startMatch()
	app.OnClose(func() { close(in.closed) })
	app.AddHook(aether.Hook{Before: in.before, After: in.after})
	app.AddFunc(aether.LateUpdate, in.update, aether.Named("aether.inspect"))
	in.net.OnLeave(in.links.noteLeave)
	in.net.OnState(in.noteState)
	in.net.OnReconcile(in.noteReconciliation)
	in.net.OnDivergence(in.corrections.noteDivergence)
	if in.config.NoListen {
		return nil
	}
	return in.listen()
}

// URL returns the page's address once the inspector has been added. It is empty with Config.NoListen.
func (in *Inspector) URL() string { return in.url }

// noteState forgets a client's session when it ends, as the plugin does.
func (in *Inspector) noteState(state aether.State, _ aether.Reason) {
	if state == aether.Disconnected && !in.net.IsServer() {
		in.startMatch()
	}
}

func (in *Inspector) startMatch() {
	in.match, in.corrections = rand.Text(), corrections{}
	in.links = links{players: map[*aether.Client]*traffic{}}
	in.forgetWorld()
}

func (in *Inspector) forgetWorld() {
	in.suspects, in.directory = suspects{}, directory{net: in.net, name: in.config.Name}
}

func (in *Inspector) before(system aether.SystemInfo) {
	if in.watched {
		in.suspects.before(in.net, system)
		in.timer.before()
	}
}

func (in *Inspector) after(system aether.SystemInfo) {
	if in.watched {
		in.timer.after(system)
		in.suspects.after(in.net, system)
	}
}

func (in *Inspector) update(*ecs.World) {
	now := in.app.Now()
	in.links.sample(in.net, now)
	if in.watched && now-in.asked > lease {
		in.watched, in.timer = false, timer{}
		in.forgetWorld()
	}
	in.meters.expire(now)
	if in.watched {
		in.timer.endFrame(now)
		in.suspects.choose(in.net)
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
