package zones

import (
	"slices"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/sim"
)

func TestAZoneThatStoresNoMailIsAWallUntilItDoes(t *testing.T) {
	slow.Test(t)
	type Parcel struct{ Data []byte }
	var boxes []*aether.Mailbox[Parcel]
	received := 0
	w := newWorldWith(t, aethertest.WorldOptions{Map: twoZones(), SaveEvery: 4 * time.Second}, func(net *aether.Plugin) {
		boxes = append(boxes, aether.Mail[Parcel](net))
		boxes[len(boxes)-1].OnReceive(func(ecs.Entity, Parcel) { received++ })
	})
	_, id := w.Zones[1].Game.creature(Position{5, -50}, Velocity{})
	w.Step(5)
	west, sent := w.Zones[0].Net, 0
	assert.ErrorIs(t, boxes[0].Send(west.Entity(id), Parcel{make([]byte, 513<<10)}), aether.ErrTooLarge)
	for parcel := (Parcel{make([]byte, 256<<10)}); boxes[0].Send(west.Entity(id), parcel) == nil; sent++ {
		w.Step(1)
	}
	assert.Equal(t, 128, sent)
	assert.ErrorIs(t, boxes[0].Send(west.Entity(id), Parcel{}), aether.ErrQueueFull)
	assert.False(t, west.Zone().Up(1))
	w.until(func() bool { return west.Zone().Up(1) })
	assert.Equal(t, sent, received)
}

func TestPacketsPastAZonesInboxAreLostAndMailStillArrivesOnce(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{Map: twoZones(), Config: quiet()})
	west, east := w.Zones[0].Game, w.Zones[1].Game
	e, id := east.creature(Position{5, -50}, Velocity{})
	_, mover := west.creature(Position{-5, -50}, Velocity{Y: 1})
	w.Step(5)
	filler := make([]byte, 1<<20)
	require.NoError(t, west.hits.Send(west.net.Entity(id), Hit{}))
	w.Zones[1].Suspended = true
	w.Step(1)
	w.Zones[1].Suspended = false
	// What was sent in the last step is still on its way. The rest makes up for what waits already.
	for range 64 {
		east.net.Zone().Receive(filler)
	}
	for size := len(filler); size > 0; size /= 2 {
		east.net.Zone().Receive(filler[:size])
	}
	w.Step(2)
	assert.Zero(t, east.tally.Get(e).Hits)
	w.Run(time.Second)
	assert.EqualValues(t, 1, east.tally.Get(e).Hits)
	assert.InDelta(t, west.position.Get(west.net.Entity(mover)).Y, east.position.Get(east.net.Entity(mover)).Y, 0.3)
}

func TestACrowdCrossesInSeveralSends(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{Map: twoZones()})
	for range 600 {
		w.Zones[0].Game.creature(Position{10, -50}, Velocity{})
	}
	var departures []uint64
	for range 3 {
		w.Step(1)
		departures = append(departures, w.Zones[0].Net.Zone().Stats().Departures)
	}
	assert.Equal(t, []uint64{512, 600, 600}, departures)
	assert.Equal(t, 600, w.handovers())
}

func TestAPlayerAmongManySmallZonesFollowsAFewAndIsHandedOn(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{Map: aether.ZoneMap{Cell: 15, Columns: 5, Rows: 3, Approach: view}, Link: sim.Link{Latency: 20 * time.Millisecond}})
	client, avatar := w.player(5, Position{7, 22})
	w.Run(time.Second)
	visits := 0
	for _, zone := range w.Zones {
		visits += zone.Net.Zone().Stats().Visitors
	}
	assert.Equal(t, 4, visits)
	client.Game.steer.Set(Steer{X: 1})
	for range 330 {
		w.Step(1)
		if zone, e := w.Find(avatar); zone != nil {
			require.Less(t, zone.Game.position.Get(e).X, float64(zone.Net.Zone().Number()-4)*15+3, "it is not held up at an edge")
		}
	}
	assert.Equal(t, 9, w.zoneOf(avatar))
	assert.Empty(t, client.Game.despawns)
}

