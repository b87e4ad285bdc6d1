package voice

import "github.com/aethernet-go/aether/voice/internal/jitter"

// All audio is float32 from -1 to 1 at SampleRate, and is coded in mono frames of 20 ms.
const (
	SampleRate   = 48000
	FrameSamples = jitter.FrameSamples
)

// Codec makes encoders and decoders. Every player in a match needs the same format.
type Codec interface {
	// NewEncoder takes a rate in bits a second.
	NewEncoder(bitrate int) (Encoder, error)
	NewDecoder() (Decoder, error)
}

// Encoder codes one microphone.
type Encoder interface {
	// Encode writes FrameSamples of pcm into packet, and returns how many bytes that took.
	// corrects says whether a Decoder could Recover the frame before from this packet.
	Encode(pcm []float32, packet []byte) (size int, corrects bool, err error)
}

// Decoder decodes one speaker, FrameSamples at a time. Packets come from other players, and may hold anything.
type Decoder interface {
	Decode(packet []byte, pcm []float32) error
	// Recover decodes a lost frame from the packet after it, and reports whether it could.
	Recover(next []byte, pcm []float32) bool
	// Conceal makes up a frame that carries on from the last.
	Conceal(pcm []float32)
}
