package border

import (
	"math"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/wire"
)

// maxSession bounds what a player's session has under way.
const maxSession = 8 << 20

// Purpose is what a letter is for.
type Purpose uint8

// The purposes. Checkpoints hold their numbers.
const (
	// Handover makes its entities and players the receiver's.
	Handover Purpose = iota
	// Mail is one body for the entity with its ID, or with none for the zone.
	Mail
	// Relay is a message in a player's Session, for that player.
	Relay
	// Joined ends a player's sessions that were born before, and Left releases what the player owned.
	Joined
	Left
	// Seek asks for the session that has a Secret. Sought replies, after any hand-over of it. Their Epoch names the search.
	Seek
	Sought
	// Played has the effects of one send.
	Played
	// Revoked ends a player's visit, unless an invitation has followed.
	Revoked
	// Fetch asks for the entity that a player's Anchor names.
	Fetch
)

// Letter is what goes from one zone to another once, in order.
type Letter struct {
	Purpose Purpose
	// Hops counts the zones that have passed it on.
	Hops int
	// Tick is the last that the sender ran. With players, Heard has the tick up to which they have had each zone's effects.
	Tick  netid.Tick
	Heard []netid.Tick
	// For is the receiver's incarnation. A later one cannot go on with a session.
	For     uint64
	Bodies  []Body
	Players []Player
	Effects []Effect
	// Owners are those of the bodies.
	Owners []Owner
}

// Owner names one session of a player.
type Owner struct {
	ID   netid.ClientID
	Born uint64
}

// Player is what a zone knows of a player.
type Player struct {
	ID netid.ClientID
	// Born orders the sessions of one player.
	Epoch, Born uint64
	Secret      wire.Secret
	// Anchor is the entity with which the player moves.
	Anchor   netid.ID
	Budget   int
	Rooms    []uint32
	Rules    []Rule
	Points   [][3]float64
	Followed []netid.ID
	// Join holds the join payload and the values that the game keeps for the player, or has no layout.
	Join    Body
	Session []byte
	// Early is in an invitation, and says that the player is not about to arrive.
	Early bool
}

// Rule is how one player sees one entity.
type Rule struct {
	ID                   netid.ID
	Visibility, Strategy uint8
	// Inherited is the visibility that it has of its dead leaders.
	Inherited uint8
}

// Key names an entity or a player.
type Key struct {
	Player bool
	ID     uint64
}

// claims yields what a letter says to be somewhere at an epoch.
func (l *Letter) claims(yield func(Key, uint64) bool) {
	for i := 0; l.Purpose == Handover && i < len(l.Bodies); i++ {
		if !yield(Key{false, uint64(l.Bodies[i].ID)}, l.Bodies[i].Epoch) {
			return
		}
	}
	for i := 0; l.Purpose == Handover && i < len(l.Players); i++ {
		if !yield(Key{true, uint64(l.Players[i].ID)}, l.Players[i].Epoch) {
			return
		}
	}
}

func (l *Letter) write(w *bitio.Writer) {
	writeNumbers(w, uint64(l.Purpose), uint64(l.Hops), uint64(l.Tick), l.For, uint64(len(l.Heard)))
	for _, tick := range l.Heard {
		w.Sized(uint64(tick))
	}
	w.Sized(uint64(len(l.Bodies)))
	for i := range l.Bodies {
		l.Bodies[i].write(w)
	}
	writePlayers(w, l.Players)
	if l.Purpose == Played {
		writeEffects(w, l.Effects)
	}
	for _, owner := range l.Owners {
		writeNumbers(w, uint64(owner.ID), owner.Born)
	}
}

func (l *Letter) read(in *bitio.Reader, types *Types) {
	*l = Letter{Purpose: Purpose(in.Count(int(Fetch), 0)), Hops: in.Count(math.MaxUint8, 0), Tick: netid.Tick(in.Sized()), For: in.Sized()}
	for range in.Count(MaxZones, 1) {
		l.Heard = append(l.Heard, netid.Tick(in.Sized()))
	}
	for count := in.Count(netid.MaxIndex, 3); count > 0 && !in.Failed(); count-- {
		l.Bodies = append(l.Bodies, Body{})
		l.Bodies[len(l.Bodies)-1].read(in, types)
	}
	if l.Players = readPlayers(in, types); l.Purpose == Played {
		l.Effects = readEffects(in)
	}
	// Nothing follows a letter.
	for !in.Done() && !in.Failed() {
		l.Owners = append(l.Owners, Owner{netid.ClientID(in.Sized()), in.Sized()})
	}
}

func (l *Letter) convert(c *converter) {
	for i := range l.Bodies {
		c.convert(&l.Bodies[i])
	}
	for i := range l.Players {
		if join := &l.Players[i].Join; join.Layout != nil {
			c.convert(join)
		}
	}
}

