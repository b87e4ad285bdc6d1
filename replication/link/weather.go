package link

import "time"

// memory is about how long a link's losses are remembered.
const memory = 30 * time.Second

// A link of which little is known is taken to lose priorLost of priorSent packets.
const priorLost, priorSent = 0.6, 200

// Weather is how a link loses packets.
type Weather struct {
	// Loss is the share of packets that are lost singly.
	Loss float64
	// Outages is the chance at each send that all is lost for several, and OutageSends for how many.
	Outages, OutageSends float64
}

// weather tells single losses from outages. Its counts fade.
type weather struct {
	packets, lost, sends, outages, outageSends float64
	last                                       time.Duration
	// run is the packets that have been lost in a row, and runSends the sends that they were of.
	run, runSends int
}

// note takes each packet's fate, in the order in which they were sent.
func (w *weather) note(sentAt time.Duration, lost bool) {
	fresh := sentAt != w.last
	if fresh {
		keep := 1 - min(float64((sentAt-w.last).Abs())/float64(memory), 0.1)
		w.packets, w.lost, w.sends, w.outages, w.outageSends = keep*w.packets, keep*w.lost, keep*w.sends+1, keep*w.outages, keep*w.outageSends
		w.last = sentAt
	}
	if lost {
		if w.run++; fresh || w.run == 1 {
			w.runSends++
		}
		return
	}
	if w.run >= 3 && w.runSends > 1 {
		w.outages, w.outageSends = w.outages+1, w.outageSends+float64(w.runSends)
	} else {
		w.packets, w.lost = w.packets+float64(w.run), w.lost+float64(w.run)
	}
	w.packets, w.run, w.runSends = w.packets+1, 0, 0
}

// Weather returns what has been seen lately.
func (l *Link) Weather() Weather {
	w := &l.weather
	return Weather{(w.lost + priorLost) / (w.packets + priorSent), w.outages / (w.sends + 1), w.outageSends / max(w.outages, 1e-9)}
}
