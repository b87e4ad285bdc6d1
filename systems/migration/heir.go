package migration

import (
	"crypto/subtle"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/internal/title"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/handover"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/state"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/transport"
)

const (
	// stagger is how much longer each heir waits than the one before.
	stagger = 400 * time.Millisecond
	// alone is how many timeouts an heir waits when no other guest says that it has lost the host too.
	alone = 4
)

// Starter sets the game up as a server with a prefix, a term and a tick rate, and starts it. It returns the server's Host, and the game's callback.
type Starter func(first uint16, term handover.Term, tickRate int, transports []transport.Transport) (*Host, func(), error)

// heir is what a guest has once it has been appointed.
type heir struct {
	porch   *porch
	offered bool
	// copy is the newest that is whole, and incoming the pieces of the next.
	copy     *handover.Copy
	incoming []byte
	claim    *claim
	// server is nil unless this player hosts. final says that the host before it had quit.
	server *ecs.App
	host   *Host
	final  bool
}

// Hosts reports whether this player has taken over.
func (g *Guest) Hosts() bool { return g.server != nil }

// offer answers an appointment, once.
func (g *Guest) offer(appointed bool) {
	was := g.offered
	if g.offered = appointed; was || !appointed {
		return
	}
	g.incoming = nil
	if g.porch == nil {
		var err error
		if g.porch, err = openPorch(g.config); err != nil {
			g.world.Log.Info("aether: this player cannot listen, and so is no heir", "error", err)
			g.send(handover.Note{Kind: handover.Offer})
			return
		}
	}
	addrs := g.porch.addrs()
	g.send(handover.Note{Kind: handover.Offer, Data: []byte(addrs[:min(len(addrs), handover.MaxAddr)])})
}

func (g *Guest) takePiece(n handover.Note) bool {
	if !g.offered || g.porch == nil || len(g.incoming)+len(n.Data) > 2*handover.MaxCopy {
		return false
	}
	if g.incoming = append(g.incoming, n.Data...); !n.Last {
		return true
	}
	if g.copy == nil {
		g.copy = new(handover.Copy)
	}
	sound := g.copy.Apply(g.incoming)
	if g.incoming = nil; sound {
		g.send(handover.Note{Kind: handover.Receipt, Serial: n.Serial})
	} else {
		g.copy = nil
	}
	return sound
}

func (g *Guest) rank() int {
	if at := slices.IndexFunc(g.will.Heirs, func(heir handover.Heir) bool { return heir.ID == g.player.ID }); at >= 0 {
		return at
	}
	return len(g.will.Heirs)
}

// consider takes over if the time has come.
func (g *Guest) consider(now time.Duration) {
	if g.copy == nil {
		return
	}
	rank := g.rank()
	// A host who has quit has no rival but its other heirs, who wait. So the hub can be told afterwards.
	sure := g.farewell && rank == 0
	if !sure && !g.claim.made() && !g.due(now, rank) {
		if !g.lost() {
			g.claim.drop()
			g.claim = nil
		}
		return
	}
	if hub := holderOf(g.porch.listeners); g.claim == nil && g.copy.Title != "" && hub != nil {
		// Hosts may have come and gone since the copy was made.
		epoch := g.copy.TitleEpoch + max(g.term, g.copy.Term).Epoch() - g.copy.Term.Epoch()
		g.claim = &claim{hub: hub, title: title.Title{Secret: g.copy.Title, Epoch: epoch}}
	}
	if g.claim != nil && !sure {
		if g.claim.pursue(now, false, g.config.Timeout); !g.claim.granted {
			return
		}
	}
	if err := contain(func() error { return g.takeOver(max(g.term, g.copy.Term).Next(rank)) }); err != nil {
		g.world.Log.ReportOnce("take over", fmt.Errorf("aether: this player could not take over as host; check Migration.Setup and OnInherit: %w", err))
		g.resign()
	}
}

// due reports whether the host is gone for most of those who can say, and no heir before this one is left.
func (g *Guest) due(now time.Duration, rank int) bool {
	if g.silence < g.config.Timeout+time.Duration(rank)*stagger || slices.ContainsFunc(g.watches[:rank], func(w *watch) bool { return w.alive(now) }) {
		return false
	}
	var witnesses, lost, hearing int
	for _, seat := range g.copy.Seats {
		before := slices.ContainsFunc(g.watches[:rank], func(w *watch) bool { return w.ID == seat.ID })
		if !seat.Stays || !seat.Votes || seat.ID == g.player.ID || before || slices.Contains(g.former, seat.ID) {
			continue
		}
		witnesses++
		if vote := g.voteOf(seat, now); vote != nil && vote.Lost {
			lost++
		} else if vote != nil {
			hearing++
		}
	}
	return lost >= hearing && (lost > 0 || witnesses == 0 || g.silence >= alone*g.config.Timeout)
}

