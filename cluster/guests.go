//go:build !js

package cluster

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster/internal/protocol"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/internal/hubapi"
	"github.com/aethernet-go/aether/record"
	"github.com/aethernet-go/aether/transport"
)

// joinWithin is how long a player whose record is loaded has to say hello.
const joinWithin = 10 * time.Second

// guest ties a seat to its connections, its client and its character.
type guest struct {
	seat   *protocol.Seat
	joinBy time.Duration
	conns  []*seatConn
	client *aether.Client
	// stored waits for the join.
	stored []byte
	entity ecs.Entity
	news
}

// news is what the protocol has yet to be told of a guest.
type news struct {
	// changed with no character erases the saved one.
	changed      bool
	character    *aether.StateFrame
	left, moving bool
	next         string
}

// guests are a room's players. It belongs to the room's goroutine.
type guests struct {
	room       string
	characters bool
	net        *aether.Plugin
	entrance   *entrance
	now        func() time.Duration
	count      *atomic.Int64
	store      func(*protocol.Seat, news)

	byID map[aether.ClientID]*guest
	// expected are those who may not have joined yet, oldest first.
	expected []*guest
	// fresh are those who were given a character in this frame.
	fresh  []*guest
	closed *transport.Reason
}

func newGuests(room string, characters bool, net *aether.Plugin, e *entrance, now func() time.Duration, count *atomic.Int64, store func(*protocol.Seat, news)) *guests {
	return &guests{room: room, characters: characters, net: net, entrance: e, now: now, count: count, store: store, byID: map[aether.ClientID]*guest{}}
}

func (gs *guests) of(client *aether.Client) *guest {
	if client != nil && gs.byID[client.ID()] != nil && gs.byID[client.ID()].client == client {
		return gs.byID[client.ID()]
	}
	return nil
}

func (gs *guests) at(seat *protocol.Seat) *guest {
	if g := gs.byID[seat.Player]; g != nil && g.seat == seat {
		return g
	}
	return nil
}

func (gs *guests) expect(seat *protocol.Seat, character []byte) {
	if gs.closed != nil {
		return
	}
	if old := gs.byID[seat.Player]; old != nil {
		gs.evict(old.seat, true) // its record was taken while this node was cut off
	}
	g := &guest{seat: seat, joinBy: gs.now() + joinWithin, stored: character, news: news{next: gs.room}}
	gs.byID[seat.Player], gs.expected = g, append(gs.expected, g)
}

func (gs *guests) connect(seat *protocol.Seat, conn transport.Conn) {
	g := gs.at(seat)
	switch {
	case gs.closed != nil:
		conn.Close(*gs.closed)
		return
	case g == nil:
		conn.Close(noSeat())
		return
	}
	g.conns = slices.DeleteFunc(g.conns, func(c *seatConn) bool { return c.Reason().Cause != transport.CauseNone })
	// A paused room takes none, while its players keep trying.
	if len(g.conns) >= maxSeatConnections || gs.entrance.waiting.Len() >= maxSeatConnections*len(gs.byID) {
		conn.Close(tooManyConnections())
		return
	}
	g.conns = append(g.conns, &seatConn{conn, &g.left})
	gs.entrance.waiting.Push(g.conns[len(g.conns)-1])
}

func noSeat() transport.Reason {
	return transport.Reason{Cause: transport.CauseRejected, Text: hubapi.NoSeat}
}

func (gs *guests) dropLate(now time.Duration) {
	for len(gs.expected) > 0 && (gs.expected[0].client != nil || gs.expected[0].left || gs.expected[0].joinBy < now) {
		if g := gs.expected[0]; g.client == nil && !g.left {
			gs.release(g, noSeat())
		}
		gs.expected[0], gs.expected = nil, gs.expected[1:]
	}
}

// evict sends a player away. The game hears of it in the next frame, which with now is not waited for.
func (gs *guests) evict(seat *protocol.Seat, now bool) {
	g, reason := gs.at(seat), transport.Reason{Cause: transport.CauseKicked, Text: "the player joined from elsewhere"}
	if g == nil {
		return
	}
	if g.client != nil {
		g.client.Kick(reason.Text)
	}
	if g.client == nil || now {
		gs.release(g, reason)
	}
}

