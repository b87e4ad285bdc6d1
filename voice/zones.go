package voice

import (
	"maps"
	"slices"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/voice/internal/wire"
)

// The zone that takes a frame from a client spreads it. Each zone then chooses for its own listeners, as one server does.

const (
	// pastFrames is how many of a speaker's frames a zone keeps for the listeners who are on their way to it.
	pastFrames = 8
	// markFor is the ticks for which a mark matters.
	markFor = 120
)

// voiceProgress is how far a listener who changes zones has heard.
type voiceProgress struct {
	// Marks has the last tick of each zone whose frames had had their turn.
	Marks []voiceMark
	Heard []aether.ClientID
}

type voiceMark struct {
	Zone uint16
	Tick aether.Tick
}

// pastFrame is a frame that has been forwarded.
type pastFrame struct {
	voiceMark
	channel            Channel
	located, unlocated []byte
}

// crossing is what a zone keeps of a member.
type crossing struct {
	// afar says that the member's newest frame came from another zone, with the body's place.
	afar bool
	past [pastFrames]pastFrame
	next int
	// marks are those that the member arrived with, and behind says that what has come since is yet to be sent.
	marks  []voiceMark
	behind bool
}

// border is a relay's part in a world of zones.
type border struct {
	zone *aether.Zone
	// newest has the tick of the last frames from each zone.
	newest  map[uint16]aether.Tick
	scratch []byte
}

func (r *relay) joinZone(zone *aether.Zone) {
	r.border = &border{zone: zone, newest: map[uint16]aether.Tick{}}
	zone.OnArrive(r.arrive)
	zone.OnDepart(r.depart)
	r.frames.OnSpread(r.admitSpread)
}

func (r *relay) mark() voiceMark {
	return voiceMark{uint16(r.border.zone.Number()), r.net.App().Tick()}
}

func (r *relay) depart(client *aether.Client) {
	m, now := r.member(client), r.mark()
	newest := maps.Clone(r.border.newest)
	for _, mark := range append(m.marks, now) {
		newest[mark.Zone] = max(newest[mark.Zone], mark.Tick)
	}
	var progress voiceProgress
	for _, zone := range slices.Sorted(maps.Keys(newest)) {
		if newest[zone]+markFor > now.Tick {
			progress.Marks = append(progress.Marks, voiceMark{zone, newest[zone]})
		}
	}
	for _, speaker := range m.heard {
		progress.Heard = append(progress.Heard, speaker.id)
	}
	_ = r.progress.Set(client, progress) // the player is still here
	m.here, m.heard, m.marks = false, nil, nil
	r.listeners = slices.DeleteFunc(r.listeners, func(other *member) bool { return other == m })
	r.tidy(m)
}

func (r *relay) arrive(client *aether.Client) {
	m, progress := r.member(client), r.progress.Of(client)
	_ = r.progress.Set(client, voiceProgress{}) // the player is here now
	m.marks, m.behind, m.afar, r.waiting = progress.Marks, true, false, true
	for _, id := range progress.Heard {
		if speaker := r.members[id]; speaker != nil {
			m.heard = append(m.heard, speaker)
		}
	}
}

// admitSpread keeps a frame that another zone has taken.
func (r *relay) admitSpread(from *aether.Client, data []byte) {
	origin, data, ok := wire.ParseOrigin(data)
	if !ok {
		r.counts.Malformed++
		return
	}
	m := r.member(from)
	if frame := r.take(m, data); frame != nil {
		frame.voiceMark, frame.spread = voiceMark{origin.Zone, origin.Tick}, true
		r.border.newest[origin.Zone] = max(r.border.newest[origin.Zone], origin.Tick)
		if m.afar = !m.here; m.afar {
			m.body.entity, m.body.pose.Position, m.body.found = r.net.Entity(origin.Body), frame.Position, frame.Located
		}
	}
}

// spread passes on the frames that this zone has taken from a speaker's client.
func (r *relay) spread(m *member) {
	for i := range m.pending {
		frame, origin, around := &m.pending[i], wire.Origin{}, ecs.Entity{}
		if frame.spread {
			continue
		}
		frame.voiceMark = r.mark()
		if origin.Zone, origin.Tick = frame.Zone, frame.Tick; m.body.found {
			origin.Body = r.net.ID(m.body.entity)
		}
		if Channel(frame.Channel) == Nearby {
			if around = m.body.entity; !m.body.found {
				continue
			}
		}
		r.border.scratch = append(origin.Append(r.border.scratch[:0]), frame.located...)
		_ = r.frames.Spread(m.client, around, r.config.Range, r.border.scratch) // a full queue loses a frame
	}
}

// remember keeps the frames that have been forwarded.
func (m *member) remember() {
	for i := range m.pending {
		frame, past := &m.pending[i], &m.past[m.next]
		past.voiceMark, past.channel, m.next = frame.voiceMark, Channel(frame.Channel), (m.next+1)%pastFrames
		past.located, past.unlocated = append(past.located[:0], frame.located...), append(past.unlocated[:0], frame.unlocated...)
	}
}

// had reports whether a frame had its turn with a listener in the zone that the listener has come from.
func (m *member) had(frame voiceMark) bool {
	return slices.ContainsFunc(m.marks, func(mark voiceMark) bool { return mark.Zone == frame.Zone && mark.Tick >= frame.Tick })
}

// catchUp sends a listener who has arrived the frames that came here first.
func (r *relay) catchUp(listener *member) {
	// A frame from long before is past its time. A listener from a checkpoint has no marks.
	oldest := r.net.App().Tick() - aether.Tick(holdFloor/r.net.App().Step()) - 1
	for _, speaker := range listener.heard {
		for i := range pastFrames {
			frame := &speaker.past[(speaker.next+i)%pastFrames]
			if _, ok := r.reaches(speaker, listener, frame.channel); !ok || frame.Tick < oldest || len(listener.marks) == 0 || listener.had(frame.voiceMark) {
				continue
			}
			if r.locates(listener.client, speaker) {
				r.deliver(listener, frame.located)
			} else {
				r.deliver(listener, frame.unlocated)
			}
		}
	}
}
