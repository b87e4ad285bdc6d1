package wholegame

import (
	"cmp"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
	"github.com/aethernet-go/aether/transport/sim"
)

const (
	// patience is how long a match may take to come to rest, and restTicks how long it must then stay so.
	patience  = 8 * time.Second
	restTicks = 12
	maxProps  = 10
)

// node is one side of a match.
type node struct {
	*game
	// id is the local player's, or zero on a dedicated server.
	id     aether.ClientID
	link   *sim.Transport
	path   sim.Link
	screen screen
	closed bool
	// update, if set, runs a frame in place of the app's own.
	update func() error

	period, lastFrame, nextFrame time.Duration
	// loading says that the player has a level and is not ready, until the time loadedAt.
	loading  bool
	loadedAt time.Duration
	// upsetAt is the last time at which the link was uneven or a side stalled, and breaks counts the ends of connections and levels.
	upsetAt time.Duration
	uneven  bool
	breaks  int
	// severed says that its link has at some time carried nothing.
	severed bool
	// kicked says that a session of its was ended, which sends the replies that were waiting for state.
	kicked bool
	// parted says that it has ended one itself, or lost its connection before it had one.
	parted bool
	// echoed says that its link has at some time doubled packets.
	echoed bool
	talker

	// Checks listen to these. The server's beforeTick comes before the actions, and its afterTick after the truth is recorded.
	beforeTick, afterTick, afterFrame, atEnd, onInherit hook[struct{}]
	onPayload                                           hook[[]byte]
}

func (n *node) String() string {
	if zone := n.net.Zone(); zone != nil {
		return fmt.Sprint("zone ", zone.Number())
	}
	if n.net.IsServer() {
		return n.net.Role().String()
	}
	return fmt.Sprint("guest ", n.id)
}

// match plays one scenario.
type match struct {
	scenario
	rules   ruleSet
	network *local.Transport
	// server is, in a realm of zones, the one whose frame runs or last did.
	server *node
	realm  *realm
	nodes  []*node
	truth  truth
	texts  texts

	now time.Duration
	// queued are actions that wait for the server's next tick.
	queued []func()
	// serial numbers orders, texts and effects.
	serial  uint16
	asked   []*errand
	stopped bool
	// short says that a budget has held something back, as it does while a link is tried for congestion.
	short bool
	// ruledAt is the last tick in which an action may have hidden something.
	ruledAt aether.Tick
	// extend, if set, registers more on each side.
	extend func(*node)
	// unrest holds functions that say what keeps the match from being at rest, if anything does.
	unrest []func() *fault
	// aroundFrame is called before and after each frame of any side.
	aroundFrame hook[struct{}]
	result
}

// result is what came of a scenario.
type result struct {
	// faults has the first of each kind.
	faults []fault
	// story says what each action did.
	story []string
	// checked counts the comparisons made for each rule, and marks the texts that were seen on the wire.
	checked [ruleCount + 1]int
	marks   int
	// streamed says that some guest had a stream.
	streamed bool
	// digest sums up the traffic.
	digest uint64
}

func play(s scenario, rules ruleSet) (r result) {
	m := &match{scenario: s, rules: rules, network: local.New(), texts: texts{keep: !rules[9]}}
	defer func() {
		if p := recover(); p != nil {
			m.add(fault{cause{0, "panic"}, fmt.Sprintf("%v\n%s", p, debug.Stack())})
		}
		r = m.result
	}()
	m.start()
	tick := 0
	for actions := s.actions; tick <= lastAction; tick++ {
		for ; len(actions) > 0 && actions[0].At == tick; actions = actions[1:] {
			m.perform(actions[0])
		}
		m.advance()
	}
	m.rest()
	m.server.close()
	for _, n := range m.nodes {
		n.atEnd.call(struct{}{})
		n.close()
	}
	return m.result
}

func (n *node) close() {
	n.closed = true
	n.app.Close()
}

