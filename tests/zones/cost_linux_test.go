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
	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/unix"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
)

// A zone of the benchmark is a square kilometre with 10,000 entities that all move, in which players see 100 m.
const side, perZone, sight = 1000.0, 10_000, 100

type roamer struct {
	position *aether.Component[Position]
	velocity *aether.Component[Velocity]
}

func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now) // every Linux has it
	return time.Duration(now.Nano())
}

// cost is an inner zone's frames, and the part of each that its borders took.
type cost struct {
	*aethertest.World[roamer]
	inner            *aethertest.Node[roamer]
	frames, borders  []time.Duration
	frame, forBorder time.Duration
}

// newCost makes a square of zones. With one, there are no borders and all else is the same.
func newCost(t testing.TB, across, players int) *cost {
	middle, extent := across/2*across+across/2, side*float64(across)
	options := aethertest.WorldOptions{Map: aether.ZoneMap{Cell: side, Columns: across, Rows: across}, Config: aether.Config{Workers: 1, MaxClients: 2000}, SaveEvery: time.Hour}
	c := &cost{World: aethertest.NewWorld(t, options, func(app *aether.App, net *aether.Plugin, _ bool) roamer {
		g := roamer{aether.Replicate[Position](net), aether.Replicate[Velocity](net)}
		g.position.Locate(aether.Interest{Low: sight}, func(p *Position) components.Vec3 { return components.Vec3{X: p.X, Y: p.Y} })
		if net.IsServer() {
			g.populate(app, net, across, extent)
		}
		return g
	})}
	c.inner = c.Zones[middle]
	c.Step(3)
	// The neighbours have as many players for their area as far as those are near enough to visit.
	rim, random := float64(min(across-1, 1))*sight/3, rand.New(rand.NewPCG(2, 3))
	c.inner.Net.OnJoin(func(player *aether.Client) {
		g, corner := c.inner.Game, float64(across/2)*side-rim
		e := player.Spawn(g.position.ID(), g.velocity.ID())
		*g.position.Get(e), *g.velocity.Get(e) = Position{corner + random.Float64()*(side+2*rim), corner + random.Float64()*(side+2*rim)}, heading(random)
	})
	for range int(float64(players) * (1 + 2*rim/side) * (1 + 2*rim/side)) {
		c.Join(middle)
	}
	var start time.Duration
	c.inner.App.AddHook(aether.Hook{Before: func(aether.SystemInfo) { start = threadTime() }, After: func(system aether.SystemInfo) {
		took := threadTime() - start
		if c.frame += took; slices.Contains([]string{"aether.arrive", "aether.wall", "aether.depart"}, system.Name) {
			c.forBorder += took
		}
	}})
	c.Step(10 + min(players, 50))
	return c
}

func (g roamer) populate(app *aether.App, net *aether.Plugin, across int, extent float64) {
	number := net.Zone().Number()
	random := rand.New(rand.NewPCG(uint64(number), 1))
	for range perZone {
		e := net.Spawn(g.position.ID(), g.velocity.ID())
		*g.position.Get(e) = Position{(float64(number%across) + random.Float64()) * side, (float64(number/across) + random.Float64()) * side}
		*g.velocity.Get(e) = heading(random)
	}
	app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		g.velocity.Each(func(e ecs.Entity, v *Velocity) {
			// Each turns for a second in every four, so that a guess at constant speed is not always right.
			if (uint64(app.Tick())/60+uint64(e.ID()))%4 == 0 {
				v.X, v.Y = v.X*0.99995-v.Y*0.01, v.X*0.01+v.Y*0.99995
			}
			at := g.position.Get(e)
			at.X, at.Y = min(max(at.X+v.X/60, 0), extent), min(max(at.Y+v.Y/60, 0), extent)
		})
	})
}

func heading(random *rand.Rand) Velocity {
	sin, cos := math.Sincos(2 * math.Pi * random.Float64())
	return Velocity{5 * cos, 5 * sin}
}

func (c *cost) step() {
	c.frame, c.forBorder = 0, 0
	c.Step(1)
	c.frames, c.borders = append(c.frames, c.frame), append(c.borders, c.forBorder)
}

// typical is the median, in microseconds.
func typical(times []time.Duration) float64 {
	return float64(slices.Sorted(slices.Values(times))[len(times)/2].Microseconds())
}

// BenchmarkAnInnerZone runs a world of zones in turn with a lone one, on one core, and compares the CPU time of their frames. Give it -benchtime 30x.
func BenchmarkAnInnerZone(b *testing.B) {
	for _, size := range [][2]int{{3, 0}, {10, 0}, {3, 100}} {
		b.Run(fmt.Sprintf("zones=%d/players=%d", size[0]*size[0], size[1]), func(b *testing.B) {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			lone, many := newCost(b, 1, size[1]), newCost(b, size[0], size[1])
			runtime.GC()
			before := many.inner.Net.Zone().Stats()
			for b.Loop() {
				lone.step()
				many.step()
			}
			after, unzoned := many.inner.Net.Zone().Stats(), typical(lone.frames)-typical(lone.borders)
			b.ReportMetric(typical(many.frames), "µs/frame")
			b.ReportMetric(typical(many.borders), "µs/borders")
			b.ReportMetric(100*(typical(many.frames)/unzoned-1), "%added")
			b.ReportMetric(float64(after.Sent-before.Sent)/float64(b.N), "B/tick")
			b.ReportMetric(float64(after.Ghosts), "ghosts")
		})
	}
}

func TestAGhostCostsAFewBytesATick(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{})
	for i := range 200 {
		w.Zones[0].Game.creature(Position{-10, -60 - float64(i)}, Velocity{Y: -1})
	}
	w.Step(5)
	before := w.Zones[0].Net.Zone().Stats().Sent
	w.Step(10)
	assert.Equal(t, 200, w.Zones[1].Net.Zone().Stats().Ghosts)
	assert.Less(t, w.Zones[0].Net.Zone().Stats().Sent-before, uint64(10*200*2))
}
