package voice

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/voice/internal/jitter"
	"github.com/aethernet-go/aether/voice/internal/wire"
)

const (
	// speakingFor is how long a player counts as speaking after a frame.
	speakingFor = 250 * time.Millisecond
	// staleAfter is when a quiet speaker's unplayed audio is dropped, and the speaker may count from anywhere.
	staleAfter = time.Second
	// maxStreams bounds the speakers that a player keeps a decoder for. Past it the longest quiet gives way.
	maxStreams = 2 * speakerLimit
)

// Speaker is a player who is being heard.
type Speaker struct {
	ID      aether.ClientID
	Channel Channel
	// Position is where the server last had the speaker. Located is false if the listener may not know.
	Position components.Vec3
	Located  bool
}

// stream is what a player keeps of one speaker.
type stream struct {
	Speaker
	// buffer is nil without a codec.
	buffer  *jitter.Buffer
	heardAt time.Duration
	stale   bool
	// The rest is the mixer's.
	pcm   [mixBlock]float32
	gains stereo
	mixed int64
}

// hearing is shared by the app's goroutine, which fills it, and the device's, which plays it.
type hearing struct {
	mu        sync.Mutex
	config    *Config
	acoustics voiceAcoustics
	streams   []*stream
	// now is the app's time, and played the device's, in samples.
	now    time.Duration
	played int64

	self       aether.ClientID
	speakUntil time.Duration
	body       body
	camera     components.Transform
	hasCamera  bool

	counts    jitter.Counts
	malformed uint64
	// warned is for a codec that makes no decoder.
	warned bool
}

func (h *hearing) init(config *Config) {
	h.config, h.acoustics = config, voiceAcoustics{config.Range, config.Near}
}

func (h *hearing) setAcoustics(a voiceAcoustics) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if a.Near > 0 && a.Near <= a.Range && a.Range <= maxRange {
		h.acoustics = a
	} else {
		h.malformed++
	}
}

func (h *hearing) forget() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.streams, h.speakUntil = nil, 0
}

// receive takes a frame from the server.
func (c *Chat) receive(data []byte) {
	h := &c.hearing
	h.mu.Lock()
	defer h.mu.Unlock()
	frame, err := wire.Parse(data)
	if err != nil {
		h.malformed++
		return
	}
	if c.ignored.ignores(frame.Sender) {
		return
	}
	s := h.find(frame.Sender)
	if s == nil {
		if s, err = h.open(); err != nil && !h.warned {
			h.warned = true
			c.net.Logger().Error("voice: Config.Codec has no decoder, so a player is not heard", "error", err)
		}
	}
	if _, zoned := c.net.HomeZone(); zoned && s.buffer != nil {
		// A border may come between the two at any moment, and takes a tick to cross.
		s.buffer.Expect(int64(SampleRate / c.net.App().TickRate()))
	}
	if s.buffer == nil || s.buffer.Put(&frame, h.played) {
		s.Speaker = Speaker{frame.Sender, Channel(frame.Channel), frame.Position, frame.Located}
		s.heardAt, s.stale = c.net.App().Now(), false
	}
}

func (h *hearing) find(id aether.ClientID) *stream {
	for _, s := range h.streams {
		if s.ID == id {
			return s
		}
	}
	return nil
}

// open adds a stream. After an error it is one without audio.
func (h *hearing) open() (*stream, error) {
	if len(h.streams) == maxStreams {
		quietest := slices.MinFunc(h.streams, func(a, b *stream) int { return cmp.Compare(a.heardAt, b.heardAt) })
		h.streams = slices.DeleteFunc(h.streams, func(s *stream) bool { return s == quietest })
	}
	s := &stream{mixed: -1}
	h.streams = append(h.streams, s)
	if h.config.Codec == nil {
		return s, nil
	}
	decoder, err := h.config.Codec.NewDecoder()
	if err == nil {
		s.buffer = jitter.New(decoder, int(h.config.MaxDelay.Seconds()*SampleRate), &h.counts)
	}
	return s, err
}

// listen brings the listener's time and pose up to the app's.
func (c *Chat) listen(spoke bool) {
	h, self := &c.hearing, c.net.ClientID()
	own := h.ownBody(c.net, &c.bodies, self)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.now, h.self, h.body = c.net.App().Now(), self, own; spoke {
		h.speakUntil = h.now + speakingFor
	}
	for _, s := range h.streams {
		if !s.stale && h.now-s.heardAt > staleAfter {
			if s.stale = true; s.buffer != nil {
				s.buffer.Reset()
			}
		}
	}
}

// ownBody runs the game's Pose, and so must not hold the lock. Only the app's goroutine writes what it reads.
func (h *hearing) ownBody(net *aether.Plugin, bodies *bodies, self aether.ClientID) body {
	own := h.body
	if !slices.ContainsFunc(h.streams, func(s *stream) bool { return !s.stale }) {
		return own
	}
	own.lose()
	bodies.locate(func(owner aether.ClientID, e ecs.Entity) *body {
		if owner != self || !isWith(net, net.Client(self), e) {
			return nil
		}
		return &own
	})
	return own
}

// SetListener has the mix heard from a pose of the game's choice, such as a camera's, with +X to its right.
// With nil it is the player's body again. Who is in range is still decided by the body.
func (c *Chat) SetListener(pose *components.Transform) {
	h := &c.hearing
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.hasCamera = pose != nil; pose != nil {
		h.camera = *pose
	}
}

// Speaking reports whether a player's voice is arriving, or for the local player whether it is being sent.
func (c *Chat) Speaking(player aether.ClientID) bool {
	h := &c.hearing
	h.mu.Lock()
	defer h.mu.Unlock()
	if player == h.self {
		return h.now < h.speakUntil
	}
	s := h.find(player)
	return s != nil && h.now-s.heardAt < speakingFor
}
