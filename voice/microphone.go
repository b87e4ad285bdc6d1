package voice

import (
	"fmt"
	"math"
	"sync"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/voice/internal/wire"
)

const (
	// hangover is how many quiet frames are still sent, so that a pause between words is not cut.
	hangover = 15
	// silence is the level in dB below which even a held key sends nothing.
	silence = -65
	// maxUnsent is how many frames wait for the app's next frame. Past it the oldest goes.
	maxUnsent = 16
)

// microphone turns the local player's samples into frames.
type microphone struct {
	mu      sync.Mutex
	encoder Encoder
	mode    Mode
	held    bool
	channel Channel
	// threshold and floor are mean squares.
	threshold, floor float64

	pcm    [FrameSamples]float32
	filled int
	// open counts down the frames that are sent without more sound.
	open int
	// next is the header of the next frame. It is within a spurt while previous has audio.
	next     wire.Frame
	previous []byte
	packet   [wire.MaxPacket]byte

	unsent       [maxUnsent][]byte
	oldest, size int
	sent         uint64
}

func (m *microphone) init(config *Config) {
	m.mode, m.threshold = config.Mode, math.Pow(10, config.Threshold/10)
	m.floor = min(m.threshold, math.Pow(10, silence/10.0))
}

// Capture takes mono samples from the microphone, any number at a time, and encodes those that should be sent.
// Call it all the time, whether or not the player talks.
func (c *Chat) Capture(samples []float32) error {
	if err := c.audible(); err != nil {
		return err
	}
	m := &c.microphone
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, sample := range samples {
		m.pcm[m.filled] = tame(sample)
		if m.filled = (m.filled + 1) % FrameSamples; m.filled > 0 {
			continue
		}
		if !m.gate() {
			m.endSpurt()
		} else if err := m.encode(); err != nil {
			return fmt.Errorf("voice: encoding failed: %w", err)
		}
	}
	return nil
}

// tame brings a sample into range, and makes a NaN silent.
func tame(sample float32) float32 {
	if math.IsNaN(float64(sample)) {
		return 0
	}
	return min(max(sample, -1), 1)
}

// Talk presses or releases the push-to-talk key.
func (c *Chat) Talk(held bool) {
	m := &c.microphone
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.held = held; !held && m.mode == PushToTalk {
		m.endSpurt()
	}
}

// SetMode changes between push-to-talk and voice activation.
func (c *Chat) SetMode(mode Mode) error {
	if err := mode.check(); err != nil {
		return err
	}
	c.microphone.mu.Lock()
	defer c.microphone.mu.Unlock()
	c.microphone.mode = mode
	return nil
}

// SetChannel chooses whom the local player speaks to. The server drops speech for a room that the player is not in.
func (c *Chat) SetChannel(channel Channel) {
	m := &c.microphone
	m.mu.Lock()
	defer m.mu.Unlock()
	if channel != m.channel {
		m.endSpurt()
		m.channel = channel
	}
}

// gate reports whether the frame in pcm is to be sent.
func (m *microphone) gate() bool {
	if !m.held && m.mode == PushToTalk {
		return false
	}
	var power float64
	for _, sample := range m.pcm {
		power += float64(sample*sample) / FrameSamples
	}
	if m.open--; power >= m.threshold || m.held && power >= m.floor {
		m.open = 1 + hangover
	}
	return m.open > 0
}

func (m *microphone) encode() error {
	size, corrects, err := m.encoder.Encode(m.pcm[:], m.packet[:])
	if err != nil || size == 0 {
		return err
	}
	frame := m.next
	frame.First, frame.Audio = len(m.previous) == 0, m.packet[:size]
	if !corrects {
		frame.Previous = m.previous
	}
	m.queue(frame)
	m.previous = append(m.previous[:0], frame.Audio...)
	return nil
}

func (m *microphone) endSpurt() {
	if m.open = 0; len(m.previous) == 0 {
		return
	}
	frame := m.next
	frame.Previous = m.previous
	m.queue(frame)
	m.previous = m.previous[:0]
	m.next.Spurt++
}

func (m *microphone) queue(frame wire.Frame) {
	if m.size == maxUnsent {
		m.oldest, m.size = (m.oldest+1)%maxUnsent, m.size-1
	}
	frame.Channel = uint32(m.channel)
	place := &m.unsent[(m.oldest+m.size)%maxUnsent]
	*place = frame.Append((*place)[:0])
	m.size++
	m.next.Sequence++
}

// flush sends the waiting frames, or with no connection drops them. It reports whether there were any to send.
func (m *microphone) flush(frames *aether.Messages[[]byte], connected bool) (spoke bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for ; m.size > 0; m.oldest, m.size = (m.oldest+1)%maxUnsent, m.size-1 {
		if connected && frames.Send(m.unsent[m.oldest]) == nil {
			m.sent++
			spoke = true
		}
	}
	return spoke
}
