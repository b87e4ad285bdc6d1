package patches

import (
	"errors"
	"fmt"
	"log/slog"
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
	"github.com/aethernet-go/aether/transport/sim"
)

type node = aethertest.Node[*game]

var (
	quiet    = slog.New(slog.DiscardHandler)
	goodLink = sim.Link{Latency: 40 * time.Millisecond}
	badLink  = sim.Link{Latency: 40 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 0.15, Duplicate: 0.1, Reorder: 0.1}
)

// match has a client of each build, who each own a body.
type match struct {
	*aethertest.Match[*game]
	server               *game
	first, second, third *node
	bodies               map[*node]ecs.Entity
}

func version(v uint64) func(*aether.Config) { return func(c *aether.Config) { c.Version = v } }

func newMatch(t testing.TB, link sim.Link) *match {
	config := aether.Config{Version: 3, OlderSchemas: true, Logger: quiet, Budget: aether.Unlimited}
	m := &match{Match: aethertest.New(t, aethertest.Options{Link: link, Config: config}, newGame), bodies: map[*node]ecs.Entity{}}
	m.server, m.first, m.second, m.third = m.Server.Game, m.Join(version(1)), m.Join(version(2)), m.Join()
	m.Sync()
	for _, n := range m.Clients {
		require.Equal(t, aether.Connected, n.Net.State(), n.Net.Reason())
		m.bodies[n] = m.Player(n).Spawn(m.server.body3.ID())
	}
	t.Cleanup(func() {
		for _, n := range m.Clients {
			assert.Zero(t, n.Net.Stats().Malformed)
			if p := m.Player(n); p != nil {
				assert.Zero(t, p.Stats().Malformed)
			}
		}
	})
	return m
}

func (m *match) predicts(n *node, e ecs.Entity) bool {
	return n.World.Has(m.On(n, e), ecs.ComponentID[components.Predicted](n.World))
}

func turn(angle float64) components.Quat {
	return components.Quat{Y: math.Sin(angle / 2), W: math.Cos(angle / 2)}
}

// churn changes a crowd at random, for one tick.
func (m *match) churn(random *rand.Rand, crowd []ecs.Entity) {
	s, tick := m.server, float64(m.Server.App.Tick())
	for i, e := range crowd {
		*s.body3.Get(e) = Body3{X: 20 * math.Sin(tick/50+float64(i)), Y: float64(10 * i)}
		if hero := s.hero3.Get(e); hero != nil {
			hero.Facing = turn(tick / 20)
		}
	}
	i := random.IntN(len(crowd))
	e, other := crowd[i], crowd[random.IntN(len(crowd))]
	switch hero := s.hero3.Get(e); {
	case random.IntN(12) == 0:
		s.net.Despawn(e)
		crowd[i] = m.Spawn(s.body3.ID())
	case random.IntN(8) == 0:
		aether.Set(s.net, e, Aura3{fmt.Sprint(tick)})
	case random.IntN(8) == 0:
		s.net.SetOwner(e, m.Player(m.Clients[random.IntN(3)]))
	case random.IntN(12) == 0:
		m.Player(m.Clients[random.IntN(3)]).Hide(e)
	case hero == nil:
		aether.Set(s.net, e, Hero3{Pin: "1234", Skills: map[int]int{}})
	default:
		hero.Skills[random.IntN(400)] = random.IntN(200)
		hero.Health, hero.Gold, hero.Class, hero.Friend = float64(random.IntN(300)), random.IntN(1000), uint8(random.IntN(6)), other
		hero.Items = append(hero.Items, Item3{Maker: other, Count: random.Int32N(400), Name: fmt.Sprint("item ", tick), Runes: []uint16{1, 2}})
	}
	if stock := s.stock3.Get(m.bodies[m.third]); stock == nil {
		aether.Set(s.net, m.bodies[m.third], Stock3{map[int]Shelf3{}})
	} else if key := random.IntN(60); random.IntN(3) == 0 {
		delete(stock.Shelves, key)
		delete(stock.Shelves, -1)
	} else {
		// The older builds cannot hold a key below zero.
		stock.Shelves[key-1] = Shelf3{Keeper: other, Count: key}
	}
	s.score3.Set(Score3{Round: int(tick), Goals: int(tick) / 10})
	s.weather.Set(Weather3{int(tick)%2 == 0})
}