func TestMailIsPassedOnOnlySoOften(t *testing.T) {
	slow.Test(t)
	w := newWorld(t, aethertest.WorldOptions{Map: aether.ZoneMap{Cell: cell, Columns: 35, Rows: 1}})
	e, id := w.Zones[0].Game.creature(Position{50, 50}, Velocity{})
	hitsIn := func(number int) int32 {
		for at := w.zoneOf(id); at < number; at++ {
			zone, there := w.Find(id)
			zone.Game.position.Get(there).X += cell
			w.until(func() bool { return w.zoneOf(id) == at+1 })
		}
		require.NoError(t, w.Zones[0].Game.hits.Send(e, Hit{}))
		w.Run(time.Second)
		return get[Tally](w.Zones[number], id).Hits
	}
	assert.EqualValues(t, 1, hitsIn(33))
	assert.EqualValues(t, 1, hitsIn(34))
}

func TestAZoneForgetsWhereAnEntityWentUnlessSomethingRefersToIt(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{Map: twoZones(), SaveEvery: time.Second})
	west := w.Zones[0].Game
	stranger, _ := west.creature(Position{90, -50}, Velocity{})
	friend, id := west.creature(Position{90, -50}, Velocity{})
	home, _ := west.creature(Position{-90, -50}, Velocity{})
	west.label.Get(home).Friend = friend
	w.Step(3500)
	assert.NoError(t, west.hits.Send(stranger, Hit{}))
	w.Step(300)
	assert.ErrorContains(t, west.hits.Send(stranger, Hit{}), "the entity is dead, or")
	require.NoError(t, west.hits.Send(friend, Hit{}))
	w.Step(2)
	assert.EqualValues(t, 1, get[Tally](w.Zones[1], id).Hits)
}

// shouting is a world in which bytes are spread. It notes from whom each zone heard them.
type shouting struct {
	*world
	shouts         map[*aether.Plugin]*aether.Messages[[]byte]
	direct, spread [2][]*aether.Client
}

func newShouting(t *testing.T) *shouting {
	s := &shouting{shouts: map[*aether.Plugin]*aether.Messages[[]byte]{}}
	s.world = newWorldWith(t, aethertest.WorldOptions{Map: twoZones()}, func(net *aether.Plugin) {
		s.shouts[net] = aether.Bytes(net, "A", aether.Unreliable)
		note := func(in *[2][]*aether.Client) func(*aether.Client, []byte) {
			return func(from *aether.Client, _ []byte) { in[net.Zone().Number()] = append(in[net.Zone().Number()], from) }
		}
		s.shouts[net].OnServer(note(&s.direct))
		s.shouts[net].OnSpread(note(&s.spread))
	})
	return s
}

func TestAFrameSpreadsOnlySoMuchAndAStandInIsForgotten(t *testing.T) {
	s := newShouting(t)
	s.player(0, Position{-90, -50})
	west, sent := s.Zones[0].Net, 0
	spread := func() error { return s.shouts[west].Spread(west.Client(1), ecs.Entity{}, 0, make([]byte, 1024)) }
	for ; spread() == nil; sent++ {
	}
	assert.InDelta(t, 256, sent, 4)
	assert.ErrorIs(t, spread(), aether.ErrQueueFull)
	s.Step(2)
	require.Len(t, s.spread[1], sent)

	for _, ticks := range []int{110, 250} {
		s.Step(ticks)
		require.NoError(t, spread())
		s.Step(2)
	}
	assert.Same(t, s.spread[1][0], s.spread[1][sent])
	assert.NotSame(t, s.spread[1][0], s.spread[1][sent+1])
}

func TestAZoneTakesMessagesFromOneWhoHasLeftOnlyForAWhile(t *testing.T) {
	s := newShouting(t)
	client, _ := s.player(0, Position{-5, -50})
	s.Run(time.Second)
	client.Game.steer.Set(Steer{X: 1})
	s.until(func() bool { return s.Zones[0].Net.Client(1) == nil })
	// The client hears nothing from its new home, and so goes on with the old.
	s.Zones[1].Suspended = true
	for range 140 {
		require.NoError(t, s.shouts[client.Net].Send(nil))
		require.NoError(t, client.Game.counts.Send(Count{}))
		s.Step(1)
	}
	assert.InDelta(t, 120, len(s.direct[0]), 2)
	assert.Empty(t, s.heard, "it takes no other message")
}

// forger stands in for zone 0, with the hash of the real one.
type forger struct {
	*border.Zone
	hash []byte
	to   *benched
}

