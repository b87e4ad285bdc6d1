package voice

import (
	"math"
	"slices"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

const (
	// incumbency shrinks the distance of a speaker who is being heard, so that two at a like distance do not alternate.
	incumbency = 0.8
	// The nearest speaker may run this many seconds ahead of a listener's budget, and the last half as many.
	// So a short budget drops the farthest voice, and not a part of each.
	listenerBurst = 0.4
	// minBudget carries one voice at the default bitrate. A passing spike of latency does not cut the nearest speaker off.
	minBudget = 5_000
)

type candidate struct {
	*member
	distance float64
}

// forward sends this tick's frames to those who may hear them.
func (r *relay) forward(*ecs.World) {
	if !r.waiting {
		return
	}
	now := r.net.App().Now()
	r.speakers = slices.DeleteFunc(r.speakers, func(m *member) bool {
		m.active = now-m.spokeAt <= holdFloor
		r.tidy(m)
		return !m.active
	})
	for _, m := range r.listeners {
		m.body.lose()
	}
	for _, m := range r.speakers {
		if !m.afar {
			m.body.lose()
		}
	}
	r.bodies.locate(r.bodyOf)
	for _, speaker := range r.speakers {
		if speaker.stamp(); r.border != nil {
			r.spread(speaker)
		}
	}
	for _, listener := range r.listeners {
		if listener.client.State() == aether.Connected {
			if r.choose(listener); listener.behind {
				r.catchUp(listener)
			}
			r.send(listener, now)
		}
		listener.behind = false
	}
	for _, speaker := range r.speakers {
		if r.border != nil {
			speaker.remember()
		}
		speaker.pending, speaker.raw = speaker.pending[:0], speaker.raw[:0]
	}
	r.waiting = false
}

func (r *relay) bodyOf(id aether.ClientID, e ecs.Entity) *body {
	if m := r.members[id]; m != nil && (m.here || m.active && !m.afar) && isWith(r.net, m.client, e) {
		return &m.body
	}
	return nil
}

// choose sets whom a listener hears, nearest first.
func (r *relay) choose(listener *member) {
	r.nearest = r.nearest[:0]
	for _, speaker := range r.speakers {
		distance, ok := r.reaches(speaker, listener, speaker.channel)
		if !ok {
			continue
		}
		if slices.Contains(listener.heard, speaker) {
			distance *= incumbency
		}
		place := len(r.nearest)
		for place > 0 && distance < r.nearest[place-1].distance {
			place--
		}
		if place < r.config.MaxSpeakers {
			r.nearest = slices.Insert(r.nearest[:min(len(r.nearest), r.config.MaxSpeakers-1)], place, candidate{speaker, distance})
		}
	}
	listener.heard = listener.heard[:0]
	for _, c := range r.nearest {
		listener.heard = append(listener.heard, c.member)
	}
}

// reaches reports whether a listener may hear a speaker, and from how far. A room is at no distance.
func (r *relay) reaches(speaker, listener *member, channel Channel) (distance float64, ok bool) {
	if channel == Nearby {
		between := speaker.body.pose.Position.Sub(listener.body.pose.Position)
		squared := between.Dot(between)
		if !speaker.isAround(listener.client) || !listener.body.found || squared > r.config.Range*r.config.Range {
			return 0, false
		}
		distance = math.Sqrt(squared)
	} else if !listener.client.InRoom(uint32(channel)) {
		return 0, false
	}
	if speaker == listener || listener.Lists.ignores(speaker.id) || speaker.Lists.blocks(listener.id) {
		return 0, false
	}
	return distance, r.config.MayHear == nil || r.config.MayHear(listener.client, speaker.client, channel)
}

func (r *relay) send(listener *member, now time.Duration) {
	var budget float64
	for rank, speaker := range listener.heard {
		if len(speaker.pending) == 0 {
			continue
		}
		if budget == 0 {
			budget = r.budgetOf(listener.client)
		}
		located, burst := r.locates(listener.client, speaker), listenerBurst*(1-0.5*float64(rank)/float64(len(listener.heard)))
		for i := range speaker.pending {
			frame := &speaker.pending[i]
			if listener.had(frame.voiceMark) {
				continue
			}
			// The listener was chosen for the newest frame's channel.
			if channel := Channel(frame.Channel); channel != speaker.channel {
				if _, ok := r.reaches(speaker, listener, channel); !ok {
					continue
				}
			}
			data := frame.unlocated
			if located {
				data = frame.located
			}
			if !listener.budget.take(float64(len(data)), budget, burst, now) {
				r.counts.OverBudget++
			} else {
				r.deliver(listener, data)
			}
		}
	}
}

func (r *relay) deliver(listener *member, data []byte) {
	if r.frames.SendTo(listener.client, data) == nil {
		r.counts.Forwarded++
		r.counts.Bytes += uint64(len(data))
	}
}

// budgetOf cuts voice by as much as congestion has cut state, so that on a thin link state is not the only one to yield.
func (r *relay) budgetOf(listener *aether.Client) float64 {
	budget := float64(r.config.Budget)
	if stats := listener.Stats(); stats.Budget > 0 && stats.Rate > 0 {
		budget *= min(float64(stats.Rate)/float64(stats.Budget), 1)
	}
	return max(budget, minBudget)
}

// isAround reports whether the member has a body in a listener's instance.
func (m *member) isAround(listener *aether.Client) bool {
	return m.body.found && m.client.Instance() == listener.Instance()
}

// locates reports whether a listener may learn where a speaker is. A host's world is the server's own.
func (r *relay) locates(listener *aether.Client, speaker *member) bool {
	return speaker.isAround(listener) && (listener.IsHost() || listener.Sees(speaker.body.entity)) &&
		(r.config.MayLocate == nil || r.config.MayLocate(listener, speaker.body.entity))
}
