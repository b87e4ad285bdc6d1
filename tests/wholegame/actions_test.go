package wholegame

import (
	"fmt"
	"slices"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport/sim"
)

// kind is a sort of action. It runs between frames if it has outside, or else in the server's next tick.
// Either function returns what it did, or nothing if there was nothing to do.
type kind struct {
	name    string
	weight  int
	outside func(*move) string
	inTick  func(*move) string
}

var kinds = []*kind{
	{name: "run", weight: 8, outside: run},
	{name: "ring", weight: 3, outside: ring},
	{name: "delay", weight: 2, outside: changeDelay},
	{name: "ask", weight: 5, outside: ask},
	{name: "aim", weight: 4, outside: aim},
	{name: "fire", weight: 4, outside: order(fire)},
	{name: "warp", weight: 4, outside: order(warp)},
	{name: "shield", weight: 3, outside: order(shield)},
	{name: "flash", weight: 4, outside: order(flash)},
	{name: "grab", weight: 3, outside: order(grab)},
	{name: "poke", weight: 3, outside: order(poke)},
	{name: "score", weight: 3, outside: order(score)},
	{name: "pack", weight: 2, outside: order(pack)},
	{name: "board", weight: 4, outside: order(board)},
	{name: "scribble", weight: 2, outside: scribble},
	{name: "local", weight: 4, outside: predictLocally},

	{name: "spawn", weight: 4, inTick: spawn},
	{name: "despawn", weight: 3, inTick: despawn},
	{name: "flicker", weight: 1, inTick: flicker},
	{name: "steer", weight: 3, inTick: steer},
	{name: "nudge", weight: 5, inTick: nudge},
	{name: "teleport", weight: 4, inTick: teleport},
	{name: "dress", weight: 4, inTick: dress},
	{name: "blush", weight: 2, inTick: blush},
	{name: "hoard", weight: 8, inTick: hoard},
	{name: "refer", weight: 2, inTick: refer},
	{name: "announce", weight: 1, inTick: announce},
	{name: "effect", weight: 3, inTick: effect},
	{name: "note", weight: 2, inTick: note},
	{name: "owner", weight: 3, inTick: setOwner},
	{name: "authority", weight: 3, inTick: setAuthority},
	{name: "strategy", weight: 4, inTick: setStrategy},
	{name: "parent", weight: 4, inTick: setParent},
	{name: "room", weight: 3, inTick: setRoom},
	{name: "enter", weight: 2, inTick: enterRoom},
	{name: "travel", weight: 4, inTick: travel},
	{name: "instance", weight: 1, inTick: toggleInstance},
	{name: "hide", weight: 3, inTick: hide},
	{name: "secret", weight: 2, inTick: keepSecret},
	{name: "level", weight: 1, inTick: changeLevel},
	{name: "kick", weight: 1, inTick: kick},

	{name: "link", weight: 2, outside: changeLink},
	{name: "hitch", weight: 2, outside: hitch},
	{name: "drop", weight: 1, outside: drop},
	{name: "leave", weight: 1, outside: leave},
	{name: "join", weight: 2, outside: join},
	{name: "stop", weight: 1, outside: stop},
}

// move is an action with its choices made.
type move struct {
	*match
	action
	// who is a player's side, and client the server's handle on it, or nil.
	who    *node
	client *aether.Client
	// what is a living entity, and e the server's entity for it.
	what *record
	e    ecs.Entity
}

func (m *match) perform(a action) {
	if a.Kind.outside != nil {
		m.resolve(a, a.Kind.outside)
	} else {
		m.queued = append(m.queued, func() { m.resolve(a, a.Kind.inTick) })
	}
}

func (m *match) resolve(a action, do func(*move) string) {
	if mv := m.choose(a); mv != nil {
		mv.do(do)
	}
}

// choose returns nil if there is no player or no entity.
func (m *match) choose(a action) *move {
	players := slices.DeleteFunc(slices.Clone(m.nodes), func(n *node) bool { return n.id == 0 || n.closed })
	living := slices.DeleteFunc(slices.Clone(m.truth.living), func(r *record) bool { return !r.away && !m.keeperOf(r).alive(r.entity) })
	if len(players) == 0 || len(living) == 0 {
		return nil
	}
	mv := &move{match: m, action: a, who: players[a.Who%len(players)], what: living[a.What%len(living)]}
	// A third of all bursts are about the player's own pilot.
	if pilot := m.pilotOf(mv.who.id); pilot != nil && a.What >= 40 {
		mv.what = pilot
	}
	mv.client, mv.e = m.truth.players[mv.who.id].client, m.server.find(mv.what)
	return mv
}

