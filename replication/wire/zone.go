package wire

import (
	"encoding/binary"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
)

// MaxPassBytes bounds the address of a pass, and its token.
const MaxPassBytes = 4 << 10

// Pass lets a client connect to a zone.
type Pass struct {
	Zone int
	// Home says that it is the zone which plays the client's session, from here on in the order of messages.
	Home  bool
	Addr  string
	Token []byte
}

// Write encodes the pass into w.
func (p *Pass) Write(w *bitio.Writer) {
	w.Sized(uint64(p.Zone))
	w.Bool(p.Home)
	w.Block([]byte(p.Addr))
	w.Block(p.Token)
}

// Read undoes Write.
func (p *Pass) Read(in *bitio.Reader) {
	*p = Pass{in.Count(1<<16, 0), in.Bool(), string(in.Block(nil, MaxPassBytes)), in.Block(nil, MaxPassBytes)}
}

// WriteHome returns the payload with which a zone says that it plays the session from a tick on.
func WriteHome(from netid.Tick) []byte {
	return binary.AppendUvarint([]byte{byte(KindHome)}, uint64(from))
}

// ParseHome undoes WriteHome.
func ParseHome(payload []byte) (from netid.Tick, ok bool) {
	tick, n := binary.Uvarint(payload[1:])
	return netid.Tick(tick), n > 0 && n == len(payload)-1 && tick < MaxTick
}

// Adrift is the text with which a zone refuses to resume a session that it has from a checkpoint. The client may return to it instead.
const Adrift = "the zone has started again, and has the player's place but not the messages under way"