func (m *match) start() {
	role := aether.RoleServer
	if m.Host {
		role = aether.RoleHost
	}
	m.server = m.newNode(role, hostID)
	m.truth = truth{game: m.server.game, readers: map[uint16]seats{}}
	m.serve()
	m.launch(m.server)
	for i := range m.Guests {
		m.launch(m.newNode(aether.RoleClient, aether.ClientID(hostID+1+i)))
	}
}

// tick returns the newest that a server has run.
func (m *match) tick() aether.Tick {
	if m.realm != nil {
		return m.realm.newest
	}
	return m.server.app.Tick()
}

// homeOf returns the server that plays a player's session, or last did.
func (m *match) homeOf(id aether.ClientID) *node { return cmp.Or(m.truth.players[id].home, m.server) }

// keeperOf returns the server that owns an entity, or last did.
func (m *match) keeperOf(r *record) *node { return cmp.Or(r.home, m.server) }

// eachServer calls f with the server, or with each zone that runs now or starts later.
func (m *match) eachServer(f func(*node)) {
	if m.realm == nil {
		f(m.server)
		return
	}
	m.realm.onStart.add(f)
	for _, z := range m.realm.running() {
		f(z.node)
	}
}

func (m *match) newNode(role aether.Role, id aether.ClientID) *node {
	n := &node{period: time.Second / time.Duration(m.FrameRates[id]), lastFrame: m.now}
	n.nextFrame = m.now + n.period
	var network transport.Transport = m.network
	if role == aether.RoleClient {
		n.link = sim.Wrap(tap{m.network, func(payload []byte) {
			m.streamed = m.streamed || wire.Kind(payload[0]) == wire.KindStream
			// An heir is sent all that is hidden.
			if wire.Kind(payload[0]) != wire.KindHandover {
				n.onPayload.call(payload)
			}
		}}, sim.Link{})
		network = n.link
	}
	world := ecs.NewWorld(8)
	addr := "match"
	if m.realm != nil {
		addr = m.realm.address(role)
	}
	app, net := aether.NewApp(&world), aether.New(role, aether.Config{
		TickRate: m.TickRate, SendRate: m.SendRate, Budget: m.Budget, AdaptiveDelay: m.AdaptiveDelay, ManualReady: m.ManualReady,
		Transports: []transport.Transport{network}, BindAddr: addr, ServerAddr: addr, ClientID: id,
		Version: m.version(id), OlderSchemas: m.Patched, Workers: 1, Logger: slog.New(slog.DiscardHandler),
	})
	app.AddPlugin(net)
	m.equip(n, app, net)
	return n
}

func (m *match) equip(n *node, app *aether.App, net *aether.Plugin) {
	n.game, n.id = newGame(app, net, m.settings, &m.texts), net.ClientID()
	if n.link != nil {
		m.setLink(n, links[m.Links[n.id]])
	}
	m.addVoice(n)
	if m.extend != nil {
		m.extend(n)
	}
	app.AddFunc(aether.FixedUpdate, func(*ecs.World) { n.beforeTick.call(struct{}{}) })
	if net.IsServer() {
		app.AddFunc(aether.FixedUpdate, m.runQueued)
	}
	n.addSystems()
	app.AddFunc(aether.Update, func(*ecs.World) { n.screen.draw(n.game, &m.truth, m.tick()) })
	net.OnError(func(err error) { m.add(fault{cause{0, "OnError"}, err.Error()}) })
	net.OnState(func(aether.State, aether.Reason) { n.breaks++ })
	net.OnLevel(func(string) {
		n.breaks++
		n.loading, n.loadedAt = m.ManualReady, m.now+60*time.Millisecond
	})
}

func (m *match) watch(n *node) {
	for _, c := range checks {
		m.watchWith(n, c.rule, c.watch)
	}
}

