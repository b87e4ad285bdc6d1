package tests

import (
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/replication/session"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/tests/bot"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
)

// siege is a match with an honest client, a moving entity, and a raw connection that a test misuses.
type siege struct {
	*match
	t       *testing.T
	network transport.Transport
	honest  *node
	rogue   *bot.Bot
	left    map[aether.ClientID]aether.Reason
	heap    uint64
}

const rogueID = 66

func newSiege(t *testing.T, config aether.Config) *siege {
	config.Logger = quiet
	s := &siege{match: aethertest.New(t, aethertest.Options{Config: config}, setup(walking)), t: t, left: map[aether.ClientID]aether.Reason{}}
	s.Server.Net.OnLeave(func(c *aether.Client, reason aether.Reason) { s.left[c.ID()] = reason })
	s.honest = s.Join(func(c *aether.Config) { s.network = c.Transports[0] })
	cruise(s.match, spawnAt(s.match, Position{}), new(1.0))
	s.Sync()
	s.rogue, s.heap = s.dial(rogueID), liveHeap()
	return s
}

func (s *siege) dial(id aether.ClientID) *bot.Bot {
	conn, err := s.network.Dial(transport.DialConfig{Addr: "match", Client: id})
	require.NoError(s.t, err)
	return bot.New(conn, s.Server.Net.SchemaHash())
}

func (s *siege) enter() *aether.Client {
	s.Until(func() bool { return s.rogue.Update(s.Server.App.Now()) == aether.Connected && s.rogue.Synced })
	return s.Server.Net.Client(rogueID)
}

// endure calls abuse on each tick. The honest client must be served on each, and memory must stay bounded.
func (s *siege) endure(d time.Duration, abuse func()) {
	for range d / s.Server.App.Step() {
		abuse()
		s.Step(1)
		_, tick := s.honest.Game.position.Confirmed(s.honest.Entities()[0])
		require.Equal(s.t, s.Server.App.Tick(), tick)
	}
	assert.Less(s.t, liveHeap(), s.heap+16<<20)
}

func (s *siege) poll() { s.rogue.Update(s.Server.App.Now()) }

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

// chatCode is that of the game's only message. emptyChat is a sound one: a zero entity, a number and no text.
const chatCode = 16

var emptyChat = func() []byte {
	var w bitio.Writer
	w.Sized(1)
	w.Sized(0)
	w.Block([]byte{0b110})
	return w.Bytes()
}()

func TestGameNeverSeesWhatComesBeforeTheHello(t *testing.T) {
	s := newSiege(t, aether.Config{})
	s.Until(func() bool { return s.rogue.Conn.Poll(s.Server.App.Now()) == aether.Connected })
	require.NoError(t, s.rogue.Conn.Send(aether.Unreliable, append([]byte{byte(wire.KindLoose), chatCode}, emptyChat...)))
	s.rogue.Conn.Flush()
	s.endure(time.Second, func() { s.rogue.Conn.Poll(s.Server.App.Now()) })
	assert.Empty(t, s.Server.Game.told)
	assert.Equal(t, transport.CauseProtocol, s.rogue.Conn.Reason().Cause)
}

func TestClientsThatStallAfterTheHandshakeAreLimitedAndTimeOut(t *testing.T) {
	s := newSiege(t, aether.Config{MaxPending: 4})
	stalled := []*bot.Bot{s.rogue}
	for id := range aether.ClientID(5) {
		stalled = append(stalled, s.dial(100+id))
	}
	s.endure(11*time.Second, func() {
		for _, b := range stalled {
			b.Conn.Poll(s.Server.App.Now())
		}
	})
	causes := map[transport.Cause]int{}
	for _, b := range stalled {
		causes[b.Conn.Reason().Cause]++
	}
	assert.Equal(t, map[transport.Cause]int{transport.CauseTimeout: 4, transport.CauseFull: 2}, causes)
}

func TestClientThatStopsReadingIsBounded(t *testing.T) {
	s := newSiege(t, aether.Config{})
	player, refused := s.enter(), 0
	s.endure(7*time.Second, func() {
		if s.Server.Game.chat.SendTo(player, Chat{Text: strings.Repeat("x", 50000)}) != nil {
			refused++
		}
	})
	assert.Greater(t, refused, 380)
}

func TestClientThatNeverAcknowledgesGetsHeartbeatsOnly(t *testing.T) {
	s := newSiege(t, aether.Config{IdleTimeout: 5 * time.Second, ReconnectTimeout: -1})
	player := s.enter()
	s.rogue.Mute = true
	s.endure(2*time.Second, s.poll)
	before := player.Stats().StateBytes
	s.endure(4*time.Second, s.poll)
	assert.LessOrEqual(t, player.Stats().StateBytes-before, uint64(4*heartbeats))
	assert.Empty(t, s.left, "it may be a hidden tab")
}

func TestAcknowledgingWhatWasNeverSentChangesNothing(t *testing.T) {
	s := newSiege(t, aether.Config{})
	player := s.enter()
	s.rogue.Mute = true
	s.endure(time.Second, s.poll)
	e := s.Server.Entities()[0]
	acknowledged := player.Explain(e).Acknowledged
	var w bitio.Writer
	s.endure(time.Second, func() {
		wire.WriteFeedback(&w, wire.Ack{Newest: 30000 + uint16(s.Server.App.Tick()), Earlier: [8]uint64{1<<64 - 1}}, 0, nil, 900)
		require.NoError(t, s.rogue.Conn.Send(aether.Unreliable, w.Bytes()))
		s.poll()
	})
	assert.Equal(t, acknowledged, player.Explain(e).Acknowledged)

	require.NoError(t, s.rogue.Conn.Send(aether.ReliableOrdered, []byte{byte(wire.KindReceipt), 100, 100}))
	s.endure(time.Second, s.poll)
	assert.Equal(t, transport.CauseProtocol, s.left[rogueID].Cause)
}

