package tests

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/aethertest"
)

type (
	Order struct{ Number int }
	Bill  struct {
		Number int
		About  ecs.Entity
	}
)

// counter is a game of one type of request.
type counter struct {
	score  *aether.Resource[Score]
	orders *aether.Requests[Order, Bill]
	// open holds the server's replies that are yet to be made, and ends how the player's requests ended.
	open []func(Bill, error)
	ends []ending
}

type ending struct {
	Bill
	err error
}

func newCounter(t testing.TB, options aethertest.Options) *aethertest.Match[*counter] {
	return aethertest.New(t, options, func(_ *aether.App, net *aether.Plugin) *counter {
		return &counter{score: aether.ReplicateResource[Score](net), orders: aether.Request[Order, Bill](net)}
	})
}

func (c *counter) order(number int, timeout time.Duration) error {
	return c.orders.Send(Order{number}, timeout, func(b Bill, err error) { c.ends = append(c.ends, ending{b, err}) })
}

func (c *counter) answerLater() {
	c.orders.OnServer(func(_ *aether.Client, _ Order, reply func(Bill, error)) { c.open = append(c.open, reply) })
}

func TestEachRequestIsAnsweredOnceAfterItsChangesAcrossResumes(t *testing.T) {
	errOdd := errors.New("no odd numbers")
	for _, host := range []bool{false, true} {
		m := newCounter(t, aethertest.Options{Clients: 1, Host: host, Link: awfulLink})
		server, player, served, answered := m.Server.Game, m.Clients[0], 0, 0
		if host {
			player = m.Server
		}
		server.orders.OnServer(func(from *aether.Client, o Order, reply func(Bill, error)) {
			served++
			assert.Equal(t, player.Net.ClientID(), from.ID())
			if server.score.Set(Score{Red: o.Number}); o.Number%2 == 1 {
				reply(Bill{Number: 1}, errOdd)
			} else {
				reply(Bill{Number: o.Number}, nil)
			}
		})
		shown := 0
		player.Game.score.OnChange(func(_, now Score) { shown = now.Red })
		for i := 1; i <= 100; i++ {
			require.NoError(t, player.Game.orders.Send(Order{i}, time.Minute, func(b Bill, err error) {
				answered++
				assert.Equal(t, i, answered)
				assert.GreaterOrEqual(t, shown, i)
				if i%2 == 0 {
					assert.Equal(t, ending{Bill: Bill{Number: i}}, ending{b, err})
					return
				}
				assert.Zero(t, b)
				assert.EqualError(t, err, errOdd.Error())
				assert.ErrorIs(t, err, errOdd)
				assert.ErrorIs(t, err, aether.ErrRefused)
				assert.NotErrorIs(t, err, aether.ErrTimeout)
			}))
			if m.Step(i % 7); i%25 == 0 {
				m.Clients[0].Link.Cut()
			}
		}
		m.Until(func() bool { return answered == 100 })
		m.Run(time.Second)
		assert.Equal(t, [2]int{100, 100}, [2]int{served, answered})
	}
}

func TestRequestCanBeAnsweredLaterInAnyOrderUntilItsTimeout(t *testing.T) {
	m := newCounter(t, aethertest.Options{Clients: 1, Link: slowLink})
	server, client := m.Server.Game, m.Clients[0].Game
	server.answerLater()
	for i := range 3 {
		require.NoError(t, client.order(i, 2*time.Second))
	}
	m.Run(time.Second)
	server.open[2](Bill{Number: 2}, nil)
	server.open[0](Bill{}, errors.New(strings.Repeat("é", 600)[1:]))
	assert.InDelta(t, 60, m.Until(func() bool { return len(client.ends) == 3 }), 1)
	server.open[1](Bill{Number: 1}, nil)
	m.Run(time.Second)
	require.Len(t, client.ends, 3)
	assert.Equal(t, ending{Bill: Bill{Number: 2}}, client.ends[0])
	assert.EqualError(t, client.ends[1].err, strings.Repeat("é", 511))
	assert.Equal(t, ending{err: aether.ErrTimeout}, client.ends[2])
}