// watchWith starts one check. A side that has gone from a match which goes on keeps nobody from rest.
func (m *match) watchWith(n *node, rule int, watch func(watcher)) {
	if !m.rules[rule] {
		return
	}
	from := len(m.unrest)
	watch(watcher{m, n, rule})
	for i, ask := range m.unrest[from:] {
		m.unrest[from+i] = func() *fault {
			if n.closed && !m.stopped {
				return nil
			}
			return ask()
		}
	}
}

func (m *match) launch(n *node) {
	m.watch(n)
	m.nodes = append(m.nodes, n)
	if err := n.app.Start(); err != nil {
		panic(err)
	}
}

// serve adds the server's own rules.
func (m *match) serve() {
	s := m.server
	m.build()
	m.govern(func() { m.truth.record(m.interval()) })
	s.net.OnJoin(func(c *aether.Client) {
		m.truth.players[c.ID()] = player{client: c, shown: map[key]bool{}, changedAt: s.app.Tick() + 1}
	})
	s.net.OnLeave(func(c *aether.Client, _ aether.Reason) {
		m.truth.players[c.ID()] = player{changedAt: s.app.Tick() + 1}
	})
}

// build makes the world as it is at the start.
func (m *match) build() {
	m.server.score.Set(Score{Motto: m.texts.make(m.next())})
	m.populate()
	for room := uint32(1); m.Instances && room < rooms; room++ {
		m.setInstance(room, true)
	}
	if m.Ballast {
		m.server.net.Spawn(m.server.ballast.ID())
	}
}

// govern adds what any server does. record ends each of its ticks.
func (m *match) govern(record func()) {
	s, noise := m.server, rand.New(rand.NewPCG(m.seed, 1))
	s.beforeTick.add(func(struct{}) {
		s.ballast.Each(func(_ ecs.Entity, b *Ballast) {
			for i := range b.Waves {
				b.Waves[i] = 1000 * noise.Float64()
			}
		})
	})
	s.app.AddFunc(aether.FixedUpdate, func(*ecs.World) {
		record()
		for client := range s.net.Clients() {
			m.short = m.short || client.Stats().Deferred > 0
		}
		s.afterTick.call(struct{}{})
	})
	s.net.OnReady(func(c *aether.Client) {
		if m.pilotOf(c.ID()) == nil {
			m.furnish(c.Spawn(s.pilot.ID()), int(c.ID())*lanes)
		}
	})
}

func (m *match) next() uint16 {
	m.serial++
	return m.serial
}

func (m *match) populate() {
	for _, how := range []int{0, 5, 28} {
		m.spawnProp(how)
	}
}

func (m *match) spawnProp(how int) ecs.Entity {
	e := m.furnish(m.server.net.Spawn(), how)
	aether.Set(m.server.net, e, Drift{int8(how%3 - 1)})
	return e
}

func (m *match) furnish(e ecs.Entity, how int) ecs.Entity {
	s := m.server
	s.world.Add(e, s.stamp.ID(), s.body.ID(), s.wear.ID(), s.label.ID())
	*s.body.Get(e) = Body{X: float64(how%11 - 5), Y: float64(how%lanes) * laneWidth}
	aether.Set(s.net, e, Spot{float64(how + 1), int8(how + 1)})
	aether.Set(s.net, e, Label{m.texts.make(m.next())})
	return e
}

// pilotOf returns a living pilot that a player owns, or nil.
func (m *match) pilotOf(id aether.ClientID) *record {
	for _, r := range m.truth.living {
		if s := m.keeperOf(r); r.away && r.last().Pilot.Has && r.last().Owner == id || !r.away && s.pilot.Get(r.entity) != nil && s.ownerOf(r.entity) == id {
			return r
		}
	}
	return nil
}

func (m *match) runQueued(*ecs.World) {
	queued := m.queued
	m.queued = nil
	for _, do := range queued {
		if !m.stopped {
			do()
		}
	}
}