func writePlayers(w *bitio.Writer, players []Player) {
	w.Sized(uint64(len(players)))
	for i := range players {
		p := &players[i]
		writeNumbers(w, uint64(p.ID), p.Epoch, p.Born, uint64(p.Anchor), bitio.Zigzag(int64(p.Budget)), uint64(len(p.Rooms)))
		for _, room := range p.Rooms {
			w.Sized(uint64(room))
		}
		w.Sized(uint64(len(p.Rules)))
		for _, rule := range p.Rules {
			writeNumbers(w, uint64(rule.ID), uint64(rule.Visibility+3*rule.Inherited), uint64(rule.Strategy))
		}
		w.Sized(uint64(len(p.Points)))
		for _, point := range p.Points {
			writeNumbers(w, math.Float64bits(point[0]), math.Float64bits(point[1]), math.Float64bits(point[2]))
		}
		wire.WriteIDs(w, p.Followed, 0)
		w.Append(p.Secret[:], 8*len(p.Secret))
		if w.Bool(p.Join.Layout != nil) {
			p.Join.write(w)
		}
		w.Block(p.Session)
	}
}

func readPlayers(in *bitio.Reader, types *Types) (players []Player) {
	for count := in.Count(math.MaxInt32, 128); count > 0 && !in.Failed(); count-- {
		p := Player{ID: netid.ClientID(in.Sized()), Epoch: in.Sized(), Born: in.Sized(), Anchor: netid.ID(in.Sized()), Budget: int(bitio.Unzigzag(in.Sized()))}
		for range in.Count(math.MaxInt32, 1) {
			p.Rooms = append(p.Rooms, uint32(in.Sized()))
		}
		for range in.Count(math.MaxInt32, 3) {
			id, visibilities := netid.ID(in.Sized()), uint8(in.Count(8, 0))
			p.Rules = append(p.Rules, Rule{id, visibilities % 3, uint8(in.Count(int(wire.Direct), 0)), visibilities / 3})
		}
		for range in.Count(schema.MaxElements, 3) {
			p.Points = append(p.Points, [3]float64{math.Float64frombits(in.Sized()), math.Float64frombits(in.Sized()), math.Float64frombits(in.Sized())})
		}
		p.Followed = wire.ReadIDs(in, nil, 0)
		if in.Fill(p.Secret[:]); in.Bool() {
			p.Join.read(in, types)
		}
		p.Session = in.Block(nil, maxSession)
		players = append(players, p)
	}
	return players
}

// Notes is what zones tell each other that is repeated, or may be lost.
type Notes struct {
	// Invitations are for players who are near the receiver, and Answers say how they are getting on at the sender.
	Invitations []Player
	Answers     []Answer
}

// Answer is a zone's word on a player whom it was asked to expect.
type Answer struct {
	Player netid.ClientID
	Pass   wire.Pass
	// Ready says that the client follows the zone well enough to move there.
	Connected, Ready bool
}

// Effect is one that an entity played.
type Effect struct {
	Code    uint64
	Tick    netid.Tick
	By      netid.ID
	Payload schema.Payload
}

func (n *Notes) empty() bool { return len(n.Invitations)+len(n.Answers) == 0 }

func (n *Notes) write(w *bitio.Writer) {
	writePlayers(w, n.Invitations)
	for i := range n.Invitations {
		w.Bool(n.Invitations[i].Early)
	}
	w.Sized(uint64(len(n.Answers)))
	for i := range n.Answers {
		a := &n.Answers[i]
		w.Sized(uint64(a.Player))
		w.Bool(a.Connected)
		w.Bool(a.Ready)
		a.Pass.Write(w)
	}
}

func writeEffects(w *bitio.Writer, effects []Effect) {
	w.Sized(uint64(len(effects)))
	for _, e := range effects {
		writeNumbers(w, e.Code, uint64(e.Tick), uint64(e.By))
		wire.WritePayload(w, e.Payload, 0)
	}
}

func (n *Notes) read(in *bitio.Reader, types *Types) {
	n.Invitations = readPlayers(in, types)
	for i := range n.Invitations {
		n.Invitations[i].Early = in.Bool()
	}
	for count := in.Count(math.MaxInt32, 4); count > 0 && !in.Failed(); count-- {
		a := Answer{Player: netid.ClientID(in.Sized()), Connected: in.Bool(), Ready: in.Bool()}
		a.Pass.Read(in)
		n.Answers = append(n.Answers, a)
	}
}

func readEffects(in *bitio.Reader) (effects []Effect) {
	for count := in.Count(math.MaxInt32, 4); count > 0 && !in.Failed(); count-- {
		e := Effect{Code: in.Sized(), Tick: netid.Tick(in.Sized()), By: netid.ID(in.Sized())}
		wire.ReadPayload(in, &e.Payload, 0)
		effects = append(effects, e)
	}
	return effects
}
