package voice

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

// Mode says when the microphone is sent.
type Mode uint8

// The modes. In neither is silence sent.
const (
	// PushToTalk sends while Talk is on.
	PushToTalk Mode = iota + 1
	// VoiceActivation sends while the microphone is louder than Config.Threshold, or Talk is on.
	VoiceActivation
)

// Config holds the kit's settings. A zero field takes its AETHER_VOICE_ variable if it names one, and otherwise its default.
type Config struct {
	// Codec lets a player speak and hear. A dedicated server needs none.
	Codec Codec
	// Pose returns where an entity is and how it is turned, with +X to its right. A player speaks
	// and hears from an owned entity for which it is true. The default reads components.Transform.
	Pose func(ecs.Entity) (components.Transform, bool)

	// Range is how far the server lets a voice carry: AETHER_VOICE_RANGE, or 30.
	Range float64
	// Near is the distance within which a voice is at full volume, also the
	// server's to set: AETHER_VOICE_NEAR, or a tenth of Range.
	Near float64
	// MaxSpeakers is how many a listener is sent at once: AETHER_VOICE_MAX_SPEAKERS, or 6.
	MaxSpeakers int
	// Budget is the bytes of voice a second for each listener: AETHER_VOICE_BUDGET, or 32,000.
	Budget int
	// MayHear is the game's own rule on the server, on top of range, rooms, mutes and blocks.
	MayHear func(listener, speaker *aether.Client, channel Channel) bool
	// MayLocate can withhold the position of a body that the listener sees, as when its component is hidden.
	MayLocate func(listener *aether.Client, body ecs.Entity) bool

	// Mode is AETHER_VOICE_MODE ("push-to-talk" or "voice-activation"), or PushToTalk.
	Mode Mode
	// Threshold is the level that counts as speech, in dB below full scale: AETHER_VOICE_THRESHOLD_DB, or -45.
	Threshold float64
	// Bitrate is in bits a second: AETHER_VOICE_BITRATE, or 24,000.
	Bitrate int
	// MaxDelay is the most that the jitter buffer aims to add: AETHER_VOICE_MAX_DELAY_MS, or 300 ms.
	MaxDelay time.Duration
}

const (
	envPrefix = "AETHER_VOICE_"
	// speakerLimit is the highest MaxSpeakers.
	speakerLimit       = 32
	minRange, maxRange = 0.001, 1e12
)

// resolve fills the zero fields, and names each setting that is wrong.
func (c *Config) resolve(logger *slog.Logger) error {
	var s settings
	number(&s, "Range", "RANGE", &c.Range, 30, minRange, maxRange)
	if len(s.errs) > 0 {
		c.Range = maxRange // so that Near is not blamed too
	}
	number(&s, "Near", "NEAR", &c.Near, c.Range/10, minRange/10, c.Range)
	number(&s, "MaxSpeakers", "MAX_SPEAKERS", &c.MaxSpeakers, 6, 1, speakerLimit)
	number(&s, "Budget", "BUDGET", &c.Budget, 32_000, minBudget, 1_000_000)
	number(&s, "Threshold", "THRESHOLD_DB", &c.Threshold, -45, -90, -1)
	number(&s, "Bitrate", "BITRATE", &c.Bitrate, 24_000, 20_000, 48_000)
	milliseconds := c.MaxDelay.Seconds() * 1000
	number(&s, "MaxDelay, in milliseconds,", "MAX_DELAY_MS", &milliseconds, 300, 40, 800)
	c.MaxDelay = time.Duration(milliseconds * float64(time.Millisecond))
	s.mode(&c.Mode)

	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, envPrefix) && !slices.Contains(s.variables, name) {
			logger.Warn("voice: this variable is not a setting", "variable", name, "settings", s.variables)
		}
	}
	return errors.Join(s.errs...)
}

type settings struct {
	variables []string
	errs      []error
}

// lookUp returns a variable's value, and how an error should name it.
func (s *settings) lookUp(suffix string) (text, source string) {
	s.variables = append(s.variables, envPrefix+suffix)
	text = strings.TrimSpace(os.Getenv(envPrefix + suffix))
	return text, fmt.Sprintf("%s%s=%q", envPrefix, suffix, text)
}

func number[N int | float64](s *settings, field, suffix string, value *N, standard, low, high N) {
	text, source := s.lookUp(suffix)
	kind, sound := "a number", true
	if *value == 0 && text != "" {
		parsed, err := strconv.ParseFloat(text, 64)
		if *value, sound = N(parsed), err == nil; sound && float64(*value) != parsed {
			kind, sound = "a whole number", false
		}
	} else {
		*value, source = cmp.Or(*value, standard), fmt.Sprintf("Config.%s is %v", field, *value)
	}
	if within := *value >= low && *value <= high; !sound || !within {
		s.errs = append(s.errs, fmt.Errorf("voice: %s: it must be %s from %v to %v, such as %v", source, kind, low, high, standard))
	}
}

func (s *settings) mode(mode *Mode) {
	switch text, source := s.lookUp("MODE"); {
	case *mode != 0:
		s.errs = append(s.errs, mode.check())
	case text == "" || text == "push-to-talk":
		*mode = PushToTalk
	case text == "voice-activation":
		*mode = VoiceActivation
	default:
		s.errs = append(s.errs, fmt.Errorf("voice: %s: it must be push-to-talk or voice-activation", source))
	}
}

func (m Mode) check() error {
	if m != PushToTalk && m != VoiceActivation {
		return fmt.Errorf("voice: there is no Mode %d; use PushToTalk or VoiceActivation", m)
	}
	return nil
}
