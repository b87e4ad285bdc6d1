package inspect

import (
	"encoding/json"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport/sim"
)

type Position struct {
	X, Y float64 `net:"step=0.001"`
}

type Engine struct {
	Heat  float64
	Fuel  float32 `net:"min=0,max=100,bits=8"`
	Label string
}

type Badge struct{ Name string }

type Controls struct{ Right bool }

// faults are planted in an otherwise healthy game.
type faults struct{ wind, noise, overflow, hiddenState bool }

type game struct {
	*Inspector
	position *aether.Component[Position]
	engine   *aether.Component[Engine]
	badge    *aether.Component[Badge]
	controls *aether.Inputs[Controls]
	// shove is how far a system of the client alone moves the player in its next run.
	shove float64
}

type match = aethertest.Match[*game]

const markup = `<img src=x onerror="document.title='broken'">`

func play(t *testing.T, planted faults, config Config, clients int) *match {
	options := aethertest.Options{
		Clients: clients, Link: sim.Link{Latency: 30 * time.Millisecond},
		Config: aether.Config{CheckDeterminism: planted.hiddenState, Logger: slog.New(slog.DiscardHandler)},
	}
	m := aethertest.New(t, options, func(app *aether.App, net *aether.Plugin) *game { return newGame(app, net, planted, config) })
	m.Server.Game.addDrones()
	m.Run(time.Second)
	return m
}

func newGame(app *aether.App, net *aether.Plugin, planted faults, config Config) *game {
	g := &game{
		Inspector: New(net, config), position: aether.Replicate[Position](net), engine: aether.Replicate[Engine](net),
		badge: aether.Replicate[Badge](net), controls: aether.Input[Controls](net),
	}
	app.AddPlugin(g.Inspector)
	g.position.Locate(aether.Interest{Critical: 100}, func(p *Position) components.Vec3 { return components.Vec3{X: p.X, Y: p.Y} })
	net.OnJoin(func(player *aether.Client) { player.Spawn(g.position.ID()) })
	g.addSystems(app, net, planted)
	return g
}

func (g *game) addDrones() {
	for i := range 30 {
		e := g.net.Spawn(g.position.ID(), g.engine.ID())
		g.position.Get(e).X, g.engine.Get(e).Label = float64(i), markup
	}
}

func (g *game) addSystems(app *aether.App, net *aether.Plugin, planted faults) {
	calls, random := 0.0, rand.New(rand.NewPCG(1, 2))
	net.AddPredictedFunc(func(*ecs.World) {
		g.position.Each(func(e ecs.Entity, p *Position) {
			if g.controls.For(e).Right {
				p.X += 0.05
			}
			if calls++; planted.hiddenState {
				p.Y = calls / 1000
			}
		})
	}, aether.Named("move"))
	if net.IsServer() {
		app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
			g.engine.Each(func(e ecs.Entity, engine *Engine) {
				if at := g.position.Get(e); at.X < 10 {
					at.Y += 0.01
				}
				if planted.noise {
					engine.Heat = random.Float64()
				}
				if planted.overflow {
					engine.Fuel = 140
				}
			})
		}, aether.Named("drones"))
		return
	}
	app.AddFunc(aether.FixedUpdate, func(*ecs.World) { g.position.Each(func(ecs.Entity, *Position) {}) }, aether.Named("bystander"))
	app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		g.position.Each(func(_ ecs.Entity, p *Position) { p.X += g.shove })
		g.shove = 0
	}, aether.Named("shove"))
	if planted.wind {
		app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
			g.position.Each(func(_ ecs.Entity, p *Position) { p.Y += 0.02 })
		}, aether.Named("wind"))
	}
}

func request(in *Inspector, r *http.Request) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	in.ServeHTTP(response, r)
	return response
}

// enqueue returns once the request waits for a frame.
func enqueue(in *Inspector, r *http.Request) <-chan *httptest.ResponseRecorder {
	done, waiting := make(chan *httptest.ResponseRecorder, 1), len(in.questions)
	go func() { done <- request(in, r) }()
	for len(in.questions) == waiting && len(done) == 0 {
		runtime.Gosched()
	}
	return done
}

func stateRequest(query string) *http.Request {
	return httptest.NewRequest(http.MethodGet, "http://localhost/state?"+query, nil)
}

// ask takes one step.
func ask(t *testing.T, m *match, node *aethertest.Node[*game], query string) *report {
	t.Helper()
	return askWith(t, func() { m.Step(1) }, node.Game.Inspector, query)
}

func askWith(t *testing.T, frame func(), in *Inspector, query string) *report {
	t.Helper()
	done := enqueue(in, stateRequest(query))
	frame()
	response := <-done
	require.Equal(t, http.StatusOK, response.Code, response.Body.String())
	r := new(report)
	require.NoError(t, json.Unmarshal(response.Body.Bytes(), r))
	return r
}

// watch is a page that has been open for two seconds.
func watch(t *testing.T, m *match, node *aethertest.Node[*game]) *report {
	t.Helper()
	ask(t, m, node, "")
	m.Run(2 * time.Second)
	return ask(t, m, node, "")
}
