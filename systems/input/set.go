package input

import (
	"cmp"
	"slices"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/session"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/message"
	"github.com/aethernet-go/aether/systems/world"
)

// Set is all the game's types of input.
type Set struct {
	kinds []kind
	side  *side
	out   bitio.Writer
	in    bitio.Reader
}

// side is what each type of input needs of its surroundings.
type side struct {
	world *world.World
	// codec is nil until the app starts.
	codec *message.Codec
	// own decodes the local player's inputs, who may name any entity.
	own    schema.Decoder
	owns   func(world.Entity) bool
	serves bool
}

// kind is an Input of any type.
type kind interface {
	name() string
	// write encodes the local player's input for a tick, and remembers it for replays.
	write(w *bitio.Writer, tick netid.Tick)
	// read decodes one tick of a client's input, and reports whether it was sound.
	read(from *Remote, in *bitio.Reader, newest bool) bool
	// activate makes what was read last the client's input for this tick.
	activate(client netid.ClientID, repeated bool)
	forget(client netid.ClientID)
	reset()
}

// NewSet returns a set with no types.
func NewSet(w *world.World, serves bool) *Set {
	return &Set{side: &side{world: w, serves: serves, own: schema.Decoder{Env: &schema.Env{Entity: w.Entity}}}}
}

// Start follows registration. owns says which entities are the local player's.
func (s *Set) Start(codec *message.Codec, owns func(world.Entity) bool) {
	s.side.codec, s.side.owns = codec, owns
	slices.SortStableFunc(s.kinds, func(a, b kind) int { return cmp.Compare(a.name(), b.name()) })
}

// Sample encodes the local player's inputs for this tick.
func (s *Set) Sample(frame *wire.InputFrame) {
	s.out.Reset()
	frame.Tick = s.side.world.App.Tick()
	for _, k := range s.kinds {
		k.write(&s.out, frame.Tick)
	}
	frame.Data = append(frame.Data[:0], s.out.Bytes()...)
}

// Reset forgets the local player's past inputs, after a match.
func (s *Set) Reset() {
	for _, k := range s.kinds {
		k.reset()
	}
}

// Remote is a server's record of one player's inputs.
type Remote struct {
	Client netid.ClientID
	Buffer session.InputBuffer
	// Tick and Sight are those of the newest frame that was taken.
	Tick  netid.Tick
	Sight wire.Sight
	// Rejected counts inputs that were too far ahead, or for entities that the player does not own.
	Rejected, Malformed uint64
}

// Take makes a player's input for a tick the one that applies, and reports whether it had come.
func (s *Set) Take(from *Remote, tick netid.Tick) bool {
	frame := from.Buffer.Take(tick, func(late *wire.InputFrame) { s.read(from, late) })
	if frame != nil {
		s.read(from, frame)
	}
	for _, k := range s.kinds {
		k.activate(from.Client, frame == nil)
	}
	return frame != nil
}

// read takes a frame's presses, and its other values if none are newer.
func (s *Set) read(from *Remote, frame *wire.InputFrame) {
	newest := frame.Tick > from.Tick
	if newest {
		from.Tick, from.Sight = frame.Tick, frame.Sight
	}
	s.in.Reset(frame.Data)
	for _, k := range s.kinds {
		if !k.read(from, &s.in, newest) {
			from.Malformed++
			return
		}
	}
}

// Forget drops the inputs of a player who has left.
func (s *Set) Forget(client netid.ClientID) {
	for _, k := range s.kinds {
		k.forget(client)
	}
}
