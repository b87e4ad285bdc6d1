package server

import (
	"crypto/subtle"
	"slices"
	"time"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/message"
	"github.com/aethernet-go/aether/transport"
)

// A visitor is a player whose session another zone plays. It is sent snapshots and its inputs are collected, and the game knows nothing of it.

// warmUp is how long a visitor gets snapshots before it has enough to draw from, and fresh how lately it must have been heard.
// After gone it counts as not connected.
const warmUp, fresh, gone = 300 * time.Millisecond, 250 * time.Millisecond, time.Second

// earlyEvery is the ticks between two snapshots for a visitor who is early.
const earlyEvery = 4

// viewers lists the players, and after them the visitors.
func (r *roster) viewers() []*Player {
	if len(r.visitors) == 0 {
		return r.all
	}
	r.both = append(append(r.both[:0], r.all...), r.visitors...)
	return r.both
}

func (r *roster) visitor(id netid.ClientID) *Player { return r.visitorByID[id] }

func (r *roster) addVisitor(p *Player) {
	if r.visitorByID == nil {
		r.visitorByID = map[netid.ClientID]*Player{}
	}
	p.visiting, r.visitors, r.visitorByID[p.ID] = true, append(r.visitors, p), p
}

func (r *roster) removeVisitor(p *Player) {
	p.visiting, r.visitors = false, without(r.visitors, p)
	delete(r.visitorByID, p.ID)
}

// without makes a copy, since the game may be ranging over the old list.
func without(players []*Player, p *Player) []*Player {
	return slices.DeleteFunc(slices.Clone(players), func(other *Player) bool { return other == p })
}

// Viewer returns the player or the visitor who has an ID, or nil.
func (s *Server) Viewer(id netid.ClientID) *Player {
	if p := s.roster.byID[id]; p != nil {
		return p
	}
	return s.roster.visitor(id)
}

// Visitors lists the visitors. A later change makes a new list.
func (s *Server) Visitors() []*Player { return s.roster.visitors }

// visitorsPerSeat bounds the visitors, by MaxClients. A zone usually has as many neighbours.
const visitorsPerSeat = 8

// MayExpect reports whether there is room for another visitor.
func (s *Server) MayExpect() bool {
	return len(s.roster.visitors)/visitorsPerSeat < s.config.MaxClients
}

// Expect returns the visitor for a session, which it makes if it must, and gives it the rules that the session has.
func (s *Server) Expect(from *border.Player) *Player {
	p := s.roster.visitor(from.ID)
	if p != nil && (p.secret != from.Secret || p.ending != nil) {
		s.Dismiss(p)
		p = nil
	}
	if p == nil {
		p = newPlayer(s.env, transport.Info{Client: from.ID})
		p.secret, p.level, p.hash = from.Secret, s.levels, s.world.Types.Manifest.Hash
		if join := s.world.Types.Join; join != nil {
			p.Joined = join.New()
		}
		s.roster.addVisitor(p)
	}
	p.revoked = false
	p.takeRules(from)
	return p
}

// Revoke sends a visitor nothing more until it is expected again. Its handle still passes messages on.
func (s *Server) Revoke(id netid.ClientID) {
	if p := s.roster.visitor(id); p != nil {
		p.displace(transport.CauseLost)
		p.revoked = true
	}
}

// Dismiss ends a visit.
func (s *Server) Dismiss(p *Player) {
	// A client that took this for its home tries again, and is found its session.
	p.End(transport.Reason{Cause: transport.CauseLost, Text: "this zone no longer expects the player"})
	p.hangUp()
	p.release()
	s.roster.removeVisitor(p)
}

// SetEarly says whether a visitor is far from arriving. Until it is not, its snapshots have nothing of its surroundings.
func (p *Player) SetEarly(early bool) {
	if p.early && !early {
		p.visitedAt = p.env.world.App.Now()
		p.ledger.Resync()
	}
	p.early = early
}

// sitsOut reports whether a send passes a visitor over. One who is early needs only to hear which of its inputs have come.
func (p *Player) sitsOut() bool {
	return p.early && (p.env.store.Sends()+uint32(p.ID))%uint32(max(earlyEvery/p.env.store.Interval, 1)) != 0
}

// Early returns what SetEarly last said.
func (p *Player) Early() bool { return p.early }

