package inspect

import (
	"time"

	"github.com/aethernet-go/aether"
)

const (
	sampleInterval = 250 * time.Millisecond
	// rateWindow is whole seconds, because a budget holds for a second and not for a part of one.
	rateWindow = 4 * time.Second
	// silentAfter is longer than the wait between snapshots at the lowest send rate.
	silentAfter = 2 * time.Second
)

// counts are a connection's running totals at one time.
type counts struct {
	at                                            time.Duration
	sent, received, state                         uint64
	snapshots, lost, confirmed, corrected, replay uint64
}

func playerCounts(s aether.ClientStats, now time.Duration) counts {
	return counts{at: now, sent: s.BytesSent, received: s.BytesReceived, state: min(s.StateBytes, s.BytesSent)}
}

func linkCounts(s aether.Stats, now time.Duration) counts {
	return counts{
		at: now, sent: s.BytesSent, received: s.BytesReceived,
		snapshots: s.Snapshots, lost: s.Lost, confirmed: s.Confirmed, corrected: s.Corrected, replay: s.Replayed,
	}
}

// rates are how much each count rose in a second, over the last rateWindow.
type rates struct {
	Sent, Received, State                           float64
	Snapshots, Lost, Confirmed, Corrected, Replayed float64
}

// traffic is the recent past of one connection.
type traffic struct {
	samples [rateWindow/sampleInterval + 1]counts
	taken   int
	heard   time.Duration
}

func (t *traffic) newest() counts { return t.samples[max(t.taken-1, 0)%len(t.samples)] }

func (t *traffic) add(now counts) {
	if t.taken == 0 || now.received != t.newest().received {
		t.heard = now.at
	}
	t.samples[t.taken%len(t.samples)] = now
	t.taken++
}

// silence returns the seconds since anything arrived, or zero if that is not long.
func (t *traffic) silence(now counts) float64 {
	if t.taken == 0 || now.received != t.newest().received || now.at-t.heard < silentAfter {
		return 0
	}
	return (now.at - t.heard).Seconds()
}

// rates returns nil until there is a second to measure.
func (t *traffic) rates() *rates {
	from, to := t.samples[max(t.taken-len(t.samples), 0)%len(t.samples)], t.newest()
	seconds := (to.at - from.at).Seconds()
	if seconds < 1 {
		return nil
	}
	rise := func(before, after uint64) float64 { return float64(after-min(before, after)) / seconds }
	return &rates{
		Sent: rise(from.sent, to.sent), Received: rise(from.received, to.received), State: rise(from.state, to.state),
		Snapshots: rise(from.snapshots, to.snapshots), Lost: rise(from.lost, to.lost),
		Confirmed: rise(from.confirmed, to.confirmed), Corrected: rise(from.corrected, to.corrected), Replayed: rise(from.replay, to.replay),
	}
}