func TestRequestEndsWithItsSessionOrItsApp(t *testing.T) {
	for name, end := range map[string]func(*aethertest.Match[*counter]){
		"kick":        func(m *aethertest.Match[*counter]) { m.Player(m.Clients[0]).Kick("") },
		"leave":       func(m *aethertest.Match[*counter]) { require.NoError(t, m.Clients[0].Net.Disconnect()) },
		"new session": func(m *aethertest.Match[*counter]) { require.NoError(t, m.Clients[0].Net.Connect("")) },
		"close": func(m *aethertest.Match[*counter]) {
			m.Clients[0].App.Close()
			m.Clients[0].Suspended = true
		},
	} {
		m := newCounter(t, aethertest.Options{Clients: 1})
		server, client := m.Server.Game, m.Clients[0].Game
		server.answerLater()
		require.NoError(t, client.order(1, time.Minute))
		m.Step(10)
		end(m)
		m.Step(30)
		server.open[0](Bill{Number: 1}, nil)
		m.Step(30)
		assert.Equal(t, []ending{{err: aether.ErrNotConnected}}, client.ends, name)
	}
}

func TestPlayerWhoLeavesGetsNoReplyAheadOfItsState(t *testing.T) {
	m := newCounter(t, aethertest.Options{Clients: 1, Config: aether.Config{InterpolationDelay: time.Second}})
	server, client := m.Server, m.Clients[0]
	server.Game.orders.OnServer(func(_ *aether.Client, _ Order, reply func(Bill, error)) {
		m.Spawn()
		reply(Bill{}, nil)
	})
	m.Run(2 * time.Second)
	require.NoError(t, client.Game.order(1, time.Minute))
	m.Step(20)
	require.NoError(t, client.Net.Disconnect())
	m.Step(20)
	assert.Equal(t, []ending{{err: aether.ErrNotConnected}}, client.Game.ends)
}

func TestPlayerWhoReturnsInANewProcessGetsNoneOfTheOldOnesReplies(t *testing.T) {
	m := newCounter(t, aethertest.Options{Clients: 1})
	server, old := m.Server.Game, m.Clients[0]
	server.answerLater()
	require.NoError(t, old.Game.order(1, time.Minute))
	m.Step(10)
	old.Suspended = true
	fresh := m.Join(func(c *aether.Config) { c.ClientID, c.Secret = old.Net.ClientID(), old.Net.Secret() }).Game
	require.NoError(t, fresh.order(2, time.Minute))
	m.Step(30)
	server.open[0](Bill{Number: 1}, nil)
	server.open[1](Bill{Number: 2}, nil)
	m.Step(30)
	assert.Equal(t, []ending{{Bill: Bill{Number: 2}}}, fresh.ends)
}

func TestReplyWaitsForAJoinersStateUnlessTheJoinerLoadsByHand(t *testing.T) {
	for _, manual := range []bool{false, true} {
		m := newCounter(t, aethertest.Options{Link: slowLink, Config: aether.Config{ManualReady: manual}})
		m.Server.Game.orders.OnServer(func(_ *aether.Client, _ Order, reply func(Bill, error)) {
			m.Server.Game.score.Set(Score{Red: 1})
			reply(Bill{}, nil)
		})
		client := m.Join().Game
		require.NoError(t, client.order(1, 3*time.Second))
		m.Until(func() bool { return len(client.ends) == 1 })
		assert.NoError(t, client.ends[0].err)
		assert.Equal(t, manual, client.score.Get() == nil)
	}
}

