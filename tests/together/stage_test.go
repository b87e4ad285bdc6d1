package together

import (
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport/sim"
)

const (
	// stride is how far a body runs in a tick, and quantum the step of its position.
	stride  = 0.1
	quantum = 0.001
	// settle is the ticks after which all that has happened has shown on every screen.
	settle = 40
)

type (
	Body struct {
		X, Y float64 `net:"step=0.001"`
	}
	Shield  struct{ Left int }
	Purse   struct{ Coins int }
	Coin    struct{}
	Target  struct{ Entity ecs.Entity }
	ChildOf struct{ ecs.Relation }
	Score   struct{ Goals int }
	Sound   struct{ Name string }
	Note    struct{ About ecs.Entity }
	Pad     struct {
		Run int8
		Act bool `net:"press"`
	}
)

type game struct {
	app   *aether.App
	net   *aether.Plugin
	world *ecs.World

	body    *aether.Component[Body]
	shield  *aether.Component[Shield]
	purse   *aether.Component[Purse]
	coin    *aether.Component[Coin]
	target  *aether.Component[Target]
	childOf *aether.Component[ChildOf]
	score   *aether.Resource[Score]
	pads    *aether.Inputs[Pad]
	sounds  *aether.Effects[Sound]
	notes   *aether.Messages[Note]
	places  *aether.Attachments[Body]

	disabled ecs.ID
	heard    []string
	// rule is predicted code, which runs for each body after it has moved.
	rule func(g *game, e ecs.Entity)
	// tick and frame run in FixedUpdate and in Update.
	tick, frame func()
}

func newGame(app *aether.App, net *aether.Plugin) *game {
	g := &game{
		app: app, net: net, world: app.World(), disabled: ecs.ComponentID[components.Disabled](app.World()),
		body: aether.Replicate[Body](net), shield: aether.Replicate[Shield](net), purse: aether.Replicate[Purse](net),
		coin: aether.Replicate[Coin](net), target: aether.Replicate[Target](net), childOf: aether.Replicate[ChildOf](net),
		score: aether.ReplicateResource[Score](net), pads: aether.Input[Pad](net), sounds: aether.Effect[Sound](net),
		notes: aether.Message[Note](net, aether.ReliableOrdered),
		rule:  func(*game, ecs.Entity) {}, tick: func() {}, frame: func() {},
	}
	g.body.Writable(func(*aether.Client, ecs.Entity, *Body) bool { return true })
	g.sounds.OnPlay(func(s Sound) { g.heard = append(g.heard, s.Name) })
	authority := ecs.ComponentID[components.Authority](g.world)
	net.AddPredictedFunc(func(w *ecs.World) {
		g.body.Each(func(e ecs.Entity, b *Body) {
			if !w.Has(e, authority) {
				b.X += float64(float64(g.pads.For(e).Run) * stride)
			}
			g.rule(g, e)
		})
	})
	app.AddFunc(aether.FixedUpdate, func(*ecs.World) { g.tick() })
	app.AddFunc(aether.Update, func(*ecs.World) { g.frame() })
	if net.IsServer() {
		g.score.Set(Score{})
	}
	return g
}

func (g *game) alive(e ecs.Entity) bool { return !e.IsZero() && g.world.Alive(e) }

func (g *game) shows(e ecs.Entity) bool { return g.alive(e) && !g.world.Has(e, g.disabled) }

// once runs f in the side's next tick.
func (g *game) once(f func()) {
	usual := g.tick
	g.tick = func() {
		g.tick = usual
		usual()
		f()
	}
}

func (g *game) jump(e ecs.Entity, y float64) {
	g.body.Get(e).Y = y
	g.net.Teleport(e)
}

// located makes distance matter.
func located(g *game) { g.locate(false) }

func (g *game) locate(keepDormant bool) {
	g.body.Locate(aether.Interest{Low: 50, KeepDormant: keepDormant}, func(b *Body) components.Vec3 { return components.Vec3{X: b.X, Y: b.Y} })
}

type (
	role string
	// style is how the viewer comes by an entity.
	style string
)

const (
	guest       role = "guest"
	guestOfHost role = "guest of a host"
	host        role = "host"

	predicted    style = "predicted"
	interpolated style = "interpolated"
	direct       style = "direct"
	driven       style = "driven"
	watched      style = "driven by another"
)

