package zones

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/tests/slow"
)

// behind steps for some ticks, and returns the furthest that the west's ghost of one of the east's entities was from it.
func (w *world) behind(id aether.NetworkID, ticks int) (most float64) {
	for range ticks {
		w.Step(1)
		west, east := w.Zones[0].Game, w.Zones[1].Game
		a, b := west.position.Get(west.net.Entity(id)), east.position.Get(east.net.Entity(id))
		most = max(most, math.Hypot(a.X-b.X, a.Y-b.Y))
	}
	return most
}

func TestOnlyAGhostThatNothingIsNearFallsBehind(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{})
	east := w.Zones[1].Game
	spawn := func(x, y, speed float64) aether.NetworkID {
		_, id := east.creature(Position{x, y}, Velocity{Y: -speed})
		return id
	}
	calm, touching, fast, seen, shown := spawn(20, -300, 3), spawn(4, -300, 3), spawn(20, -300, 12), spawn(20, -60, 3), spawn(20, -500, 3)
	w.player(0, Position{-15, -66})
	w.Run(time.Second)
	w.Zones[0].Net.Client(1).Show(w.Zones[0].Net.Entity(shown))
	w.Step(1)
	for _, id := range []aether.NetworkID{shown, touching, fast, seen} {
		assert.Less(t, w.behind(id, 20), 1e-3)
	}
	assert.InDelta(t, 15*3.0/60, w.behind(calm, 32), 0.01)

	*east.position.Get(east.net.Entity(calm)) = Position{30, -200}
	w.Step(1)
	assert.Less(t, w.behind(calm, 1), 0.06, "a jump comes at once, and is no speed")
	east.net.Despawn(east.net.Entity(calm))
	w.Step(2)
	assert.Zero(t, w.Zones[0].Net.Entity(calm))
}

func TestContactKeepsFarGhostsUpToDate(t *testing.T) {
	layout := fourZones()
	layout.Contact = 30
	w := newWorld(t, aethertest.WorldOptions{Map: layout})
	_, id := w.Zones[1].Game.creature(Position{25, -300}, Velocity{Y: -3})
	w.Run(time.Second)
	assert.Less(t, w.behind(id, 32), 1e-3)
}

func TestAGhostIsUpToDateBeforeAPlayerComesIntoSight(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{})
	_, id := w.Zones[1].Game.creature(Position{20, -100}, Velocity{X: -2, Y: -2})
	client, _ := w.player(0, Position{-60, -105})
	w.Run(time.Second)
	require.Greater(t, w.behind(id, 16), 0.5)
	client.Game.steer.Set(Steer{X: 1})
	w.Until(func() bool { return w.Zones[0].Net.Client(1).Sees(w.Zones[0].Net.Entity(id)) })
	for range 30 {
		// The owner's word is needed for a turn, where a guess would do for a straight line.
		v := w.Zones[1].Game.velocity.Get(w.Zones[1].Net.Entity(id))
		v.X, v.Y = -v.Y, v.X
		assert.Less(t, w.behind(id, 1), 0.07)
	}
}

func TestAZoneHasAGhostOfAllThatIsWithinReachHoweverItMoves(t *testing.T) {
	const reach = view*1.1 + view/10
	w, random := newWorld(t, aethertest.WorldOptions{}), rand.New(rand.NewPCG(1, 1))
	anywhere := func() Position { return Position{random.Float64()*200 - 100, random.Float64()*200 - 100} }
	last := map[aether.NetworkID][]Position{}
	var ids []aether.NetworkID
	for range 40 {
		_, id := w.Zones[0].Game.creature(anywhere(), Velocity{})
		ids = append(ids, id)
	}
	for range slow.Pick(400, 4000) {
		w.Step(1)
		for _, id := range ids {
			zone, e := w.Find(id)
			if zone == nil {
				continue
			}
			at := zone.Game.position.Get(e)
			// News takes a tick, and a hand-over another.
			last[id] = append(last[id][max(len(last[id])-2, 0):], *at)
			least, most := math.Inf(1), 0.0
			for _, p := range last[id] {
				distance := math.Hypot(max(p.X, 0), max(p.Y, 0))
				least, most = min(least, distance), max(most, distance)
			}
			has := !w.Zones[0].Net.Entity(id).IsZero()
			require.False(t, len(last[id]) == 3 && most < reach-0.3 && !has, "none at %v", last[id])
			require.False(t, least > reach+0.3 && has && zone.Game.tally.Get(e).Moves > 45, "one at %v", last[id])
			zone.Game.tally.Get(e).Moves++
			switch luck := random.IntN(300); {
			case luck == 0:
				// One that jumps from zone to zone lingers.
				*at, zone.Game.tally.Get(e).Moves = anywhere(), 0
			case luck < 5:
				speed := []float64{0, 1, 8, 30}[random.IntN(4)]
				to := anywhere()
				*zone.Game.velocity.Get(e) = Velocity{(to.X - at.X) * speed / 100, (to.Y - at.Y) * speed / 100}
			}
			if math.Abs(at.X) < 3 || math.Abs(at.Y) < 3 {
				zone.Game.tally.Get(e).Moves = 0
			}
		}
	}
	assert.Greater(t, w.handovers(), 40)
}

