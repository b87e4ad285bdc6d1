package voice

import (
	"slices"
	"time"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/voice/internal/wire"
)

const (
	// A sender may use these a second, and half as much in one burst. Speech takes 50 frames.
	senderFrames, senderBytes = 60, 12_000
	senderBurst               = 0.5
	// holdFloor is how long a speaker keeps a place among the nearest without sending.
	holdFloor = 200 * time.Millisecond
)

// voiceAcoustics tells a player how the server's range should sound.
type voiceAcoustics struct{ Range, Near float64 }

// voiceRules is what a server has been told of one player.
type voiceRules struct {
	Silenced bool
	Lists    voicePreferences
}

// member is a server's record of one player. One who is not here is another zone's, and has a record only while speaking.
type member struct {
	id     aether.ClientID
	client *aether.Client
	here   bool
	body   body
	voiceRules
	crossing

	// As a speaker.
	frameRate, byteRate allowance
	active              bool
	spokeAt             time.Duration
	channel             Channel
	pending             []pendingFrame
	// raw holds the pending frames as they came. data holds each twice: with the position, and without.
	data []byte
	raw  []byte

	// As a listener.
	budget allowance
	heard  []*member
}

// pendingFrame is a frame that waits for this tick's forwarding.
type pendingFrame struct {
	wire.Frame
	located, unlocated []byte
	// In a zone it has a mark, and spread says that it has come from another.
	voiceMark
	spread bool
}

// relay is the server's side.
type relay struct {
	*Chat
	members map[aether.ClientID]*member
	// listeners are all members, in the order that they joined, and speakers those who spoke just now.
	listeners, speakers []*member
	waiting             bool
	nearest             []candidate
	counts              RelayStats
	// border is nil unless the server is a zone.
	border *border
}

func (r *relay) start(c *Chat) {
	r.Chat, r.members = c, map[aether.ClientID]*member{}
	c.net.OnJoin(func(client *aether.Client) {
		r.member(client)
		// A player whose queue is full this early has been kicked.
		_ = c.acoustics.SendTo(client, voiceAcoustics{c.config.Range, c.config.Near})
	})
	// A new host hears of no join.
	c.net.OnResume(func(client *aether.Client) { r.member(client) })
	c.net.OnLeave(r.leave)
	// A host may make the server a zone at any time before it starts.
	c.net.App().OnStart(func() error {
		if zone := c.net.Zone(); zone != nil {
			r.joinZone(zone)
		}
		return nil
	})
	c.frames.OnServer(r.admit)
	c.preferences.OnServer(func(from *aether.Client, p voicePreferences) {
		m := r.member(from)
		r.setRules(m, voiceRules{m.Silenced, p.sorted()})
	})
}

func (r *relay) setRules(m *member, rules voiceRules) {
	if r.rules.Set(m.client, rules) == nil {
		m.voiceRules = rules
	}
}

// member makes the record on first use, since a game's own OnJoin may run before the kit's.
func (r *relay) member(client *aether.Client) *member {
	m := r.members[client.ID()]
	if m == nil {
		m = &member{id: client.ID()}
		r.members[m.id] = m
	}
	if !m.here {
		m.client, m.voiceRules, m.here = client, r.rules.Of(client), r.net.Client(m.id) == client
		if m.here {
			r.listeners = append(r.listeners, m)
		}
	}
	return m
}

// tidy drops the record of another zone's player who is not speaking.
func (r *relay) tidy(m *member) {
	if !m.here && !m.active {
		delete(r.members, m.id)
	}
}

func (r *relay) leave(client *aether.Client, _ aether.Reason) {
	leaves := func(m *member) bool { return m.client == client }
	if m := r.members[client.ID()]; m != nil && leaves(m) {
		delete(r.members, client.ID())
	}
	r.listeners, r.speakers = slices.DeleteFunc(r.listeners, leaves), slices.DeleteFunc(r.speakers, leaves)
	for _, m := range r.listeners {
		m.heard = slices.DeleteFunc(m.heard, leaves)
	}
}

// admit takes a frame from a client.
func (r *relay) admit(from *aether.Client, data []byte) {
	m := r.member(from)
	if !m.byteRate.take(float64(len(data)), senderBytes, senderBurst, r.net.App().Now()) {
		r.counts.Flooded++
		r.tidy(m)
	} else if r.take(m, data) != nil {
		m.afar = false
	}
}

// take keeps a player's frame for forwarding, and returns it, if the player may send it.
func (r *relay) take(m *member, data []byte) *pendingFrame {
	defer r.tidy(m)
	now := r.net.App().Now()
	if !m.frameRate.take(1, senderFrames, senderBurst, now) {
		r.counts.Flooded++
		return nil
	}
	start := len(m.raw)
	m.raw = append(m.raw, data...)
	frame, err := wire.Parse(m.raw[start:])
	switch {
	case err != nil:
		r.counts.Malformed++
	case m.Silenced || !m.client.InRoom(frame.Channel):
		r.counts.Refused++
	default:
		r.counts.Accepted++
		r.keep(m, frame, now)
		return &m.pending[len(m.pending)-1]
	}
	m.raw = m.raw[:start]
	return nil
}

func (r *relay) keep(m *member, frame wire.Frame, now time.Duration) {
	m.pending = append(m.pending, pendingFrame{Frame: frame})
	m.channel, m.spokeAt, r.waiting = Channel(frame.Channel), now, true
	if !m.active {
		m.active, r.speakers = true, append(r.speakers, m)
	}
}

// stamp writes the pending frames out, with the server's word for who sent them and from where.
func (m *member) stamp() {
	m.data = slices.Grow(m.data[:0], 2*wire.MaxFrame*len(m.pending))
	write := func(f *wire.Frame, located bool) []byte {
		start := len(m.data)
		f.Sender, f.Position, f.Located = m.id, m.body.pose.Position, located
		m.data = f.Append(m.data)
		return m.data[start:]
	}
	for i := range m.pending {
		p := &m.pending[i]
		p.located, p.unlocated = write(&p.Frame, m.body.found), write(&p.Frame, false)
	}
}

// Silence stops the server from forwarding a player's voice to anyone, until it is undone or the player leaves.
// On a client it does nothing, and in a world of zones it is for the zone that has the player.
func (c *Chat) Silence(player *aether.Client, silenced bool) {
	if c.relay.members != nil && player != nil && c.net.Client(player.ID()) == player {
		m := c.relay.member(player)
		c.relay.setRules(m, voiceRules{silenced, m.Lists})
	}
}
