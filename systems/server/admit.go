package server

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/message"
	"github.com/aethernet-go/aether/transport"
)

// admit answers a hello. It returns the reason to refuse it, or the zero reason.
func (s *Server) admit(conn transport.Conn, hello wire.Hello) (refusal transport.Reason) {
	id := conn.Info().Client
	old := s.roster.byID[id]
	held := old != nil && old.ending == nil
	proven := held && !old.IsHost() && subtle.ConstantTimeCompare(old.secret[:], hello.Secret[:]) == 1
	if refusal = s.checkBuild(conn, &hello); refusal.Cause != transport.CauseNone {
		return refusal
	}
	if refusal, answered := s.admitTraveller(conn, &hello); answered {
		return refusal
	}
	switch {
	case id == 0:
		return message.Rejection("client ID zero is the server's; choose another")
	case hello.Intent == wire.Resume && (!proven || hello.Hash != old.hash || s.config.ReconnectTimeout < 0):
		return message.Rejection("there is no such session to resume; join again")
	case hello.Intent != wire.Replace && proven && s.config.ReconnectTimeout >= 0:
		return s.resume(old, conn, &hello)
	case held && !proven && (s.config.Listen.Authenticate == nil && s.zone == nil || old.IsHost()):
		if hello.Intent == wire.Return && hello.Secret != (wire.Secret{}) {
			return message.Rejection("Config.Secret is not that of the session, and " + old.inUse())
		}
		return message.Rejection(old.inUse())
	case old == nil && len(s.roster.all) >= s.config.MaxClients:
		return transport.Reason{Cause: transport.CauseFull, Text: fmt.Sprintf("the server has its %d players", s.config.MaxClients)}
	}
	return s.join(conn, &hello, old)
}

// inUse says why, and for how long, the player's ID cannot be had.
func (p *Player) inUse() string {
	if p.IsHost() {
		return "that client ID is in use; choose another"
	}
	config, now := p.env.config, p.env.world.App.Now()
	left := p.lostAt + config.ReconnectTimeout - now
	if p.session.Conn != nil {
		left = p.heardAt + config.Listen.IdleTimeout - now
		if left < 0 {
			left = config.Listen.IdleTimeout // the game is suspended, and its transport still answers
		}
		left += max(config.ReconnectTimeout, 0)
	}
	return fmt.Sprintf("that client ID is in use: its place is held in case the player is heard again, for up to %.0f s more; "+
		"wait, choose another ID, or set Config.Secret to that session's secret", math.Ceil(max(left, time.Second).Seconds()))
}

// join starts a session, in the place of old if that is not nil.
func (s *Server) join(conn transport.Conn, hello *wire.Hello, old *Player) transport.Reason {
	b, refusal := s.identifyBuild(conn, hello)
	if refusal.Cause != transport.CauseNone {
		return refusal
	}
	p := newPlayer(s.env, conn.Info())
	p.adopt(b)
	if old == nil && !s.roster.reserve(p) {
		p.release()
		return transport.Reason{Cause: transport.CauseFull, Text: "too many players come from this address; try again when one has left"}
	}
	if refusal = p.vet(hello.Join); refusal.Cause != transport.CauseNone {
		// The game's check may have sent it messages, or kept its handle.
		p.End(refusal)
		p.release()
		return refusal
	}
	if old != nil {
		p.place, old.place = old.place, nil
		// The secret or the authenticator has vouched for the ID, so this is the same player, starting afresh.
		old.End(transport.Reason{Cause: transport.CauseReplaced, Text: "the player joined from elsewhere"})
		s.release(s.dismiss())
	}
	_, _ = rand.Read(p.secret[:]) // it cannot fail
	p.welcome(conn)
	s.enter(p)
	return refusal
}

// admitHost joins the local player by the same steps as a remote one.
func (s *Server) admitHost() {
	h := s.host
	p := newPlayer(s.env, transport.Info{Client: h.local.ID, Transport: "host"})
	h.player, p.local, p.version = p, &h.ear, s.config.Version
	h.local.SetState(transport.Connecting, transport.Reason{})
	h.local.SetState(transport.Handshaking, transport.Reason{})
	payload, err := h.local.JoinPayload()
	if err != nil {
		s.world.App.Stop(err)
		return
	}
	if refusal := p.vet(payload); refusal.Cause != transport.CauseNone {
		p.End(refusal)
		h.leave()
		return
	}
	s.enter(p)
	h.local.SetState(transport.Connected, transport.Reason{})
}

// vet decodes the join payload, and asks the game.
func (p *Player) vet(payload schema.Payload) (refusal transport.Reason) {
	t, check := p.env.world.Types.Join, p.env.events.Check
	if t == nil {
		return refusal
	}
	p.Joined = t.New()
	if p.foreign.decodeJoin(p.env.codec, t, p.Joined, payload) != nil {
		return message.Violation("the join payload is malformed")
	}
	if check == nil {
		return refusal
	}
	err := errors.New("the server failed to check the join")
	p.notify(t.Name, func() { err = check(p) })
	if err != nil {
		return message.Rejection(err.Error())
	}
	return refusal
}

func (s *Server) enter(p *Player) {
	s.roster.add(p)
	s.brief(p)
	p.emit("a join", s.events.Join)
}

// brief tells a client that knows nothing of the match how it stands.
func (s *Server) brief(p *Player) {
	p.load(s.match.Level, s.levels)
	p.briefed = true
	if s.match.Paused {
		p.tellPause(s.match)
	}
}

// resume moves a session to a new connection. A client that returns is a new process, perhaps of another build, that has only the secret.
func (s *Server) resume(p *Player, conn transport.Conn, hello *wire.Hello) (refusal transport.Reason) {
	afresh := hello.Intent == wire.Return
	if afresh {
		b, refusal := s.identifyBuild(conn, hello)
		if refusal.Cause != transport.CauseNone {
			return refusal
		}
		p.adopt(b)
	}
	if p.inherited {
		p.displace(transport.CauseLost) // the client may have taken a summons while this hello was on its way
	}
	p.displace(transport.CauseReplaced)
	p.ledger.Settle()
	p.ledger.Interrupt()
	p.link.Restart()
	p.moved = p.moved && !afresh
	p.welcome(conn)
	if afresh {
		p.forgetClient()
		s.inputs.Forget(p.ID)
		s.brief(p)
	} else {
		p.ready = p.ready || p.presumed
		p.session.Channel.Resume()
	}
	p.emit("a resume", s.events.Resume)
	return refusal
}

// displace ends the connection that a new one replaces, if there is one. The session stays.
func (p *Player) displace(cause transport.Cause) {
	if p.session.Conn != nil {
		p.session.Conn.Close(transport.Reason{Cause: cause})
		p.lose(transport.Reason{Cause: transport.CauseLost})
	}
}

func (p *Player) welcome(conn transport.Conn) {
	e, app := p.env, p.env.world.App
	p.session.Conn, p.Info, p.heardAt, p.beatAt = conn, conn.Info(), app.Now(), app.Now()
	welcome := wire.Welcome{Secret: p.secret, Tick: app.Tick(), TickRate: app.TickRate(), Interval: e.interval(),
		Server: e.config.ID, Window: max(e.config.ReconnectTimeout, 0), Term: uint32(e.config.Term)}
	p.session.Write(transport.ReliableOrdered, welcome.Write(new(bitio.Writer)))
	p.tellHome()
}
