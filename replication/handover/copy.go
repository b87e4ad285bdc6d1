package handover

import (
	"bytes"
	"maps"
	"math"
	"slices"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/diff"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
)

// MaxCopy bounds the bytes of a copy, where each record counts for recordOverhead more.
const MaxCopy, recordOverhead = 64 << 20, 64

// Copy is a whole match at the end of one frame. Entities and sessions stay encoded until an heir needs them.
type Copy struct {
	Match
	// Entities has the resources under ID zero.
	Entities, Sessions Records
	bytes              int
}

// Records are encoded things, by their IDs.
type Records map[uint64][]byte

// Match is what a copy says of the match itself.
type Match struct {
	Term     Term
	Tick     netid.Tick
	TickRate int
	// Server is the first host's prefix of network IDs.
	Server uint16
	// Levels is the serial of the level.
	Level     string
	Levels    uint64
	Paused    bool
	Instances []uint32
	// Title and TitleEpoch are the right to the invite code, if there is one.
	Title      string
	TitleEpoch uint64
	// Seats are in the order of joining.
	Seats []Seat
}

// Seat is one player.
type Seat struct {
	ID     netid.ClientID
	Secret wire.Secret
	// Stays is false for one who cannot go on with another host, such as the host's own player.
	Stays bool
	// Votes says that it is connected, and takes part in the migration.
	Votes bool
}

// Size returns what the copy counts for against MaxCopy.
func (c *Copy) Size() int { return c.bytes + recordOverhead*(len(c.Entities)+len(c.Sessions)) }

// put replaces a record, or with an empty one removes it.
func (c *Copy) put(in Records, id uint64, old, record []byte) {
	c.bytes += len(record) - len(old)
	if len(record) > 0 {
		in[id] = record
	} else {
		delete(in, id)
	}
}

// Apply brings the copy up to date with what a Source wrote. If that is not sound it reports false, and the copy is spoilt.
func (c *Copy) Apply(change []byte) bool {
	var in bitio.Reader
	in.Reset(change)
	if in.Bool() {
		*c = Copy{Entities: Records{}, Sessions: Records{}}
	}
	if c.Entities == nil {
		return false
	}
	c.read(&in)
	// A patch is far shorter than what it makes, so that is bounded too.
	room := MaxCopy
	var patched bitio.Writer
	for _, records := range []Records{c.Entities, c.Sessions} {
		for id := uint64(0); in.Bool() && c.Size() <= 2*MaxCopy; {
			id += uint64(bitio.Unzigzag(in.Sized()))
			var record []byte
			old := records[id]
			if in.Bool() {
				record = bytes.Clone(diff.ReadData(&in, &patched, old, room, 1))
			} else {
				record = in.Block(nil, room)
			}
			room -= len(record)
			c.put(records, id, old, record)
		}
	}
	return in.Done() && c.Size() <= MaxCopy
}

// IDs lists the records' IDs in order.
func (r Records) IDs() []uint64 { return slices.Sorted(maps.Keys(r)) }

func (m *Match) write(w *bitio.Writer) {
	for _, n := range [...]uint64{uint64(m.Term), uint64(m.Tick), uint64(m.TickRate), uint64(m.Server), m.Levels, m.TitleEpoch} {
		w.Sized(n)
	}
	w.Block([]byte(m.Level))
	w.Block([]byte(m.Title))
	w.Bool(m.Paused)
	w.Sized(uint64(len(m.Instances)))
	for _, room := range m.Instances {
		w.Sized(uint64(room))
	}
	w.Sized(uint64(len(m.Seats)))
	for _, seat := range m.Seats {
		w.Sized(uint64(seat.ID))
		w.Append(seat.Secret[:], 8*len(seat.Secret))
		w.Bool(seat.Stays)
		w.Bool(seat.Votes)
	}
}

func (m *Match) read(in *bitio.Reader) {
	*m = Match{Term: Term(in.Count(math.MaxInt32, 0)), Tick: netid.Tick(in.Sized()), TickRate: in.Count(math.MaxUint8, 0), Server: uint16(in.Count(math.MaxUint16, 0)),
		Levels: in.Sized(), TitleEpoch: in.Sized(), Level: string(in.Block(nil, wire.MaxLevelName)), Title: string(in.Block(nil, MaxAddr)), Paused: in.Bool()}
	for range in.Count(1<<20, 1) {
		m.Instances = append(m.Instances, uint32(in.Sized()))
	}
	for range in.Count(1<<20, 8*len(wire.Secret{})) {
		seat := Seat{ID: netid.ClientID(in.Sized())}
		in.Fill(seat.Secret[:])
		seat.Stays, seat.Votes = in.Bool(), in.Bool()
		m.Seats = append(m.Seats, seat)
	}
}
