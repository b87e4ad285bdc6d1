package zone

import (
	"fmt"
	"slices"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/server"
	"github.com/aethernet-go/aether/transport"
)

// In ticks: an invitation is repeated every inviteEvery until the player has been away from that zone for visitFor. The zone waits
// twice that long for the next. Its answer is good for answerFor, and no visit outlasts its invitation by more than doubtFor.
const inviteEvery, visitFor, answerFor, doubtFor = 15, 60, 45, 3600

// A client follows up to 8 zones. The nearest maxInviting are asked to expect it, which leaves room for the visits that are ending.
const maxInviting = 4

// warmFor is the ticks for which a zone goes on showing all to a player who has turned away.
const warmFor = 30

// maxHops bounds how often a letter is passed on after what it is for.
const maxHops = 32

// players are those whose sessions this zone plays, and the neighbours' who follow it.
type players struct {
	*env
	here     map[netid.ClientID]*traveller
	guests   map[netid.ClientID]*guest
	sessions map[netid.ClientID]session
	searches map[netid.ClientID]*search
	sought   []sought
	fetches  []fetching
	near     []border.Near
	values   *values
	// bound are those who are bound for another zone, and rerouted those whose visits have changed.
	bound      []*traveller
	rerouted   []netid.ClientID
	mapVersion int
}

// traveller is one of the zone's own players.
type traveller struct {
	*server.Player
	epoch, born uint64
	// anchor is the entity that the player moves with. One who has none here is bound for where the viewpoint is.
	anchor    netid.ID
	bound     int
	visits    []visit
	fetchedAt netid.Tick
	// lapsed were visits, and edits is the player's count when that was last looked at.
	lapsed []lapse
	edits  int
	// heard has, by zone, the tick up to which its last zone has shown it the effects.
	heard []netid.Tick
	// cameFrom is that zone, which it left at the tick leftAt.
	cameFrom int
	leftAt   netid.Tick
}

type guest struct {
	home                 int
	epoch                uint64
	invitedAt, doubtedAt netid.Tick
	// sentAt is the home's tick at that invitation.
	sentAt netid.Tick
	// answer is the last that was given, and asked says that another is due.
	answer border.Answer
	asked  bool
}

func (ps *players) pass(id netid.ClientID) wire.Pass {
	addr, token := ps.config.Host.Pass(id)
	if max(len(addr), len(token)) > wire.MaxPassBytes {
		ps.world.App.Stop(fmt.Errorf("aether: ZoneHost.Pass gave an address or a token of over %d bytes; shorten it", wire.MaxPassBytes))
		addr, token = "", nil
	}
	return wire.Pass{Zone: ps.config.Number, Addr: addr, Token: token}
}

func (ps *players) dismiss(id netid.ClientID) {
	if at := slices.IndexFunc(ps.server.Visitors(), func(p *server.Player) bool { return p.ID == id }); at >= 0 {
		ps.server.Dismiss(ps.server.Visitors()[at])
	}
	delete(ps.guests, id)
}

func (ps *players) profile(t *traveller) border.Player {
	profile := t.Profile()
	profile.Epoch, profile.Born, profile.Anchor, profile.Join = t.epoch, t.born, t.anchor, ps.values.pack(t.Player)
	return profile
}

func (ps *players) expect(from *border.Player) *server.Player {
	p := ps.server.Expect(from)
	ps.values.unpack(p, &from.Join)
	p.SetEarly(from.Early)
	p.Edits++
	return p
}

// hear takes a zone's invitations, and its answers to this one's.
func (ps *players) hear(news *border.News) {
	tick := ps.world.App.Tick()
	for i := range news.Invitations {
		invited := &news.Invitations[i]
		g := ps.guests[invited.ID]
		if ps.server.Player(invited.ID) != nil || g != nil && invited.Epoch < g.epoch || g == nil && !ps.server.MayExpect() {
			continue
		}
		if ps.expect(invited); g == nil {
			g = &guest{answer: border.Answer{Player: invited.ID, Pass: ps.pass(invited.ID)}}
			ps.guests[invited.ID] = g
		}
		g.home, g.epoch, g.invitedAt, g.sentAt, g.asked = news.From, invited.Epoch, tick, news.Tick, true
	}
	for _, answer := range news.Answers {
		t := ps.here[answer.Player]
		if t == nil || t.visit(news.From, false) == nil {
			continue
		}
		v := t.visit(news.From, false)
		v.answer, v.answeredAt = answer, tick
		if heard, _ := t.Follows(); heard && !answer.Connected && tick >= v.toldAt+visitFor && tick <= v.nearAt+inviteEvery {
			v.toldAt = tick
			t.TellPass(answer.Pass)
		}
	}
}

