package server

import (
	"cmp"
	"slices"
	"time"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/replication/ledger"
	"github.com/aethernet-go/aether/replication/session"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/capture"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/transport"
)

// Zone is what a server needs of the zone that it is.
type Zone interface {
	// ID and Entity are those of the world, and take in the entities that are out of reach.
	ID(world.Entity) netid.ID
	Entity(netid.ID) world.Entity
	// Admits reports whether a player may start a session here.
	Admits(netid.ClientID) bool
	// Recovering reports whether players who were here before a crash may yet be handed over again.
	Recovering() bool
	// Seeks reports whether a session that is not here may yet be found in another zone.
	Seeks(netid.ClientID, wire.Secret) bool
	// Evicts has another zone end a player's session, and reports whether to wait for that.
	Evicts(netid.ClientID) bool
	// Behind reports whether an entity is a ghost that may have died by a tick, unknown to this zone.
	Behind(netid.ID, netid.Tick) bool
	// Relay passes on a message for a player who has moved to another zone.
	Relay(to *Player, message []byte) error
}

// travel is what a player has in a world of zones.
type travel struct {
	// visiting says that another zone plays the session, and moved that one has. An adrift one is from a checkpoint, and has no client.
	visiting, moved, adrift bool
	// Stranded says that the player is too far outside the zone, or ahead of its ghosts, for it to have all that is in view.
	Stranded bool
	// briefed says that the client has started afresh, and has yet to be told which zone it is in.
	briefed bool
	// early says that a visitor is not about to arrive, and so looks from nowhere.
	early bool
	// PlanAt is when its zone must next find where it is.
	PlanAt    netid.Tick
	visitedAt time.Duration
	// A client that comes back ends its visits. Until staysUntil, other zones may not have noticed.
	staysUntil time.Duration
	// revoked says that a visitor's rules are out of date.
	revoked bool
	// arrival is passed once the client has every entity as of homeFrom or later.
	arrival ledger.Barrier
	behind  bool
	// homeFrom is the first tick since the session last came here.
	homeFrom netid.Tick
	// rules outlast an entity's stay within reach. Edits counts the changes to them, and to the rooms and viewpoints.
	rules   map[netid.ID]border.Rule
	lapsed  []lapsedRule
	Edits   int
	wrapped []byte
	// had are the bulletins that the player got in other zones.
	had issues
	// A standIn only names a player of another zone. Until overhearUntil a visitor may not know that it is one.
	standIn       bool
	overhearUntil time.Duration
}

// JoinZone makes a server that has issued no ID yet a zone. It returns the parts that the zone reads.
func (s *Server) JoinZone(z Zone, prefix uint16, generation uint32) (*store.Store, *interest.Scene, *capture.Capture) {
	s.zone, s.door.holds = z, func(conn transport.Conn, hello *wire.Hello) bool {
		return s.holds(conn, hello) || s.evicts(conn, hello)
	}
	s.store.Issue(prefix, generation)
	return s.store, s.scene, s.capture
}

// evicts reports whether a join must wait for the end of the player's session in another zone.
func (s *Server) evicts(conn transport.Conn, hello *wire.Hello) bool {
	id := conn.Info().Client
	return (hello.Intent == wire.Replace || hello.Intent == wire.Return) && s.zone.Admits(id) && s.zone.Evicts(id)
}

// Adopt gives an entity that replicates an ID which another server issued. It reports false if a living entity has that here.
// Call it outside the plugin's own systems.
func (s *Server) Adopt(e world.Entity, id netid.ID) bool {
	if s.world.NoticeReset(); !s.capture.Adopt(e, id) {
		return false
	}
	for _, p := range s.roster.viewers() {
		if rule, ok := p.rules[id]; ok {
			p.applyRule(rule)
		}
	}
	return true
}

// Briefed reports, once, that the client has started afresh.
func (p *Player) Briefed() bool {
	briefed := p.briefed
	p.briefed = false
	return briefed
}

// Emit calls the game's callbacks about the player.
func (p *Player) Emit(what string, callbacks []func(*Player)) { p.emit(what, callbacks) }

// Replace ends a session now, for a later one of the same player that has come with its entities. So what the player owns stays.
func (s *Server) Replace(p *Player) {
	p.End(transport.Reason{Cause: transport.CauseReplaced, Text: "the player joined from elsewhere"})
	gone := s.dismiss()
	delete(gone, p.ID)
	s.release(gone)
}

// TellPass tells the client of a zone.
func (p *Player) TellPass(pass wire.Pass) {
	var w bitio.Writer
	pass.Write(&w)
	p.post(transport.ReliableOrdered, wire.CodePass, w.Bytes(), nil)
}

// MayDepart reports whether all of a session can move now.
func (s *Server) MayDepart(p *Player) bool {
	return p.ending == nil && p.streaming() && s.world.App.Now() >= p.staysUntil && !p.writer.Busy() && !s.inputs.Pressed(p.ID)
}

