package protocol

import (
	"bytes"
	"slices"
	"time"

	"github.com/aethernet-go/aether/cluster/internal/task"
	"github.com/aethernet-go/aether/internal/hubapi"
	"github.com/aethernet-go/aether/netid"
)

const (
	// TicketLife is how long a seat waits for its player.
	TicketLife = 15 * time.Second
	// loadFor is how long a player waits for their record. It is under a client's patience for a welcome.
	loadFor = 7 * time.Second
)

// seating holds a room's seats by player. One who joins again before the old session has ended has two, which count as one.
type seating map[netid.ClientID][]*Seat

// Seat is a player's place in a room, from its reservation until the record has been given up.
type Seat struct {
	Player netid.ClientID

	room    *Room
	serial  uint64
	expires time.Duration
	proof   string
	// task is nil until the ticket is shown. decided opens when the player is inside, or has a refusal.
	task    *task.Task
	decided task.Latch
	refusal *hubapi.Error

	claim  claim
	record Record
	// inside lasts from World.Admit to Leave.
	inside, left, dirty bool
}

// reserve seats all the players or none, and returns the first one's ticket.
func (r *Room) reserve(ask *reservation) ([]byte, *hubapi.Error) {
	r.expireSeats()
	newcomers := 0
	for _, id := range ask.Players {
		if r.seats[id] == nil {
			newcomers++
		}
	}
	switch {
	case r.closing:
		return nil, errMoving()
	case r.kind.Zones > 0 && ask.Following && len(ask.Players) > 0:
		// A seat would void the ticket that the client may be showing just now, and would wait on the store.
		return r.node.config.Tickets.Pass(ZoneKey(r.entry.ID), ask.Players[0]), nil
	case newcomers > 0 && ask.Invited:
		return nil, errUninvited()
	case newcomers > 0 && !ask.Pass && restricted(&r.entry.Room):
		return nil, errRestricted(&r.entry.Room)
	case len(r.seats)+newcomers > r.kind.MaxPlayers:
		return nil, hubapi.Full.Errorf("the room has %d of its %d seats free; choose another", r.kind.MaxPlayers-len(r.seats), r.kind.MaxPlayers)
	}
	var ticket []byte
	for i, id := range ask.Players {
		before := slices.Clone(r.seats[id])
		if i > 0 && before != nil {
			continue
		}
		n := r.node
		n.serial++
		s := &Seat{Player: id, room: r, serial: n.serial, expires: n.loop.Now() + TicketLife}
		n.seats[s.serial], r.seats[id] = s, append(r.seats[id], s)
		if i == 0 {
			s.proof, ticket = ask.Proof, n.config.Tickets.sign(s.serial, id)
		}
		for _, old := range before {
			if old.task == nil {
				old.free()
			}
		}
	}
	r.emptySince = r.node.loop.Now()
	if newcomers > 0 {
		r.changed()
	}
	return ticket, nil
}

func (r *Room) expireSeats() {
	for _, place := range r.seats {
		// Only the newest of a player's seats can be unused.
		if s := place[len(place)-1]; s.task == nil && s.expires <= r.node.loop.Now() {
			s.free()
		}
	}
}

// vacate lets another have the seat.
func (s *Seat) vacate() {
	r := s.room
	if place := slices.DeleteFunc(r.seats[s.Player], func(other *Seat) bool { return other == s }); len(place) > 0 {
		r.seats[s.Player] = place
	} else if r.seats[s.Player] != nil {
		delete(r.seats, s.Player)
		r.changed()
	}
}

func (s *Seat) free() {
	s.vacate()
	delete(s.room.node.seats, s.serial)
	s.room.node.settled()
}

// Present takes the serial of a sound ticket, and returns its seat once the player is expected inside.
// The same ticket finds the same seat until the player has left, and never after.
func (n *Node) Present(t *task.Task, serial uint64) (*Seat, *hubapi.Error) {
	s := n.seats[serial]
	if s != nil && s.task == nil && s.expires > n.loop.Now() {
		s.claim = n.newClaim(Players, playerKey(s.Player))
		s.task = n.loop.Go(s.run)
	}
	if s != nil && s.task != nil {
		s.decided.Wait(t)
		if s.inside {
			return s, nil
		} else if s.refusal != nil {
			return nil, s.refusal
		}
	}
	return nil, hubapi.Refused.Errorf(hubapi.NoSeat)
}

