package opus

import (
	"errors"
	"fmt"

	"github.com/thesyncim/gopus"

	"github.com/aethernet-go/aether/voice"
)

const (
	// expectedLoss is the percentage for which the encoder spends bits on error correction.
	expectedLoss = 15
	// complexity is the middle of Opus's scale, which a browser can afford on its main thread.
	complexity = 5
)

// Codec is mono Opus, tuned for speech, with in-band error correction.
type Codec struct{}

// NewEncoder implements voice.Codec.
func (Codec) NewEncoder(bitrate int) (voice.Encoder, error) {
	e, err := gopus.NewEncoder(gopus.EncoderConfig{SampleRate: voice.SampleRate, Channels: 1, Application: gopus.ApplicationVoIP})
	if err != nil {
		return nil, fmt.Errorf("opus: %w", err)
	}
	e.SetFEC(true)
	err = errors.Join(e.SetBitrate(bitrate), e.SetFrameSize(voice.FrameSamples), e.SetSignal(gopus.SignalVoice),
		e.SetPacketLoss(expectedLoss), e.SetComplexity(complexity))
	if err != nil {
		return nil, fmt.Errorf("opus: at %d bits a second: %w", bitrate, err)
	}
	return encoder{e}, nil
}

// NewDecoder implements voice.Codec.
func (Codec) NewDecoder() (voice.Decoder, error) {
	d, err := gopus.NewDecoder(gopus.DefaultDecoderConfig(voice.SampleRate, 1))
	if err != nil {
		return nil, fmt.Errorf("opus: %w", err)
	}
	return decoder{d}, nil
}

type encoder struct{ opus *gopus.Encoder }

func (e encoder) Encode(pcm []float32, packet []byte) (size int, corrects bool, err error) {
	if size, err = e.opus.Encode(pcm, packet); err != nil {
		return 0, false, fmt.Errorf("opus: %w", err)
	}
	return size, gopus.PacketHasLBRR(packet[:size]), nil
}

type decoder struct{ opus *gopus.Decoder }

var errLength = errors.New("opus: the packet does not hold 20 ms")

func (d decoder) Decode(packet []byte, pcm []float32) error {
	if len(packet) == 0 {
		return errLength
	}
	return d.decode(packet, pcm, false)
}

func (d decoder) Recover(next []byte, pcm []float32) bool {
	return len(next) > 0 && d.decode(next, pcm, true) == nil
}

func (d decoder) Conceal(pcm []float32) {
	if d.decode(nil, pcm, false) != nil {
		clear(pcm)
	}
}

var errNoCorrection = errors.New("opus: the packet has no error correction")

// decode survives a fault in the library, because another player chooses the bytes.
func (d decoder) decode(packet []byte, pcm []float32, correction bool) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			d.opus.Reset()
			err = fmt.Errorf("opus: the decoder failed: %v", fault)
		}
	}()
	if correction && !gopus.PacketHasLBRR(packet) {
		return errNoCorrection
	}
	samples, err := d.opus.DecodeWithFEC(packet, pcm, correction)
	if err != nil {
		return fmt.Errorf("opus: %w", err)
	}
	if samples != voice.FrameSamples {
		return errLength
	}
	return nil
}
