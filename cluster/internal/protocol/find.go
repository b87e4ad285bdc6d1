package protocol

import (
	"iter"
	"slices"
	"strings"

	"github.com/aethernet-go/aether/cluster/internal/task"
	"github.com/aethernet-go/aether/internal/hubapi"
	"github.com/aethernet-go/aether/netid"
)

const (
	// findFor bounds the time in which matchmaking goes on to other rooms, and maxTries how many.
	findFor  = 2 * Timeout
	maxTries = 16
)

// Query asks for seats.
type Query struct {
	hubapi.Request
	// Player gets the ticket. With zero, the query only opens a room.
	Player               netid.ClientID
	Version, Proof, From string
	// Trusted is a server's own query, which may enter any room, and make one by name.
	Trusted bool
	// Choose, if set, picks among the rooms that fit, or with "" none.
	Choose func(iter.Seq[hubapi.Room]) (string, error)
}

// reservation asks a node for seats in a room, which it first starts if there is a Start.
type reservation struct {
	Room  string       `json:"room"`
	Start *hubapi.Room `json:"start,omitempty"`
	// Make lets Start be a room that does not exist yet.
	Make    bool             `json:"make,omitempty"`
	Players []netid.ClientID `json:"players,omitempty"`
	Proof   string           `json:"proof,omitempty"`
	// Pass gets into a locked room, or a private one with a name. Invited gets only a seat that is held already.
	Pass    bool `json:"pass,omitempty"`
	Invited bool `json:"invited,omitempty"`
	// Following is from a player whose session goes on, and who needs no seat if the room is a zone.
	Following bool `json:"following,omitempty"`
}

func (q *Query) players() (players []netid.ClientID) {
	for _, id := range append([]netid.ClientID{q.Player}, q.Party...) {
		if id != 0 && !slices.Contains(players, id) {
			players = append(players, id)
		}
	}
	return players
}

// Find reserves seats, and starts a room if it must.
func (p *Peer) Find(t *task.Task, q Query) hubapi.Answer {
	a := answer{Error: q.Check()}
	r := reservation{Room: q.Room, Players: q.players(), Proof: q.Proof, Pass: q.Trusted, Following: q.From != ""}
	p.View.judgeAll()
	switch {
	case a.Error != nil:
	case q.Room != "":
		a = p.enter(t, &q, r)
	case q.Kind != "":
		a = p.match(t, &q, r)
	default:
		a = p.follow(t, &q, r)
	}
	return hubapi.Answer{Error: a.Error, Room: a.Entry.Room, Addr: a.Addr, Ticket: a.Ticket, Run: a.Entry.Stamp}
}

// List returns the public rooms that match, those with a free seat first.
func (p *Peer) List(q Query) hubapi.Answer {
	a := hubapi.Answer{Error: q.Check()}
	if a.Error != nil {
		return a
	}
	p.View.judgeAll()
	for _, free := range [][2]int{{1, hubapi.MaxParty}, {0, 0}} {
		for l := range p.View.index.find(&q, free[0], free[1]) {
			if len(a.Rooms) == hubapi.MaxListed {
				return a
			}
			a.Rooms = append(a.Rooms, l.Room)
		}
	}
	// An empty list must not hide that nothing could be joined or made.
	if _, err := p.View.place(q.Kind, &q.Version); len(a.Rooms) == 0 && err != nil && err.Code != hubapi.Full {
		a.Error = err
	}
	return a
}

// follow goes to the room of a party's leader, or back to the player's own.
func (p *Peer) follow(t *task.Task, q *Query, r reservation) answer {
	whose := q.Player
	if r.Invited = q.Leader != 0; r.Invited {
		whose = q.Leader
	}
	record, _, err := read[Record](t, p, Players, playerKey(whose))
	switch r.Room = record.Room; {
	case err != nil:
		return answer{Error: err}
	case r.Invited && record.Node == "":
		return answer{Error: errUninvited()}
	case !r.Invited && (r.Room == "" || !p.mayReturn(&record, q.Proof)):
		return answer{Error: hubapi.NotFound.Errorf("the player has no room to return to; ask for a kind of room")}
	}
	r.Pass = !r.Invited
	return p.enter(t, q, r)
}

// mayReturn keeps a mere claim to an ID from learning where that player is playing.
func (p *Peer) mayReturn(record *Record, proof string) bool {
	m := p.View.nodes[record.Node]
	return record.provenBy(proof) || record.Node == "" || m == nil || m.Dead
}