// answer tells each visitor's home how it is getting on, and ends the visits that are over.
func (ps *players) answer() {
	for _, p := range ps.server.Visitors() {
		g := ps.guests[p.ID]
		if g == nil || ps.over(g) || p.State() == transport.Disconnected {
			ps.dismiss(p.ID)
			continue
		}
		if connected, ready := p.Follows(); g.asked || connected != g.answer.Connected || ready != g.answer.Ready {
			notes := ps.border.Notes(g.home)
			g.answer.Connected, g.answer.Ready, g.asked = connected, ready, false
			notes.Answers = append(notes.Answers, g.answer)
		}
	}
}

// over reports whether a visit has ended. While its home is cut off, or has yet to take a letter, the session may be on its way.
func (ps *players) over(g *guest) bool {
	tick := ps.world.App.Tick()
	if !ps.border.Up(g.home) || ps.border.Overdue(g.home) {
		g.doubtedAt = tick
	}
	return tick > max(g.invitedAt, g.doubtedAt)+2*visitFor || tick > g.invitedAt+doubtFor
}

// depart hands a player's session over. One who is not ready for the zone has no client here, and stays no visitor.
func (ps *players) depart(t *traveller, zone int) border.Player {
	t.Emit("a departure", ps.config.OnDepart)
	tick, ready := ps.world.App.Tick(), ps.ready(t, zone)
	ps.leaveVisits(t, zone)
	t.epoch = nextEpoch(t.epoch, tick)
	profile := ps.profile(t)
	if ready {
		pass := t.visit(zone, false).answer.Pass
		pass.Home = true
		t.TellPass(pass)
	}
	profile.Session = ps.server.Depart(t.Player)
	delete(ps.here, t.ID)
	if ps.guests[t.ID] = (&guest{home: zone, epoch: t.epoch, invitedAt: tick, answer: border.Answer{Player: t.ID, Pass: ps.pass(t.ID)}}); !ready {
		ps.dismiss(t.ID)
	}
	return profile
}

// arrive returns nil for a session that has ended meanwhile.
func (ps *players) arrive(from *border.Player, l *border.Letter, sender int) *traveller {
	if ps.here[from.ID] != nil {
		return nil
	}
	if !ps.border.Untouched(l) {
		from.Session = nil
	}
	t := &traveller{Player: ps.expect(from), epoch: from.Epoch, born: from.Born, anchor: from.Anchor, heard: l.Heard, cameFrom: sender, leftAt: l.Tick}
	delete(ps.guests, t.ID)
	delete(ps.searches, t.ID)
	ps.here[t.ID] = t
	ps.inheritVisits(t, sender)
	ps.server.Arrive(t.Player, from.Session, l.Tick, ps.config.OnArrive)
	if ps.ended(border.Owner{ID: t.ID, Born: t.born}) {
		ps.server.Replace(t.Player)
		return nil
	}
	return t
}

// read takes a letter about a player.
func (ps *players) read(l *border.Letter, from int) {
	for i := range l.Players {
		switch about, t := &l.Players[i], ps.here[l.Players[i].ID]; {
		case l.Purpose == border.Joined:
			ps.learn(border.Owner{ID: about.ID, Born: about.Born})
		case l.Purpose == border.Left:
			ps.learnEnd(border.Owner{ID: about.ID, Born: about.Born})
		case l.Purpose == border.Revoked:
			ps.hearRevoked(about, l.Tick)
		case l.Purpose == border.Fetch:
			ps.fetches = append(ps.fetches, fetching{from, about.ID, about.Anchor})
		case l.Purpose == border.Seek:
			ps.sought = append(ps.sought, sought{from, *about})
		case l.Purpose == border.Sought:
			ps.hearReply(about, from)
		case l.Purpose == border.Relay && t != nil:
			t.TakeRelayed(about.Session)
		case l.Purpose == border.Relay && l.Hops < maxHops:
			_ = ps.relay(about.ID, about.Session, l.Hops+1) // its sender has been told that it was taken
		}
	}
}

// Admits reports whether a player may start a session here.
func (ps *players) Admits(id netid.ClientID) bool { return ps.config.Host.Admits(id) }

// Recovering reports whether players who were here before a crash may yet be handed over again.
func (ps *players) Recovering() bool { return ps.border.Recovering() }

// Relay passes on a message for a player who has moved to another zone.
func (ps *players) Relay(to *server.Player, message []byte) error { return ps.relay(to.ID, message, 0) }

func (ps *players) relay(id netid.ClientID, message []byte, hops int) error {
	switch g := ps.guests[id]; {
	case g == nil:
		return transport.ErrNotConnected
	case !ps.border.Post(g.home, &border.Letter{Purpose: border.Relay, Hops: hops, Players: []border.Player{{ID: id, Session: message}}}):
		return transport.ErrQueueFull
	}
	return nil
}