func TestAPlaceWithItsOwnInterpolationIsCarriedOnAlike(t *testing.T) {
	var places [2][]Position
	for i := range places {
		w := aethertest.NewWorld(t, aethertest.WorldOptions{Map: fourZones()}, func(app *aether.App, net *aether.Plugin, _ bool) *game {
			g := new(journal).setup(app, net, false)
			if i == 1 {
				g.position.InterpolateWith(func(dst, from, to *Position, by float64) {
					*dst = Position{from.X + (to.X-from.X)*by, from.Y + (to.Y-from.Y)*by}
				})
			}
			return g
		})
		w.Route = func(int, int) time.Duration { return 40 * time.Millisecond }
		w.Step(20)
		_, id := w.Zones[1].Game.creature(Position{3, -60}, Velocity{X: 2, Y: -5})
		w.Step(5)
		for range 90 {
			w.Step(1)
			places[i] = append(places[i], *w.Zones[0].Game.position.Get(w.Zones[0].Net.Entity(id)))
		}
	}
	for i, straight := range places[0] {
		require.InDelta(t, straight.Y, places[1][i].Y, 1e-4)
	}
	assert.InDelta(t, -60-5*16.0/60, places[0][10].Y, 1e-4)
}

func TestAWriteInsideAGhostsSliceIsReportedAndPutBack(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{Config: quiet()})
	e, id := w.Zones[1].Game.creature(Position{10, -30}, Velocity{})
	w.Zones[1].Game.label.Get(e).Bag = []int16{1, 2}
	w.Step(5)
	west := w.Zones[0].Game
	require.Empty(t, west.errs)
	west.label.Get(west.net.Entity(id)).Bag[1] = 9
	w.Step(1)
	assert.Equal(t, []int16{1, 2}, west.label.Get(west.net.Entity(id)).Bag)
	require.Len(t, west.errs, 1)
	assert.ErrorContains(t, west.errs[0], "changed a ghost (Label)")
}

func TestAPlayerWhoIsNotAboutToCrossGetsOneZonesSnapshots(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{Link: internet(1)})
	for i := range 100 {
		w.Zones[1].Game.creature(Position{3, -60 - float64(i)/10}, Velocity{X: 0.5})
	}
	client, avatar := w.player(0, Position{-10, -65})
	received := func() uint64 {
		before := client.Net.Stats().BytesReceived
		w.Run(time.Second)
		return client.Net.Stats().BytesReceived - before
	}
	w.Run(3 * time.Second)
	require.Equal(t, 1, w.Zones[1].Net.Zone().Stats().Visitors)
	early := received()

	client.Game.steer.Set(Steer{X: 1})
	w.Until(func() bool { return w.zoneOf(avatar) != 0 })
	assert.InDelta(t, view/20.0, w.Zones[0].Game.position.Get(w.Zones[0].Net.Entity(avatar)).X, 0.3, "the next zone was ready in time")
	client.Game.steer.Set(Steer{X: -1})
	w.Step(12)
	client.Game.steer.Set(Steer{})
	assert.Greater(t, received(), early*3/2)
	assert.Empty(t, client.Game.despawns)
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

// thrifty is a host that uses its buffers again.
type thrifty struct {
	*benched
	buffers [4][]byte
	sent    int
}

func (h *thrifty) Send(to int, packet []byte) {
	buffer := &h.buffers[h.sent%len(h.buffers)]
	*buffer, h.sent = append((*buffer)[:0], packet...), h.sent+1
	h.zones[to].Receive(*buffer)
}

func TestASteadyBorderAllocatesNothingAndCostsFewBytes(t *testing.T) {
	const count, lap = 200, 64
	for _, each := range []struct {
		name            string
		x, speed, bytes float64
	}{{"in contact", 3, 2, 10}, {"calm", 20, 2, 1}, {"at rest", 3, 0, 0}} {
		b := newBench(t)
		for number := range 2 {
			z := &benched{bench: b}
			z.app, z.net = b.side(aether.RoleServer, each.name[:1+number])
			var err error
			z.Zone, err = aether.NewZone(z.net, aether.ZoneConfig{Map: twoZones(), Number: number, Host: &thrifty{benched: z}, SaveEvery: time.Hour})
			require.NoError(t, err)
			b.zones[number] = z
			position, velocity := aether.Replicate[Position](z.net), aether.Replicate[Velocity](z.net)
			position.Locate(aether.Interest{Low: view}, func(p *Position) components.Vec3 { return components.Vec3{X: p.X, Y: p.Y} })
			for i := range count {
				e := z.net.Spawn(position.ID(), velocity.ID())
				*position.Get(e), *velocity.Get(e) = Position{each.x * float64(2*number-1), float64(i)}, Velocity{X: each.speed}
			}
			// They go round in circles, which is the hardest motion to guess.
			sin, cos := math.Sincos(2 * math.Pi / lap)
			z.app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
				velocity.Each(func(e ecs.Entity, v *Velocity) {
					at := position.Get(e)
					v.X, v.Y, at.X, at.Y = v.X*cos-v.Y*sin, v.X*sin+v.Y*cos, at.X+v.X/60, at.Y+v.Y/60
				})
			})
		}
		require.NoError(t, b.step(4*lap))
		before := b.zones[0].Stats()
		require.Equal(t, count, before.Ghosts)
		assert.Zero(t, testing.AllocsPerRun(1, func() { _ = b.step(lap) }), each.name)
		// A packet's header takes under 32 bytes.
		assert.Less(t, float64(b.zones[0].Stats().Sent-before.Sent)/(2*lap), 32+count*each.bytes, each.name)
	}
}