func TestFloodOfUnreliablePayloadsIsCutToTheRate(t *testing.T) {
	s := newSiege(t, aether.Config{MessageRate: 100})
	player := s.enter()
	var w bitio.Writer
	wire.WriteFeedback(&w, wire.Ack{}, 0, nil, 900)
	s.endure(5*time.Second, func() {
		for range 100 {
			_ = s.rogue.Conn.Send(aether.Unreliable, append([]byte{byte(wire.KindLoose), chatCode}, emptyChat...))
			_ = s.rogue.Conn.Send(aether.Unreliable, w.Bytes())
		}
		s.poll()
	})
	assert.InDelta(t, 600, len(s.Server.Game.told), 10, "a second's burst and five at the rate")
	assert.InDelta(t, 60000-600-6*session.FeedbackRate, player.Stats().Dropped, 600)
}

func TestFloodOfReliableMessagesIsSlowedAndThenEndsTheSession(t *testing.T) {
	s := newSiege(t, aether.Config{MessageRate: 100})
	s.enter()
	s.endure(3*time.Second, func() {
		for range 200 {
			s.rogue.Post(chatCode, emptyChat)
		}
		s.poll()
	})
	assert.Less(t, len(s.Server.Game.told), 400)
	assert.ErrorContains(t, s.left[rogueID], "without receipts")
}

func TestInputFarAheadIsDroppedWithNoAllocationAndLaterOnesWork(t *testing.T) {
	s := newSiege(t, aether.Config{})
	player := s.enter()
	var w bitio.Writer
	send := func(lead aether.Tick) {
		wire.WriteFeedback(&w, wire.Ack{}, 0, []*wire.InputFrame{{Tick: s.Server.App.Tick() + lead, Data: []byte{0}}}, 900)
		require.NoError(t, s.rogue.Conn.Send(aether.Unreliable, w.Bytes()))
		s.poll()
	}
	s.endure(time.Second, func() { send(30000) })
	assert.InDelta(t, 60, player.Stats().RejectedInputs, 1)

	var buffer session.InputBuffer
	assert.Zero(t, testing.AllocsPerRun(10, func() { buffer.Add(&wire.InputFrame{Tick: 30001}, 1) }))

	s.endure(time.Second, func() { send(3) })
	assert.Zero(t, player.Stats().MissedInputs)
	s.endure(time.Second, s.poll)
	assert.Positive(t, player.Stats().MissedInputs, "so the later ones were being taken")
}

func TestResumeWithAWrongSecretIsRefusedAndTheRightfulClientStillCan(t *testing.T) {
	s := newSiege(t, aether.Config{})
	player := s.Player(s.honest)
	s.honest.Suspended = true
	s.honest.Link.Cut()
	thief := s.dial(s.honest.Net.ClientID())
	thief.Hello.Secret, thief.Hello.Intent = wire.Secret{1}, wire.Resume
	s.Until(func() bool { return thief.Update(s.Server.App.Now()) == aether.Disconnected })
	assert.Equal(t, transport.CauseRejected, thief.Conn.Reason().Cause)

	s.honest.Suspended = false
	s.Run(time.Second)
	assert.Equal(t, aether.Connected, s.honest.Net.State())
	assert.Equal(t, []*aether.Client{player}, slices.Collect(s.Server.Net.Clients()))
}

// oneAddress is a network on which every client comes from the same public address.
type oneAddress struct{ transport.Transport }

type oneAddressListener struct{ transport.Listener }

type oneAddressConn struct{ transport.Conn }

func (n oneAddress) Listen(config transport.ListenConfig) (transport.Listener, error) {
	listener, err := n.Transport.Listen(config)
	return oneAddressListener{listener}, err
}

func (l oneAddressListener) Accept(now time.Duration) transport.Conn {
	if conn := l.Listener.Accept(now); conn != nil {
		return oneAddressConn{conn}
	}
	return nil
}

func (c oneAddressConn) Info() transport.Info {
	info := c.Conn.Info()
	info.RemoteAddr = "192.0.2.1:5000"
	return info
}

func TestOneAddressCannotFillTheServerWithPlayersWhoAreAway(t *testing.T) {
	world, network := ecs.NewWorld(), oneAddress{local.New()}
	app := aether.NewApp(&world)
	net := aether.NewServer(aether.Config{BindAddr: "match", Transports: []transport.Transport{network}, MaxPerAddress: 3, Logger: quiet})
	defer app.Close()
	app.AddPlugin(net)
	require.NoError(t, app.Start())
	visit := func(id aether.ClientID, secret wire.Secret) *bot.Bot {
		conn, err := network.Dial(transport.DialConfig{Addr: "match", Client: id})
		require.NoError(t, err)
		b := bot.New(conn, net.SchemaHash())
		b.Hello.Secret = secret
		for frame := range 20 {
			require.NoError(t, app.Update(app.Step()))
			if b.Update(app.Now()); frame == 10 {
				conn.Close(aether.Reason{Cause: transport.CauseLost})
			}
		}
		return b
	}
	first := visit(1, wire.Secret{})
	for id := range aether.ClientID(5) {
		visit(2+id, wire.Secret{})
	}
	assert.Len(t, slices.Collect(net.Clients()), 3)
	assert.Equal(t, transport.CauseFull, visit(7, wire.Secret{}).Conn.Reason().Cause)
	assert.True(t, visit(1, first.Welcome.Secret).Welcomed, "a player who starts afresh needs no new place")

	net.Client(1).Kick("")
	assert.True(t, visit(8, wire.Secret{}).Welcomed)
	assert.False(t, visit(9, wire.Secret{}).Welcomed)
}
