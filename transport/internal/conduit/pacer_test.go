package conduit

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const frameTime = time.Second / 60

// obey hands over all that the pacer allows for ten seconds, to a link that sends
// at once, and returns the bytes a second.
func obey(link Congestion, streamed int) (rate int) {
	var p pacer
	for now := frameTime; now <= 10*time.Second; now += frameTime {
		p.streamed(streamed)
		if room := p.room(link, now); room > 0 {
			p.hand(room, now)
			link.Sent += uint64(room)
			rate += room
		}
	}
	return rate / 10
}

func TestPacerAllowsAWindowInEachRoundTrip(t *testing.T) {
	for _, rtt := range []time.Duration{time.Millisecond, 20 * time.Millisecond, 150 * time.Millisecond} {
		assert.InEpsilon(t, 30_000/rtt.Seconds(), obey(Congestion{Window: 30_000, RTT: rtt}, 0), 0.02, rtt)
	}
}

func TestPacerLeavesStreamsWhatTheyUseUpToHalf(t *testing.T) {
	link := Congestion{Window: 30_000, RTT: 100 * time.Millisecond}
	assert.InEpsilon(t, 300_000-60*500, obey(link, 500), 0.02)
	assert.InEpsilon(t, 150_000, obey(link, MaxWrite), 0.02)
}

func TestPacerHandsNothingToALinkThatHoldsADatagram(t *testing.T) {
	link, now := Congestion{Window: 30_000, RTT: 100 * time.Millisecond}, time.Second
	var p pacer
	p.room(link, now)
	p.hand(1000, now)
	assert.Positive(t, p.room(link, now+patience))
	for range 40 {
		link.Sent += 50 // an acknowledgement
		now += frameTime
		assert.Zero(t, p.room(link, now+patience))
	}
	link.Sent += 1030
	assert.Positive(t, p.room(link, now+patience))

	p.hand(1000, now)
	assert.Positive(t, p.room(link, now+givenUp), "the link has discarded it")
}