func TestThreeBuildsPlayOnOneServerOverABadLink(t *testing.T) {
	for seed := range uint64(slow.Pick(1, 6)) {
		link, random := badLink, rand.New(rand.NewPCG(seed, 5))
		link.Seed = seed
		m, crowd := newMatch(t, link), make([]ecs.Entity, 80)
		for i := range crowd {
			crowd[i] = m.Spawn(m.server.body3.ID())
		}
		var old, current []any
		for tick := range 400 {
			m.churn(random, crowd)
			n := m.Clients[random.IntN(3)]
			n.Game.press(float64(random.IntN(3)-1), false)
			if text := fmt.Sprint(tick); tick%10 == 0 {
				require.NoError(t, m.server.chat3.Broadcast(Chat3{Mood: 2, Text: text}))
				require.NoError(t, m.server.bulletins.Broadcast(Bulletin3{text}))
				old, current = append(old, Chat1{Text: text}), append(current, Chat3{Mood: 2, Text: text}, Bulletin3{text})
			}
			if tick%130 == 100 {
				n.Link.Cut()
			}
			m.Step(1)
		}
		for _, n := range m.Clients {
			n.Game.press(0, false)
		}
		m.Run(3 * time.Second)
		m.Converge()
		for n, want := range map[*node][]any{m.first: old, m.second: old, m.third: current} {
			require.Equal(t, aether.Connected, n.Net.State())
			assert.Equal(t, want, n.Game.got)
			require.Greater(t, len(n.Entities()), 50)
			for _, e := range append(crowd, m.bodies[n]) {
				if twin := m.On(n, e); !twin.IsZero() {
					assert.InDelta(t, m.server.x(e), n.Game.x(twin), 0.0056)
				}
			}
		}
		assert.EqualValues(t, m.server.score3.Get().Goals, m.first.Game.score1.Get().Goals)
	}
}

func TestAnOlderClientGetsTheFieldsThatItKnows(t *testing.T) {
	m := newMatch(t, goodLink)
	e, friend := m.bodies[m.first], m.bodies[m.third]
	aether.Set(m.server.net, e, Hero3{Facing: turn(1), Title: "sir", Friend: friend, Health: 300, Class: 5, Gold: 77, Pin: "1234", Skills: map[int]int{3: 200, 300: 1},
		Items: []Item3{{Maker: e, Count: -4, Name: "longswörd", Runes: []uint16{9}}, {Count: 12, Name: "flaske€"}}})
	m.server.weather.Set(Weather3{true})
	m.Converge()
	for n, gold := range map[*node]int{m.first: 77, m.second: 0} {
		got := *n.Game.hero1.Get(m.On(n, e))
		assert.InDelta(t, turn(1).Y, got.Facing.Y, 0.005)
		assert.InDelta(t, turn(1).W, got.Facing.W, 0.005)
		assert.Equal(t, Hero1{Health: 255, Gold: gold, Friend: m.On(n, friend), Facing: got.Facing, Pin: "1234", Skills: map[uint8]int8{3: 127},
			Items: []Item1{{Name: "longswö"}, {Name: "flaske", Count: 12}}}, got)
		assert.Len(t, n.Entities(), 3, "a resource that it lacks is no entity")
	}
}

func TestWhatAClientDoesNotKnowIsNotSent(t *testing.T) {
	m := newMatch(t, goodLink)
	e := m.Spawn(m.server.body3.ID())
	m.Converge()
	before, random := map[*node]uint64{}, rand.New(rand.NewPCG(1, 2))
	for _, n := range m.Clients {
		before[n] = n.Net.Stats().BytesReceived
	}
	var long string
	for range 1000 {
		long += fmt.Sprintf("%016x", random.Uint64())
	}
	aether.Set(m.server.net, e, Aura3{long})
	aether.Set(m.server.net, e, Hero3{Title: long})
	require.NoError(t, m.server.bulletins.Broadcast(Bulletin3{long}))
	require.NoError(t, m.server.auroras.Play(e, Aurora3{long}))
	require.NoError(t, m.server.booms.Play(e, Boom3{long, 2.6}))
	m.Run(time.Second)
	assert.Less(t, m.first.Net.Stats().BytesReceived-before[m.first], uint64(2000))
	assert.Greater(t, m.third.Net.Stats().BytesReceived-before[m.third], uint64(5*len(long)))
	assert.Equal(t, []any{Boom1{3}}, m.first.Game.got)

	m.Player(m.first).Hide(e)
	assert.NoError(t, m.server.chat3.SendTo(m.Player(m.first), Chat3{About: e}), "it is not told of the hidden entity")
}