func (gs *guests) join(client *aether.Client) {
	g := gs.byID[client.ID()]
	if g == nil || g.client != nil {
		client.Kick(hubapi.NoSeat)
		return
	}
	g.client = client
	gs.count.Add(1)
	if gs.characters && g.stored != nil {
		var err error
		if g.entity, err = record.LoadEntity(gs.net, g.stored, client.ID()); err != nil {
			gs.net.Logger().Error("aether: a character cannot be loaded, and is kept as it is", "client", client.ID(), "error", err)
			reason := transport.Reason{Cause: transport.CauseKicked, Text: "this server cannot load the player's character"}
			client.Kick(reason.Text)
			gs.release(g, reason)
		}
	}
	g.stored = nil
}

// export copies the character if it lives, and returns the copy.
func (gs *guests) export(g *guest) (*aether.StateFrame, error) {
	if g.entity.IsZero() || !gs.net.App().World().Alive(g.entity) {
		return nil, nil
	}
	frame, err := gs.net.ExportEntity(g.entity)
	if err != nil {
		gs.net.Logger().Error("aether: a character cannot be saved, and its last save stands", "client", g.seat.Player, "error", err)
		return nil, err
	}
	g.changed, g.character = true, frame
	return frame, nil
}

// saveAll returns the entities that belong to characters.
func (gs *guests) saveAll() map[aether.NetworkID]bool {
	members := map[aether.NetworkID]bool{}
	for _, g := range gs.byID {
		if frame := gs.save(g); frame != nil {
			for i := range frame.Entities {
				members[frame.Entities[i].ID] = true
			}
		}
	}
	return members
}

func (gs *guests) save(g *guest) *aether.StateFrame {
	frame, _ := gs.export(g) // it is logged
	if g.changed {
		gs.store(g.seat, news{changed: true, character: g.character})
		g.changed, g.character = false, nil
	}
	return frame
}

func (gs *guests) setCharacter(g *guest, e ecs.Entity) {
	if e != g.entity || e.IsZero() {
		g.entity, g.character, g.changed = e, nil, e.IsZero()
		gs.fresh = append(gs.fresh, g)
	}
}

// saveFresh does not wait for the interval, so that a crash cannot unmake a character.
func (gs *guests) saveFresh() {
	for _, g := range gs.fresh {
		if !g.left {
			gs.save(g)
		}
	}
	gs.fresh = nil
}

func (gs *guests) moveAll() {
	for _, g := range gs.byID {
		g.moving = true
	}
}

// beforeLeave saves a character that the game's own OnLeave might despawn.
func (gs *guests) beforeLeave(client *aether.Client, _ aether.Reason) {
	if g := gs.of(client); g != nil {
		_, _ = gs.export(g) // it is logged
	}
}

func (gs *guests) afterLeave(client *aether.Client, reason aether.Reason) {
	g := gs.of(client)
	if g == nil {
		return
	}
	// One who chose to go, and has nothing to come back for, leaves no record behind.
	if !g.moving && (reason.Cause == transport.CauseKicked || reason.Cause == transport.CauseLeft && g.entity.IsZero()) {
		g.next = ""
	}
	gs.release(g, reason)
}

// release saves the character for the last time, and marks all of it to go with the player, so that it is never in two places.
func (gs *guests) release(g *guest, reason transport.Reason) {
	if frame, _ := gs.export(g); frame != nil {
		for i := range frame.Entities {
			aether.Set(gs.net, gs.net.Entity(frame.Entities[i].ID), components.NetworkOwner{Client: g.seat.Player})
		}
	}
	gs.forget(g, reason)
	gs.store(g.seat, g.news)
}

func (gs *guests) forget(g *guest, reason transport.Reason) {
	for _, c := range g.conns {
		c.Close(reason)
	}
	if g.client != nil {
		gs.count.Add(-1)
	}
	g.left = true
	delete(gs.byID, g.seat.Player)
}

// close hangs up on those who are left, and saves nothing.
func (gs *guests) close(reason transport.Reason) {
	for _, g := range gs.byID {
		gs.forget(g, reason)
	}
	gs.closed = &reason
}
