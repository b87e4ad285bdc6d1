package input

import (
	"cmp"
	"slices"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/compat"
	"github.com/aethernet-go/aether/replication/session"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/message"
	"github.com/aethernet-go/aether/systems/world"
)

// Set is all the game's types of input.
type Set struct {
	Delay Delay

	kinds  []kind
	side   *side
	shares bool
	frame  wire.InputFrame
	out    bitio.Writer
	in     bitio.Reader
	refs   []netid.ID
}

// side is what each type of input needs of its surroundings.
type side struct {
	world *world.World
	// codec is nil until the app starts.
	codec *message.Codec
	// own decodes the local player's inputs, who may name any entity. plain encodes what has been encoded once already.
	own     schema.Decoder
	plain   schema.Encoder
	payload schema.Payload
	owns    func(world.Entity) bool
	serves  bool
	// heard is the tick of a client's newest snapshot.
	heard netid.Tick
	// conversion is from the type of the input that is being read, if that is another schema's.
	conversion *schema.Conversion
	converter  schema.Converter
}

// kind is an Input of any type.
type kind interface {
	Name() string
	// sample asks the game for the local player's input, once a tick.
	sample()
	// write encodes the local player's input for a tick, and remembers it for replays. A filler has no presses.
	write(w *bitio.Writer, tick netid.Tick, filler bool)
	// read decodes one tick of a client's input, and reports whether it was sound.
	read(from *Remote, in *bitio.Reader, newest bool) bool
	// activate makes what was read last the client's input for this tick.
	activate(client netid.ClientID, tick netid.Tick, repeated bool)
	forget(client netid.ClientID)
	pressed(client netid.ClientID) bool
	reset()

	// A server shares inputs through these.
	Shared() bool
	preview(client netid.ClientID, in *bitio.Reader, tick netid.Tick)
	outlookOf(client netid.ClientID) *outlook
	copyOf(id netid.ID) *outlook
	forgetGhosts()
	// A client hears of them through these.
	readLine(in *bitio.Reader) bool
	learn(id netid.ID, heard netid.Tick)
	revise(wrong func(world.Entity, netid.Tick))
}

// NewSet returns a set with no types.
func NewSet(w *world.World, serves bool) *Set {
	env := &schema.Env{Entity: w.Entity, ID: func(e world.Entity) netid.ID { return w.IDs.ID(e) }, Fault: func(*schema.Field) {}}
	return &Set{side: &side{world: w, serves: serves, own: schema.Decoder{Env: env}, plain: schema.Encoder{Env: env}}}
}

// Start follows registration. owns says which entities are the local player's.
func (s *Set) Start(codec *message.Codec, owns func(world.Entity) bool) {
	s.side.codec, s.side.owns = codec, owns
	s.shares = slices.ContainsFunc(s.kinds, kind.Shared)
	slices.SortStableFunc(s.kinds, func(a, b kind) int { return cmp.Compare(a.Name(), b.Name()) })
}

// Sample takes the local player's inputs in this tick, and hands send a frame for each tick that they are for.
// That is one, unless the delay has changed.
func (s *Set) Sample(send func(*wire.InputFrame)) {
	first, last := s.Delay.stamp(s.side.world.App.Tick())
	for tick := first; tick < last; tick++ {
		send(s.encode(tick, true))
	}
	for _, k := range s.kinds {
		k.sample()
	}
	if first <= last {
		send(s.encode(last, false))
	}
}

func (s *Set) encode(tick netid.Tick, filler bool) *wire.InputFrame {
	s.out.Reset()
	for _, k := range s.kinds {
		k.write(&s.out, tick, filler)
	}
	s.frame = wire.InputFrame{Tick: tick, Data: s.out.Bytes()}
	return &s.frame
}

// Reset forgets the local player's past inputs, after a match.
func (s *Set) Reset() {
	s.Delay.reset()
	s.side.heard = 0
	for _, k := range s.kinds {
		k.reset()
	}
}

// Remote is a server's record of one player's inputs.
type Remote struct {
	Client netid.ClientID
	Buffer session.InputBuffer
	// Schema is nil if the client's is the server's.
	Schema *compat.List
	// Tick and Sight are those of the newest frame that was taken.
	Tick  netid.Tick
	Sight wire.Sight
	// Rejected counts inputs that were too far ahead, or for entities that the player does not own.
	Rejected, Malformed uint64
	// previewed is the newest frame that was read ahead of its tick.
	previewed netid.Tick
}

// Take makes a player's input for a tick the one that applies, and reports whether it had come.
func (s *Set) Take(from *Remote, tick netid.Tick) bool {
	frame := from.Buffer.Take(tick, func(late *wire.InputFrame) { s.read(from, late) })
	if frame != nil {
		s.read(from, frame)
	}
	for _, k := range s.kinds {
		k.activate(from.Client, tick, frame == nil)
	}
	return frame != nil
}

// read takes a frame's presses, and its other values if none are newer.
func (s *Set) read(from *Remote, frame *wire.InputFrame) {
	newest := frame.Tick > from.Tick
	if newest {
		from.Tick, from.Sight = frame.Tick, frame.Sight
	}
	if !s.eachKind(from, frame, func(k kind, in *bitio.Reader) bool { return k.read(from, in, newest) }) {
		from.Malformed++
	}
}

// Forget drops the inputs of a player who has left.
func (s *Set) Forget(client netid.ClientID) {
	for _, k := range s.kinds {
		k.forget(client)
	}
}
