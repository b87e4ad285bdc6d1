package sim_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/rig"
	"github.com/aethernet-go/aether/transport/local"
	"github.com/aethernet-go/aether/transport/sim"
	"github.com/aethernet-go/aether/transport/transporttest"
)

const ms = time.Millisecond

var awful = sim.Link{Latency: 40 * ms, Jitter: 20 * ms, Loss: 0.25, Duplicate: 0.1, Reorder: 0.1, Seed: 3}

func Example() {
	network := local.New()
	listener, _ := network.Listen(transport.ListenConfig{})
	slow := sim.Wrap(network, sim.Link{Latency: 50 * time.Millisecond})
	client, _ := slow.Dial(transport.DialConfig{Addr: listener.Addr()})

	now := time.Duration(0)
	for client.Poll(now) != transport.Connected {
		now += 10 * time.Millisecond
	}
	fmt.Println("connected after", now)
	// Output: connected after 100ms
}

func TestConformance(t *testing.T) {
	for name, sides := range map[string]func(transport.Transport) (server, client transport.Transport){
		"Perfect":     func(n transport.Transport) (_, _ transport.Transport) { s := sim.Wrap(n, sim.Link{}); return s, s },
		"AwfulClient": func(n transport.Transport) (_, _ transport.Transport) { return n, sim.Wrap(n, awful) },
		"AwfulServer": func(n transport.Transport) (_, _ transport.Transport) { return sim.Wrap(n, awful), n },
	} {
		t.Run(name, func(t *testing.T) {
			transporttest.Run(t, transporttest.Subject{InProcess: true, New: func(*testing.T) (_, _ transport.Transport) { return sides(local.New()) }})
		})
	}
}

type scene struct {
	*rig.Rig
	t              *testing.T
	network        *sim.Transport
	client, server *rig.Peer
}

func connect(t *testing.T, link sim.Link) scene {
	inner := local.New()
	s := scene{Rig: rig.New(t, true).Listen(inner, transport.ListenConfig{}), t: t, network: sim.Wrap(inner, link)}
	s.client, s.server = s.Connect(s.network, transport.DialConfig{})
	return s
}

// stream sends a payload each way in each step, and waits for the stragglers.
func (s scene) stream(mode transport.Mode, count, size int) {
	for n := range count {
		require.NoError(s.t, s.client.Send(mode, rig.Payload(n, size)))
		require.NoError(s.t, s.server.Send(mode, rig.Payload(n, size)))
		s.Step()
	}
	s.Run(3 * time.Second)
}

func TestLatencyDelaysPayloadsAndTheClose(t *testing.T) {
	s := connect(t, sim.Link{Latency: 50 * ms})
	for _, way := range [][2]*rig.Peer{{s.client, s.server}, {s.server, s.client}} {
		start := s.Now
		s.Deliver(way[0], way[1], transport.ReliableOrdered, nil)
		assert.InDelta(t, 55*ms, s.Now-start, float64(rig.VirtualStep))
	}
	assert.Equal(t, 100*ms, s.client.Stats().RTT)
	start := s.Now
	s.client.Close(transport.Reason{Cause: transport.CauseLeft})
	_ = s.Ended(s.server)
	assert.InDelta(t, 55*ms, s.Now-start, float64(rig.VirtualStep))
}

func TestChancesComeTrueInBothDirections(t *testing.T) {
	for link, want := range map[sim.Link]int{{Loss: 0.25}: 3000, {Duplicate: 0.25}: 5000, {Reorder: 0.25}: 4000, {Jitter: 30 * ms}: 4000} {
		s := connect(t, link)
		s.stream(transport.Unreliable, 4000, 4)
		for _, end := range []*rig.Peer{s.client, s.server} {
			assert.InDelta(t, want, len(end.Got), 100, "%+v", link)
			assert.Equal(t, want != 4000, slices.IsSorted(end.Numbers(transport.Unreliable)), "%+v", link)
		}
	}
}

