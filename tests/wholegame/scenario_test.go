package wholegame

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/transport/sim"
)

const (
	// A host's player has ID 1, and guests have the rest.
	hostID     = 1
	maxPlayers = 4
	rooms      = 3
	// Actions fall on the ticks from firstAction to lastAction.
	firstAction, lastAction = 20, 170
)

// settings are what a seed draws once.
type settings struct {
	Host, Interest, KeepDormant, AdaptiveDelay, ManualReady, Ballast, Far bool
	Instances, KeepViewpoint, Patched, Attached, Voice, Strict            bool
	TickRate, SendRate, Budget                                            int
	// Shared shares the inputs, and Delay picks the one that each player starts with.
	Shared bool
	Delay  int
	// Guests join at the start. Others may join later.
	Guests int
	// FrameRates and Links are by client ID. The server's frame rate is that of hostID.
	FrameRates [maxPlayers + 1]int
	Links      [maxPlayers + 1]int
	zoning
}

var links = []sim.Link{
	{},
	{Latency: 15 * time.Millisecond},
	{Latency: 50 * time.Millisecond},
	{Latency: 90 * time.Millisecond},
	{Latency: 30 * time.Millisecond, Jitter: 20 * time.Millisecond},
	{Latency: 45 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.03},
	{Latency: 25 * time.Millisecond, Jitter: 40 * time.Millisecond, Loss: 0.25, Duplicate: 0.2, Reorder: 0.2},
}

// action is one thing that happens. Who picks a player, What an entity and How the rest, each modulo the choices at the time.
type action struct {
	// Index is its place in the seed's whole list.
	Index, At      int
	Kind           *kind
	Who, What, How int
}

type scenario struct {
	seed uint64
	settings
	actions []action
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func newScenario(seed uint64, allowed []*kind) scenario {
	random := rand.New(rand.NewPCG(seed, 13))
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	s := scenario{seed: seed, settings: settings{
		Host: oneIn(3), Interest: oneIn(2), KeepDormant: oneIn(3), AdaptiveDelay: oneIn(4), ManualReady: oneIn(4),
		TickRate: pick(random, 30, 60, 60), SendRate: pick(random, 0, 0, 20, 10),
		Budget: pick(random, 0, 0, aether.Unlimited, 2000), Guests: pick(random, 1, 2, 2),
	}}
	for id := hostID; id <= maxPlayers; id++ {
		s.FrameRates[id] = pick(random, s.TickRate, s.TickRate, s.TickRate/2, s.TickRate*5/6, s.TickRate*12/5)
		s.Links[id] = random.IntN(len(links))
	}
	// A seed leaves some kinds out, so that the others meet more often.
	var deck []*kind
	for share := pick(random, 1, 2, 3); len(deck) == 0; {
		for _, k := range allowed {
			if oneIn(share) {
				deck = append(deck, slices.Repeat([]*kind{k}, k.weight)...)
			}
		}
	}
	// Actions come in bursts on one player and entity, since faults lie within a round trip.
	for range 16 {
		at, who, what := firstAction+random.IntN(lastAction-firstAction), random.IntN(60), random.IntN(60)
		for range 1 + random.IntN(5) {
			s.actions = append(s.actions, action{At: min(at, lastAction), Kind: pick(random, deck...), Who: who, What: what, How: random.IntN(60)})
			at += pick(random, 0, 1, 2, 4, 8)
		}
	}
	s.Ballast = oneIn(2) && s.Budget <= 0
	s.Far = oneIn(3)
	s.Instances, s.KeepViewpoint = oneIn(2), oneIn(2)
	s.Patched = oneIn(3)
	s.Shared, s.Delay = oneIn(2), random.IntN(len(delays))
	s.Attached = oneIn(2)
	s.Voice, s.Strict = oneIn(3), oneIn(2)
	slices.SortStableFunc(s.actions, func(a, b action) int { return a.At - b.At })
	for i := range s.actions {
		s.actions[i].Index = i
	}
	return s
}

// interval is the ticks from one snapshot to the next.
func (s settings) interval() int {
	if s.SendRate == 0 {
		return 1
	}
	return (s.TickRate + s.SendRate/2) / s.SendRate
}

// grain is the step of the position of an entity that moves.
func (s settings) grain() float64 {
	if s.Far {
		return 32 * quantum
	}
	return quantum
}

// paced reports whether an entity's updates can be rarer than snapshots, so that it is drawn with a delay of its own.
func (s settings) paced() bool { return s.Interest || s.Budget > 0 }

func (s settings) ticks(d time.Duration) int { return int(d * time.Duration(s.TickRate) / time.Second) }

// shrink drops actions for as long as the scenario still fails, until no single one can go.
func (s scenario) shrink(fails func(scenario) bool) scenario {
	for size := max(len(s.actions)/2, 1); ; size = max(size/2, 1) {
		count := len(s.actions)
		for at := 0; at < len(s.actions); {
			shorter := s
			shorter.actions = slices.Concat(s.actions[:at], s.actions[min(at+size, len(s.actions)):])
			if fails(shorter) {
				s = shorter
			} else {
				at += size
			}
		}
		if size == 1 && len(s.actions) == count {
			return s
		}
	}
}

func (a action) String() string { return fmt.Sprintf("#%d %s", a.Index, a.Kind.name) }
