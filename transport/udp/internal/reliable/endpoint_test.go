package reliable

import (
	"bytes"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStreamsArriveWholeAndInOrderAtUpToHalfLoss(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			n := newNetwork(t, seed)
			n.loss, n.duplicate, n.jitter = float64(seed%6)/10, 0.1, time.Duration(seed%7)*10*time.Millisecond
			var up, down []byte
			for range 200 {
				small, large := n.noise(n.random.IntN(20)), n.noise(n.random.IntN(4000))
				up, n.a.toWrite = append(up, small...), append(n.a.toWrite, small...)
				down, n.b.toWrite = append(down, large...), append(n.b.toWrite, large...)
				n.b.SendDatagram(small)
				n.a.paused = n.random.IntN(4) == 0
				n.wait(16 * time.Millisecond)
			}
			n.a.paused = false
			require.True(t, n.run(2*time.Minute, func() bool { return len(n.a.read) >= len(down) && len(n.b.read) >= len(up) }))
			assert.True(t, bytes.Equal(up, n.b.read))
			assert.True(t, bytes.Equal(down, n.a.read))
		})
	}
}

func TestCountersWrapUnnoticed(t *testing.T) {
	n := newNetwork(t, 1)
	n.loss, n.duplicate, n.jitter = 0.25, 0.1, 30*time.Millisecond
	const start = math.MaxUint32 - 100
	for _, e := range []*Endpoint{n.a.Endpoint, n.b.Endpoint} {
		e.acks.next, e.recovery.next, e.recovery.oldest, e.recovery.judged = start, start, start, start
		e.out.next, e.out.consumed, e.in.consumed, e.in.announced = start, start, start, start
	}
	n.transfer(400_000)
	assert.Greater(t, n.b.in.consumed, int64(math.MaxUint32))
}

func TestCleanLinkSendsNothingTwiceAndMeasuresItsRoundTrip(t *testing.T) {
	n := newNetwork(t, 1)
	assert.Less(t, n.transfer(1000*maxFragment), time.Second)
	for range 100 {
		n.a.SendDatagram([]byte("acknowledged late"))
		n.wait(33 * time.Millisecond)
	}
	stats := n.a.Stats()
	assert.EqualValues(t, 1100, stats.PacketsSent)
	assert.Zero(t, stats.PacketsLost)
	assert.InDelta(t, 2*n.latency, stats.RTT, float64(time.Millisecond))
}

func TestResendWaitFollowsTheRoundTrip(t *testing.T) {
	for _, latency := range []time.Duration{5 * time.Millisecond, 200 * time.Millisecond} {
		n := newNetwork(t, 1)
		n.latency = latency
		n.transfer(100_000)
		n.wait(2 * latency)
		n.loss, n.a.toWrite, n.b.read = 1, []byte("x"), nil
		n.wait(0)
		n.loss = 0
		assert.False(t, n.run(3*latency, func() bool { return len(n.b.read) > 0 }))
		assert.True(t, n.run(latency/2+maxAckDelay, func() bool { return len(n.b.read) > 0 }))
	}
}

func TestDatagramsAreNeverResentAndTheirLossIsCounted(t *testing.T) {
	n := newNetwork(t, 1)
	n.loss = 0.25
	for i := range 2000 {
		require.True(t, n.a.SendDatagram(fmt.Append(nil, i)))
		n.wait(10 * time.Millisecond)
	}
	assert.InDelta(t, 1500, len(n.b.datagrams), 60)
	assert.InDelta(t, 2000-len(n.b.datagrams), n.a.Stats().PacketsLost, 100)
}

func TestDatagramsAndTheStreamDoNotStarveEachOther(t *testing.T) {
	n := newNetwork(t, 1)
	n.loss, n.a.toWrite = 0.1, n.noise(4<<20)
	n.run(5*time.Second, func() bool {
		for n.a.SendDatagram(make([]byte, MaxDatagram)) {
			continue
		}
		return false
	})
	assert.InEpsilon(t, len(n.b.datagrams), len(n.b.read)/maxFragment, 0.3)
}

func TestSenderBacksOffToFitABottleneck(t *testing.T) {
	n := newNetwork(t, 1)
	n.rate, n.buffer = 500_000, 50*time.Millisecond
	took := n.transfer(5_000_000)
	t.Logf("%v for 10s of data; %d of %d packets overflowed", took, n.overflowed, len(n.a.sentAt))
	assert.Less(t, took, 11500*time.Millisecond)
	assert.Less(t, n.overflowed, len(n.a.sentAt)/25)
}

func TestPacketsArePacedEvenAfterAHitch(t *testing.T) {
	n := newNetwork(t, 1)
	n.transfer(500_000)
	n.a.toWrite, n.a.sentAt = n.noise(500_000), nil
	n.wait(10 * time.Millisecond)
	n.now, n.flights = n.now+time.Second, nil
	n.wait(5 * time.Second)
	require.Len(t, n.b.read, 1_000_000)
	const burst = maxBurst/MaxPacket + 1
	for i := burst; i < len(n.a.sentAt); i++ {
		require.Greater(t, n.a.sentAt[i], n.a.sentAt[i-burst])
	}
}

