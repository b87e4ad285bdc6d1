package course

import (
	"time"

	"github.com/aethernet-go/aether/transport"
)

// A client in another process runs a frame for each Down and answers with an Up,
// so both processes keep one virtual clock.
type (
	Down struct {
		Elapsed     time.Duration
		State       transport.State
		Info        transport.Info
		MaxDatagram int
		Packets     []Packet
	}
	Up struct {
		Packets []Packet
		Log     Log
		OS      string
	}
	Packet struct {
		Mode    transport.Mode
		Payload []byte
	}
)