// World returns the room's world.
func (s *Seat) World() World { return s.room.world }

// Character returns what the record holds, or nil.
func (s *Seat) Character() []byte { return s.record.Character }

func (s *Seat) run(t *task.Task) {
	r := s.room
	r.started.Wait(t)
	before, failure := s.take(t)
	if s.refusal = failure; r.closing {
		s.refusal = errMoving()
		if r.ending == Failed {
			s.refusal = hubapi.Unavailable.Errorf("the room has failed; the server's log says why")
		}
		s.left, s.dirty, s.record.Room = true, true, before.Room
	}
	if s.inside = s.refusal == nil; s.inside {
		r.allow()
		r.world.Admit(s)
	} else {
		s.vacate()
	}
	s.decided.Open()
	if s.claim.term != nil {
		s.keep(t)
	}
	s.free()
}

// take makes the player's record this node's, once its last holder has given it up or died. It returns what the record was.
func (s *Seat) take(t *task.Task) (before Record, failure *hubapi.Error) {
	n := s.room.node
	for start, pause := n.loop.Now(), 5*time.Millisecond; n.loop.Now()-start < loadFor; pause = min(2*pause, 2*retryAfter) {
		if s.room.closing {
			return before, errMoving()
		}
		var revision uint64
		if before, revision, failure = read[Record](t, n.Peer, Players, s.claim.key); failure != nil && failure.Code != hubapi.Unavailable {
			break
		}
		if failure == nil && before.Node != "" && before.Stamp != s.claim.stamp && !n.dead(t, before.Node) {
			proven := before.provenBy(s.proof)
			a := n.ask(t, before.Node, question{Yield: &yield{s.Player, before.Stamp, proven}})
			if a.Error != nil || a.Held && proven {
				failure = hubapi.Unavailable.Errorf("the player's last server has not let go of them yet; try again shortly")
			} else if a.Held {
				failure = hubapi.Refused.Errorf("that client ID is in use in a room; wait, or choose another")
			}
		}
		if failure == nil {
			s.record = Record{Room: s.room.entry.ID, Proof: s.proof, Kept: before.Kept, Character: before.Character}
			err := s.claim.try(t, revision, s.value)
			if err == nil {
				return before, nil
			}
			failure = unavailable(err)
		}
		t.Sleep(pause)
	}
	return before, failure
}

func (n *Node) yield(ask *yield) answer {
	for _, s := range n.seats {
		if s.Player == ask.Player && s.claim.stamp == ask.Stamp {
			if ask.Evict && s.inside {
				s.room.world.Evict(s)
			}
			return answer{Held: true}
		}
	}
	return answer{}
}

func (s *Seat) value() []byte {
	s.dirty, s.record.Holder = false, s.claim.holder()
	if !s.left {
		return encode(s.record)
	}
	if s.record.Node = ""; s.record.Room == "" && !s.record.Kept {
		return nil
	}
	return encode(s.record)
}

// keep stores each change until the player has left, or the record has been taken.
func (s *Seat) keep(t *task.Task) {
	for held := true; !s.left || held && s.dirty; {
		if !held || !s.dirty && !s.claim.stale() {
			t.Park(task.Forever)
			continue
		}
		if held = s.claim.write(t, true, s.value); !held && s.inside {
			s.room.world.Evict(s)
		}
		s.room.allow()
	}
}

// Save stores the player's character, unless a newer one comes first. Nil is none.
func (s *Seat) Save(character []byte) {
	if s.inside && !bytes.Equal(character, s.record.Character) {
		s.record.Character, s.record.Kept, s.dirty = character, true, true
		s.task.Wake()
	}
}

// Leave gives the record up. next is the room that the player is moving to, or may return to if it lasts, or empty.
func (s *Seat) Leave(next string, moving bool) {
	if !s.inside {
		return
	}
	if r := s.room; next == r.entry.ID && (!r.entry.Lasting || r.ending == Finished) {
		next, moving = "", false
	}
	s.inside, s.left, s.dirty, s.record.Room, s.record.Moving = false, true, true, next, moving
	s.vacate()
	s.room.allow()
	s.task.Wake()
}
