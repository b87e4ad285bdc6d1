package server

import (
	"crypto/subtle"
	"fmt"
	"math"
	"time"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/handover"
	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/replication/link"
	"github.com/aethernet-go/aether/replication/session"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/transport"
)

// heritage is what a player has who came from an earlier host.
type heritage struct {
	past session.Past
	// inherited lasts until the client has this server's state. wasReady says that the game has heard OnReady for this level.
	inherited, wasReady bool
	// presumed says that it is taken to be ready, though the client has yet to say so on its connection.
	// If that connection ends, the client may have turned it down, so state is withheld until it does.
	presumed, withheld bool
}

// Conn returns the player's connection, or nil.
func (p *Player) Conn() transport.Conn { return p.session.Conn }

// Silence returns for how long nothing has come from the client.
func (p *Player) Silence() time.Duration { return p.env.world.App.Now() - p.heardAt }

// Note sends a payload of wire.KindHandover at once, and reports whether the connection took it.
func (p *Player) Note(payload []byte) bool {
	taken := p.session.Write(transport.ReliableOrdered, payload)
	if taken {
		p.session.Conn.Flush()
	}
	return taken
}

// Stays reports whether another host could go on with the session. It could not convert another schema's messages.
func (p *Player) Stays() bool { return p.ending == nil && !p.IsHost() && p.foreign == nil }

// Listeners lists the server's listeners.
func (s *Server) Listeners() []transport.Listener { return s.door.listeners }

// Closed reports whether the server has shut down.
func (s *Server) Closed() bool { return s.door.closed }

// Desert hangs up on the players who stay, in such a way that they look for another host.
func (s *Server) Desert(text string) {
	for _, p := range s.roster.all {
		if p.Stays() && p.session.Conn != nil {
			p.session.Conn.Close(transport.Reason{Cause: transport.CauseLost, Text: text})
			p.session.Conn = nil
		}
	}
}

// Bequeath returns all of a copy but the entities, between frames. The player with the ID leaver does not stay.
func (s *Server) Bequeath(leaver netid.ClientID) (match handover.Match, sessions handover.Records) {
	app := s.world.App
	match = handover.Match{Term: s.config.Term, Tick: app.Tick(), TickRate: app.TickRate(), Server: s.config.ID,
		Level: s.match.Level, Levels: s.levels, Paused: s.match.Paused, Instances: s.scene.Instances()}
	sessions = handover.Records{}
	for _, p := range s.roster.all {
		var w bitio.Writer
		seat := handover.Seat{ID: p.ID, Secret: p.secret, Stays: p.Stays() && p.ID != leaver}
		p.writeIdentity(&w)
		p.writeValues(&w)
		p.writeView(&w)
		if seat.Stays {
			p.writeTraffic(&w)
		}
		match.Seats, sessions[uint64(p.ID)] = append(match.Seats, seat), w.Bytes()
	}
	return match, sessions
}

// Inherit takes on a copy's players, once its entities are in the world. They are all away. The game hears of no join, but of each leave.
// Unless the copy is the old host's final one, the messages that waited there are dropped, since it may have sent them since.
func (s *Server) Inherit(from *handover.Copy, final bool) error {
	s.levels, s.match.Until = from.Levels, s.world.App.Tick()
	for _, room := range s.scene.Instances() {
		s.scene.SetInstance(room, false)
	}
	for _, room := range from.Instances {
		if err := s.SetInstance(room, true); err != nil {
			return err
		}
	}
	// The rules are read now, since they must go on hiding what an entity leads if that leaves with the old host.
	for _, e := range s.world.With(nil, s.world.Tags.Network) {
		s.capture.Now(e)
	}
	for _, seat := range from.Seats {
		var in bitio.Reader
		in.Reset(from.Sessions[uint64(seat.ID)])
		p := newPlayer(s.env, transport.Info{Client: seat.ID})
		p.secret, p.hash, p.lostAt = seat.Secret, s.world.Types.Manifest.Hash, s.world.App.Now()
		p.lost = transport.Reason{Cause: transport.CauseLost, Text: "the player has not come to the new host"}
		p.load(s.match.Level, s.levels)
		p.tellPause(s.match)
		p.readIdentity(&in)
		p.readValues(&in)
		p.readView(&in)
		if seat.Stays {
			p.readTraffic(&in, from)
			p.outbox.sift(func(m held) bool { return !final && p.unpin(m.payload.Refs) })
		} else {
			p.End(transport.Reason{Cause: transport.CauseLeft, Text: "the player went with the old host"})
		}
		if !in.Done() || seat.ID == 0 || s.roster.byID[seat.ID] != nil {
			return fmt.Errorf("aether: the old host's record of client %d is malformed", seat.ID)
		}
		s.roster.add(p)
	}
	return nil
}