func (m *move) do(do func(*move) string) {
	if slices.Contains([]string{"owner", "parent", "room", "enter", "hide", "travel", "instance"}, m.Kind.name) {
		m.ruledAt = m.tick()
	}
	if did := do(m); did != "" {
		m.story = append(m.story, fmt.Sprintf("tick %d, %v: %s", m.tick(), m.action, did))
	}
}

func (m *move) String() string { return fmt.Sprint("entity ", m.what.key) }

func run(m *move) string {
	m.who.pad.Run = int8(m.How%3 - 1)
	return fmt.Sprintf("%v runs at %d", m.who, m.who.pad.Run)
}

func aim(m *move) string {
	m.who.aimUntil = m.who.app.Tick() + 20
	return fmt.Sprint(m.who, " aims")
}

func order(v verb) func(*move) string {
	return func(m *move) string {
		// A burst about the player's own pilot aims at something else, so that a correction meets the deed.
		if m.what == m.pilotOf(m.who.id) {
			m.what = m.truth.living[m.How%len(m.truth.living)]
		}
		pad := &m.who.pad
		pad.Order, pad.Verb, pad.Target = m.next(), v, m.what.key
		return fmt.Sprintf("%v gives order %d, at %v", m.who, pad.Order, m)
	}
}

// scribble is a guest's own code writing where it has no say.
func scribble(m *move) string {
	g, s := m.who.game, m.who.screen.withKey(m.what.key)
	if g.net.IsServer() || s == nil || !g.alive(s.entity) || g.score.Get() == nil {
		return ""
	}
	switch m.How % 3 {
	case 0:
		g.score.Get().Goals += 100
		return fmt.Sprint(m.who, " writes the score")
	case 1:
		g.body.Get(s.entity).X = 1
		s.scribbled = true
		return fmt.Sprintf("%v moves %v", m.who, s)
	}
	g.toggle(s.entity, g.badge.ID())
	s.scribbled = true
	return fmt.Sprintf("%v toggles the badge of %v", m.who, s)
}

func (g *game) toggle(e ecs.Entity, id ecs.ID) {
	if g.world.Has(e, id) {
		g.world.Remove(e, id)
	} else {
		g.world.Add(e, id)
	}
}

func spawn(m *move) string {
	if len(m.truth.living) >= maxProps {
		return ""
	}
	if m.How >= 48 && m.server.keeps(m.what) {
		return reload(m)
	}
	e := m.spawnProp(m.How)
	switch m.How / 20 {
	case 0:
		aether.Set(m.server.net, e, components.Relevance{Room: 1})
		return "a prop in room 1"
	case 1:
		m.server.adopt(e, m.e)
		return fmt.Sprint("a child of ", m)
	}
	return "a prop"
}

func despawn(m *move) string {
	m.server.net.Despawn(m.e)
	return m.String()
}

func flicker(m *move) string {
	e := m.spawnProp(m.How)
	m.truth.readers[m.serial] = ^seats(0)
	if m.How%2 == 0 {
		_ = m.server.notes.Broadcast(Note{e}) // a player may be leaving
	} else {
		m.server.play(e, Flash{Order: m.next()})
	}
	m.server.net.Despawn(e)
	return "an entity is spawned, named and despawned"
}

func steer(m *move) string {
	if m.server.pilot.Get(m.e) != nil {
		return ""
	}
	aether.Set(m.server.net, m.e, Drift{int8(m.How%3 - 1)})
	return fmt.Sprintf("%v drifts at %d", m, m.How%3-1)
}

// nudge moves an entity in a way that no client predicts.
func nudge(m *move) string {
	if m.server.driverOf(m.e) != 0 {
		return ""
	}
	m.server.walk(m.server.body.Get(m.e), int8(m.How%2*4-2))
	return m.String()
}

func teleport(m *move) string {
	m.server.teleport(m.e, m.How)
	return fmt.Sprintf("%v to Y %v", m, m.server.body.Get(m.e).Y)
}