func newForger(t *testing.T, more func(*aether.Plugin)) *forger {
	b, f := newBench(t), new(forger)
	b.tap = func(_, _ int, packet []byte) { f.hash = packet[:4] }
	f.to = b.add(twoZones(), 1)
	f.to.play()
	more(f.to.net)
	require.NoError(t, b.step(5))
	f.Zone = border.New(0, border.NewMap(border.Grid{Cell: cell, Columns: 2, Rows: 1, Zones: 2}, 0, func(column, _ int) int { return column }), new(border.Types))
	f.Advance(f.to.app.Tick())
	return f
}

func (f *forger) send(_ int, packet []byte) { f.to.Receive(slices.Concat(f.hash, packet[4:])) }

func TestAZoneKeepsOnlySoManyStandIns(t *testing.T) {
	slow.Test(t)
	heard := 0
	f := newForger(t, func(net *aether.Plugin) {
		aether.Bytes(net, "A", aether.Unreliable).OnSpread(func(*aether.Client, []byte) { heard++ })
	})
	words := border.NewWords(f.Zone)
	for id := range netid.ClientID(17000) {
		require.True(t, words.Say(1, &border.Word{From: id + 1, Code: wire.FirstGameCode, Edition: 1, Card: make([]border.Player, 1)}))
		words.Flush(f.send)
	}
	require.NoError(t, f.to.step(1))
	assert.Equal(t, 16384, heard)
}

func TestAZoneExpectsOnlySoManyVisitorsAndThoseOnlyForAWhile(t *testing.T) {
	config := quiet()
	config.MaxClients = 1
	w := newWorld(t, aethertest.WorldOptions{Map: aether.ZoneMap{Cell: cell, Columns: 12, Rows: 1}, Config: config})
	for number := range 10 {
		w.player(number, Position{float64(number)*cell + 50, 50})
	}
	for _, zone := range w.Zones[:10] {
		for player := range zone.Net.Clients() {
			// It looks on from the last zone, and its client never answers there.
			zone.Net.Despawn(zone.Net.Entity(w.Clients[player.ID()-1].Net.ID(w.Clients[player.ID()-1].Game.avatar)))
			require.NoError(t, player.LookFrom(components.Vec3{X: 11*cell + 50}))
			w.Clients[player.ID()-1].Suspended = true
		}
	}
	w.Run(time.Second)
	last := w.Zones[11].Net.Zone()
	assert.Equal(t, 8, last.Stats().Visitors)
	for _, client := range w.Clients {
		client.Suspended = false
	}
	w.until(func() bool { return last.Stats().Players == 10 })
	w.Run(3500 * time.Millisecond)
	assert.Zero(t, w.Zones[0].Net.Zone().Stats().Visitors)
}

func TestAClientCannotHaveTheZonesSearchAllTheTime(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{Map: twoZones(), Config: quiet()})
	wait := func(secret byte) int {
		client := w.Join(0, func(c *aether.Config) { c.ClientID, c.Secret = 1, slices.Repeat([]byte{secret}, len(wire.Secret{})) })
		return w.Until(func() bool { return client.Net.State() == aether.Connected })
	}
	assert.Less(t, wait(1), 20)
	assert.Greater(t, wait(2), 100)
}

func TestAZoneWhoseClockIsOffIsAWall(t *testing.T) {
	for ahead, up := range map[time.Duration]bool{100 * time.Millisecond: true, 3 * time.Second: false} {
		b := newBench(t)
		b.add(twoZones(), 0).play()
		b.add(twoZones(), 1).play()
		for range 300 {
			b.now += time.Second / 60
			require.NoError(t, b.zones[0].Update(b.now))
			require.NoError(t, b.zones[1].Update(b.now+ahead))
		}
		assert.Equal(t, []bool{up, up}, []bool{b.zones[0].Up(1), b.zones[1].Up(0)})
	}
}

func TestOnlySoManyEntitiesInputsCrossToAZone(t *testing.T) {
	slow.Test(t)
	r := newRace(t, aethertest.WorldOptions{Map: twoZones()}, Position{-90, -60}, Position{90, -60})
	west, east := r.Zones[0], r.Zones[1]
	var ids []aether.NetworkID
	for range 4100 {
		e := west.Net.Client(1).Spawn(west.Game.position.ID())
		aether.Set(west.Net, e, components.Strategies{Owner: components.Interpolate})
		*west.Game.position.Get(e), ids = Position{-1, -60}, append(ids, west.Net.ID(e))
	}
	r.Step(5)
	for _, id := range ids[4095:4097] {
		east.Net.Client(2).Show(east.Net.Entity(id))
		east.Net.Client(2).SetStrategy(east.Net.Entity(id), components.Predict)
	}
	r.Clients[0].Game.wheel.Set(Wheel{Y: 1})
	r.Step(20)
	watcher := r.Clients[1]
	assert.Equal(t, []Wheel{{Y: 1}, {}}, []Wheel{watcher.Game.wheel.For(watcher.Net.Entity(ids[4095])), watcher.Game.wheel.For(watcher.Net.Entity(ids[4096]))})
}