func TestAChangeToAConvertedMapCostsWhatChanged(t *testing.T) {
	m := newMatch(t, goodLink)
	e, shelves := m.Spawn(), map[int]Shelf3{}
	for i := range 10_000 {
		shelves[2*i] = Shelf3{Keeper: m.bodies[m.Clients[i%3]], Price: i, Count: i % 77}
	}
	aether.Set(m.server.net, e, Stock3{shelves})
	m.Run(2 * time.Second)
	largest := func() (most uint64) {
		for range 20 {
			before := m.first.Net.Stats().BytesReceived
			m.Step(1)
			most = max(most, m.first.Net.Stats().BytesReceived-before)
		}
		return most
	}
	idle := largest()
	shelves[5001] = Shelf3{Keeper: e, Count: 3}
	assert.Less(t, largest(), idle+100)
	got := m.first.Game.stock1.Get(m.On(m.first, e)).Shelves
	assert.Len(t, got, 10_001)
	assert.Equal(t, Shelf1{3, m.On(m.first, e)}, got[5001])
	assert.Equal(t, Shelf1{9999 % 77, m.On(m.first, m.bodies[m.first])}, got[19998])
}

func TestWhatAClientDoesNotSendReadsAsZero(t *testing.T) {
	m := newMatch(t, badLink)
	old := m.first.Game
	require.NoError(t, old.brags.Send(Brag1{"the server has dropped this type"}))
	require.NoError(t, old.chat1.Send(Chat1{"hello", true}))
	require.NoError(t, old.raw.Send([]byte("bytes")))
	require.NoError(t, m.server.raw.SendTo(m.Player(m.first), []byte("back")))
	old.press(-1, true)
	jumps, last := 0, Pad3{}
	for range 90 {
		m.Step(1)
		if last = m.server.pad3.Of(m.Player(m.first)); last.Jump {
			jumps++
		}
	}
	assert.Equal(t, []any{Chat3{Text: "hello"}, "bytes"}, m.server.got)
	assert.Equal(t, []any{"back"}, old.got)
	assert.Equal(t, 1, jumps)
	assert.Equal(t, Pad3{Run: -1}, last)
	assert.Zero(t, m.server.aims.Of(m.Player(m.first)))
	assert.Equal(t, Hello3{Name: "old"}, m.server.hello.Of(m.Player(m.first)))
	assert.EqualValues(t, 1, m.Player(m.first).Version())
}

func TestOnlyWhatAClientKnowsInFullIsPredicted(t *testing.T) {
	m := newMatch(t, goodLink)
	m.Run(time.Second)
	for _, n := range m.Clients {
		n.Game.press(0.37, false)
	}
	m.Run(500 * time.Millisecond)
	corrected := m.second.Net.Stats().Corrected
	m.Run(2 * time.Second)
	assert.False(t, m.predicts(m.first, m.bodies[m.first]), "its position is coarser")
	assert.Greater(t, m.first.Game.x(m.On(m.first, m.bodies[m.first])), 4.0)
	assert.True(t, m.predicts(m.second, m.bodies[m.second]), "only the order differs")
	assert.Equal(t, corrected, m.second.Net.Stats().Corrected, "the server takes its input as it has it")

	for _, n := range m.Clients {
		aether.Set(m.server.net, m.bodies[n], Aura3{})
	}
	m.Run(time.Second)
	assert.False(t, m.predicts(m.second, m.bodies[m.second]))
	assert.Equal(t, components.Interpolate, m.Player(m.second).Explain(m.bodies[m.second]).Strategy)
	assert.True(t, m.predicts(m.third, m.bodies[m.third]))

	m.Server.World.Remove(m.bodies[m.second], m.server.aura.ID())
	m.Run(time.Second)
	assert.True(t, m.predicts(m.second, m.bodies[m.second]))
}

func TestSharedInputsCrossBetweenBuilds(t *testing.T) {
	m := newMatch(t, goodLink)
	for n, run := range map[*node]float64{m.second: -1, m.third: 1} {
		aether.Set(m.server.net, m.bodies[n], components.Strategies{Others: components.Predict})
		n.Game.press(run, false)
	}
	m.Run(time.Second)
	assert.Equal(t, Pad1{Run: 1}, m.second.Game.pad1.For(m.On(m.second, m.bodies[m.third])))
	assert.Equal(t, Pad3{Run: -1}, m.third.Game.pad3.For(m.On(m.third, m.bodies[m.second])))
}

