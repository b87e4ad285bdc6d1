package zones

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"golang.org/x/sys/unix"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
)

// A zone of the benchmarks is a square kilometre with 10,000 entities that all move, in which players see 100 m.
const side, perZone, sight = 1000.0, 10_000, 100

func usual() aether.Interest { return aether.Interest{Low: sight} }

// widened has a plain server's players see as many entities at each rate as a zone's do, though there is nothing beyond its rim.
func widened() aether.Interest {
	widen := func(radius float64) float64 {
		wide := radius
		for range 5 {
			// This much of a disc lies within the square, on average.
			wide = radius / math.Sqrt(1-8*wide/(3*math.Pi*side)+wide*wide/(2*math.Pi*side*side))
		}
		return wide
	}
	return aether.Interest{Critical: widen(sight / 8.0), High: widen(sight / 4.0), Medium: widen(sight / 2.0), Low: widen(sight)}
}

// A round is the ticks in which all periodic work comes up once. A world settles for some before the players join, and as many after.
const round, warmRounds = 16, 6

// A world starts with some ticks at a higher speed, which are a minute's travel. So its entities lie in memory as hand-overs leave them.
const agingTicks, agingSpeed = 72, 50

type roamer struct {
	position *aether.Component[Position]
	velocity *aether.Component[Velocity]
}

func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // every Linux has it
	return time.Duration(now.Nano())
}

// cost is the frames of one server: an inner zone, or one that is no zone.
type cost struct {
	server *aethertest.Node[roamer]
	step   func(ticks int)
	// starts are where the players start, by ID.
	starts []Position
	// frames has the mean frame of each round, and borders the part that the zone's own systems took.
	frames, borders  []time.Duration
	frame, forBorder time.Duration
	before           aether.ZoneStats
}

// newCost makes a square of zones. With one it makes a plain server, which has the same entities and players as an inner zone.
func newCost(t testing.TB, across, players int, sees aether.Interest) *cost {
	c, config := &cost{starts: make([]Position, 1)}, aether.Config{Workers: 1, MaxClients: 2000}
	setup := func(app *aether.App, net *aether.Plugin) roamer {
		g := roamer{aether.Replicate[Position](net), aether.Replicate[Velocity](net)}
		g.position.Locate(sees, func(p *Position) components.Vec3 { return components.Vec3{X: p.X, Y: p.Y} })
		if net.IsServer() {
			g.populate(app, net, across)
			net.OnJoin(func(player *aether.Client) {
				e := player.Spawn(g.position.ID(), g.velocity.ID())
				*g.position.Get(e), *g.velocity.Get(e) = c.starts[player.ID()], heading(rand.New(rand.NewPCG(uint64(player.ID()), 2)))
			})
		}
		return g
	}
	if across == 1 {
		m := aethertest.New(t, aethertest.Options{Config: config}, setup)
		c.server, c.step = m.Server, m.Step
		m.Step(agingTicks + warmRounds*round)
		c.scatter(0, 0, players, func(Position) { m.Join() })
	} else {
		options := aethertest.WorldOptions{Map: aether.ZoneMap{Cell: side, Columns: across, Rows: across}, Config: config, SaveEvery: time.Hour}
		w := aethertest.NewWorld(t, options, func(app *aether.App, net *aether.Plugin, _ bool) roamer { return setup(app, net) })
		c.server, c.step = w.Zones[across/2*across+across/2], w.Step
		w.Step(agingTicks + warmRounds*round)
		// The neighbours have as many players for their area, as far as those may want the inner zone's entities.
		c.scatter(float64(across/2)*side, 1.25*sight, players, func(at Position) { w.Join(int(at.Y/side)*across + int(at.X/side)) })
	}
	c.step(warmRounds * round)
	var start time.Duration
	c.server.App.AddHook(aether.Hook{Before: func(aether.SystemInfo) { start = threadTime() }, After: func(system aether.SystemInfo) {
		took := threadTime() - start
		if c.frame += took; slices.Contains([]string{"aether.arrive", "aether.wall", "aether.depart"}, system.Name) {
			c.forBorder += took
		}
	}})
	if across > 1 {
		c.before = c.server.Net.Zone().Stats()
	}
	return c
}

// scatter starts players in the square of a zone, and at the same density in a rim around it.
func (c *cost) scatter(corner, rim float64, players int, join func(Position)) {
	random, width := rand.New(rand.NewPCG(2, 3)), side+2*rim
	for len(c.starts) <= int(float64(players)*width*width/side/side) {
		at := Position{random.Float64() * side, random.Float64() * side}
		for len(c.starts) > players && min(at.X, at.Y) >= 0 && max(at.X, at.Y) < side {
			at = Position{random.Float64()*width - rim, random.Float64()*width - rim}
		}
		at.X, at.Y = at.X+corner, at.Y+corner
		c.starts = append(c.starts, at)
		join(at)
	}
}

