package stream

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/link"
	"github.com/aethernet-go/aether/replication/wire"
)

const step, frameBytes, slack = time.Second / 30, 2000, 2

// path carries a stream for some ticks each way.
type path struct {
	link     *link.Link
	sender   *Sender
	receiver Receiver
	arrivals wire.Arrivals
	delay    netid.Tick
	lose     func(netid.Tick) bool
	refuse   netid.Tick

	tick netid.Tick
	down map[netid.Tick][][]byte
	up   map[netid.Tick]wire.Ack
	// late counts the frames that came after their slack.
	frames, late, bytes, chains int
	last                        netid.Tick
}

func newPath(delay netid.Tick, lose func(netid.Tick) bool) *path {
	over := link.New(link.Config{Step: step, Interval: 1, Budget: -1})
	return &path{link: over, sender: NewSender(over), delay: delay, lose: lose, down: map[netid.Tick][][]byte{}, up: map[netid.Tick]wire.Ack{}}
}

func frameOf(tick netid.Tick) []byte {
	return bytes.Repeat([]byte{byte(tick), byte(tick >> 8)}, frameBytes/2-int(tick%50))
}

func (p *path) emit(segment []byte) bool {
	payload := wire.Header{Sequence: uint16(p.link.Next()), Tick: p.tick, Streaming: true}.Append(nil, nil, segment)
	if p.bytes += len(payload); !p.lose(p.tick) {
		p.down[p.tick+p.delay] = append(p.down[p.tick+p.delay], payload)
	}
	p.link.Sent(time.Duration(p.tick)*step, len(payload))
	return true
}

func (p *path) run(t *testing.T, ticks int) {
	p.frames, p.late, p.bytes = 0, 0, 0
	for range ticks {
		p.tick++
		now := time.Duration(p.tick) * step
		if ack, ok := p.up[p.tick]; ok {
			p.link.Acknowledge(&ack, now)
			p.sender.Acknowledge(&ack, now)
		}
		p.link.Settle(func(uint64) {})
		if p.sender.Plan(p.tick, now); p.sender.Since() == p.tick {
			p.chains++
		}
		if p.sender.Repair(now, p.emit); p.sender.Since() != 0 {
			p.sender.Send(frameOf(p.tick), 1150, p.tick, now, p.emit)
		} else {
			p.emit(nil)
		}
		p.sender.Observe(frameBytes, true, now)
		p.sender.Protect(now, p.emit)
		p.receive(t)
	}
}

func (p *path) receive(t *testing.T) {
	for _, payload := range slices.Backward(p.down[p.tick]) {
		header, _, segment, _ := wire.SplitSnapshot(payload, p.tick)
		if p.arrivals.Add(header); len(segment) == 0 {
			continue
		}
		require.NoError(t, p.receiver.Add(segment, func(frame []byte) bool {
			tick := netid.Tick(frame[0]) | netid.Tick(frame[1])<<8
			require.Equal(t, frameOf(tick), frame)
			require.True(t, tick == p.last+1 || tick > p.last && tick <= p.sender.Since() || p.sender.Since() == 0, "frame %d follows %d", tick, p.last)
			if p.frames, p.last = p.frames+1, tick; p.tick > tick+p.delay+slack {
				p.late++
			}
			return tick != p.refuse
		}))
	}
	p.arrivals.Stream, p.arrivals.Slack = p.receiver.Ack(), slack
	p.up[p.tick+p.delay] = p.arrivals.Ack
	delete(p.down, p.tick)
}

func TestFramesComeInOrderAndInTimeAtAPriceThatFollowsTheLoss(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	share := func(loss float64) func(netid.Tick) bool {
		return func(netid.Tick) bool { return random.Float64() < loss }
	}
	for name, c := range map[string]struct {
		lose     func(netid.Tick) bool
		mostCost float64
	}{
		"clean":   {share(0), 1},
		"1%":      {share(0.01), 1.3},
		"5%":      {share(0.05), 1.8},
		"outages": {func(tick netid.Tick) bool { return tick%40 < 2 }, 2.05},
	} {
		random = rand.New(rand.NewPCG(1, 1))
		p := newPath(2, c.lose)
		p.run(t, 300)
		p.run(t, 12_000) // serials wrap
		assert.Greater(t, p.frames, 11_950, name)
		assert.Less(t, p.late, p.frames/80, name)
		assert.Less(t, float64(p.bytes)/12_000/frameBytes, c.mostCost, name)
		assert.LessOrEqual(t, len(p.receiver.held), 100, name)
	}
}

func TestChainStartsAfreshAfterALongOutageOrAFrameThatCannotBeDecoded(t *testing.T) {
	p := newPath(2, func(tick netid.Tick) bool { return 100 <= tick && tick < 200 })
	p.refuse = 300
	p.run(t, 250)
	assert.Equal(t, 2, p.chains)
	p.run(t, 80)
	assert.Equal(t, 3, p.chains)
	assert.Equal(t, p.tick-2, p.last)
	assert.Less(t, p.sender.pending.Len(), 12)
}

func TestSmallFramesAreNotStreamedOnALossyLink(t *testing.T) {
	p := newPath(2, func(tick netid.Tick) bool { return tick%20 == 0 })
	p.run(t, 300)
	for bytes, want := range map[float64]bool{20: false, 2000: true} {
		p.sender.policy.bytes, p.sender.policy.neededUntil = bytes, 0
		assert.Equal(t, want, p.sender.policy.decide(time.Hour, false), bytes)
	}
}

func TestAnySegmentsCostAReceiverBoundedMemory(t *testing.T) {
	var r Receiver
	random := rand.New(rand.NewPCG(2, 2))
	for range 30_000 {
		segment := make([]byte, random.IntN(12))
		for i := range segment {
			segment[i] = byte(random.Uint32()) >> (min(i/2, 1) * (4 + random.IntN(5)))
		}
		_ = r.Add(segment, func([]byte) bool { return random.IntN(9) > 0 })
		require.LessOrEqual(t, len(r.held), 2*maxPending+64)
		require.LessOrEqual(t, len(r.parity), maxParity)
	}
}
