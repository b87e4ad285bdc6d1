package tests

import (
	"errors"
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
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/transport"
)

// talkativeMatch has a host and a guest who share inputs. The guest has made two requests, and rest plays on until both have ended.
func talkativeMatch(t testing.TB) (m *match, line *splice, rest func()) {
	var wheel *aether.Inputs[Wheel]
	var orders *aether.Requests[Order, Bill]
	m = aethertest.New(t, aethertest.Options{Host: true, Config: aether.Config{Logger: quiet, TickRate: 20, Workers: 1}},
		setup(func(app *aether.App, net *aether.Plugin, g *game) {
			wheel, orders = aether.Input[Wheel](net, aether.Shared()), aether.Request[Order, Bill](net)
			own := wheel
			own.Sample(func(input *Wheel) { *input = Wheel{X: int8(app.Tick() / 2), Hop: app.Tick()%3 == 0} })
			own.Guess(func(input *Wheel, age int) { input.X /= int8(min(age, 100)) })
			net.AddPredictedFunc(func(*ecs.World) {
				g.position.Each(func(e ecs.Entity, p *Position) { p.X += float64(own.For(e).X) })
			})
			orders.OnServer(func(_ *aether.Client, o Order, reply func(Bill, error)) {
				reply(Bill{Number: o.Number}, map[int]error{1: errors.New("odd")}[o.Number%2])
			})
			net.OnJoin(func(c *aether.Client) {
				aether.Set(net, c.Spawn(g.position.ID()), components.Strategies{Others: components.Predict})
			})
			net.OnError(func(err error) { t.Error(err) })
			require.NoError(t, net.SetInputDelay(1, 3))
		}))
	line = new(splice)
	m.Join(func(c *aether.Config) { line.Transport, c.Transports = c.Transports[0], []transport.Transport{line} })
	m.Sync()
	var ends [2]int
	for i := range ends {
		require.NoError(t, orders.Send(Order{i}, time.Second/2, func(Bill, error) { ends[i]++ }))
	}
	return m, line, func() {
		m.Step(12)
		assert.Equal(t, [2]int{1, 1}, ends)
	}
}

// FuzzRequestsAndSharedInputs covers requests, replies, messages after state and shared inputs, from either peer.
func FuzzRequestsAndSharedInputs(f *testing.F) {
	_, line, rest := talkativeMatch(f)
	sent, received := len(line.sent), len(line.received)
	rest()
	for i, payloads := range [][][]byte{line.sent[sent:][:6], line.received[received:][:18]} {
		for _, payload := range payloads {
			f.Add(script(payload), i == 0)
		}
		f.Add(script(payloads...), i == 0)
	}
	f.Fuzz(func(t *testing.T, data []byte, toServer bool) {
		m, line, rest := talkativeMatch(t)
		perform(m, data, func(payload []byte) {
			if toServer {
				_ = line.conn.Send(transport.ReliableOrdered, payload) // the server may have hung up
				line.conn.Flush()
			} else {
				line.injected = append(line.injected, payload)
			}
		})
		rest()
	})
}

func TestServerCannotMakeAClientHoldMessagesWithoutBound(t *testing.T) {
	line := new(splice)
	heard := 0
	m := aethertest.New(t, aethertest.Options{}, setup(func(_ *aether.App, net *aether.Plugin, _ *game) {
		aether.Bytes(net, "A", aether.Unreliable).OnClient(func([]byte) { heard++ })
	}))
	m.Join(func(c *aether.Config) { line.Transport, c.Transports = c.Transports[0], []transport.Transport{line} })
	bustle(m, 1)
	m.Run(time.Second)
	never := wire.After{Tick: 1 << 40, Until: 1 << 40}.Append([]byte{byte(wire.KindLoose), wire.CodeAfter}, wire.FirstGameCode, make([]byte, 500<<10))
	for range 20 {
		line.injected = append(line.injected, never)
		m.Step(1)
	}
	assert.Equal(t, 12, heard, "it holds 4 MiB")
}

func TestServerCannotMakeAClientKeepSharedInputsWithoutBound(t *testing.T) {
	m, line, _ := talkativeMatch(t)
	m.Server.Suspended = true
	client, index := m.Clients[0], uint32(100)
	flood := func() {
		for range 25 {
			var w bitio.Writer
			wire.WriteInputsHeader(&w, m.Server.App.Tick())
			for range 200 {
				index++
				w.Bool(true)
				w.Small(0)
				wire.WriteID(&w, netid.New(0, 0, index), 0)
				w.Write(0b0010, 4) // a line of its own, of one tick with no input
			}
			w.Bool(false)
			line.injected = append(line.injected, w.Bytes())
		}
		m.Step(1)
	}
	assert.Less(t, testing.AllocsPerRun(1, flood), 1000.0, "the first 5,000 entities have used up its room")
	assert.Greater(t, index, uint32(10_000))
	assert.Zero(t, client.Net.Stats().Malformed)
}
