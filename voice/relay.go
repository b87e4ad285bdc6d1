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

// member is a server's record of one player.
type member struct {
	client   *aether.Client
	body     body
	silenced bool
	voicePreferences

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
}

func (r *relay) start(c *Chat) {
	r.Chat, r.members = c, map[aether.ClientID]*member{}
	c.net.OnJoin(func(client *aether.Client) {
		r.member(client)
		// A player whose queue is full this early has been kicked.
		_ = c.acoustics.SendTo(client, voiceAcoustics{c.config.Range, c.config.Near})
	})
	c.net.OnLeave(r.leave)
	if zone := c.net.Zone(); zone != nil {
		zone.OnArrive(func(client *aether.Client) { r.member(client) })
		zone.OnDepart(func(client *aether.Client) { r.leave(client, aether.Reason{}) })
	}
	c.frames.OnServer(r.admit)
	c.preferences.OnServer(func(from *aether.Client, p voicePreferences) { r.member(from).voicePreferences = p.sorted() })
}

// member makes the record on first use, since a game's own OnJoin may run before the kit's.
func (r *relay) member(client *aether.Client) *member {
	m := r.members[client.ID()]
	if m == nil || m.client != client {
		m = &member{client: client}
		r.members[client.ID()], r.listeners = m, append(r.listeners, m)
	}
	return m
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

// admit keeps a player's frame for forwarding, if the player may send it.
func (r *relay) admit(from *aether.Client, data []byte) {
	m, now := r.member(from), r.net.App().Now()
	if !m.frameRate.take(1, senderFrames, senderBurst, now) || !m.byteRate.take(float64(len(data)), senderBytes, senderBurst, now) {
		r.counts.Flooded++
		return
	}
	start := len(m.raw)
	m.raw = append(m.raw, data...)
	frame, err := wire.Parse(m.raw[start:])
	switch {
	case err != nil:
		r.counts.Malformed++
	case m.silenced || !from.InRoom(frame.Channel):
		r.counts.Refused++
	default:
		r.counts.Accepted++
		r.keep(m, frame, now)
		return
	}
	m.raw = m.raw[:start]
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
		f.Sender, f.Position, f.Located = m.client.ID(), m.body.pose.Position, located
		m.data = f.Append(m.data)
		return m.data[start:]
	}
	for i := range m.pending {
		p := &m.pending[i]
		p.located, p.unlocated = write(&p.Frame, m.body.found), write(&p.Frame, false)
	}
}

// Silence stops the server from forwarding a player's voice to anyone, until it is undone or the player leaves.
// On a client it does nothing.
func (c *Chat) Silence(player *aether.Client, silenced bool) {
	if c.relay.members != nil && player != nil && c.net.Client(player.ID()) == player {
		c.relay.member(player).silenced = silenced
	}
}
