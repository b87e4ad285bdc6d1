package zone

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/interest"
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
}

// visit is a zone that a player is near.
type visit struct {
	zone                                  int
	nearAt, invitedAt, answeredAt, toldAt netid.Tick
	edits                                 int
	answer                                border.Answer
	// distance is as of nearAt. The visit is early, and the zone shows the player nothing of its surroundings, after soonAt and warmFor.
	distance float64
	soonAt   netid.Tick
	early    bool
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

// plan finds where each player is, and has the zones near by expect them.
func (ps *players) plan() {
	tick := ps.world.App.Tick()
	ps.endSearches()
	changed := ps.mapVersion != ps.config.Map.Version
	ps.bound, ps.mapVersion = ps.bound[:0], ps.config.Map.Version
	for _, p := range ps.server.Players() {
		if briefed := p.Briefed(); briefed || changed || tick >= p.PlanAt {
			if t := ps.here[p.ID]; t != nil {
				ps.planFor(t, briefed, tick)
			}
		}
	}
}

// rouse has the next plan take in a player.
func (ps *players) rouse(id netid.ClientID) {
	if t := ps.here[id]; t != nil {
		t.PlanAt = 0
	}
}

func (ps *players) planFor(t *traveller, briefed bool, tick netid.Tick) {
	if t.bound, ps.near = unknown, ps.near[:0]; briefed {
		pass := ps.pass(t.ID)
		pass.Home = true
		t.TellPass(pass)
	}
	if ps.locate(t); t.bound != unknown {
		ps.bound = append(ps.bound, t)
	}
	ps.fetch(t, tick)
	visits, settled := len(t.visits), t.anchor != 0 && t.Ready()
	// A player takes a second or more over the approach.
	pause := time.Second / 4
	ps.near = slices.DeleteFunc(ps.near, func(near border.Near) bool {
		if near.Distance <= ps.config.Approach*5/4 {
			pause = time.Second / 15
		}
		return !t.Ready() || near.Distance > ps.config.Approach || near.Past || !ps.border.Up(near.Zone)
	})
	slices.SortStableFunc(ps.near, func(a, b border.Near) int { return cmp.Compare(a.Distance, b.Distance) })
	for _, near := range ps.near[:min(len(ps.near), maxInviting)] {
		ps.approach(t.visit(near.Zone, true), near.Distance, tick)
	}
	most := len(t.visits)
	t.visits = slices.DeleteFunc(t.visits, func(v visit) bool {
		if tick > v.nearAt+visitFor {
			ps.lapse(t, v.zone)
		}
		return tick > v.nearAt+visitFor
	})
	if ps.revoke(t, false); most != visits || most != len(t.visits) {
		ps.rerouted = append(ps.rerouted, t.ID)
	}
	for i := range t.visits {
		// One who has just come still draws from the last zone.
		v := &t.visits[i]
		early, every := tick > v.soonAt+warmFor && uint64(tick) > t.epoch+visitFor, netid.Tick(inviteEvery)
		if early {
			every *= 2
		}
		if settled = settled && early; tick >= v.invitedAt+every || v.edits != t.Edits || early != v.early {
			notes, invitation := ps.border.Notes(v.zone), ps.profile(t)
			invitation.Early, v.early, v.answer.Ready = early, early, v.answer.Ready && !early
			v.invitedAt, v.edits, notes.Invitations = tick, t.Edits, append(notes.Invitations, invitation)
		}
	}
	if t.PlanAt = 0; settled {
		every := netid.Tick(max(ps.world.Ticks(pause), 1))
		t.PlanAt = tick + every - (tick+netid.Tick(t.ID))%every
	}
}

// approach notes whether a player may soon be handed over: within a second as it is going, or a third of that at the highest speed.
func (ps *players) approach(v *visit, distance float64, tick netid.Tick) {
	left := distance + ps.config.Hysteresis
	if distance <= ps.config.Hysteresis || left < ps.config.Approach/3 || v.nearAt != 0 && left*float64(tick-v.nearAt) < (v.distance-distance)*ps.world.Ticks(time.Second) {
		v.soonAt = tick
	}
	v.nearAt, v.distance = tick, distance
}

func (t *traveller) visit(zone int, add bool) *visit {
	at := slices.IndexFunc(t.visits, func(v visit) bool { return v.zone == zone })
	if at < 0 && !add {
		return nil
	}
	if at < 0 {
		at, t.visits = len(t.visits), append(t.visits, visit{zone: zone})
	}
	return &t.visits[at]
}

// locate lists the zones near a player: by the oldest entity that the player owns here, or else by the viewpoint.
func (ps *players) locate(t *traveller) {
	ghostly := func(id netid.ID) bool { m := ps.members.byID[id]; return m != nil && m.state != owned }
	by := t.anchor
	if !ps.store.Alive(by) || ghostly(by) || ps.scene.Traits(ps.store.Slot(by)).Owner != t.ID {
		t.anchor, by = 0, 0
		ps.capture.Eyes(t.ID, func(id netid.ID) bool {
			if by = id; !ghostly(id) {
				t.anchor = id
			}
			return t.anchor == 0
		})
	}
	followed, point := t.Viewpoint()
	if t.anchor == 0 && (point != nil || !followed.IsZero()) {
		by = ps.members.ID(followed)
	}
	var at interest.Point
	placed := by == 0 && point != nil
	if placed {
		at = *point
	} else if ps.store.Alive(by) {
		at, placed = ps.scene.Position(ps.store.Slot(by))
		by = ps.store.ID(ps.scene.Root(ps.store.Slot(by)))
	}
	var outside float64
	if x, y := ps.plane(at); placed {
		if ps.near, outside = ps.config.Map.Around(ps.near, x, y); by == 0 && outside > ps.config.Hysteresis {
			t.bound = ps.config.Map.Owner(ps.config.Map.Index(x, y))
		}
	}
	t.Stranded = outside > 2*ps.config.Hysteresis
	if m := ps.members.byID[by]; ghostly(by) && m.zone != unknown {
		if ps.near = append(ps.near, border.Near{Zone: m.zone}); t.anchor == 0 {
			t.bound = m.zone
		}
	}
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

// ready reports whether a player can go on in a zone with no gap.
func (ps *players) ready(t *traveller, zone int) bool {
	v := t.visit(zone, false)
	return v != nil && v.answer.Ready && ps.world.App.Tick() <= v.answeredAt+answerFor && ps.border.Up(zone) && ps.server.MayDepart(t.Player)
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
	t := &traveller{Player: ps.expect(from), epoch: from.Epoch, born: from.Born, anchor: from.Anchor, heard: l.Heard}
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