func TestAnOlderClientsRequestIsAnsweredAfterTheStateBeforeIt(t *testing.T) {
	m, soldOut := newMatch(t, badLink), errors.New("sold out")
	m.server.buy3.OnServer(func(_ *aether.Client, buy Buy3, reply func(Bill3, error)) {
		if buy != (Buy3{Item: 7}) {
			reply(Bill3{}, soldOut)
			return
		}
		m.server.score3.Set(Score3{Goals: 9})
		reply(Bill3{Tax: 2, Price: 40}, nil)
	})
	old, ends := m.first.Game, []any{}
	done := func(bill Bill1, err error) { ends = append(ends, bill, err) }
	require.NoError(t, old.buy1.Send(Buy1{7}, 5*time.Second, func(bill Bill1, err error) {
		assert.Equal(t, &Score1{Goals: 9}, old.score1.Get())
		done(bill, err)
	}))
	require.NoError(t, old.buy1.Send(Buy1{8}, 5*time.Second, done))
	require.NoError(t, old.haggle.Send(Buy1{7}, 5*time.Second, done))
	m.Run(6 * time.Second)
	require.Len(t, ends, 6)
	assert.Equal(t, []any{Bill1{40}, nil}, ends[:2])
	assert.EqualError(t, ends[3].(error), "sold out")
	assert.Equal(t, aether.ErrTimeout, ends[5], "the server has dropped that type")
}

func TestAnOlderClientWritesOnlyTheFieldsThatItKnows(t *testing.T) {
	m := newMatch(t, goodLink)
	e := m.Spawn()
	aether.Set(m.server.net, e, Hand3{Ring: "gold"})
	aether.Set(m.server.net, e, components.Authority{Client: m.first.Net.ClientID()})
	m.Converge()
	hand := func() *Hand1 { return m.first.Game.hand1.Get(m.On(m.first, e)) }
	// Slower than a step of the server's each second.
	for range 120 {
		hand().Reach += 0.001
		m.Step(1)
	}
	assert.InDelta(t, 0.12, hand().Reach, 1e-9)
	hand().Wave = true
	m.Run(2 * time.Second)
	assert.Equal(t, "gold", m.server.hand3.Get(e).Ring)
	assert.InDelta(t, 0.12, m.server.hand3.Get(e).Reach, 0.001)
	assert.Equal(t, Hand1{Reach: 0.1}, *hand(), "at rest it has what the server can send")

	hand().Reach = 500
	m.Run(300 * time.Millisecond)
	assert.Equal(t, Hand1{Reach: 0.1}, *hand(), "a refused write is put back")
}

func TestAPlayerComesBackWithTheSecretAfterAnUpdate(t *testing.T) {
	m := newMatch(t, goodLink)
	e, player, secret := m.bodies[m.first], m.Player(m.first), m.first.Net.Secret()
	aether.Set(m.server.net, e, Aura3{"blue"})
	m.Converge()
	for _, v := range []uint64{3, 2} {
		gone := m.Clients[len(m.Clients)-1]
		if v == 3 {
			gone = m.first
		}
		gone.Suspended = true
		n := m.Join(version(v), func(c *aether.Config) { c.ClientID, c.Secret = player.ID(), secret })
		m.Run(time.Second)
		require.Same(t, player, m.Player(n))
		assert.Equal(t, v, player.Version())
		assert.Equal(t, v == 3, m.predicts(n, e))
		assert.NoError(t, aethertest.Diff(m.Server.Net, n.Net))
	}
}

func TestBitsAreCountedByTheServersFields(t *testing.T) {
	m := newMatch(t, goodLink)
	m.Player(m.first).CountBits(true)
	aether.Set(m.server.net, m.bodies[m.third], Hero3{Title: "unsent", Pin: "12345678"})
	m.Converge()
	bits := map[string]uint64{}
	for _, f := range m.Player(m.first).Bandwidth().Fields {
		bits[f.Component+"."+f.Field] = f.Bits
	}
	assert.Greater(t, bits["Hero.Pin"], uint64(64))
	assert.NotContains(t, bits, "Hero.Title")
}
