package systems

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/transport"
)

// Join is the game's join payload.
type Join struct {
	Type *schema.Type
	// Value is what the local player sends.
	Value unsafe.Pointer
	Check func(*Peer) error
}

// RegisterJoin sets the type of the join payload.
func (c *Core) RegisterJoin(t *schema.Type) *Join {
	join := &Join{Type: t, Value: t.New()}
	switch {
	case c.join != nil:
		c.Refuse(fmt.Errorf("aether: %s and %s are both join payloads; put them in one struct", c.join.Type.Name, t.Name))
	case t.HasRefs:
		c.Refuse(fmt.Errorf("aether: %s: a joining client has no entities to name; remove the ecs.Entity field", t.Name))
	case c.Open(t.Name):
		c.join = join
	}
	return join
}

func (c *Core) joinPayload() (schema.Payload, error) {
	if c.join == nil {
		return schema.Payload{}, nil
	}
	payload, err := c.encoder.Value(c.join.Type, c.join.Value, 0)
	if err == nil && len(payload.Data) > MaxJoinBytes {
		err = fmt.Errorf("it takes %d bytes, and the limit is %d; send the rest as a message", len(payload.Data), MaxJoinBytes)
	}
	if err != nil {
		return payload, fmt.Errorf("aether: %s: %w", c.join.Type.Name, err)
	}
	return payload, nil
}

// greeting is a connection that has passed the handshake and not yet said hello.
type greeting struct {
	conn  transport.Conn
	since time.Duration
}

// maxAccepts bounds the connections that one frame takes from a listener.
const maxAccepts = 64

func (s *Server) accept() {
	now := s.App.Now()
	for _, listener := range s.listeners {
		for range maxAccepts {
			conn := listener.Accept(now)
			if conn == nil {
				break
			}
			if len(s.greeting) >= s.Listen.MaxPending {
				conn.Close(transport.Reason{Cause: transport.CauseFull, Text: "too many clients are joining; try again shortly"})
				continue
			}
			s.greeting = append(s.greeting, greeting{conn, now})
		}
	}
	// The game's callbacks may shut the server down meanwhile.
	waiting := s.greeting
	s.greeting = nil
	s.greeting = slices.DeleteFunc(waiting, s.greet)
}

// greet reports whether the connection is done with greeting.
func (s *Server) greet(g greeting) bool {
	if g.conn.Poll(s.App.Now()) == transport.Disconnected {
		return true
	}
	payload, _, ok := g.conn.Receive()
	var hello Hello
	refusal := violation("the first message was not a hello")
	switch {
	case s.closed:
		refusal = transport.Reason{Cause: transport.CauseShutdown}
	case !ok && s.App.Now()-g.since < s.Listen.HandshakeTimeout:
		return false
	case !ok:
		refusal = transport.Reason{Cause: transport.CauseTimeout, Text: "no hello came after the handshake"}
	case hello.Parse(payload):
		refusal = s.admit(g.conn, &hello)
	}
	if refusal.Cause != transport.CauseNone {
		s.Logger.Info("aether: refused a client", "client", g.conn.Info().Client, "reason", refusal.Error())
		g.conn.Close(refusal)
	}
	return true
}

func rejection(text string) transport.Reason {
	return transport.Reason{Cause: transport.CauseRejected, Text: text}
}

