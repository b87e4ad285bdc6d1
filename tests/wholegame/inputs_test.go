package wholegame

import (
	"fmt"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

// Shared inputs and input delay. In a Shared match every player predicts every pilot.

// Bell is an input that only presses.
type Bell struct {
	Ring bool `net:"press"`
}

// ringer counts the presses that a player has given, and those that the server has had since.
type ringer struct {
	bells       *aether.Inputs[Bell]
	rung, heard int
}

// delays are the ranges of input delay that a player may have.
var delays = [][2]int{{0, 0}, {0, 0}, {3, 3}, {0, 6}, {1, 1}, {10, 10}}

func (s settings) sharing() aether.Option {
	if s.Shared {
		return aether.Shared()
	}
	return aether.Option{}
}

func (g *game) registerInputs(s settings) {
	g.bells = aether.Input[Bell](g.net, s.sharing())
	g.setDelay(s.Delay)
}

func (g *game) setDelay(choice int) [2]int {
	delay := delays[choice%len(delays)]
	if err := g.net.SetInputDelay(delay[0], delay[1]); err != nil {
		panic(err)
	}
	return delay
}

// inputTick returns the tick for which the player's input is taken now.
func (g *game) inputTick() aether.Tick { return g.app.Tick() + aether.Tick(g.net.InputDelay()) }

func changeDelay(m *move) string {
	m.who.upsetAt = m.now
	return fmt.Sprintf("%v delays its inputs by %v", m.who, m.who.setDelay(m.How))
}

func ring(m *move) string {
	if !m.who.net.Synced() {
		return ""
	}
	for range 1 + m.How%3 {
		m.who.bells.Set(Bell{true})
		m.who.bells.Set(Bell{})
		m.who.rung++
	}
	return fmt.Sprintf("%v has rung %d times", m.who, m.who.rung)
}

// watchPresses checks that no press is doubled, and that none is lost unless the connection or a clock was.
func watchPresses(w watcher) {
	if w.id == 0 {
		return
	}
	breaks, excused := 0, false
	w.m.eachServer(func(server *node) {
		server.beforeTick.add(func(struct{}) {
			if server.bells.Of(server.net.Client(w.id)).Ring {
				w.heard++
			}
			if w.heard > w.rung {
				w.fail("a press is doubled", "%d were given, and %d fired", w.rung, w.heard)
			}
		})
	})
	w.afterFrame.add(func(struct{}) {
		if w.rung == 0 {
			breaks = w.breaks
		}
		excused = excused || w.breaks != breaks || w.severed || w.net.Stats().Resyncs > 0 || w.net.State() != aether.Connected && w.rung > 0
	})
	w.m.unrest = append(w.m.unrest, func() *fault {
		if w.heard < w.rung && !excused && !w.m.stopped {
			return w.fault("a press is lost", "%d were given, and %d fired", w.rung, w.heard)
		}
		return nil
	})
}

// watchSharedInputs checks that at rest a guest simulates what it predicts with the server's inputs, and has no others.
func watchSharedInputs(w watcher) {
	if !w.isGuest() {
		if w.m.Shared {
			w.beforeTick.add(func(struct{}) { w.predictPilots() })
		}
		return
	}
	w.m.unrest = append(w.m.unrest, func() *fault {
		for _, s := range w.screen.sprites {
			if s.record == nil || s.owned || !w.alive(s.entity) || !w.m.keeperOf(s.record).alive(s.record.entity) || w.m.stopped {
				continue
			}
			var want Pad
			client := w.m.truth.players[w.id].client
			if w.m.Shared && s.style == predicted && client != nil && client.Explain(w.m.homeOf(w.id).find(s.record)).Strategy == components.Predict {
				want = w.m.keeperOf(s.record).pads.For(s.record.entity)
			}
			if got := w.pads.For(s.entity); got != want {
				return w.fault("another player's input differs", "%v has %+v, want %+v", s, got, want)
			}
		}
		return nil
	})
}

// predictPilots has all players predict each new pilot.
func (g *game) predictPilots() {
	g.pilot.Each(func(e ecs.Entity, _ *Pilot) {
		if g.keyOf(e) == 0 {
			aether.Set(g.net, e, components.Strategies{Others: components.Predict})
		}
	})
}