func TestZonesCanLieOverXAndZ(t *testing.T) {
	layout := aether.ZoneMap{Cell: cell, Columns: 1, Rows: 2, UseZ: true}
	w := aethertest.NewWorld(t, aethertest.WorldOptions{Map: layout}, func(_ *aether.App, net *aether.Plugin, _ bool) *aether.Component[components.Transform] {
		transform := aether.Replicate[components.Transform](net)
		transform.Locate(aether.Interest{Low: view}, func(at *components.Transform) components.Vec3 { return at.Position })
		return transform
	})
	w.Step(10)
	south := w.Zones[0]
	high, far := south.Net.Spawn(south.Game.ID()), south.Net.Spawn(south.Game.ID())
	south.Game.Get(high).Position.Y, south.Game.Get(far).Position.Z = 150, 110
	highID, farID := south.Net.ID(high), south.Net.ID(far)
	w.Step(5)
	stayed, _ := w.Find(highID)
	crossed, _ := w.Find(farID)
	assert.True(t, stayed == south && crossed == w.Zones[1])
}

func TestAVisitEndsEvenIfThePlayersZoneStaysDown(t *testing.T) {
	w := newWorld(t, aethertest.WorldOptions{Map: twoZones(), Config: quiet()})
	w.player(0, Position{-5, -50})
	w.Run(time.Second)
	w.Crash(0)
	w.Step(3500)
	assert.InDelta(t, 100, w.Until(func() bool { return w.Zones[1].Net.Zone().Stats().Visitors == 0 }), 20)
}

// greetings keeps the last hello that a client has said.
type greetings struct {
	transport.Transport
	hello []byte
}

type greeter struct {
	transport.Conn
	*greetings
}

func (g *greetings) Dial(config transport.DialConfig) (transport.Conn, error) {
	conn, err := g.Transport.Dial(config)
	return greeter{conn, g}, err
}

func (g greeter) Send(mode transport.Mode, payload []byte) error {
	if wire.Kind(payload[0]) == wire.KindHello {
		g.hello = slices.Clone(payload)
	}
	return g.Conn.Send(mode, payload)
}

func TestAVisitorHasOneConnectionWhichOnlyTheSecretOpensAndOnlyNearBy(t *testing.T) {
	w, tap := newWorld(t, aethertest.WorldOptions{Config: quiet()}), new(greetings)
	w.start = Position{-5, -50}
	client := w.Join(0, func(c *aether.Config) { tap.Transport, c.Transports = c.Transports[0], []transport.Transport{tap} })
	w.Run(time.Second)
	client.Suspended = true
	var conns []transport.Conn
	visit := func(zone int, hello []byte) (states []transport.State) {
		conn, err := tap.Transport.Dial(transport.DialConfig{Addr: w.Zones[zone].Net.Addr(), Client: 1})
		require.NoError(t, err)
		conns = append(conns, conn)
		w.until(func() bool { return conn.Poll(w.Zones[0].App.Now()) == transport.Connected })
		require.NoError(t, conn.Send(transport.ReliableOrdered, hello))
		conn.Flush()
		for range 5 {
			w.Step(1)
			states = states[:0]
			for _, each := range conns {
				for more := true; more; {
					_, _, more = each.Receive()
				}
				states = append(states, each.Poll(w.Zones[0].App.Now()))
			}
		}
		return states
	}
	var forged wire.Hello
	require.True(t, forged.Parse(tap.hello))
	require.Equal(t, wire.Visit, forged.Intent)
	forged.Secret[0]++
	const open, closed = transport.Connected, transport.Disconnected
	assert.Equal(t, []transport.State{open}, visit(1, tap.hello))
	assert.Equal(t, []transport.State{closed, open}, visit(1, tap.hello))
	assert.Equal(t, []transport.State{closed, open, closed}, visit(1, forged.Write(new(bitio.Writer))))
	assert.Equal(t, []transport.State{closed, open, closed, closed}, visit(3, tap.hello))
}
