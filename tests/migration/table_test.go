//go:build !js

package migration

import (
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
	"github.com/aethernet-go/aether/transport/sim"
)

type (
	// Pawn is a player's, and Counter counts the ticks that were played.
	Pawn    struct{ Steps int }
	Counter struct{ Ticks int }
	Card    struct{ Face string }
	Name    struct{ Text string }
	Stick   struct {
		Step bool `net:"press"`
	}
	Point struct{ At ecs.Entity }
)

// side is one plugin of the game.
type side struct {
	app      *aether.App
	net      *aether.Plugin
	heirs    *aether.Succession
	pawns    *aether.Component[Pawn]
	cards    *aether.Component[Card]
	counter  *aether.Resource[Counter]
	names    *aether.Joins[Name]
	sticks   *aether.Inputs[Stick]
	points   *aether.Messages[Point]
	pointed  []ecs.Entity
	link     *sim.Transport
	dead     bool
	spawns   int
	events   []string
	inherits *side
}

// table runs the players of one match, on the virtual clock unless it has a ticker.
type table struct {
	t        testing.TB
	network  *local.Transport
	settings aether.Migration
	sides    []*side
	ticker   *time.Ticker
	// ended, if set, takes the error of a side's frame, after which that side quits.
	ended func(*side, error)
	// extend registers more on each side. Either may be nil.
	extend, onInherit func(*side)
}

func (tb *table) setup(app *aether.App, net *aether.Plugin) *side {
	s := &side{app: app, net: net, pawns: aether.Replicate[Pawn](net), cards: aether.Replicate[Card](net), counter: aether.ReplicateResource[Counter](net),
		names: aether.Join[Name](net), sticks: aether.Input[Stick](net), points: aether.Message[Point](net, aether.ReliableOrdered)}
	settings := tb.settings
	settings.Setup = func(app *aether.App, net *aether.Plugin) { s.inherits = tb.setup(app, net) }
	settings.OnInherit = func() {
		if s.events = append(s.events, "inherit"); tb.onInherit != nil {
			tb.onInherit(s)
		}
	}
	s.heirs = aether.Migrate(net, settings)
	s.names.Set(Name{"player " + string(rune('0'+net.ClientID()))})
	s.points.OnServer(func(_ *aether.Client, p Point) { s.pointed = append(s.pointed, p.At) })
	note := func(what string) func(*aether.Client) {
		return func(c *aether.Client) { s.events = append(s.events, what+" "+string(rune('0'+c.ID()))) }
	}
	net.OnSpawn(func(ecs.Entity) { s.spawns++ })
	net.OnJoin(func(c *aether.Client) { c.Spawn(s.pawns.ID()) })
	net.OnJoin(note("join"))
	net.OnReady(note("ready"))
	net.OnResume(note("resume"))
	net.OnLeave(func(c *aether.Client, _ aether.Reason) { note("leave")(c) })
	if net.IsServer() {
		s.counter.Set(Counter{})
		aether.Set(net, net.Spawn(), Card{"from setup"})
		app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
			if counter := s.counter.Get(); counter != nil { // a forged copy may lack it
				counter.Ticks++
			}
			s.pawns.Each(func(e ecs.Entity, p *Pawn) {
				if s.sticks.For(e).Step {
					p.Steps++
				}
			})
		})
	}
	if tb.extend != nil {
		tb.extend(s)
	}
	return s
}

func (tb *table) add(role aether.Role, config aether.Config) *side {
	config.ClientID, config.Logger = aether.ClientID(len(tb.sides)+1), slog.New(slog.DiscardHandler)
	if tb.ticker != nil {
		config.ConnectTimeout = time.Minute
	}
	world := ecs.NewWorld()
	app, net := aether.NewApp(&world), aether.New(role, config)
	app.AddPlugin(net)
	s := tb.setup(app, net)
	tb.sides = append(tb.sides, s)
	tb.t.Cleanup(app.Close)
	require.NoError(tb.t, app.Start())
	return s
}

// addLocal gives a player a link of its own, with 25 ms each way.
func (tb *table) addLocal(role aether.Role, addr string) *side {
	link := sim.Wrap(tb.network, sim.Link{Latency: 25 * time.Millisecond})
	s := tb.add(role, aether.Config{Transports: []transport.Transport{link}, BindAddr: "match", ServerAddr: addr})
	s.link = link
	return s
}

// newTable starts a host, whose ID is 1, and plays until its guests are ready for its end.
func newTable(t testing.TB, guests int, settings aether.Migration) (tb *table, host *side) {
	tb = &table{t: t, network: local.New(), settings: settings}
	host = tb.addLocal(aether.RoleHost, "")
	for range guests {
		tb.until("it has joined", tb.addLocal(aether.RoleClient, "match").net.Synced)
	}
	tb.run(time.Second)
	return tb, host
}

const frame = time.Second / 60

func (tb *table) step() {
	if tb.ticker != nil {
		<-tb.ticker.C
	}
	for _, s := range tb.sides {
		if s.dead {
			continue
		}
		if err := s.app.Update(frame); err != nil && tb.ended != nil {
			tb.ended(s, err)
			s.quit()
		} else {
			require.NoError(tb.t, err)
		}
	}
}

func (tb *table) run(d time.Duration) {
	for range d / frame {
		tb.step()
	}
}

func (tb *table) until(what string, done func() bool) (took time.Duration) {
	tb.t.Helper()
	for ; !done(); took += frame {
		require.Less(tb.t, took, time.Minute, "waiting until %s", what)
		tb.step()
	}
	return took
}

// goesOn plays until an heir hosts and some guests have its state.
func (tb *table) goesOn(heir *side, guests ...*side) time.Duration {
	tb.t.Helper()
	took := tb.until("the heir hosts", func() bool { return heir.heirs.Server() != nil })
	from := heir.inherits.counter.Get().Ticks
	for _, guest := range guests {
		from = max(from, guest.counter.Get().Ticks)
	}
	return took + tb.until("play goes on", func() bool {
		return !slices.ContainsFunc(guests, func(s *side) bool { return s.net.State() != aether.Connected || s.counter.Get().Ticks <= from })
	})
}

func (s *side) quit() {
	s.dead = true
	s.app.Close()
}

func (s *side) pawnOf(id aether.ClientID) (pawn ecs.Entity) {
	owners := ecs.ComponentID[components.NetworkOwner](s.app.World())
	for query := s.app.World().Query(ecs.All(s.pawns.ID(), owners)); query.Next(); {
		if (*components.NetworkOwner)(query.Get(owners)).Client == id {
			pawn = query.Entity()
		}
	}
	return pawn
}

func (s *side) faces() (faces []string) {
	for query := s.app.World().Query(ecs.All(s.cards.ID())); query.Next(); {
		faces = append(faces, s.cards.Get(query.Entity()).Face)
	}
	return faces
}
