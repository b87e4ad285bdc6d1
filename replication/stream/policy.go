package stream

import (
	"math"
	"time"

	"github.com/aethernet-go/aether/internal/erasure"
	"github.com/aethernet-go/aether/replication/link"
)

// The policy compares the ways to send by what they cost, in bytes for each send.
const (
	// datagramCost is the headers of a datagram, down to IP.
	datagramCost = 60
	// stallCost prices a frame that comes too late to be drawn as so many datagrams, or frames if those are larger.
	stallCost    = 25
	fullDatagram = 1200
	// ageCost is how much larger updates get for each send that their baselines are older, up to mostAgeCost in all.
	ageCost, mostAgeCost = 0.3, 1.5
	// workCost stands for the encoding that only a stream shares between clients, as a share of the bytes.
	workCost = 0.7
	// hysteresis keeps a link from going back and forth.
	hysteresis = 1.15
	// margin is the part of a client's slack that jitter and its own frames use up.
	margin   = 25 * time.Millisecond
	maxGroup = erasure.MaxBlocks / 2
	// neededFor is how long a chain is kept for something that fits no datagram.
	neededFor = 5 * time.Second
)

// policy decides whether a link is streamed to, and with how much parity.
type policy struct {
	link  *link.Link
	slack time.Duration
	// bytes is the size that frames have, or would have.
	bytes       float64
	neededUntil time.Duration
	// echo, unless zero, is how long after it was first sent each segment is sent again, in place of parity.
	echo time.Duration
}

func newPolicy(over *link.Link) policy { return policy{link: over} }

func (p *policy) sends(d time.Duration) float64 {
	return float64(d) / float64(p.link.Config().Period())
}

// growth returns how many times larger updates are against acknowledged baselines.
func (p *policy) growth() float64 {
	return 1 + min(max(ageCost*(p.sends(p.link.Stats().RTT)-1), 0), mostAgeCost)
}

func (p *policy) observe(bytes int, streamed, needed bool, now time.Duration) {
	size := float64(bytes)
	if !streamed {
		size /= p.growth()
	}
	p.bytes += (size - p.bytes) / 8
	if needed {
		p.neededUntil = now + neededFor
	}
}

// span returns over how many sends a group may wait for its parity.
func (p *policy) span() int { return int(max(p.sends(p.slack-margin), 0)) + 1 }

// stall returns the cost of a loss that lasted for some sends, and must be sent again.
func (p *policy) stall(sends float64) float64 {
	late := p.sends(p.link.Stats().RTT-p.slack) + sends + 0.5
	return max(late, 0) * stallCost * max(p.bytes, fullDatagram)
}

// protection returns the cheapest number of parity blocks for a group, and what they and the stalls that are left cost.
func (p *policy) protection(count int, size float64) (rows int, cost float64) {
	loss, stall := min(p.link.Weather().Loss, 0.5), p.stall(1)
	cost = math.Inf(1)
	for try := 0; try <= min(count+1, erasure.MaxRows); try++ {
		next := float64(try)*(size+datagramCost) + stall*exceeds(try, count+try, loss)
		if next >= cost && loss*float64(count) < float64(try) {
			break
		}
		if next < cost {
			rows, cost = try, next
		}
	}
	return rows, cost
}

// exceeds returns the chance that more than most of n are lost.
func exceeds(most, n int, loss float64) float64 {
	chance, exactly := 1.0, 1.0
	for range n {
		exactly *= 1 - loss
	}
	for lost := 0; lost <= most; lost++ {
		chance -= exactly
		exactly *= float64(n-lost) / float64(lost+1) * loss / (1 - loss)
	}
	return chance
}

// decide reports whether to stream.
func (p *policy) decide(now time.Duration, streaming bool) bool {
	config, rtt := p.link.Config(), p.link.Stats().RTT
	switch {
	case rtt == 0 || rtt+2*config.Period() > maxLag*config.Step*2/3:
		return false
	}
	segments, span, weather := math.Ceil(max(p.bytes, 1)/fullDatagram), float64(p.span()), p.link.Weather()
	count := min(segments*span, maxGroup)
	_, repair := p.protection(int(count), p.bytes/segments)
	repair = repair*segments/count + weather.Outages*p.stall(weather.OutageSends)
	// An outage takes a group with its parity, and only a later copy outlasts it.
	echo := math.Ceil(weather.OutageSends - 0.25)
	twice := p.bytes + segments*datagramCost + (weather.Loss*weather.Loss*segments+weather.Outages*weather.Outages*echo)*p.stall(1)
	if p.echo = 0; twice < repair {
		p.echo, repair = time.Duration(max(echo, 1))*config.Period(), twice
	}
	streamed := p.bytes + segments*Overhead + repair
	plain := p.bytes * (p.growth() + workCost)
	if streaming {
		plain *= hysteresis
	}
	return streamed < plain || now < p.neededUntil
}