func errUninvited() *hubapi.Error {
	return hubapi.Unavailable.Errorf("the party's leader has not taken a seat for this player; the leader must name each member in Party")
}

func errNoRoom(id string) *hubapi.Error {
	return hubapi.NotFound.Errorf("there is no room %q; check the code, or the room has closed", id)
}

// lookUp finds a room in the view, or else in the store, which may be ahead of it.
func (p *Peer) lookUp(t *task.Task, id string) (*listing, *hubapi.Error) {
	if l := p.View.rooms[id]; l != nil || !IsName(id) && !isCode(id) {
		return l, nil
	}
	entry, revision, err := read[RoomEntry](t, p, Directory, roomKey+id)
	if revision == 0 {
		return p.View.rooms[id], err
	}
	return &listing{RoomEntry: entry, revision: revision}, nil
}

// enter asks for one room.
func (p *Peer) enter(t *task.Task, q *Query, r reservation) answer {
	l, err := p.lookUp(t, r.Room)
	if typed := strings.ToUpper(strings.TrimSpace(r.Room)); l == nil && err == nil && typed != r.Room && !q.Trusted {
		l, err = p.lookUp(t, typed)
	}
	switch {
	case err != nil:
		return answer{Error: err}
	case l == nil && q.Trusted && q.Kind != "" && !IsName(r.Room):
		return answer{Error: hubapi.Invalid.Errorf("%q cannot name a room; use a-z, 0-9, - and _, starting with a letter", r.Room)}
	case l == nil && q.Trusted && q.Kind != "":
		return p.make(t, q, r)
	case l == nil:
		return answer{Error: errNoRoom(r.Room)}
	case q.Trusted && q.Kind != "" && l.Kind != q.Kind:
		return answer{Error: hubapi.Invalid.Errorf("room %q is of the kind %q, not %q; choose another name", l.ID, l.Kind, q.Kind)}
	case q.From != "" && q.From == l.Stamp:
		return answer{Error: hubapi.Unavailable.Errorf("the room has not moved; try again shortly")}
	}
	if !r.Pass && !r.Invited && restricted(&l.Room) {
		record, _, err := read[Record](t, p, Players, playerKey(q.Player))
		if err != nil {
			return answer{Error: err}
		}
		r.Pass = record.Room == l.ID && p.mayReturn(&record, q.Proof)
	}
	return p.reserve(t, q, l, r)
}

// restricted reports whether knowing a room's ID is too little to get in.
func restricted(room *hubapi.Room) bool { return room.Locked || room.Private && !isCode(room.ID) }

func errRestricted(room *hubapi.Room) *hubapi.Error {
	if room.Private && !isCode(room.ID) {
		return errNoRoom(room.ID)
	}
	return hubapi.Full.Errorf("the room takes no more players; choose another")
}

// match asks for any room that fits, and makes one if none does.
func (p *Peer) match(t *task.Task, q *Query, r reservation) (a answer) {
	r.Pass = false
	for try, start := 0, p.loop.Now(); try < maxTries && p.loop.Now()-start < findFor; try++ {
		l, err := p.choose(q, len(r.Players))
		if err != nil {
			return answer{Error: err}
		}
		if l == nil {
			for r.Room = ""; r.Room == "" || p.View.rooms[r.Room] != nil; {
				r.Room = p.code()
			}
			a = p.make(t, q, r)
		} else {
			a = p.reserve(t, q, l, r)
		}
		if a.Error == nil || l == nil && a.Error.Code != hubapi.Unavailable {
			return a
		}
	}
	a.Error.Code = hubapi.Unavailable
	return a
}

func (p *Peer) choose(q *Query, seats int) (*listing, *hubapi.Error) {
	fitting := p.View.index.find(q, max(seats, 1), hubapi.MaxParty)
	if q.Create || q.Private {
		fitting = func(func(*listing) bool) {}
	}
	if q.Choose == nil {
		for l := range fitting {
			return l, nil
		}
		return nil, nil
	}
	id, err := q.Choose(func(yield func(hubapi.Room) bool) {
		for l := range fitting {
			room := l.Room
			room.Players += l.promised
			if !yield(room) {
				return
			}
		}
	})
	if err != nil {
		return nil, hubapi.Refused.Errorf("%v", err)
	}
	if l := p.View.rooms[id]; l != nil || id == "" {
		return l, nil
	}
	return nil, errNoRoom(id)
}

