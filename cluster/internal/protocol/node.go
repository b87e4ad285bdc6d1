package protocol

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/aethernet-go/aether/cluster/internal/task"
	"github.com/aethernet-go/aether/internal/hubapi"
)

// Config is a node's settings.
type Config struct {
	// Name is this process's alone, for ever. It has letters and digits only.
	Name     string
	Version  string
	Kinds    map[string]Kind
	MaxRooms int
	Lease    time.Duration
	Tickets  Tickets
	// Addr returns where players connect.
	Addr func() string
	// Start begins to run a room, from a checkpoint if that is not nil.
	Start func(room *Room, checkpoint []byte) World
}

// World is a room that runs. Each call returns at once, and they take effect in order.
type World interface {
	// RunUntil lets the room run up to a time, and no further. A room starts with no time at all.
	RunUntil(time.Duration)
	// Admit expects a player, and is answered in the end by Seat.Leave or Room.End.
	Admit(*Seat)
	// Evict sends the player away.
	Evict(*Seat)
	// Deliver calls done once.
	Deliver(letter Letter, done func(Receipt))
	// Stop has each player leave, and is answered by Room.End.
	Stop()
}

// Node runs rooms.
type Node struct {
	*Peer
	// Closed opens after Close, when all is stored.
	Closed task.Latch

	config  Config
	term    *term
	renewer *task.Task
	// steadySince is when renewals last began to succeed.
	steadySince       time.Duration
	rooms             map[string]*Room
	seats             map[uint64]*Seat
	serial            uint64
	draining, closing bool
}

// NewNode starts to take a lease, and to look after the directory.
func NewNode(peer *Peer, config Config) *Node {
	n := &Node{Peer: peer, config: config, rooms: map[string]*Room{}, seats: map[uint64]*Seat{}}
	n.renewer = n.loop.Go(n.renew)
	for _, kind := range sorted(config.Kinds) {
		if config.Kinds[kind].Zones > 0 {
			n.loop.Go(func(t *task.Task) { n.keepZones(t, kind) })
		}
	}
	n.loop.Go((&steward{node: n, busy: map[string]bool{}}).run)
	n.loop.Go(func(t *task.Task) {
		for ; ; t.Sleep(n.config.Lease / 30) {
			n.tidy()
		}
	})
	return n
}

func (n *Node) entry() NodeEntry {
	c := &n.config
	return NodeEntry{Format: format, Lease: c.Lease, Version: c.Version, Addr: c.Addr(), Kinds: c.Kinds, MaxRooms: c.MaxRooms, Draining: n.draining}
}

func (n *Node) newClaim(bucket Bucket, key string) claim {
	n.serial++
	return claim{node: n, bucket: bucket, key: key, stamp: fmt.Sprintf("%s.%d", n.config.Name, n.serial)}
}

func (n *Node) allSeats() []*Seat {
	return slices.SortedFunc(maps.Values(n.seats), func(a, b *Seat) int { return cmp.Compare(a.serial, b.serial) })
}

// tidy frees the seats that nobody came for, and stops the rooms that should not go on.
func (n *Node) tidy() {
	for _, id := range sorted(n.rooms) {
		n.rooms[id].tidy()
	}
}

// Drain takes no more rooms, moves the lasting ones, and closes the others as they empty.
func (n *Node) Drain() {
	n.draining = true
	n.renewer.Wake()
	n.tidy()
}

// Close stops every room, stores all, and ends the lease.
func (n *Node) Close() {
	n.closing = true
	n.Drain()
}

// Draining reports whether Drain or Close has been called.
func (n *Node) Draining() bool { return n.draining }

// Unsettled counts the rooms and seats that run, or have yet to be stored.
func (n *Node) Unsettled() int { return len(n.rooms) + len(n.seats) }

func (n *Node) finished() bool { return n.closing && n.Unsettled() == 0 }

func (n *Node) settled() {
	if n.finished() {
		n.renewer.Wake()
	}
}

// Serve answers another process.
func (n *Node) Serve(request []byte, reply func([]byte)) {
	n.loop.Go(func(t *task.Task) {
		var q question
		a := answer{Error: hubapi.Version.Errorf("the node does not know that request; update it")}
		switch err := json.Unmarshal(request, &q); {
		case err != nil:
		case q.Reserve != nil:
			a = n.reserve(t, q.Reserve)
		case q.Yield != nil:
			a = n.yield(q.Yield)
		case q.Letter != nil:
			a = n.deliver(t, *q.Letter)
		}
		reply(encode(a))
	})
}

func errMoving() *hubapi.Error {
	return hubapi.Unavailable.Errorf("the room is stopping or moving to another server; try again shortly")
}

func (n *Node) reserve(t *task.Task, ask *reservation) answer {
	r := n.rooms[ask.Room]
	switch {
	case r == nil && ask.Start == nil:
		if l := n.View.rooms[ask.Room]; l != nil && l.Lasting {
			return answer{Error: errMoving()}
		}
		return answer{Error: errNoRoom(ask.Room)}
	case !n.Leased():
		return answer{Error: hubapi.Unavailable.Errorf("the room's server has lost touch with the cluster's NATS; try again shortly")}
	case r != nil && ask.Make && isCode(ask.Room):
		return answer{Error: errMoving()}
	case r == nil:
		if _, known := n.config.Kinds[ask.Start.Kind]; !known || n.draining || len(n.rooms) >= n.config.MaxRooms {
			return answer{Error: hubapi.Unavailable.Errorf("the server takes no such room now; try again shortly")}
		}
		ask.Start.ID = ask.Room
		r = n.open(*ask.Start, ask.Make)
	}
	r.taken.Wait(t)
	if r.failure != nil {
		return answer{Error: r.failure}
	}
	a := answer{Addr: n.config.Addr(), Revision: r.claim.revision}
	a.Ticket, a.Error = r.reserve(ask)
	a.Entry = r.current()
	a.Entry.Locked = a.Entry.Locked || r.closing
	return a
}