func TestBurstsKeepTheShareThatIsLost(t *testing.T) {
	const sent = 20_000
	s := connect(t, sim.Link{Loss: 0.2, Burst: 5})
	s.stream(transport.Unreliable, sent, 4)
	for _, end := range []*rig.Peer{s.client, s.server} {
		arrived, runs := end.Numbers(transport.Unreliable), 0
		for i := 1; i < len(arrived); i++ {
			if arrived[i] > arrived[i-1]+1 {
				runs++
			}
		}
		lost := float64(sent - len(arrived))
		assert.InEpsilon(t, 0.2, lost/sent, 0.1)
		assert.InEpsilon(t, 5, lost/float64(runs), 0.1)
	}
}

func TestOutagesComeOnScheduleAndHoldReliablePayloads(t *testing.T) {
	for mode, want := range map[transport.Mode]int{transport.Unreliable: 800, transport.ReliableOrdered: 1000} {
		s := connect(t, sim.Link{Outage: 200 * ms, OutageEvery: time.Second})
		s.stream(mode, 1000, 4)
		for _, end := range []*rig.Peer{s.client, s.server} {
			assert.InDelta(t, want, len(end.Got), 10, mode)
			for _, m := range end.Got {
				require.LessOrEqual(t, m.At%time.Second, 800*ms)
			}
		}
	}
}

func TestBadBurstsAndOutagesAreErrors(t *testing.T) {
	for _, link := range []sim.Link{{Burst: -1}, {Burst: math.NaN()}, {Outage: ms}, {Outage: ms, OutageEvery: ms}, {OutageEvery: -ms}} {
		assert.Error(t, link.Validate(), "%+v", link)
	}
}

func TestSeedRepeatsARunExactly(t *testing.T) {
	run := func(seed uint64) []rig.Message {
		link := awful
		link.Seed = seed
		s := connect(t, link)
		s.stream(transport.Unreliable, 100, 4)
		s.stream(transport.ReliableOrdered, 100, 4)
		return slices.Concat(s.client.Got, s.server.Got)
	}
	first := run(1)
	assert.Equal(t, first, run(1))
	assert.NotEqual(t, first, run(2))
}

func TestLossDelaysReliablePayloadsByARoundTrip(t *testing.T) {
	s := connect(t, sim.Link{Latency: 50 * ms, Loss: 0.3})
	late := 0
	for range 200 {
		start := s.Now
		s.Deliver(s.client, s.server, transport.ReliableOrdered, nil)
		if s.Now-start >= 150*ms {
			late++
		}
	}
	assert.InDelta(t, 60, late, 20)
}

func TestBandwidthCapsTheRateAndBoundsTheQueue(t *testing.T) {
	s := connect(t, sim.Link{Bandwidth: 50_000})
	start := s.Now
	s.stream(transport.Unreliable, 400, 1000) // 200 kB a second, for two seconds
	for _, end := range []*rig.Peer{s.client, s.server} {
		assert.InDelta(t, 110, len(end.Got), 3)
		assert.LessOrEqual(t, end.Got[len(end.Got)-1].At-start, 2230*ms)
	}
}

func TestOutageHoldsReliablePayloadsAndDials(t *testing.T) {
	s := connect(t, sim.Link{Latency: 10 * ms})
	s.network.SetLink(sim.Link{Latency: 10 * ms, Loss: 1})
	late := s.Dial(s.network, transport.DialConfig{})
	s.stream(transport.Unreliable, 3, 4)
	s.stream(transport.ReliableOrdered, 3, 4)
	assert.Empty(t, slices.Concat(s.client.Got, s.server.Got))
	assert.Equal(t, transport.Connecting, late.State)
	assert.Len(t, s.Accepted, 1)

	s.network.SetLink(sim.Link{Latency: 10 * ms})
	s.Run(50 * ms)
	for _, end := range []*rig.Peer{s.client, s.server} {
		assert.Equal(t, []int{0, 1, 2}, end.Numbers(transport.ReliableOrdered))
		assert.Empty(t, end.Numbers(transport.Unreliable))
	}
	assert.Equal(t, transport.Connected, late.State)
}