var (
	guests   = []role{guest, guestOfHost}
	everyone = []role{guest, guestOfHost, host}

	undriven = []style{predicted, interpolated, direct}
	anyStyle = []style{predicted, interpolated, direct, driven, watched}
	// owned are the styles of what the viewer owns.
	owned     = []style{predicted, interpolated, direct, driven}
	predicts  = []style{predicted}
	strategy  = map[style]components.Strategy{predicted: components.Predict, interpolated: components.Interpolate, direct: components.Direct}
	cleanLink = sim.Link{Latency: 50 * time.Millisecond, Seed: 1}
	quiet     = slog.New(slog.DiscardHandler)
)

type node = aethertest.Node[*game]

// seat is a role and a style, from which a story is played.
type seat struct {
	role   role
	style  style
	config aether.Config
	link   sim.Link
}

// fromEach runs a story for each role and style.
func fromEach(t *testing.T, roles []role, styles []style, story func(*testing.T, seat)) {
	for _, r := range roles {
		for _, s := range styles {
			// A host has the server's own entities, whatever their strategy.
			if r == host && (s == interpolated || s == direct) && slices.Contains(styles, predicted) {
				continue
			}
			t.Run(string(r)+","+string(s), func(t *testing.T) {
				t.Parallel()
				story(t, seat{role: r, style: s, link: cleanLink})
			})
		}
	}
}

// stage is a match with a viewer, who is in the seat, and another guest.
type stage struct {
	*aethertest.Match[*game]
	seat
	server        *game
	viewer, other *node
}

// open starts a match. Each function adds to every side's setup.
func (s seat) open(t testing.TB, more ...func(*game)) *stage {
	options := aethertest.Options{Clients: 2, Host: s.role != guest, Link: s.link, Config: s.config}
	options.Config.Workers, options.Config.Logger = 1, quiet
	m := aethertest.New(t, options, func(app *aether.App, net *aether.Plugin) *game {
		g := newGame(app, net)
		for _, add := range more {
			add(g)
		}
		return g
	})
	st := &stage{Match: m, seat: s, server: m.Server.Game, viewer: m.Clients[0], other: m.Clients[1]}
	if s.role == host {
		st.viewer = m.Server
	}
	return st
}

// prop spawns a body that nobody owns, in the seat's style.
func (st *stage) prop(at Body) ecs.Entity {
	e := st.Spawn(st.server.purse.ID())
	aether.Set(st.server.net, e, at)
	if driver := st.driver(); driver != nil {
		aether.Set(st.server.net, e, components.Authority{Client: driver.Net.ClientID()})
	} else {
		st.Player(st.viewer).SetStrategy(e, strategy[st.style])
	}
	return e
}

// subject spawns a body in the seat's style, which its driver or else the viewer owns, and lets it show.
func (st *stage) subject() ecs.Entity {
	e, owner := st.prop(Body{}), st.viewer
	if st.style == watched {
		owner = st.other
	}
	st.server.net.SetOwner(e, st.Player(owner))
	st.Step(settle)
	return e
}

// pilot spawns a body that the viewer owns and predicts, whatever the seat's style.
func (st *stage) pilot() ecs.Entity {
	return st.Player(st.viewer).Spawn(st.server.body.ID(), st.server.purse.ID())
}

// driver returns the side that has authority in the seat's style, or nil.
func (st *stage) driver() *node {
	return map[style]*node{driven: st.viewer, watched: st.other}[st.style]
}

// run sets a subject moving along X, by a stride each tick.
func (st *stage) run(e ecs.Entity) {
	driver := st.driver()
	if driver == nil {
		st.viewer.Game.pads.Set(Pad{Run: 1})
		return
	}
	own := st.On(driver, e)
	driver.Game.tick = func() { driver.Game.body.Get(own).X += stride }
}

// mine returns the viewer's entity for one of the server's.
func (st *stage) mine(e ecs.Entity) ecs.Entity { return st.On(st.viewer, e) }

// share gives every side the same predicted code.
func (st *stage) share(rule func(*game, ecs.Entity)) {
	st.server.rule = rule
	for _, c := range st.Clients {
		c.Game.rule = rule
	}
}

func (st *stage) adopt(child, parent ecs.Entity) {
	st.server.world.Add(child, st.server.childOf.ID())
	st.server.world.Relations().Set(child, st.server.childOf.ID(), parent)
}

// during steps, and calls check after each frame.
func (st *stage) during(ticks int, check func()) {
	for range ticks {
		st.Step(1)
		check()
	}
}

// upset has the server move an entity a little on each tick, so that whoever predicts it keeps replaying.
func (st *stage) upset(e ecs.Entity) {
	st.server.tick = func() { st.server.body.Get(e).Y += 10 * quantum }
}