// Depart makes a player a visitor, at the end of a frame, and returns the session, or nil if no other server can go on with it.
func (s *Server) Depart(p *Player) []byte {
	whole := p.ready && !p.writer.Busy()
	p.session.Flush()
	var w bitio.Writer
	p.writeBuild(&w)
	w.Bool(p.session.Conn == nil)
	p.session.Channel.Write(&w)
	w.Sized(p.inputs.Buffer.Taken(s.world.App.Tick()))
	if last := p.inputs.Buffer.Peek(p.inputs.Tick); w.Bool(last != nil && len(last.Data) > 0) {
		w.Sized(uint64(last.Tick))
		w.Block(last.Data)
	}
	w.Sized(uint64(len(p.outbox.waiting)))
	p.outbox.sift(func(m held) bool {
		writeMessage(&w, m)
		return p.unpin(m.payload.Refs)
	})
	s.bulletins.write(&w, p)
	p.session.Channel.Abandon(p.View.Unpin)
	p.session.Channel, p.writes, p.outbox = session.Channel{}, writes{epoch: p.writes.epoch}, outbox{}
	p.limiter.Clear()
	p.overhearUntil = s.world.App.Now() + overhearFor
	s.inputs.Forget(p.ID)
	if p.place != nil {
		p.place.Leave()
		p.place = nil
	}
	s.roster.all = without(s.roster.all, p)
	delete(s.roster.byID, p.ID)
	if s.roster.addVisitor(p); !whole {
		return nil
	}
	return w.Bytes()
}

// Arrive makes a visitor a player, before a tick. The session is what Depart returned at the tick left. With none the player is adrift.
// The game hears of it through some callbacks, and then of a connection that has come or gone on the way.
func (s *Server) Arrive(p *Player, session []byte, left netid.Tick, callbacks []func(*Player)) {
	app := s.world.App
	var in bitio.Reader
	in.Reset(session)
	s.roster.removeVisitor(p)
	s.roster.add(p)
	p.moved, p.synced, p.lostAt, p.homeFrom = true, false, app.Now(), app.Tick()
	p.arrival, p.behind = ledger.Barrier{}, len(session) > 0 && p.session.Conn != nil
	p.lost = transport.Reason{Cause: transport.CauseLost, Text: "the player has not come back to this zone"}
	if p.adrift = len(session) == 0 || !p.readBuild(&in); p.adrift {
		if p.session.Conn != nil {
			p.session.Conn.Close(transport.Reason{Cause: transport.CauseLost, Text: wire.Adrift})
		}
		p.session.Conn, p.ready = nil, false
		p.emit("an arrival", callbacks)
		return
	}
	wasAway := in.Bool()
	p.ready, p.inputs.Tick = true, 0
	p.session.Channel.Read(&in)
	p.inputs.Buffer.TakeOver(left, in.Sized(), app.Tick()-1)
	if in.Bool() {
		p.decoding()
		s.inputs.Prime(&p.inputs, &wire.InputFrame{Tick: netid.Tick(in.Sized()), Data: in.Block(nil, schema.MaxBytes)})
	}
	for range in.Count(len(session), 8) {
		p.readMessage(&in)
	}
	p.tellHome()
	s.bulletins.catchUp(&in, p)
	p.emit("an arrival", callbacks)
	if away := p.session.Conn == nil; away && !wasAway {
		p.emit("a lost connection", s.events.Away)
	} else if wasAway && !away {
		p.emit("a resume", s.events.Resume)
	}
}

// writeBuild lets another server convert messages for the client before it has heard from it.
func (p *Player) writeBuild(w *bitio.Writer) {
	w.Sized(p.hash)
	w.Sized(p.version)
	if w.Bool(p.foreign != nil) {
		w.Block([]byte(p.foreign.description))
	}
}

// readBuild reports whether this server can talk to the client as the last one did.
func (p *Player) readBuild(in *bitio.Reader) bool {
	b, description := build{hash: in.Sized(), version: in.Sized()}, []byte(nil)
	if in.Bool() {
		description = in.Block(nil, wire.MaxSchemaBytes)
	}
	if in.Failed() || p.session.Conn != nil {
		return !in.Failed()
	}
	if b.hash != p.env.world.Types.Manifest.Hash {
		if b.foreign, _ = p.env.schemas.acquire(p.env, description, ""); b.foreign == nil {
			return false
		}
	}
	p.adopt(b)
	return true
}

// catchUp follows a send.
func (p *Player) catchUp() {
	if p.behind && p.streaming() {
		p.arrival.Tick = cmp.Or(p.arrival.Tick, p.env.store.Tick())
		p.behind = !p.ledger.Passed(&p.arrival)
	}
}

// tellHome goes ahead of the session's messages on a connection.
func (p *Player) tellHome() {
	if p.moved && !p.visiting {
		p.session.Write(transport.ReliableOrdered, wire.WriteHome(p.homeFrom))
	}
}

// Release is what follows a leave, for a player who has left from another zone.
func (s *Server) Release(id netid.ClientID) { s.release(map[netid.ClientID]bool{id: true}) }

// Abandon hangs up on everyone, and tells the game of no leave, since the sessions go on wherever the zone starts next.
func (s *Server) Abandon() {
	reason := transport.Reason{Cause: transport.CauseLost, Text: "the zone has stopped, and will start again"}
	for _, p := range slices.Clone(s.roster.viewers()) {
		p.End(reason)
		p.hangUp()
	}
	s.door.close(reason)
	s.roster.takeEnded()
}