func TestOutageIsProbedGentlyAndSurvived(t *testing.T) {
	n := newNetwork(t, 1)
	data := n.noise(2 << 20)
	n.a.toWrite = data
	n.wait(300 * time.Millisecond)
	n.loss = 1
	n.wait(2 * time.Second)
	n.a.sentAt = nil
	n.wait(10 * time.Second)
	assert.LessOrEqual(t, len(n.a.sentAt), 30)
	n.loss = 0
	require.True(t, n.run(10*time.Second, func() bool { return len(n.b.read) == len(data) }))
	assert.True(t, bytes.Equal(data, n.b.read))
}

func TestReaderThatStopsHoldsTheWriterBackWithinBounds(t *testing.T) {
	n := newNetwork(t, 1)
	data := n.noise(1 << 20)
	n.a.toWrite, n.b.paused = data, true
	n.wait(2 * idle)
	assert.Equal(t, streamWindow*maxFragment+maxUnsent, len(data)-len(n.a.toWrite))

	// The packet that says so is lost when it reads on.
	n.b.paused, n.loss = false, 1
	n.wait(0)
	n.loss = 0
	require.True(t, n.run(900*time.Millisecond, func() bool { return len(n.b.read) == len(data) }))
	assert.True(t, bytes.Equal(data, n.b.read))
}

func TestKeepAlivesHoldAQuietLinkAndSilenceEndsIt(t *testing.T) {
	n := newNetwork(t, 1)
	timedOut := func() bool { return n.a.TimedOut(n.now) || n.b.TimedOut(n.now) }
	n.loss = 0.5
	assert.False(t, n.run(10*time.Minute, timedOut))
	n.loss = 0
	n.wait(5 * time.Second)
	n.loss = 1
	assert.False(t, n.run(idle-2*maxKeepAlive, timedOut))
	assert.True(t, n.run(3*maxKeepAlive, timedOut))
}

func TestCloseIsRepeatedUntilAnsweredOrForABoundedTime(t *testing.T) {
	n := newNetwork(t, 1)
	n.loss = 1
	n.a.Close(n.now, []byte("bye"))
	n.wait(2 * closeInterval)
	n.loss = 0
	require.True(t, n.run(time.Second, func() bool { return n.b.PeerNote() != nil }))
	assert.Equal(t, "bye", string(n.b.PeerNote()))
	n.b.Close(n.now, nil)
	require.True(t, n.run(time.Second, func() bool { return n.a.Finished() && n.b.Finished() }))
	assert.Less(t, len(n.a.sentAt), closeTries)
	assert.Len(t, n.b.sentAt, 1)

	n = newNetwork(t, 1)
	n.loss = 1
	n.a.Close(n.now, nil)
	require.True(t, n.run(closeTries*closeInterval, n.a.Finished))
	assert.Len(t, n.a.sentAt, closeTries)
}

func TestBadPacketsAreErrors(t *testing.T) {
	for _, c := range []struct {
		packet packet
		want   error
	}{
		{packet{kind: kindClose + 1}, errMalformed},
		{packet{kind: kindFragment}, errMalformed},
		{packet{kind: kindPing, payload: []byte{1}}, errMalformed},
		{packet{kind: kindDatagram, payload: make([]byte, MaxDatagram+1)}, errMalformed},
		{packet{ackNext: 1, ackBits: 1}, errFalseAck},
		{packet{consumed: 1}, errFalseAck},
		{packet{kind: kindFragment, fragment: streamWindow, payload: []byte{1}}, errPastWindow},
	} {
		e := New(0, idle)
		_, err := e.Receive(time.Second, c.packet.appendTo(nil))
		assert.ErrorIs(t, err, c.want)
		assert.True(t, assert.ObjectsAreEqual(New(0, idle), e), "a bad packet changed the endpoint")
	}
}

// FuzzReceive reads its input as packets, each behind a length and a pause.
func FuzzReceive(f *testing.F) {
	var script []byte
	for _, p := range []packet{
		{kind: kindFragment, fragment: 1, payload: []byte("b")},
		{kind: kindFragment, sequence: 1, ackNext: 5, ackBits: 0b10101, payload: []byte("a")},
		{kind: kindDatagram, sequence: 90, consumed: 3},
		{kind: kindPing, sequence: math.MaxUint32, ackNext: math.MaxUint32, ackBits: math.MaxUint32},
	} {
		data := p.appendTo(nil)
		script = append(append(script, byte(len(data)), 9), data...)
	}
	f.Add(script)
	f.Fuzz(func(t *testing.T, script []byte) {
		e, now, buffer := New(0, never), time.Duration(0), make([]byte, 4*MaxPacket)
		for len(script) >= 2 {
			e.Write(buffer)
			e.SendDatagram(script[:2])
			for sent := 0; e.Next(now, buffer) != nil; sent++ {
				require.Less(t, sent, maxDatagrams+streamWindow)
			}
			require.Greater(t, e.Deadline(), now)
			require.GreaterOrEqual(t, e.recovery.inFlight, 0)
			require.LessOrEqual(t, len(e.out.lost), streamWindow)

			now += time.Duration(script[1]) * time.Millisecond
			data := script[2:min(len(script), 2+int(script[0]))]
			script = script[2+len(data):]
			if p, err := parse(data); err == nil {
				require.Equal(t, data, p.appendTo(nil))
			}
			_, _ = e.Receive(now, data)
			e.Read(buffer[:3])
		}
	})
}
