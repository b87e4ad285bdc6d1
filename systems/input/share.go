package input

import (
	"maps"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/compat"
	"github.com/aethernet-go/aether/replication/wire"
)

// gaps are the ticks from one sending of a line to the next, since it last held news. Nothing is acknowledged:
// news goes out several times at once, and then ever more rarely, which mends a longer outage.
var gaps = [...]netid.Tick{1, 1, 1, 2, 4, 8, 16, 32}

// Driven is an entity that one player drives and another predicts.
type Driven struct {
	ID    netid.ID
	Owner netid.ClientID
	// Ghost says that its inputs are another zone's.
	Ghost bool
}

// Audience is a server's record of the shared inputs that one client has been sent.
type Audience struct {
	lines map[line]told
	// turn is where in the list the last packet ran out of room.
	turn int
}

// line names one type of input of one entity.
type line struct {
	id   netid.ID
	kind int
}

type told struct {
	owner       netid.ClientID
	source      *outlook
	version     uint32
	repeats     uint8
	due, listed netid.Tick
}

// Shares reports whether any type of input is shared.
func (s *Set) Shares() bool { return s.shares }

// Share returns a packet of at most limit bytes with the inputs that are due to a client, or nil.
// sees says which entities the inputs may name, and their is as in Remote.Schema.
func (s *Set) Share(to *Audience, their *compat.List, driven []Driven, sees func(netid.ID) bool, limit int) []byte {
	now, out, server := s.side.world.App.Tick(), &s.out, s.side.codec.Server
	if to.lines == nil {
		to.lines = map[line]told{}
	}
	from := now - min(now, hindsight)
	wire.WriteInputsHeader(out, now)
	var conversion *schema.Conversion
	unfit := false
	named := func(payload schema.Payload) {
		if conversion != nil {
			var err error
			payload, err = s.side.converter.Value(conversion, payload, 0, 0)
			unfit = unfit || err != nil || payload.Size() > wire.MaxInputBytes
		}
		s.refs = append(s.refs[:0], payload.Refs...)
		for i, id := range s.refs {
			if id != 0 && !sees(id) {
				s.refs[i] = 0
			}
		}
		wire.WritePayload(out, schema.Payload{Data: payload.Data, Refs: s.refs}, server)
	}
	count, listed, full, turn := 0, 0, false, to.turn
	for index, k := range s.kinds {
		// general is the player whose input for all entities was written last.
		general := netid.ClientID(0)
		clientIndex, convert, known := theirs(their, index)
		conversion = convert
		for i := 0; known && k.Shared() && i < len(driven); i++ {
			at := (turn + i) % len(driven)
			d := driven[at]
			key, o, copied := line{d.ID, index}, k.outlookOf(d.Owner), k.copyOf(d.ID)
			if d.Ghost && copied == nil {
				continue // the client goes on with what it has
			} else if d.Ghost {
				o = copied
			}
			t := to.lines[key].follow(d.Owner, o, now)
			if t.due <= now && !full {
				before, single := *out, copied != nil || o.singles(d.ID, from)
				out.Bool(true)
				out.Small(uint64(clientIndex))
				wire.WriteID(out, d.ID, server)
				if !out.Bool(!single && general == d.Owner) {
					o.write(out, d.ID, from, copied, named)
				}
				if general = d.Owner; single {
					general = 0
				}
				if unfit {
					*out, general, unfit = before, 0, false
				} else if full = out.Len() >= 8*limit; full {
					*out, to.turn = before, at
				} else {
					t.due, t.repeats, count = now+gaps[t.repeats], min(t.repeats+1, uint8(len(gaps)-1)), count+1
				}
			}
			to.lines[key], listed = t, listed+1
		}
	}
	if len(to.lines) > listed {
		maps.DeleteFunc(to.lines, func(_ line, t told) bool { return t.listed != now })
	}
	if count == 0 {
		return nil
	}
	out.Bool(false)
	return out.Bytes()
}

// follow makes a line due at once if it has news.
func (t told) follow(owner netid.ClientID, o *outlook, now netid.Tick) told {
	version := uint32(0)
	if o != nil {
		version = o.version
	}
	if t.owner != owner || t.source != o || t.version != version {
		t = told{owner: owner, source: o, version: version}
	}
	t.listed = now
	return t
}
