package client

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/input"
	"github.com/aethernet-go/aether/tests/fixture"
)

func TestClockGlidesToASmallChangeAndJumpsToALargeOne(t *testing.T) {
	w := fixture.New(t)
	c, server := clock{input: new(input.Delay), config: &Config{InterpolationDelay: 100 * time.Millisecond}, world: w.World}, netid.Tick(1000)
	c.start(&wire.Welcome{Tick: server, Interval: 1}, 0, false)
	run := func() (jumps int, worstPace float64) {
		for range 600 {
			require.NoError(t, w.App.Update(w.App.Step()))
			server++
			c.hear(wire.Header{Tick: server, InputLead: wire.NoInput}, new(feedback))
			before := c.render
			if c.steer(1) != 0 {
				jumps++
			}
			worstPace = max(worstPace, math.Abs(c.render-before-1))
		}
		assert.InDelta(t, float64(server)-w.Ticks(100*time.Millisecond), c.render, 0.1)
		assert.InDelta(t, float64(server), ecs.ClockOf(w.App).Position(), 1)
		return jumps, worstPace
	}
	for _, shift := range []int{0, 3, -3} {
		server += netid.Tick(shift)
		jumps, worstPace := run()
		assert.Zero(t, jumps)
		assert.Less(t, worstPace, 0.05)
	}
	server += 300
	jumps, _ := run()
	assert.Equal(t, 1, jumps)
}

func TestInputsAreRepeatedUntilTheyArriveAndATickHasOneAck(t *testing.T) {
	var f feedback
	sent := func(ack uint16, tick netid.Tick) (ticks []netid.Tick, ok bool) {
		payload := f.write(wire.Ack{Newest: ack}, tick, 0, 1200)
		var parsed wire.Feedback
		require.True(t, payload == nil || parsed.Parse(payload, 10) == nil)
		for _, frame := range parsed.Frames {
			ticks = append(ticks, frame.Tick)
		}
		return ticks, payload != nil
	}
	for i, want := range [][]netid.Tick{{10}, {11, 10}, {12, 11}, {13, 12}} {
		f.add(want[0]).Tick, f.arrived = want[0], netid.Tick(8+i)
		got, _ := sent(0, 0)
		assert.Equal(t, want, got)
	}
	_, early := sent(1, 0)
	_, due := sent(1, 1)
	_, again := sent(1, 99)
	assert.Equal(t, []bool{false, true, false}, []bool{early, due, again})
}

func TestWindowForgetsASpikeAfterItsLength(t *testing.T) {
	var w window
	w.add(0, 9)
	for i := time.Duration(1); i < windowBuckets; i++ {
		w.add(i*bucketLength, 1)
	}
	assert.Equal(t, 9.0, w.high(windowBuckets))
	assert.Equal(t, 1.0, w.high(2))
	w.add(windowBuckets*bucketLength, 2)
	assert.Equal(t, 2.0, w.high(windowBuckets))
	assert.Equal(t, 1.0, w.low(windowBuckets))
}