func (g *Guest) voteOf(seat handover.Seat, now time.Duration) *handover.Note {
	for _, c := range g.porch.callers {
		if c.vote != nil && now-c.heardAt < lately && subtle.ConstantTimeCompare(c.vote.Secret[:], seat.Secret[:]) == 1 {
			return c.vote
		}
	}
	return nil
}

func (g *Guest) takeOver(term handover.Term) error {
	from := g.copy
	g.porch.showCode(g.claim)
	host, rebuild, err := g.start(from.Server, term, from.TickRate, g.porch.transports())
	if err != nil {
		return err
	}
	g.server, g.host, g.final, host.term, host.claim = host.world.App, host, g.farewell, term, g.claim
	host.elders = slices.DeleteFunc(slices.Clone(g.will.Heirs), func(heir handover.Heir) bool { return heir.ID == g.player.ID })
	host.world.Log.Explain = inherited
	host.world.Log.OnError = append(host.world.Log.OnError, func(err error) { world.Emit(g.world.Log.OnError, err) })
	// This client's clock has run on, ahead of the old host's, so no guest has heard of a later tick.
	if err := state.Inherit(host.server, host.world, host.match, from, max(from.Tick, g.world.App.Tick())); err != nil {
		return err
	}
	if err := host.server.Inherit(from, g.farewell && g.term == from.Term); err != nil {
		return err
	}
	for _, id := range g.former {
		g.dismiss(host, id)
	}
	conn, err := g.porch.enter()
	if err != nil {
		return err
	}
	if rebuild != nil {
		rebuild()
	}
	g.porch.answer.Term, g.porch.answer.Titled = term, g.claim != nil
	g.copy, g.claim, g.will.Heirs = nil, nil, nil
	g.watch()
	g.move(handover.Heir{ID: g.player.ID, Addr: g.porch.addrs()}, conn, false)
	return nil
}

// dismiss ends the session of a player who has been host since the copy was made.
func (g *Guest) dismiss(host *Host, id netid.ClientID) {
	if p := host.server.Player(id); p != nil && g.copy.Term != g.term {
		p.End(transport.Reason{Cause: transport.CauseLeft, Text: "the player went with the old host"})
	}
}

// hello speaks for a guest who is due to come, which saves a round trip. Without a hub's word, one who still hears its host is not.
func (g *Guest) hello(id netid.ClientID, vote *handover.Note) ([]byte, uint64) {
	due := vote.Lost || g.final || g.porch.answer.Titled
	if !due || vote.Secret == (wire.Secret{}) || !g.host.term.Succeeds(vote.Term, vote.Lost) {
		return nil, 0
	}
	// An earlier summons may have gone to a connection that was dead.
	if p := g.host.server.Player(id); p != nil && p.Conn() != nil {
		if earlier, ok := p.Conn().(*caller); !ok || earlier.summons == nil {
			return nil, 0
		}
	}
	return g.host.server.Summon(id, vote.Secret, vote.Serial)
}

// serve runs a frame of the server.
func (g *Guest) serve() {
	if g.server == nil {
		return
	}
	server, delta := g.server, g.world.App.Delta()
	if server.Stopped() && g.host.server.Closed() {
		g.client.Disconnect() // the game has closed it between frames
		return
	}
	g.porch.summon(g.hello)
	if server.Now() == 0 {
		delta = max(delta, server.Step()+time.Microsecond) // the first snapshot follows a tick, as all others do
	}
	if err := contain(func() error { return server.Update(delta) }); err != nil {
		g.world.Log.Report(inherited(err))
		g.world.App.Stop(inherited(err))
		g.resign()
	} else if server.Stopped() {
		g.client.Disconnect()
	}
}

// inherited says where an error comes from, since the player's game knows itself as a client.
func inherited(err error) error {
	return fmt.Errorf("aether: on the server that this player inherited by host migration; check that Migration.OnInherit rebuilds all that is not replicated: %w", err)
}

// contain turns a panic of the game's server into an error, so that the heir can make way for the next.
func contain(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return f()
}

// resign stops listening, and hosting.
func (g *Guest) resign() {
	was := g.heir
	g.heir = heir{}
	was.claim.drop()
	if was.server != nil {
		was.server.Close()
	}
	if was.porch != nil {
		if err := was.porch.close(); err != nil {
			g.world.Log.Warn("aether: an heir's listener did not close", "error", err)
		}
	}
}
