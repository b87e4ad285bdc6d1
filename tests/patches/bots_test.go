package patches

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/tests/bot"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
)

// overheard keeps the last hello that a client has said.
type overheard struct {
	transport.Conn
	hello *wire.Hello
}

type overhearing struct {
	transport.Transport
	hello *wire.Hello
}

func (o overhearing) Dial(config transport.DialConfig) (transport.Conn, error) {
	conn, err := o.Transport.Dial(config)
	return overheard{conn, o.hello}, err
}

func (o overheard) Send(mode transport.Mode, payload []byte) error {
	if wire.Kind(payload[0]) == wire.KindHello {
		o.hello.Parse(slices.Clone(payload))
	}
	return o.Conn.Send(mode, payload)
}

func helloOf(t testing.TB, v uint64) (hello wire.Hello) {
	m := aethertest.New(t, aethertest.Options{Config: aether.Config{Version: 3, OlderSchemas: true}}, newGame)
	m.Join(version(v), func(c *aether.Config) { c.Transports[0] = overhearing{c.Transports[0], &hello} })
	m.Sync()
	return hello
}

// hall is a server whose clients are bots.
type hall struct {
	*game
	app     *aether.App
	network *local.Transport
	bots    []*bot.Bot
	crowd   []ecs.Entity
}

func newHall(t testing.TB, crowd int) *hall {
	world := ecs.NewWorld()
	h := &hall{app: aether.NewApp(&world), network: local.New()}
	net := aether.NewServer(aether.Config{Version: 3, OlderSchemas: true, Transports: []transport.Transport{h.network},
		BindAddr: "hall", Budget: aether.Unlimited, Workers: 1, Logger: quiet})
	h.app.AddPlugin(net)
	h.game = newGame(h.app, net)
	t.Cleanup(h.app.Close)
	require.NoError(t, h.app.Start())
	for range crowd {
		h.crowd = append(h.crowd, net.Spawn(h.body3.ID()))
	}
	net.OnJoin(func(c *aether.Client) { c.Spawn(h.body3.ID()) })
	return h
}

func (h *hall) join(t testing.TB, hello wire.Hello) *bot.Bot {
	conn, err := h.network.Dial(transport.DialConfig{Addr: "hall", Client: aether.ClientID(1 + len(h.bots))})
	require.NoError(t, err)
	h.bots = append(h.bots, &bot.Bot{Conn: conn, Hello: hello})
	return h.bots[len(h.bots)-1]
}

func (h *hall) serve(t testing.TB) {
	for i, e := range h.crowd {
		y, x := math.Sincos(float64(h.app.Tick())/30 + float64(i))
		// A player who is dropped takes some along.
		if body := h.body3.Get(e); body != nil {
			*body = Body3{X: 9 * x, Y: 9 * y}
		}
	}
	if err := h.app.Update(h.app.Step()); err != nil {
		t.Fatal(err)
	}
}

func (h *hall) listen() {
	for _, b := range h.bots {
		b.Update(h.app.Now())
	}
}

func (h *hall) step(t testing.TB, ticks int) {
	for range ticks {
		h.serve(t)
		h.listen()
	}
}

// FuzzDescription has a client describe any schema, and then send anything under it, to a server that uses every sort of type.
func FuzzDescription(f *testing.F) {
	for v := range uint64(2) {
		f.Add(helloOf(f, 1+v).Schema, []byte{1, 0}, []byte("\x39\x00\x0c\x02ok"))
	}
	f.Fuzz(describe)
}

// Most changes to a description make it malformed, but one bit often makes another schema.
func TestNoDescriptionThatIsOneBitOffHarmsTheServer(t *testing.T) {
	sound := helloOf(t, 1).Schema
	for bit := 0; bit < 8*len(sound); bit += slow.Pick(97, 11) {
		description := slices.Clone(sound)
		description[bit/8] ^= 1 << (bit % 8)
		t.Run(fmt.Sprint(bit), func(t *testing.T) { describe(t, description, []byte{1, 0}, nil) })
	}
}