// Follows reports whether a visitor's client is connected, and whether it could go on here with no gap.
func (p *Player) Follows() (connected, ready bool) {
	now, w := p.env.world.App.Now(), p.env.world
	connected = p.session.Conn != nil && p.ending == nil && now-p.heardAt < gone
	// A large entity cannot be sent to a visitor, and is not waited for.
	return connected, connected && !p.early && (p.ledger.Synced() || p.writer.Waits() || now-p.visitedAt > 10*warmUp) && now-p.visitedAt >= warmUp && now-p.heardAt < fresh &&
		(!w.Types.Leads() || p.inputs.Buffer.Lead(w.App.Tick()) != wire.NoInput)
}

func (p *Player) provenBy(secret wire.Secret) bool {
	return p != nil && p.ending == nil && !p.IsHost() && subtle.ConstantTimeCompare(p.secret[:], secret[:]) == 1
}

// Lost reports whether a secret is the player's, and its client is not heard here.
func (p *Player) Lost(secret wire.Secret) bool {
	connected, _ := p.Follows()
	return !connected && p.provenBy(secret)
}

// holds reports whether a hello must wait for its session, which may be on its way to this zone.
func (s *Server) holds(conn transport.Conn, hello *wire.Hello) bool {
	if hello.Intent == wire.Visit {
		return false
	}
	id := conn.Info().Client
	return s.zone.Recovering() ||
		hello.Intent != wire.Replace && hello.Secret != (wire.Secret{}) && !s.roster.byID[id].provenBy(hello.Secret) && s.zone.Seeks(id, hello.Secret)
}

// admitTraveller answers a hello that only a zone can. It reports false for any other.
func (s *Server) admitTraveller(conn transport.Conn, hello *wire.Hello) (refusal transport.Reason, answered bool) {
	p, intent := s.Viewer(conn.Info().Client), hello.Intent
	knows, resumes := p.provenBy(hello.Secret), intent == wire.Resume || intent == wire.Follow
	if knows && !p.visiting && intent != wire.Visit {
		p.staysUntil = s.world.App.Now() + warmUp + fresh
	}
	switch {
	case s.zone == nil:
		return message.Rejection("this server is no zone; join again"), intent == wire.Visit || intent == wire.Follow
	case knows && p.visiting && resumes:
		return transport.Reason{Cause: transport.CauseFull, Text: "another zone plays the session; try again shortly"}, true
	case knows && p.adrift && resumes:
		return message.Rejection(wire.Adrift), true
	case knows && !p.adrift && !p.revoked && (intent == wire.Visit || intent == wire.Follow):
		return s.visit(p, conn, hello), true
	case intent == wire.Visit, resumes && !knows, (!knows || p.visiting || intent == wire.Replace) && !s.zone.Admits(conn.Info().Client):
		return message.Rejection("this zone has no such session; join again"), true
	case knows && p.adrift:
		hello.Intent = wire.Return
		refusal = s.resume(p, conn, hello)
		p.adrift = refusal.Cause != transport.CauseNone
		return refusal, true
	}
	return refusal, false
}

// visit starts a client's snapshots afresh on a connection. The session may have moved here while that was being made.
func (s *Server) visit(p *Player, conn transport.Conn, hello *wire.Hello) transport.Reason {
	b, refusal := s.identifyBuild(conn, hello)
	if refusal.Cause != transport.CauseNone {
		return refusal
	}
	p.adopt(b)
	p.displace(transport.CauseLost)
	p.link.Restart()
	p.ledger.Reset()
	p.View.Reset()
	p.writer.Reset()
	p.inputs.Buffer.Reopen()
	p.behind = false
	p.ready, p.synced, p.briefed, p.visitedAt = p.ready || p.visiting, false, hello.Intent == wire.Follow, s.world.App.Now()
	p.welcome(conn)
	p.session.Channel.Resume()
	p.emit("a resume", s.events.Resume)
	return refusal
}

// aside is the outlet of a visitor, whose snapshots say that they do not come from its home.
type aside struct{ *Player }

func (a aside) Datagram(payload []byte) {
	a.wrapped = append(append(a.wrapped[:0], byte(wire.KindAside)), payload...)
	a.session.Write(transport.Unreliable, a.wrapped)
}

func (aside) Piece([]byte, bool) bool { return false }
