package main

import (
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/examples/football/game"
	"github.com/aethernet-go/aether/physics/box2d"
)

// figures are of the first client, but for the sounds, which are summed over all four.
type figures struct {
	Crates        int      `json:"crates"`
	Seconds       float64  `json:"seconds"`
	RTT           int64    `json:"rtt_ms"`
	InputDelay    int      `json:"input_delay_ticks"`
	Corrections   float64  `json:"corrections_per_second"`
	BallError     *float64 `json:"ball_error_p95_m"`
	Hits          int      `json:"hits_by_others"`
	SoundsDue     int      `json:"sounds_due"`
	SoundsHeard   int      `json:"sounds_heard"`
	SoundsTwice   int      `json:"sounds_twice"`
	Reconcile     float64  `json:"reconcile_ms_per_frame"`
	ReplayedTicks float64  `json:"replayed_ticks_per_second"`
	Predicted     float64  `json:"predicted_bodies"`
	Kilobytes     float64  `json:"kb_per_second"`
}

func measure(rules game.Rules, length time.Duration, seed uint64) (figures, error) {
	// The CPU time is this thread's.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	m := newMatch(rules, seed)
	defer m.close()
	if err := m.warmUp(); err != nil {
		return figures{}, err
	}
	for i, c := range m.clients {
		c.Bot(i)
	}
	client := m.clients[0]
	ball, sounds, cost := watchBall(m.server, client), watchSounds(m), watchCost(client)
	from := client.Net.Stats()
	if err := m.run(length); err != nil {
		return figures{}, err
	}
	to, seconds := client.Net.Stats(), length.Seconds()
	f := figures{
		Crates: rules.Crates, Seconds: seconds, RTT: to.RTT.Milliseconds(), InputDelay: client.Net.InputDelay(),
		Corrections: round(float64(to.Corrected-from.Corrected) / seconds), BallError: ball.errorP95(), Hits: len(ball.hits),
		Reconcile: round(cost.spent.Seconds() * 1000 / cost.frames), ReplayedTicks: round(float64(to.Replayed-from.Replayed) / seconds),
		Predicted: round(cost.predicted / cost.frames), Kilobytes: round(float64(to.BytesReceived-from.BytesReceived) / seconds / 1000),
	}
	for _, heard := range sounds.heard {
		f.SoundsDue, f.SoundsHeard, f.SoundsTwice = f.SoundsDue+len(sounds.played), f.SoundsHeard+len(heard), f.SoundsTwice+repeats(sounds.played, heard)
	}
	return f, nil
}

func round(x float64) float64 { return math.Round(x*1e4) / 1e4 }

// aftermath is for how many ticks after a hit the ball is watched. A touch sooner than that after another is not a new hit.
const aftermath = 15

// ball has where the ball was at each tick, on the server and as a client first predicted it.
type ball struct {
	truth, shown map[aether.Tick]box2d.Vec
	// hits are by the other players.
	hits []aether.Tick
}

func watchBall(server, client *game.Game) *ball {
	b := &ball{truth: map[aether.Tick]box2d.Vec{}, shown: map[aether.Tick]box2d.Vec{}}
	var touched aether.Tick
	server.App.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		tick := server.App.Tick()
		b.truth[tick] = server.Physics.Bodies.Get(server.Ball).Position
		if car := server.Striker(); !car.IsZero() {
			if server.Net.Owner(car).ID() != client.Net.ClientID() && tick-touched > aftermath {
				b.hits = append(b.hits, tick)
			}
			touched = tick
		}
	})
	client.App.AddFunc(aether.Update, func(*ecs.World) { b.shown[client.App.Tick()] = client.Physics.Bodies.Get(client.Ball).Position })
	return b
}

// errorP95 takes the worst error after each hit, and returns the 95th percentile of those, or nil if there was none.
func (b *ball) errorP95() *float64 {
	if len(b.hits) == 0 {
		return nil
	}
	worst := make([]float64, len(b.hits))
	for i, hit := range b.hits {
		for tick := hit; tick < hit+aftermath; tick++ {
			truth, known := b.truth[tick]
			if shown, drawn := b.shown[tick]; known && drawn {
				worst[i] = max(worst[i], math.Hypot(truth.X-shown.X, truth.Y-shown.Y))
			}
		}
	}
	slices.Sort(worst)
	return new(round(worst[int(0.95*float64(len(worst)-1))]))
}

// sounds has the ticks at which the server played a thump, and at which each client did.
type sounds struct {
	played []aether.Tick
	heard  [players][]aether.Tick
}

func watchSounds(m *match) *sounds {
	s := new(sounds)
	m.server.App.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		if m.server.Quiet.Get(m.server.Ball).Ticks == game.QuietTicks {
			s.played = append(s.played, m.server.App.Tick())
		}
	})
	for i, c := range m.clients {
		c.Thumps.OnPlay(func(game.Thump) { s.heard[i] = append(s.heard[i], c.App.Tick()) })
	}
	return s
}

// repeats gives each sound that was heard to the nearest that was played within half a second, and counts those after the first.
// One with none so near was a wrong guess, and not a repeat.
func repeats(played, heard []aether.Tick) (twice int) {
	taken := map[aether.Tick]bool{}
	for _, at := range heard {
		nearest, gap := aether.Tick(0), aether.Tick(31)
		for _, tick := range played {
			if apart := max(tick, at) - min(tick, at); apart < gap {
				nearest, gap = tick, apart
			}
		}
		if nearest != 0 && taken[nearest] {
			twice++
		}
		taken[nearest] = true
	}
	return twice
}

// cost sums, over a client's frames, the time that it took to reconcile and the bodies that it predicted.
type cost struct {
	spent             time.Duration
	frames, predicted float64
}

func watchCost(client *game.Game) *cost {
	c, world := new(cost), client.App.World()
	predicted := ecs.All(ecs.ComponentID[components.Predicted](world))
	var began time.Duration
	client.App.AddHook(aether.Hook{
		Before: func(system aether.SystemInfo) {
			if system.Name == "aether.reconcile" {
				began = cpuTime()
			}
		},
		After: func(system aether.SystemInfo) {
			if system.Name == "aether.reconcile" {
				c.spent += cpuTime() - began
				query := world.Query(&predicted)
				c.frames, c.predicted = c.frames+1, c.predicted+float64(query.Count())
				query.Close()
			}
		},
	})
	return c
}