// dress changes several components in one tick.
func dress(m *move) string {
	s := m.server
	s.toggle(m.e, s.badge.ID())
	aether.Set(s.net, m.e, Label{m.texts.make(m.next())})
	if m.How%2 == 0 {
		aether.Set(s.net, m.e, Shield{uint8(1 + m.How/2)})
	}
	return m.String()
}

// other returns a living entity that is older than the move's, or nil.
func (m *move) other() *record {
	older := slices.Index(m.truth.living, m.what)
	if older == 0 || !m.server.alive(m.server.find(m.truth.living[m.How%older])) {
		return nil
	}
	return m.truth.living[m.How%older]
}

func refer(m *move) string {
	other := m.other()
	if other == nil {
		return ""
	}
	aether.Set(m.server.net, m.e, Target{m.server.find(other)})
	return fmt.Sprintf("%v names entity %d", m, other.key)
}

func announce(m *move) string {
	score := *m.server.score.Get()
	score.Leader, score.Motto = m.e, m.texts.make(m.next())
	m.server.score.Set(score)
	return fmt.Sprint("the score names ", m)
}

func effect(m *move) string {
	if m.How%4 == 0 {
		m.server.play(ecs.Entity{}, Flash{Order: m.next()})
		return "from nowhere"
	}
	m.server.play(m.e, Flash{Source: m.what.key, Order: m.next()})
	return fmt.Sprint("from ", m)
}

func note(m *move) string {
	_ = m.server.notes.Broadcast(Note{m.e}) // it is hidden from some
	return fmt.Sprint("a message names ", m)
}

func setOwner(m *move) string {
	owner := components.NetworkOwner{Persistent: m.How%2 == 0}
	if m.client != nil && m.How%5 != 0 {
		owner.Client = m.client.ID()
	}
	aether.Set(m.server.net, m.e, owner)
	return fmt.Sprintf("%v gets %+v", m, owner)
}

func setAuthority(m *move) string {
	var authority components.Authority
	if m.client != nil && m.How%4 != 0 {
		authority.Client = m.client.ID()
	}
	aether.Set(m.server.net, m.e, authority)
	return fmt.Sprintf("%v gets %+v", m, authority)
}

func setStrategy(m *move) string {
	m.what.restyledAt = m.server.app.Tick()
	first, second := components.Strategy(m.How%4), components.Strategy(m.How/4%4)
	if m.client != nil && m.How >= 40 {
		m.client.SetStrategy(m.e, first)
		return fmt.Sprintf("%v is %v for %v", m, first, m.who)
	}
	aether.Set(m.server.net, m.e, components.Strategies{Owner: first, Others: second})
	return fmt.Sprintf("%v is %v for its owner and %v for others", m, first, second)
}

// setParent gives an entity at most one leader, which is older, so there are no cycles.
func setParent(m *move) string {
	s, rules, leader := m.server, m.server.relevanceOf(m.e), m.other()
	s.adopt(m.e, ecs.Entity{})
	rules.With = ecs.Entity{}
	did := fmt.Sprint(m, " is on its own")
	switch {
	case leader == nil || m.How >= 50:
	case m.How >= 35:
		rules.With, did = s.find(leader), fmt.Sprintf("%v goes with entity %d", m, leader.key)
	default:
		s.adopt(m.e, s.find(leader))
		did = fmt.Sprintf("%v is a child of entity %d", m, leader.key)
	}
	if rules != s.relevanceOf(m.e) {
		aether.Set(s.net, m.e, rules)
	}
	m.what.inherited = 0
	return did
}

func setRoom(m *move) string {
	rules := m.server.relevanceOf(m.e)
	rules.Room, rules.OwnerOnly = uint32(m.How%rooms), m.How >= 48
	aether.Set(m.server.net, m.e, rules)
	return fmt.Sprintf("%v is in room %d, OwnerOnly %v", m, rules.Room, rules.OwnerOnly)
}

func enterRoom(m *move) string {
	if m.client == nil {
		return ""
	}
	p, room := &m.truth.players[m.who.id], uint32(1+m.How%(rooms-1))
	p.rooms[room], p.changedAt = !p.rooms[room], m.server.app.Tick()
	if p.rooms[room] {
		m.truth.arrive(p, room)
		m.client.JoinRoom(room)
		return fmt.Sprintf("%v joins room %d", m.who, room)
	}
	m.client.LeaveRoom(room)
	return fmt.Sprintf("%v leaves room %d", m.who, room)
}