func (p *Peer) code() string {
	code := make([]byte, codeLength)
	for i := range code {
		code[i] = codeLetters[p.random.IntN(len(codeLetters))]
	}
	return string(code)
}

// make lists a new room at once, so that those who ask in the same instant fill it and do not each make their own.
func (p *Peer) make(t *task.Task, q *Query, r reservation) answer {
	m, err := p.View.place(q.Kind, &q.Version)
	if err != nil && q.Trusted && q.Player == 0 {
		m, err = p.View.place(q.Kind, nil)
	}
	if err != nil {
		return answer{Error: err}
	}
	kind := m.Kinds[q.Kind]
	if _, isZone := hubapi.ZoneNumber(q.Kind, r.Room, kind.Zones); kind.Zones > 0 && !isZone {
		return answer{Error: hubapi.Unavailable.Errorf("no zone of that world has a seat now, and it has no other rooms; try again shortly")}
	}
	if len(r.Players) > kind.MaxPlayers {
		return answer{Error: hubapi.Full.Errorf("a room of that kind has %d seats, and the party has %d players; split it", kind.MaxPlayers, len(r.Players))}
	} else if p.View.counts[q.Kind] >= kind.MaxRooms {
		return answer{Error: hubapi.Full.Errorf("there are %d rooms of that kind, which is the limit; try again later", kind.MaxRooms)}
	}
	room := hubapi.Room{ID: r.Room, Kind: q.Kind, Version: m.Version, Properties: q.Properties, MaxPlayers: kind.MaxPlayers, Private: q.Private, Lasting: kind.Lasting}
	l := &listing{RoomEntry: RoomEntry{Holder: Holder{Node: m.id}, Room: room}}
	p.View.add(l)
	defer l.made.Open()
	r.Start, r.Make, r.Pass = &room, true, true
	a := p.request(t, m.id, l, r)
	if l.revision == 0 {
		p.View.remove(l)
	}
	return a
}

// reserve asks a room's node, and first finds it one if it has none.
func (p *Peer) reserve(t *task.Task, q *Query, l *listing, r reservation) answer {
	r.Room = l.ID
	if l.revision == 0 {
		p.View.change(l, func() { l.promised += len(r.Players) })
		l.made.Wait(t)
		p.View.change(l, func() { l.promised -= len(r.Players) })
	}
	m := p.View.nodes[l.Node]
	switch dead := m != nil && m.Dead; {
	case l.revision == 0:
		return answer{Error: hubapi.Unavailable.Errorf("the room could not be made; try again shortly")}
	case dead && !l.Lasting:
		return answer{Error: errNoRoom(l.ID)}
	case (dead || l.Node == "") && restricted(&l.Room) && !r.Pass:
		return answer{Error: errRestricted(&l.Room)}
	case dead || l.Node == "":
		return p.wake(t, l, r, q.Version)
	case len(r.Players) > 0 && l.Version != q.Version:
		return answer{Error: hubapi.Version.Errorf("the room runs version %q of the game, and this is %q; update the older", l.Version, q.Version)}
	}
	return p.request(t, l.Node, l, r)
}

// wake starts a lasting room on a node of a version. With nobody to seat, another version will do.
func (p *Peer) wake(t *task.Task, l *listing, r reservation, version string) answer {
	m, err := p.View.place(l.Kind, &version)
	if err != nil && len(r.Players) == 0 {
		m, err = p.View.place(l.Kind, nil)
	}
	if err != nil {
		if err.Code != hubapi.Version {
			err.Code = hubapi.Unavailable // the room exists, so its kind of node may come back
		}
		return answer{Error: err}
	}
	// Counted now, so that the rooms of a dead node do not all go to the same other.
	m.players += 1 + l.Players
	defer func(load int) { m.players -= load }(1 + l.Players)
	room := l.Room
	r.Room, r.Start = l.ID, &room
	return p.request(t, m.id, l, r)
}

// request asks a node, and notes what its answer says of the room.
func (p *Peer) request(t *task.Task, node string, l *listing, r reservation) answer {
	p.View.change(l, func() { l.promised += len(r.Players) })
	a := p.ask(t, node, question{Reserve: &r})
	p.View.change(l, func() {
		l.promised -= len(r.Players)
		if a.Revision != 0 && a.Revision >= l.revision {
			l.RoomEntry, l.revision = a.Entry, a.Revision
		} else if a.Error != nil && a.Error.Code == hubapi.NotFound && !l.Lasting {
			l.Broken = true
		}
	})
	if a.Error != nil {
		return answer{Error: a.Error}
	}
	return a
}
