package wholegame

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/voice"
)

// In a match with Voice every player talks all the time, from a pilot or into a room, and each frame says when it was spoken.

// silenced is the player whom the server silences on joining, in a match that is Strict.
const silenced = 3

var hum = slices.Repeat([]float32{0.5}, voice.FrameSamples)

// talker is one side's voice, and its codec.
type talker struct {
	chat *voice.Chat
	// onHear is called for each frame that the side plays.
	onHear hook[utterance]
}

type utterance struct {
	speaker aether.ClientID
	at      time.Duration
}

// stamping is a codec that carries no sound.
type stamping struct {
	m *match
	n *node
}

func (c stamping) NewEncoder(int) (voice.Encoder, error) { return c, nil }
func (c stamping) NewDecoder() (voice.Decoder, error)    { return c, nil }
func (stamping) Recover([]byte, []float32) bool          { return false }
func (stamping) Conceal(pcm []float32)                   { clear(pcm) }

func (c stamping) Encode(_ []float32, packet []byte) (int, bool, error) {
	binary.BigEndian.PutUint64(packet, uint64(c.m.now)<<8|uint64(c.n.id))
	return 8, true, nil
}

func (c stamping) Decode(packet []byte, pcm []float32) error {
	clear(pcm)
	c.n.onHear.call(utterance{aether.ClientID(packet[7]), time.Duration(binary.BigEndian.Uint64(packet) >> 8)})
	return nil
}

// channelOf has one player speak into a room.
func channelOf(id aether.ClientID) voice.Channel {
	return map[aether.ClientID]voice.Channel{maxPlayers: 1}[id]
}

func (m *match) addVoice(n *node) {
	if !m.Voice {
		return
	}
	n.chat = voice.New(n.net, voice.Config{Codec: stamping{m, n}, Range: 2 * lanes * laneWidth, Pose: func(e ecs.Entity) (components.Transform, bool) {
		at := valueOf(n.body.Get(e))
		return components.Transform{Position: components.Vec3{X: at.X, Y: at.Y}}, n.pilot.Get(e) != nil
	}})
	n.app.AddPlugin(n.chat)
	n.net.OnJoin(func(c *aether.Client) { n.chat.Silence(c, m.Strict && c.ID() == silenced) })
	if !n.net.HasPlayer() {
		return
	}
	n.chat.SetChannel(channelOf(n.id))
	n.chat.Talk(true)
	var played time.Duration
	n.app.AddFunc(aether.EarlyUpdate, func(*ecs.World) {
		for ; played < n.app.Now(); played += time.Second * voice.FrameSamples / voice.SampleRate {
			if n.chat.Capture(hum) != nil || n.chat.Voices(voice.FrameSamples/2, func(voice.Speaker, []float32) {}) != nil ||
				n.chat.Voices(voice.FrameSamples/2, func(voice.Speaker, []float32) {}) != nil {
				panic("there is no audio")
			}
		}
	})
}

// watchVoices checks that a player hears only whom the rules allow, no frame twice, and at rest all who are allowed.
func watchVoices(w watcher) {
	if w.chat == nil || !w.net.HasPlayer() {
		return
	}
	t := &w.m.truth
	// These say when each player was last in each room, and in each instance.
	var inRoom, inInstance [maxPlayers + 1][rooms]time.Duration
	note := func(struct{}) {
		for id := range t.players {
			p := &t.players[id]
			inInstance[id][t.instanceOf(p)] = w.m.now
			for room, in := range p.rooms {
				if in {
					inRoom[id][room] = w.m.now
				}
			}
		}
	}
	w.m.aroundFrame.add(note)
	w.onHear.add(func(u utterance) {
		note(struct{}{})
		places, together := &inInstance, false
		if channelOf(u.speaker) != voice.Nearby {
			places = &inRoom
		}
		for place := range rooms {
			together = together || min(places[w.id][place], places[u.speaker][place]) >= u.at && (places == &inInstance || place == int(channelOf(u.speaker)))
		}
		switch w.count(); {
		case w.m.Strict && u.speaker == silenced:
			w.fail("a silenced player is heard", "spoken at %v", u.at)
		case !together:
			w.fail("a voice from another room or instance is heard", "%+v", u)
		}
	})
	w.afterFrame.add(func(struct{}) {
		if stats := w.chat.Stats(); stats.Malformed > 0 || stats.Duplicate > 0 && !slices.ContainsFunc(w.m.nodes, func(n *node) bool { return n.echoed }) {
			w.fail("a frame of voice is doubled or malformed", "%+v", stats)
		}
	})
	w.m.unrest = append(w.m.unrest, func() *fault {
		for _, speaker := range w.m.nodes {
			if w.m.mustHear(w.node, speaker) && !w.chat.Speaking(speaker.id) {
				return w.fault("a voice is not heard", "that of %v", speaker)
			}
		}
		return nil
	})
}

func (m *match) mustHear(listener, speaker *node) bool {
	if m.stopped || listener == speaker || speaker.id == 0 || m.Strict && speaker.id == silenced {
		return false
	}
	t, room := &m.truth, channelOf(speaker.id)
	return !slices.ContainsFunc([]*node{listener, speaker}, func(n *node) bool {
		p, pilot := &t.players[n.id], m.pilotOf(n.id)
		if n.closed || p.client == nil || n.net.State() != aether.Connected {
			return true
		} else if room != voice.Nearby {
			return !p.rooms[room]
		}
		return pilot == nil || m.keeperOf(pilot) != m.homeOf(n.id) || pilot.last().instance != t.instanceOf(p) || t.instanceOf(p) != t.instanceOf(&t.players[listener.id])
	})
}
