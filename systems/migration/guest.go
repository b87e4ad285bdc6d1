package migration

import (
	"slices"
	"strings"
	"time"

	"github.com/aethernet-go/aether/internal/title"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/handover"
	"github.com/aethernet-go/aether/systems/client"
	"github.com/aethernet-go/aether/systems/player"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/transport"
)

// longFrame is the most that one frame counts for of the host's silence, since a client that stalls hears nothing either.
const longFrame = 250 * time.Millisecond

// Guest is a client's part in a migration.
type Guest struct {
	config *Config
	client *client.Connection
	player *player.Local
	world  *world.World
	start  Starter
	standing
}

// standing is all that a guest knows of one match.
type standing struct {
	// session is the player's count of ended sessions as this one began.
	session  uint64
	enrolled transport.Conn
	term     handover.Term
	will     handover.Note
	watches  watches
	// following is the heir to whom the client is moving, and former are the hosts that it has followed.
	following netid.ClientID
	former    []netid.ClientID

	received uint64
	silence  time.Duration
	farewell bool
	// unanswered is how long the host has spoken without sending a will, and answered says that it has sent one.
	unanswered time.Duration
	answered   bool
	heir
}

// NewGuest has a client take part.
func NewGuest(config *Config, c *client.Client, local *player.Local, w *world.World, start Starter) *Guest {
	g := &Guest{config: config, client: c.Connection, player: local, world: w, start: start}
	c.OnNote = g.hear
	return g
}

// Heirs lists the heirs, in order.
func (g *Guest) Heirs() []handover.Heir { return g.will.Heirs }

func (g *Guest) hear(payload []byte) bool {
	n, ok := handover.Parse(payload)
	switch {
	case !ok || !g.client.Welcomed():
	case n.Kind == handover.Will:
		g.takeWill(n)
	case n.Kind == handover.Piece:
		return g.takePiece(n)
	case n.Kind == handover.Farewell:
		g.farewell = true
	}
	return ok
}

func (g *Guest) takeWill(n handover.Note) {
	g.answered = true
	g.offer(n.Appointed)
	// The last host's heirs stand until a new host has one.
	if len(n.Heirs) == 0 && n.Term != g.will.Term {
		return
	}
	if !n.Appointed {
		g.copy = nil
	}
	for i := range n.Heirs {
		n.Heirs[i].Addr = relocate(n.Heirs[i].Addr, g.client.Conn.Info().RemoteAddr)
	}
	g.will = n
	g.watch()
}

func (g *Guest) watch() {
	g.watches.set(slices.DeleteFunc(slices.Clone(g.will.Heirs), func(heir handover.Heir) bool { return heir.ID == g.player.ID }))
}

func (g *Guest) send(n handover.Note) {
	if g.client.Write(transport.ReliableOrdered, n.Bytes()) {
		g.client.Conn.Flush()
	}
}

func (g *Guest) playing() bool {
	state := g.player.State()
	return (state == transport.Connected || state == transport.Reconnecting) && g.session == g.player.Ended()
}

// Update ends a frame, and then runs one of the server if this player hosts.
func (g *Guest) Update() {
	if !g.playing() {
		g.Close()
		return
	}
	now := g.world.App.Now()
	g.listen()
	g.noticeNoWill()
	if g.porch != nil {
		g.porch.poll(now)
	}
	if g.server == nil {
		g.consider(now)
	}
	g.serve()
}

// listen notes whether the host still speaks, and who that is.
func (g *Guest) listen() {
	c := g.client
	if g.silence += min(g.world.App.Delta(), longFrame); c.Received != g.received {
		g.received, g.silence = c.Received, 0
	}
	if !c.Welcomed() || c.Conn == g.enrolled {
		return
	}
	g.enrolled, g.offered, g.incoming = c.Conn, false, nil
	g.send(handover.Note{Kind: handover.Enrol})
	if term := handover.Term(c.Welcome.Term); term != g.term {
		g.claim.drop()
		g.term, g.farewell, g.claim, g.former = term, false, nil, append(g.former, g.following)
		g.will.Heirs = slices.DeleteFunc(g.will.Heirs, func(heir handover.Heir) bool { return heir.ID == g.following })
		g.following = 0
		g.watch()
	}
}

func (g *Guest) lost() bool { return g.farewell || g.silence >= g.config.Timeout/2 }

// Follow begins a frame. It votes, and moves the session to an heir who has summoned it.
func (g *Guest) Follow() {
	if !g.playing() || g.server != nil {
		return
	}
	now, vote := g.world.App.Now(), handover.Note{Kind: handover.Vote, Secret: g.client.Welcome.Secret, Term: g.term, Lost: g.lost()}
	if !g.player.Loading() {
		vote.Serial = g.player.Level()
	}
	for _, w := range g.watches {
		w.poll(now, g.config, vote)
		switch {
		case w.refusal.Cause != transport.CauseNone:
			g.client.End(w.refusal)
			return
		case !w.summoned():
		case w.hosts(vote) && (w.answer.Serial == 0 || w.answer.Serial == vote.Serial):
			g.move(w.Heir, w.take(now), true)
			return
		default:
			w.take(now).Close(transport.Reason{Cause: transport.CauseLost, Text: "the player has moved on since its vote"})
		}
	}
}

// move keeps an invite code as the address to dial, since that leads to the newest host.
func (g *Guest) move(to handover.Heir, conn transport.Conn, summoned bool) {
	if g.will.Titled && strings.HasPrefix(g.config.Dial.Addr, title.Scheme+"://") {
		to.Addr = ""
	}
	g.following, g.silence = to.ID, 0
	g.client.Follow(conn, to.Addr, summoned)
}

// Close lets go of the match. If this player hosts, that hands it over.
func (g *Guest) Close() {
	g.watches.set(nil)
	g.resign()
	g.standing = standing{session: g.player.Ended()}
}