func (g roamer) populate(app *aether.App, net *aether.Plugin, across int) {
	column, row, extent := 0, 0, side*float64(across)
	if zone := net.Zone(); zone != nil {
		column, row = zone.Number()%across, zone.Number()/across
	}
	// Each zone starts by where it lies from the inner one, so that all sizes of world are the same around that.
	random := rand.New(rand.NewPCG(uint64(column-across/2), uint64(row-across/2)))
	for range perZone {
		e := net.Spawn(g.position.ID(), g.velocity.ID())
		*g.position.Get(e) = Position{(float64(column) + random.Float64()) * side, (float64(row) + random.Float64()) * side}
		*g.velocity.Get(e) = heading(random)
	}
	ticks := 0
	app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		dt := 1.0 / 60
		if ticks++; ticks < agingTicks-2 {
			dt *= agingSpeed
		}
		g.velocity.Each(func(e ecs.Entity, v *Velocity) {
			// Each turns for a second in every four, so that a guess at constant speed is not always right.
			if (uint64(app.Tick())/60+uint64(e.ID()))%4 == 0 {
				v.X, v.Y = v.X*0.99995-v.Y*0.01, v.X*0.01+v.Y*0.99995
			}
			at := g.position.Get(e)
			if at.X += v.X * dt; at.X < 0 || at.X > extent {
				at.X, v.X = at.X-v.X*dt, -v.X
			}
			if at.Y += v.Y * dt; at.Y < 0 || at.Y > extent {
				at.Y, v.Y = at.Y-v.Y*dt, -v.Y
			}
		})
	})
}

func heading(random *rand.Rand) Velocity {
	sin, cos := math.Sincos(2 * math.Pi * random.Float64())
	return Velocity{5 * cos, 5 * sin}
}

// play runs servers tick by tick in turn, on one core, so that all meet the same load and the same cold caches.
func play(b *testing.B, all ...*cost) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	runtime.GC()
	for b.Loop() {
		for range round {
			for _, c := range all {
				c.step(1)
			}
		}
		for _, c := range all {
			c.frames, c.borders, c.frame, c.forBorder = append(c.frames, c.frame/round), append(c.borders, c.forBorder/round), 0, 0
		}
	}
}

// over returns by how many percent the frames are longer than another's, in the median round.
func (c *cost) over(other *cost) float64 {
	var ratios []float64
	for i, frame := range c.frames {
		ratios = append(ratios, float64(frame)/float64(other.frames[i]))
	}
	return 100 * (median(ratios) - 1)
}

func median[T float64 | time.Duration](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// checkpoint ends a zone, and returns how long its last checkpoint took.
func (c *cost) checkpoint() time.Duration {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	start := threadTime()
	c.server.Net.Zone().Close(true)
	return threadTime() - start
}

func (c *cost) bytesPerTick() float64 {
	return float64(c.server.Net.Zone().Stats().Sent-c.before.Sent) / float64(len(c.frames)*round)
}

// BenchmarkAnInnerZone compares the CPU time of the middle one of nine zones with that of a plain server. Give it -benchtime 9x.
func BenchmarkAnInnerZone(b *testing.B) {
	for _, players := range []int{0, 100, 1000} {
		b.Run(fmt.Sprint("players=", players), func(b *testing.B) {
			plain, narrow, inner := newCost(b, 1, players, widened()), newCost(b, 1, players, usual()), newCost(b, 3, players, usual())
			play(b, plain, narrow, inner)
			b.ReportMetric(inner.over(plain), "%added")
			b.ReportMetric(inner.over(narrow), "%over-narrow")
			b.ReportMetric(float64(median(plain.frames).Microseconds()), "µs/plain")
			b.ReportMetric(float64(median(inner.frames).Microseconds()), "µs/frame")
			b.ReportMetric(float64(median(inner.borders).Microseconds()), "µs/borders")
			b.ReportMetric(inner.bytesPerTick(), "B/tick")
			stats := inner.server.Net.Zone().Stats()
			b.ReportMetric(float64(stats.Ghosts), "ghosts")
			b.ReportMetric(float64(stats.Players), "players")
			b.ReportMetric(float64(stats.Visitors), "visitors")
			if players == 0 {
				b.ReportMetric(float64(inner.checkpoint().Microseconds()), "µs/checkpoint")
			}
		})
	}
}

// BenchmarkAHundredZones compares an inner zone of 100, which have a million entities, with one of 9. Give it -benchtime 5x, and 20 GB.
func BenchmarkAHundredZones(b *testing.B) {
	for _, players := range []int{0, 100} {
		b.Run(fmt.Sprint("players=", players), func(b *testing.B) {
			nine, hundred := newCost(b, 3, players, usual()), newCost(b, 10, players, usual())
			play(b, nine, hundred)
			b.ReportMetric(hundred.over(nine), "%longer")
			b.ReportMetric(100*(hundred.bytesPerTick()/nine.bytesPerTick()-1), "%bytes")
			b.ReportMetric(float64(median(nine.frames).Microseconds()), "µs/9")
			b.ReportMetric(float64(median(hundred.frames).Microseconds()), "µs/100")
			b.ReportMetric(nine.bytesPerTick(), "B/9")
			b.ReportMetric(hundred.bytesPerTick(), "B/100")
		})
	}
}