func hide(m *move) string {
	if m.client == nil {
		return ""
	}
	p := &m.truth.players[m.who.id]
	p.changedAt = m.server.app.Tick()
	switch m.How % 4 {
	case 0:
		delete(p.shown, m.what.key)
		m.client.ResetVisibility(m.e)
		return fmt.Sprintf("%v goes by the rules for %v", m, m.who)
	case 1:
		p.shown[m.what.key] = true
		m.client.Show(m.e)
		return fmt.Sprintf("%v is shown to %v", m, m.who)
	}
	p.shown[m.what.key] = false
	m.client.Hide(m.e)
	return fmt.Sprintf("%v is hidden from %v", m, m.who)
}

func keepSecret(m *move) string {
	if m.How%2 == 0 {
		aether.Set(m.server.net, m.e, Secret{m.texts.make(m.next())})
		m.truth.readers[m.serial] = 0
		return fmt.Sprint(m, " gets a secret")
	}
	aether.Set(m.server.net, m.e, Cloak{seats(m.How)})
	return fmt.Sprintf("%v gets a cloak for the players %05b", m, m.How&31)
}

func changeLevel(m *move) string {
	if err := m.server.net.ChangeLevel(fmt.Sprint("level ", m.next())); err != nil {
		panic(err)
	}
	for _, n := range m.nodes {
		n.breaks++
	}
	if m.How%2 == 0 {
		return "the world stays"
	}
	m.server.world.Batch().RemoveEntities(ecs.All(m.server.stamp.ID()))
	m.populate()
	return "the world is built again"
}

func kick(m *move) string {
	if m.client == nil || m.client.IsHost() {
		return ""
	}
	m.who.breaks++
	m.who.kicked = true
	m.client.Kick("out")
	return m.who.String()
}

func changeLink(m *move) string {
	if m.who.link == nil {
		return ""
	}
	link := sim.Link{Loss: 1}
	if m.How >= 12 {
		link = links[m.How%len(links)]
	}
	m.setLink(m.who, link)
	return fmt.Sprintf("%v gets %+v", m.who, link)
}

func hitch(m *move) string {
	n, length := m.who, time.Duration(1+m.How%10)*30*time.Millisecond
	if m.How >= 45 {
		n = m.homeOf(m.who.id)
	}
	n.nextFrame = max(n.nextFrame, m.now+length)
	n.upsetAt = m.now
	return fmt.Sprintf("%v stalls for %v", n, length)
}

func drop(m *move) string {
	if m.who.link == nil {
		return ""
	}
	m.who.breaks++
	m.who.upsetAt = m.now
	m.who.parted = m.who.parted || m.who.net.State() == aether.Connecting || m.who.net.State() == aether.Handshaking
	if m.How%2 == 0 {
		m.who.link.Abandon()
		return fmt.Sprint(m.who, " loses its connection, and the server does not notice")
	}
	m.who.link.Cut()
	return fmt.Sprint(m.who, " loses its connection")
}

func leave(m *move) string {
	if m.who.net.Disconnect() != nil {
		return ""
	}
	m.who.breaks++
	m.who.parted = true
	return m.who.String()
}

func join(m *move) string {
	id, addr := aether.ClientID(hostID+1), ""
	for _, n := range m.nodes {
		id = max(id, n.id+1)
	}
	if m.realm != nil {
		addr = m.realm.address(aether.RoleClient)
	}
	switch {
	case m.stopped:
	case m.who.link != nil && m.who.net.State() == aether.Disconnected:
		if err := m.who.net.Connect(addr); err != nil {
			panic(err)
		}
		return fmt.Sprint(m.who, " joins again")
	case id <= maxPlayers:
		m.launch(m.newNode(aether.RoleClient, id))
		return fmt.Sprint("guest ", id)
	}
	return ""
}

// stop ends the server by one of its routes, but only late, or little else would happen.
func stop(m *move) string {
	if m.stopped || m.At < lastAction*3/4 {
		return ""
	}
	m.stopped = true
	for _, n := range m.nodes {
		n.breaks++
	}
	route := m.How % 3
	if route != 0 {
		if err := m.server.net.Shutdown("over"); err != nil {
			panic(err)
		}
	}
	if route != 1 {
		m.server.close()
	}
	return [...]string{"Close", "Shutdown", "Shutdown and Close"}[route]
}