func (m *match) setLink(n *node, link sim.Link) {
	link.Seed = m.seed<<8 + uint64(n.id)
	n.link.SetLink(link)
	n.path = link
	n.upsetAt, n.uneven = m.now, link.Loss > 0 || link.Jitter > 0
	n.severed, n.echoed = n.severed || link.Loss == 1, n.echoed || link.Duplicate > 0
}

// advance runs the frames that fall in the next tick's time, in their order.
func (m *match) advance() {
	end := m.now + time.Second/time.Duration(m.TickRate)
	for {
		n := slices.MinFunc(m.nodes, func(a, b *node) int { return int(a.nextFrame - b.nextFrame) })
		if n.nextFrame > end {
			break
		}
		m.now = n.nextFrame
		m.aroundFrame.call(struct{}{})
		m.frame(n)
		m.aroundFrame.call(struct{}{})
	}
	m.now = end
}

func (m *match) frame(n *node) {
	dt := m.now - n.lastFrame
	n.lastFrame, n.nextFrame = m.now, m.now+n.period
	if n.closed {
		return
	}
	if n.uneven || dt > n.period {
		n.upsetAt = m.now
	}
	if n.loading && m.now >= n.loadedAt {
		n.loading = false
		n.net.MarkReady()
	}
	var err error
	if n.update != nil {
		err = n.update()
	} else {
		err = n.app.Update(dt)
	}
	if err != nil {
		m.add(fault{cause{0, "Update failed"}, err.Error()})
		n.closed = true
		return
	}
	n.afterFrame.call(struct{}{})
	stats := n.net.Stats()
	m.digest = m.digest*31 + stats.BytesReceived<<20 + stats.BytesSent
	if stats.Malformed > 0 {
		m.add(fault{cause{0, "a payload was malformed"}, n.String()})
	}
}

// rest mends the links, stops all motion, and plays on until nothing is amiss.
func (m *match) rest() {
	for _, n := range m.nodes {
		n.pad.Run, n.aimUntil = 0, 0
		if n.link != nil {
			m.setLink(n, links[1])
		}
	}
	m.eachServer(func(s *node) {
		s.beforeTick.add(func(struct{}) { s.drift.Each(func(_ ecs.Entity, d *Drift) { d.Direction = 0 }) })
	})
	var amiss []fault
	for tick, calm := 0, 0; calm < restTicks; tick++ {
		m.advance()
		amiss = amiss[:0]
		for _, ask := range m.unrest {
			if f := ask(); f != nil {
				amiss = append(amiss, *f)
			}
		}
		calm++
		if len(amiss) > 0 || len(m.queued) > 0 && !m.stopped {
			calm = 0
		}
		if tick > m.ticks(patience) {
			break
		}
	}
	for _, f := range amiss {
		if m.rules[f.rule] {
			m.add(f)
		}
	}
}

func (r *result) add(f fault) {
	if r.find(f.cause) == nil {
		r.faults = append(r.faults, f)
	}
}

func (r *result) find(c cause) *fault {
	if at := slices.IndexFunc(r.faults, func(f fault) bool { return f.cause == c }); at >= 0 {
		return &r.faults[at]
	}
	return nil
}

// tap shows a guest's checks all that the server sends to it, before the link loses any.
type tap struct {
	transport.Transport
	see func(payload []byte)
}

func (t tap) Dial(config transport.DialConfig) (transport.Conn, error) {
	conn, err := t.Transport.Dial(config)
	if err != nil {
		return nil, err
	}
	return tapped{conn, t.see}, nil
}

type tapped struct {
	transport.Conn
	see func(payload []byte)
}

func (c tapped) Receive() ([]byte, transport.Mode, bool) {
	payload, mode, ok := c.Conn.Receive()
	if ok {
		c.see(payload)
	}
	return payload, mode, ok
}

// Abandon lets the link simulator end a connection without a word.
func (c tapped) Abandon() { c.Conn.(interface{ Abandon() }).Abandon() }