func (s *Server) admit(conn transport.Conn, hello *Hello) transport.Reason {
	id := conn.Info().Client
	old := s.byID[id]
	proven := old != nil && !old.IsHost() && subtle.ConstantTimeCompare(old.secret[:], hello.Secret[:]) == 1
	switch {
	case hello.Hash != s.Hash():
		_ = conn.Send(transport.ReliableOrdered, (&Welcome{Manifest: s.manifest.lines}).Write(&s.out))
		return transport.Reason{Cause: transport.CauseVersion, Text: "the schemas differ; the client's error names where"}
	case id == 0:
		return rejection("client ID zero is the server's; choose another")
	case hello.Resume:
		if !proven || old.ending != nil || s.ReconnectTimeout < 0 {
			return rejection("there is no such session to resume; join again")
		}
		old.resume(conn)
		return transport.Reason{}
	case old != nil && old.ending == nil && !proven && (s.Listen.Authenticate == nil || old.IsHost()):
		return rejection("that client ID is in use; choose another")
	case old == nil && len(s.Peers) >= s.MaxClients:
		return transport.Reason{Cause: transport.CauseFull, Text: fmt.Sprintf("the server has its %d players", s.MaxClients)}
	}
	p := s.newPeer(id)
	p.Info = conn.Info()
	if old == nil && !p.takePlace() {
		return transport.Reason{Cause: transport.CauseFull, Text: "too many players come from this address; try again when one has left"}
	}
	if refusal := p.vet(hello.Join); refusal.Cause != transport.CauseNone {
		// The game's check may have sent it messages, or kept its handle.
		p.End(refusal)
		p.outbox.abandon(p)
		p.leavePlace()
		return refusal
	}
	if old != nil {
		p.leavePlace, old.leavePlace = old.leavePlace, p.leavePlace
		// The secret or the authenticator has vouched for the ID, so this is the same player, starting afresh.
		old.End(transport.Reason{Cause: transport.CauseReplaced, Text: "the player joined from elsewhere"})
		s.dismiss()
	}
	_, _ = rand.Read(p.secret[:]) // it cannot fail
	p.welcome(conn)
	p.enter()
	return transport.Reason{}
}

// takePlace counts a player against MaxPerAddress. A transport counts connections, which one who is away does not have.
func (p *Peer) takePlace() bool {
	pass, err := p.Server.places.Enter(p.Info.RemoteAddr)
	if err == nil {
		pass.Settle()
		p.leavePlace = pass.Leave
	}
	return err == nil
}

// admitHost joins the local player by the same steps as a remote one.
func (s *Server) admitHost() {
	s.Host = s.newPeer(s.Dial.Client)
	s.Host.Info = transport.Info{Client: s.Dial.Client, Transport: "host"}
	s.setState(transport.Connecting, transport.Reason{})
	s.setState(transport.Handshaking, transport.Reason{})
	payload, err := s.joinPayload()
	if err != nil {
		s.App.Stop(err)
		return
	}
	if refusal := s.Host.vet(payload); refusal.Cause != transport.CauseNone {
		s.Host.End(refusal)
		s.setState(transport.Disconnected, refusal)
		return
	}
	s.Host.enter()
	s.setState(transport.Connected, transport.Reason{})
}

// vet decodes the join payload, and asks the game.
func (p *Peer) vet(payload schema.Payload) transport.Reason {
	s := p.Server
	if s.join == nil {
		return transport.Reason{}
	}
	p.Joined = s.join.Type.New()
	if err := s.decoder.Value(s.join.Type, p.Joined, payload, 0); err != nil {
		return violation("the join payload is malformed")
	}
	if s.join.Check == nil {
		return transport.Reason{}
	}
	err := errors.New("the server failed to check the join")
	if p.notify(s.join.Type.Name, func() { err = s.join.Check(p) }); err != nil {
		return rejection(err.Error())
	}
	return transport.Reason{}
}

func (p *Peer) enter() {
	s := p.Server
	s.Peers, s.byID[p.ID] = append(s.Peers, p), p
	if p.load(); s.pause.on {
		p.tellPause()
	}
	p.emit("a join", s.Events.Join)
}

func (p *Peer) welcome(conn transport.Conn) {
	s := p.Server
	p.conn, p.Info = conn, conn.Info()
	welcome := Welcome{Secret: p.secret, Tick: s.App.Tick(), TickRate: s.App.TickRate(), Interval: s.interval,
		Server: s.ServerID, Window: max(s.ReconnectTimeout, 0)}
	p.write(transport.ReliableOrdered, welcome.Write(&s.out))
}

func (p *Peer) resume(conn transport.Conn) {
	if p.conn != nil {
		p.conn.Close(transport.Reason{Cause: transport.CauseReplaced})
		p.lose(transport.Reason{Cause: transport.CauseLost})
	}
	p.welcome(conn)
	p.View.Resume()
	p.channel.Resume()
	p.emit("a resume", p.Server.Events.Resume)
}

// lose holds the player's place if a new connection can carry on, and otherwise ends the session.
func (p *Peer) lose(reason transport.Reason) {
	p.conn, p.lost, p.lostAt = nil, reason, p.Server.App.Now()
	if !reason.Cause.Retryable() || p.Server.ReconnectTimeout < 0 {
		p.End(reason)
		return
	}
	// What has no receipt comes again.
	p.gate.clear()
	p.emit("a lost connection", p.Server.Events.Away)
}