func describe(t *testing.T, description, join, data []byte) {
	h := newHall(t, 2)
	h.net.OnError(func(err error) { t.Fatal(err) })
	b := h.join(t, wire.Hello{Hash: 1, Schema: description})
	b.Hello.Join.Data, b.Input = join, data[:min(len(data), wire.MaxInputBytes)]
	h.step(t, 6)
	player := h.net.Client(1)
	if player == nil {
		require.Equal(t, transport.Disconnected, b.Update(h.app.Now()))
		require.NotEmpty(t, b.Conn.Reason().Text)
		return
	}
	player.CountBits(true)
	h.score3.Set(Score3{Round: math.MinInt, Goals: math.MaxInt})
	h.weather.Set(Weather3{true})
	e, hero := h.crowd[0], Hero3{Title: "sir", Friend: h.crowd[1], Class: 5, Pin: "1234", Skills: map[int]int{-1: 1, 7: 2, 1 << 30: 3}}
	aether.Set(h.net, e, Hand3{Ring: "gold"})
	aether.Set(h.net, e, components.Authority{Client: 1})
	for i := range 8 {
		hero.Facing, hero.Health, hero.Gold = turn(float64(i)), -1e9*float64(i), 1<<(8*i)
		hero.Items = append(hero.Items, Item3{Maker: e, Name: "ünï", Runes: []uint16{9}})
		aether.Set(h.net, e, hero)
		h.net.SetOwner(h.crowd[i%2], map[bool]*aether.Client{true: player}[i%3 == 0])
		_, _ = h.chat3.SendTo(player, Chat3{About: e, Mood: -i, Text: "hi"}), h.booms.Play(e, Boom3{"red", 1e30})
		h.step(t, 1)
		player.Values(e)
	}
	if len(data) > 0 {
		b.Post(uint64(data[0]%32), data[1:])
	}
	h.step(t, 4)
}

func TestAFrameReadsOnlySomeDescriptions(t *testing.T) {
	h, hello := newHall(t, 0), helloOf(t, 1)
	for range 20 {
		h.join(t, hello)
	}
	joined := 0
	h.net.OnJoin(func(*aether.Client) { joined++ })
	for range 20 {
		before := joined
		h.step(t, 1)
		require.LessOrEqual(t, joined-before, 2)
	}
	assert.Equal(t, 20, joined)
}

func TestAClientThatNeverDescribesItsSchemaIsDropped(t *testing.T) {
	h := newHall(t, 0)
	b := h.join(t, helloOf(t, 1))
	b.Update(0)
	h.step(t, 1)
	for range 11 * time.Second / h.app.Step() {
		h.serve(t)
	}
	h.step(t, 2)
	assert.Equal(t, transport.CauseTimeout, b.Conn.Reason().Cause)
}

func TestASteadyTickWithOlderClientsAllocatesNothing(t *testing.T) {
	h := newHall(t, 300)
	for i, e := range h.crowd {
		aether.Set(h.net, e, Hero3{Pin: fmt.Sprint(i), Items: []Item3{{Name: "sword"}}})
	}
	for v := range uint64(2) {
		h.join(t, helloOf(t, 1+v))
	}
	h.step(t, 300)
	assert.Zero(t, testing.AllocsPerRun(60, func() { h.step(t, 1) }))
}

// Each conversion of a changed slice allocates, so allocations count the encodings.
func TestClientsOfOneSchemaShareEncodings(t *testing.T) {
	allocations := func(version uint64, clients int) float64 {
		h, hello := newHall(t, 0), helloOf(t, version)
		for range clients {
			h.join(t, hello)
		}
		h.score3.Set(Score3{Laps: []int{0}})
		h.step(t, 300)
		return testing.AllocsPerRun(30, func() {
			h.score3.Get().Laps[0] = int(h.app.Tick() % 100)
			h.step(t, 1)
		})
	}
	one := allocations(1, 1)
	encoding := one - allocations(3, 1)
	require.Positive(t, encoding)
	assert.Less(t, allocations(1, 12), one+encoding)
}

// BenchmarkServer times a server's tick, with 2,000 moving entities that all clients see.
func BenchmarkServer(b *testing.B) {
	for _, clients := range []int{1, 50} {
		for _, v := range []uint64{3, 1} {
			b.Run(fmt.Sprintf("%d clients of version %d", clients, v), func(b *testing.B) {
				h, hello := newHall(b, 2000), helloOf(b, v)
				for range clients {
					h.join(b, hello)
				}
				h.step(b, 400)
				for b.Loop() {
					h.serve(b)
					b.StopTimer()
					h.listen()
					b.StartTimer()
				}
			})
		}
	}
}