// Summon returns the hello that a guest would say to this heir. The guest has said
// which level it is ready in. If that is the match's it is returned, and state follows the welcome at once.
func (s *Server) Summon(id netid.ClientID, secret wire.Secret, level uint64) (hello []byte, presumed uint64) {
	h := wire.Hello{Hash: s.world.Types.Manifest.Hash, Secret: secret, Intent: wire.Resume, Version: s.config.Version}
	if p := s.roster.byID[id]; p != nil && subtle.ConstantTimeCompare(p.secret[:], secret[:]) == 1 {
		p.displace(transport.CauseLost)
		h.Version, p.presumed = p.version, p.wasReady && (!p.ready || p.withheld) && level == p.level
		if p.presumed {
			presumed, p.withheld = level, false
		}
	}
	return h.Write(new(bitio.Writer)), presumed
}

func (p *Player) writeIdentity(w *bitio.Writer) {
	w.Sized(p.version)
	w.Bool(p.ready || p.wasReady)
	if t := p.env.world.Types.Join; t != nil {
		payload, _ := p.env.codec.Encoder.Value(t, p.Joined, 0) // it was decoded within the same limits
		wire.WritePayload(w, payload, 0)
	}
}

func (p *Player) readIdentity(in *bitio.Reader) {
	p.version, p.wasReady = in.Sized(), in.Bool()
	if t := p.env.world.Types.Join; t != nil {
		var m held
		wire.ReadPayload(in, &m.payload, 0)
		if p.Joined = t.New(); p.env.codec.Decoder.Value(t, p.Joined, m.payload, 0) != nil {
			in.Fail()
		}
	}
}

func (p *Player) writeView(w *bitio.Writer) {
	w.Sized(bitio.Zigzag(int64(p.link.Config().Budget)))
	for _, room := range p.View.Rooms() {
		w.Bool(true)
		w.Sized(uint64(room))
	}
	w.Bool(false)
	lives := func(id netid.ID) bool { return !p.env.world.Entity(id).IsZero() }
	p.View.EachOverride(lives, func(id netid.ID, visibility interest.Visibility, strategy wire.Strategy) {
		w.Bool(true)
		wire.WriteID(w, id, 0)
		w.Write(uint64(visibility), 2)
		w.Write(uint64(strategy), 2)
	})
	w.Bool(false)
	w.Sized(uint64(len(p.points)))
	for _, point := range p.points {
		for _, x := range [...]float64{point.X, point.Y, point.Z} {
			w.Write(math.Float64bits(x), 64)
		}
	}
	w.Sized(uint64(len(p.followed)))
	for _, e := range p.followed {
		wire.WriteID(w, p.env.world.IDs.ID(e), 0)
	}
}

func (p *Player) readView(in *bitio.Reader) {
	if budget := int(bitio.Unzigzag(in.Sized())); budget < 0 || budget >= link.MinBudget {
		p.SetBudget(budget)
	}
	for in.Bool() {
		p.View.SetRoom(uint32(in.Sized()), true)
	}
	for in.Bool() {
		p.applyRule(border.Rule{ID: wire.ReadID(in, 0), Visibility: min(uint8(in.Read(2)), uint8(interest.Hidden)), Strategy: uint8(in.Read(2))})
	}
	coordinate := func() float64 { return math.Float64frombits(in.Read(64)) }
	for range in.Count(MaxViewpoints, 1) {
		p.points = append(p.points, interest.Point{X: coordinate(), Y: coordinate(), Z: coordinate()})
	}
	for range in.Count(MaxViewpoints, 1) {
		p.followed = append(p.followed, p.env.world.Entity(wire.ReadID(in, 0)))
	}
}

func (p *Player) writeTraffic(w *bitio.Writer) {
	w.Sized(p.inputs.Buffer.Taken(p.env.world.App.Tick()))
	p.past.Write(w)
	p.session.Channel.Write(w)
	for _, m := range p.outbox.waiting {
		w.Bool(true)
		writeMessage(w, m)
	}
	w.Bool(false)
}

func (p *Player) readTraffic(in *bitio.Reader, from *handover.Copy) {
	p.inputs.Buffer.TakeOver(from.Tick, in.Sized(), p.env.world.App.Tick())
	var old session.Channel
	p.past.Read(in)
	old.Read(in)
	p.past.Retire(uint64(from.Term), &old, &p.session.Channel)
	for in.Bool() {
		p.readMessage(in)
	}
	// The client numbers afresh from the welcome on, so nothing may overtake that.
	p.inherited, p.session.InOrder = true, true
}