func TestLongOutageTimesOut(t *testing.T) {
	s := connect(t, sim.Link{})
	s.network.SetLink(sim.Link{Loss: 1})
	start := s.Now
	assert.Equal(t, transport.CauseTimeout, s.Ended(s.Dial(s.network, transport.DialConfig{ConnectTimeout: time.Second})).Cause)
	assert.Equal(t, transport.CauseTimeout, s.Ended(s.client).Cause)
	assert.Equal(t, transport.CauseTimeout, s.Ended(s.server).Cause)
	assert.InDelta(t, 30, (s.Now - start).Seconds(), 0.1)
}

func TestCutLosesBothEndsAndWhatWasInFlight(t *testing.T) {
	s := connect(t, sim.Link{Latency: 50 * ms})
	require.NoError(t, s.client.Send(transport.ReliableOrdered, nil))
	require.NoError(t, s.server.Send(transport.ReliableOrdered, nil))
	s.Step()
	s.network.Cut()
	assert.Equal(t, transport.CauseLost, s.Ended(s.client).Cause)
	assert.Equal(t, transport.CauseLost, s.Ended(s.server).Cause)
	s.Run(time.Second)
	assert.Empty(t, slices.Concat(s.client.Got, s.server.Got))
	s.Connect(s.network, transport.DialConfig{})
}

func TestAbandonTellsTheOtherEndNothing(t *testing.T) {
	s := connect(t, sim.Link{Latency: 50 * ms})
	s.network.Abandon()
	assert.Equal(t, transport.CauseLost, s.Ended(s.client).Cause)
	s.client.Close(transport.Reason{Cause: transport.CauseLeft})
	s.Run(29 * time.Second)
	assert.Equal(t, transport.Connected, s.server.State)
	assert.Equal(t, transport.CauseTimeout, s.Ended(s.server).Cause)
}

func TestServerNeedNotPollWhatItHasClosed(t *testing.T) {
	inner := local.New()
	listener, err := sim.Wrap(inner, sim.Link{Latency: 50 * ms}).Listen(transport.ListenConfig{})
	require.NoError(t, err)
	client, err := inner.Dial(transport.DialConfig{})
	require.NoError(t, err)
	listener.Accept(0).Close(transport.Reason{Cause: transport.CauseKicked})
	assert.Equal(t, transport.Connected, client.Poll(0))
	listener.Accept(50 * ms)
	assert.Equal(t, transport.CauseKicked, client.Reason().Cause)
}

func TestBadLinkNamesItsField(t *testing.T) {
	for field, link := range map[string]sim.Link{
		"Latency": {Latency: -1}, "Jitter": {Jitter: -1}, "Loss": {Loss: 5},
		"Duplicate": {Duplicate: math.NaN()}, "Reorder": {Reorder: -0.1}, "Bandwidth": {Bandwidth: -1},
	} {
		_, err := sim.Wrap(local.New(), link).Listen(transport.ListenConfig{})
		require.ErrorContains(t, err, field)
		_, err = sim.Wrap(local.New(), link).Dial(transport.DialConfig{})
		require.ErrorContains(t, err, field)
	}
	_, err := sim.Wrap(nil, sim.Link{}).Dial(transport.DialConfig{})
	require.ErrorContains(t, err, "nil transport")
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	s := connect(t, sim.Link{Latency: 50 * ms})
	payload := make([]byte, 1000)
	assert.Zero(t, testing.AllocsPerRun(1, func() {
		for range 1000 {
			s.Now += rig.VirtualStep
			for _, end := range [...]transport.Conn{s.client.Conn, s.server.Conn} {
				end.Poll(s.Now)
				for ok := true; ok; {
					_, _, ok = end.Receive()
				}
				if end.Send(transport.Unreliable, payload) != nil {
					t.Fail()
				}
				end.Flush()
			}
		}
	}))
}