func TestServersMistakeEndsARequestAtOnceAndIsNamed(t *testing.T) {
	type handler = func(*aether.Client, Order, func(Bill, error))
	var hidden ecs.Entity
	for said, handle := range map[string]handler{
		"has no handler; call its OnServer": nil,
		"panicked: oops":                    func(*aether.Client, Order, func(Bill, error)) { panic("oops") },
		"the reply to Order is not sent": func(from *aether.Client, _ Order, reply func(Bill, error)) {
			from.Hide(hidden)
			reply(Bill{About: hidden}, nil)
		},
		"was answered twice": func(_ *aether.Client, _ Order, reply func(Bill, error)) {
			reply(Bill{}, errors.New("first"))
			reply(Bill{}, nil)
		},
	} {
		var logged bytes.Buffer
		m := newCounter(t, aethertest.Options{Clients: 1, Config: aether.Config{Logger: logTo(&logged)}})
		if hidden = m.Spawn(); handle != nil {
			m.Server.Game.orders.OnServer(handle)
		}
		client := m.Clients[0].Game
		require.NoError(t, client.order(1, time.Minute))
		m.Step(30)
		require.Len(t, client.ends, 1, said)
		assert.ErrorIs(t, client.ends[0].err, aether.ErrRefused)
		assert.NotContains(t, client.ends[0].err.Error(), "oops")
		assert.Contains(t, logged.String(), said)
	}
}

func TestOpenRequestsAreBoundedOnBothSides(t *testing.T) {
	m := newCounter(t, aethertest.Options{Clients: 1})
	server, client := m.Server.Game, m.Clients[0]
	server.answerLater()
	for i := range 256 {
		require.NoError(t, client.Game.order(i, 2*time.Second))
	}
	assert.ErrorIs(t, client.Game.order(0, time.Second), aether.ErrQueueFull)
	m.Step(10)
	// The client's time runs ahead, so it asks again while the server holds them all.
	require.NoError(t, client.App.Update(2*time.Second))
	require.NoError(t, client.Game.order(0, time.Second))
	m.Step(30)
	require.Len(t, client.Game.ends, 257)
	assert.ErrorContains(t, client.Game.ends[256].err, "too many")
	m.Run(2 * time.Second)
	require.NoError(t, client.Game.order(0, time.Second))
	m.Step(10)
	assert.Len(t, server.open, 257, "requests that were never answered make room when they time out")
}

func TestBadUseOfARequestIsNamed(t *testing.T) {
	m := newCounter(t, aethertest.Options{Clients: 1})
	client := m.Clients[0].Game
	assert.ErrorContains(t, client.order(1, 0), "a timeout of 0s")
	assert.ErrorContains(t, client.order(1, 2*time.Hour), "at most 1h")
	assert.ErrorContains(t, client.orders.Send(Order{}, time.Second, nil), "callback is nil")
	assert.ErrorContains(t, m.Server.Game.order(1, time.Second), "this side cannot send that")

	net := aether.NewServer(aether.Config{Logger: quiet})
	twice := &counter{orders: aether.Request[Order, Bill](net)}
	twice.answerLater()
	twice.answerLater()
	aether.Request[Chat, struct{ C chan int }](net)
	assert.ErrorContains(t, net.Err(), "Order needs one handler")
	assert.ErrorContains(t, net.Err(), "Chat.reply.Value.C")
}

func TestRequestAndReplyCanBeOfAnyTypeAndTakeOptions(t *testing.T) {
	var got []float64
	m := aethertest.New(t, aethertest.Options{Clients: 1}, func(_ *aether.App, net *aether.Plugin) func() error {
		round, ping := aether.Request[float64, []float64](net, aether.Name("round"), aether.Tag("", "step=0.5")), aether.Request[struct{}, struct{}](net)
		round.OnServer(func(_ *aether.Client, x float64, reply func([]float64, error)) { reply([]float64{x, 0.1}, nil) })
		ping.OnServer(func(_ *aether.Client, _ struct{}, reply func(struct{}, error)) { reply(struct{}{}, nil) })
		return func() error {
			return ping.Send(struct{}{}, time.Second, func(_ struct{}, err error) {
				assert.NoError(t, errors.Join(err, round.Send(1.4, time.Second, func(reply []float64, _ error) { got = reply })))
			})
		}
	})
	require.NoError(t, m.Clients[0].Game())
	m.Step(30)
	assert.Equal(t, []float64{1.5, 0.1}, got)
}
