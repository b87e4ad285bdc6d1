package wholegame

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/local"
)

// Zones. A scenario is played on two to four of them, whose edges run between the lanes and across their middle.
// This file is their host. The truth's part is in journeys_test.go, and the players' in travellers_test.go.

var zoneSeeds = flag.Int("worlds", slow.Pick(20, 60), "how many seeds to run across zones")

// epoch is the zones' time at the start.
const epoch = 1000 * time.Second

// layouts give the zone of each cell, from lane to lane and from west to east.
var layouts = [][2 * lanes]int{
	{0, 1, 0, 1, 0, 1, 0, 1},
	{0, 1, 1, 0, 0, 1, 1, 0},
	{0, 1, 0, 1, 2, 1, 2, 0},
	{0, 1, 0, 1, 2, 3, 2, 3},
	{0, 1, 1, 2, 2, 3, 3, 0},
}

// zoning is what a seed draws for its zones.
type zoning struct {
	// Zones is zero for a match on one server.
	Zones, Layout int
	// Short has players see so little that some lanes are out of a zone's reach.
	Short bool
	// Whatever moves turns round at the X of Turn, on either side of an edge.
	Turn, Hysteresis            float64
	Route, SaveEvery, StoreTime time.Duration
	// Calm lets the ghosts that no player is near be updated seldom.
	Calm bool
	// Lull is the ticks before the scenario's first.
	Lull int
}

func (s settings) sight() float64 {
	if s.Short {
		return sightline / 2
	}
	return sightline
}

var zoneKinds = slices.Concat(
	// A world of zones has one level, fixed instances and no end.
	slices.DeleteFunc(slices.Clone(kinds), func(k *kind) bool { return slices.Contains([]string{"level", "instance", "stop"}, k.name) }),
	[]*kind{
		{name: "mail", weight: 5, inTick: mail},
		{name: "give", weight: 1, inTick: give},
		{name: "crash", weight: 4, outside: crash},
		{name: "move", weight: 2, outside: moveZone},
		{name: "partition", weight: 3, outside: partition},
		{name: "route", weight: 3, outside: spoilRoutes},
	})

func newZoned(seed uint64, allowed []*kind) scenario {
	const ms = time.Millisecond
	s, random := newScenario(seed, allowed), rand.New(rand.NewPCG(seed, 20))
	s.Host, s.Interest = false, true
	s.zoning = zoning{Layout: random.IntN(len(layouts)), Short: random.IntN(3) == 0, Turn: pick(random, 1.5, 2.5, 4), Hysteresis: pick(random, 0.2, 0.5, 1),
		Route: pick(random, 0, ms, ms, 25*ms), SaveEvery: pick(random, 400*ms, time.Second, 10*time.Second), StoreTime: pick(random, 0, 20*ms, 150*ms),
		Lull: pick(random, 0, 40, 40), Calm: random.IntN(2) == 0}
	s.Zones = slices.Max(layouts[s.Layout][:]) + 1
	return s
}

// realm hosts the zones of a match.
type realm struct {
	*match
	random *rand.Rand
	// zones has each one's last run, and runs all that there have been.
	zones, runs []*zone
	onStart     hook[*node]
	// newest is the latest tick that any has run.
	newest  aether.Tick
	events  []event
	waiting []action
	routes  map[[2]int]route
	// From the tick troubledAt until the time calmAt, news may be slow to cross.
	troubledAt aether.Tick
	calmAt     time.Duration
	quiet      bool
	// flashed are the effects that zones have played.
	flashed []showing
	travellers
	post
	crossings, moves, crashes int
}

type event struct {
	at time.Duration
	do func()
}

// route is how packets fare from one zone to another, until a time.
type route struct {
	loss        float64
	late, until time.Duration
}

// zone is one run of a zone, and its ZoneHost.
type zone struct {
	*node
	realm  *realm
	number int
	// checkpoint is the last that was stored, by this run or one before. This run made it at the tick savedAt.
	checkpoint []byte
	savedAt    aether.Tick
	// ranAt is its last tick.
	ranAt aether.Tick
	// places are where it had each entity then.
	places map[*record]maybe[Body]
}

func playZones(s scenario, rules ruleSet) result { return playRealm(s, rules).result }

func playRealm(s scenario, rules ruleSet) (z *realm) {
	m := &match{scenario: s, rules: rules, network: local.New(), texts: texts{keep: !rules[9]}}
	z = &realm{match: m, random: rand.New(rand.NewPCG(s.seed, 22)), zones: make([]*zone, s.Zones), routes: map[[2]int]route{}}
	m.realm, m.extend, m.truth = z, z.register, truth{readers: map[uint16]seats{}, zoned: true}
	defer func() {
		if p := recover(); p != nil {
			m.add(fault{cause{0, "panic"}, fmt.Sprintf("%v\n%s", p, debug.Stack())})
		}
	}()
	// A network with one listener would take any address for that.
	spare, err := m.network.Listen(transport.ListenConfig{Addr: "spare"})
	if err != nil {
		panic(err)
	}
	defer func() { _ = spare.Close() }()
	for number := range z.zones {
		z.start(number)
	}
	for i := range m.Guests {
		m.launch(m.newNode(aether.RoleClient, aether.ClientID(hostID+1+i)))
	}
	actions := s.actions
	for tick := -s.Lull; tick <= lastAction; tick++ {
		for ; len(actions) > 0 && actions[0].At == tick; actions = actions[1:] {
			if actions[0].Kind.outside != nil {
				m.perform(actions[0])
			} else {
				z.waiting = append(z.waiting, actions[0])
			}
		}
		m.advance()
	}
	z.quiet, z.waiting = true, nil
	m.unrest = append(m.unrest, z.unsettled, z.unheard, z.undelivered)
	m.rest()
	for _, each := range z.running() {
		each.close()
		each.atEnd.call(struct{}{})
	}
	for _, n := range m.nodes {
		n.close()
	}
	return z
}

func (z *realm) fail(text, format string, args ...any) { z.add(*z.fault(text, format, args...)) }

func (z *realm) fault(text, format string, args ...any) *fault {
	return &fault{cause{0, text}, fmt.Sprintf("at tick %d: ", z.newest) + fmt.Sprintf(format, args...)}
}

func (z *realm) tell(format string, args ...any) {
	z.story = append(z.story, fmt.Sprintf("tick %d: ", z.newest)+fmt.Sprintf(format, args...))
}

func (z *realm) running() []*zone {
	return slices.DeleteFunc(slices.Clone(z.zones), func(each *zone) bool { return each == nil || each.closed })
}

// address returns a new one for a zone, and for a client that of any zone.
func (z *realm) address(role aether.Role) string {
	if role == aether.RoleServer {
		return fmt.Sprint("run-", len(z.runs))
	}
	return pick(z.random, z.zones...).net.Addr()
}

// register adds to a side what it needs in a realm.
func (z *realm) register(n *node) {
	z.registerTalk(n)
	if n.net.IsServer() {
		return
	}
	n.pad.Run = 1
	n.beforeTick.add(func(struct{}) {
		if pilot := z.pilotOf(n.id); pilot != nil && pilot.last().Body.X*float64(n.pad.Run) > z.Turn {
			n.pad.Run = -n.pad.Run
		}
	})
	// This is what a lobby does.
	lost := false
	n.afterFrame.add(func(struct{}) {
		home, zoned := n.net.HomeZone()
		refused := lost && n.net.State() == aether.Disconnected && n.net.Reason().Cause == aether.CauseRejected
		if s := z.sessions[n.id]; s != nil && s.crashed && (refused || !zoned && n.net.State() == aether.Reconnecting) {
			_ = n.net.Connect(z.zones[home].net.Addr()) // the address is sound
		}
		if lost = zoned && !z.zones[home].closed && n.net.State() == aether.Reconnecting; lost {
			_ = n.net.FollowZone(z.zones[home].net.Addr(), nil) // it fails unless the zone has moved
		}
	})
}

// start runs a zone, from its checkpoint if it has one.
func (z *realm) start(number int) {
	run := &zone{node: z.newNode(aether.RoleServer, hostID), realm: z, number: number, places: map[*record]maybe[Body]{}}
	if old := z.zones[number]; old != nil {
		run.checkpoint = old.checkpoint
	}
	layout := layouts[z.Layout]
	handle, err := aether.NewZone(run.net, aether.ZoneConfig{Number: number, Host: run, Checkpoint: run.checkpoint, SaveEvery: z.SaveEvery, Map: aether.ZoneMap{
		Origin: components.Vec3{X: -laneWidth, Y: -laneWidth / 2}, Cell: laneWidth, Columns: 2, Rows: lanes, Zones: z.Zones, Hysteresis: z.Hysteresis,
		Contact: map[bool]float64{false: 2 * sightline}[z.Calm],
		Owner:   func(column, row int) int { return layout[2*row+column] },
	}})
	if err = cmp.Or(err, run.net.ChangeLevel("realm")); err != nil {
		panic(err)
	}
	z.zones[number], z.runs = run, append(z.runs, run)
	skew := time.Duration(z.random.IntN(3)) * time.Millisecond
	run.nextFrame += skew
	run.update = func() error {
		z.happen()
		if run.closed {
			return nil
		}
		run.focus()
		return handle.Update(epoch + z.now + skew)
	}
	run.focus()
	run.score.Set(Score{Motto: z.texts.make(z.next())})
	for room := uint32(1); z.Instances && room < rooms; room++ {
		_ = run.net.SetInstance(room, true) // it is not zero
	}
	run.beforeTick.add(func(struct{}) { run.begin() })
	z.govern(run.record)
	run.followEntities()
	run.followPlayers()
	run.receiveMail()
	run.onPlay.add(func(p played) { z.flashed = append(z.flashed, showing{flash: p.flash, last: run.app.Tick()}) })
	z.onStart.call(run.node)
	z.launch(run.node)
	run.beforeTick.add(func(struct{}) { run.act() })
}

func (run *zone) focus() { run.realm.server, run.realm.truth.game = run.node, run.game }

func (z *realm) after(delay time.Duration, do func()) {
	z.events = append(z.events, event{z.now + delay, do})
}

func (z *realm) happen() {
	for {
		at := slices.IndexFunc(z.events, func(e event) bool { return e.at <= z.now })
		if at < 0 {
			return
		}
		do := z.events[at].do
		z.events = slices.Delete(z.events, at, at+1)
		do()
	}
}

func (run *zone) Send(to int, packet []byte) {
	z, delay := run.realm, run.realm.Route
	if r := z.routes[[2]int{run.number, to}]; z.now < r.until {
		if z.random.Float64() < r.loss {
			return
		}
		delay += time.Duration(z.random.Int64N(int64(r.late) + 1))
	}
	packet = bytes.Clone(packet)
	z.after(delay, func() {
		if other := z.zones[to]; !other.closed {
			other.net.Zone().Receive(packet)
		}
	})
}

func (run *zone) Store(checkpoint []byte, stored func()) {
	tick := run.ranAt
	if run.closed {
		run.checkpoint, run.savedAt = checkpoint, tick // it is its last
	}
	run.realm.after(run.realm.StoreTime, func() {
		if !run.closed {
			run.checkpoint, run.savedAt = checkpoint, tick
			stored()
		}
	})
}

func (run *zone) Pass(aether.ClientID) (string, []byte) { return run.net.Addr(), nil }

func (*zone) Admits(aether.ClientID) bool { return true }

// begin comes first in a zone's tick, after what has arrived.
func (run *zone) begin() {
	z, now := run.realm, run.app.Tick()
	if z.newest = max(z.newest, now); run.ranAt+3 < now {
		z.trouble(0)
	}
	if run.ranAt = now; len(z.truth.records) == 0 {
		z.build() // in a tick, so that no checkpoint has an entity without a key
	}
	run.welcome()
	run.drift.Each(func(e ecs.Entity, d *Drift) {
		if run.fuse.Get(e) == nil && run.body.Get(e).X*float64(d.Direction) > z.Turn {
			d.Direction = -d.Direction
		}
	})
}

// act carries out the actions that fall to this zone: those about a player in the player's home, and the rest where the entity is.
func (run *zone) act() {
	z := run.realm
	z.waiting = slices.DeleteFunc(z.waiting, func(a action) bool {
		mv := z.choose(a)
		if mv == nil {
			return true
		}
		here := run.keeps(mv.what)
		if slices.Contains([]string{"enter", "travel", "hide", "kick", "note", "announce", "mail", "spawn", "give"}, a.Kind.name) || a.Kind.name == "strategy" && a.How >= 40 {
			here = mv.client == nil && here || mv.client != nil && run.net.Client(mv.who.id) == mv.client
		}
		if here && run.alive(mv.e) {
			mv.do(func(mv *move) string {
				if did := a.Kind.inTick(mv); did != "" {
					return fmt.Sprintf("%s, in %v", did, run.node)
				}
				return ""
			})
		}
		return here
	})
}

// trouble notes that news between zones is held up, from now and for a while.
func (z *realm) trouble(length time.Duration) {
	// A lost invitation is repeated, and so is a letter, at longer and longer intervals.
	recovery := time.Duration(30+2*z.ticks(length)) * time.Second / time.Duration(z.TickRate)
	z.troubledAt, z.calmAt = z.horizon(), max(z.calmAt, z.now+length+recovery)
}

func (z *realm) troubled() bool {
	return z.now < z.calmAt || slices.ContainsFunc(z.zones, func(run *zone) bool { return run.closed || run.ranAt+3 < z.newest })
}

// horizon returns a tick whose news has reached every zone.
func (z *realm) horizon() aether.Tick {
	tick := z.newest
	for _, run := range z.zones {
		tick = min(tick, run.ranAt)
	}
	if tick = before(tick, 2*z.interval()+z.ticks(z.Route)+4); z.now < z.calmAt {
		tick = min(tick, z.troubledAt)
	}
	return tick
}

func (m *move) zone() *zone {
	if home := m.truth.players[m.who.id].home; home != nil && m.How%2 == 0 {
		return m.realm.zones[home.net.Zone().Number()]
	}
	return m.realm.zones[m.What%m.Zones]
}

// crash ends a zone, which its players may have to find out for themselves, and starts it again later.
func crash(m *move) string {
	z, run, down := m.realm, m.zone(), time.Duration(m.How/4)*60*time.Millisecond
	if run.closed || run.checkpoint == nil || len(z.running()) == 1 {
		return ""
	}
	z.crashes++
	z.trouble(down)
	run.closed = true
	run.loseEntities()
	run.losePlayers()
	end := func() {
		run.net.Zone().Close(false)
		run.app.Close()
	}
	silent := m.How%4 == 3
	if !silent {
		end()
	}
	z.after(down, func() {
		if silent {
			end()
		}
		run.restart()
	})
	return fmt.Sprintf("%v, for %v, with a checkpoint of tick %d; silent: %v", run.node, down, run.savedAt, silent)
}

// moveZone stops a zone as a node does that lets it go, which loses nothing.
func moveZone(m *move) string {
	z, run, down := m.realm, m.zone(), time.Duration(m.How/4)*40*time.Millisecond
	if run.closed || !run.net.Zone().Up(run.number) || run.ranAt == 0 || len(z.running()) == 1 {
		return ""
	}
	z.trouble(down)
	run.closed = true
	run.net.Zone().Close(true)
	run.app.Close()
	run.park()
	z.after(down, run.restart)
	return fmt.Sprintf("%v, for %v", run.node, down)
}

func (run *zone) restart() {
	z := run.realm
	z.tell("%v starts again", run.node)
	z.nodes = slices.DeleteFunc(z.nodes, func(n *node) bool { return n == run.node })
	z.start(run.number)
}

// partition cuts a zone off from one other or from all, one way or both.
func partition(m *move) string {
	z, a, length := m.realm, m.zone().number, time.Duration(1+m.How/4)*80*time.Millisecond
	var cut [][2]int
	for b := range m.Zones {
		if b != a && (m.Who%2 == 0 || b == (a+1)%m.Zones) {
			cut = append(cut, [][][2]int{{{a, b}}, {{b, a}}, {{a, b}, {b, a}}}[m.How%3]...)
		}
	}
	for _, way := range cut {
		z.routes[way] = route{loss: 1, until: z.now + length}
	}
	z.trouble(length)
	return fmt.Sprint(cut, " for ", length)
}

func spoilRoutes(m *move) string {
	z, length := m.realm, time.Duration(1+m.How/10)*200*time.Millisecond
	spoilt := route{[]float64{0, 0.05, 0.3}[m.How%3], []time.Duration{0, 30, 150}[m.What%3] * time.Millisecond, z.now + length}
	for a := range m.Zones {
		for b := range m.Zones {
			z.routes[[2]int{a, b}] = spoilt
		}
	}
	z.trouble(length + spoilt.late)
	return fmt.Sprintf("they lose %v and are up to %v late, for %v", spoilt.loss, spoilt.late, length)
}

func give(m *move) string {
	if m.server.net.Zone().GiveCells(m.How%m.Zones) != nil {
		return ""
	}
	return fmt.Sprint("all cells to zone ", m.How%m.Zones)
}

func TestWholeGamesKeepTheirRulesAcrossZones(t *testing.T) {
	allowed := chosenKinds(t, zoneKinds)
	campaign{"AcrossZones", func(seed uint64) scenario { return newZoned(seed, allowed) }, playZones}.run(t, *zoneSeeds)
}

func TestZonesBringEveryRuleAndActionIntoPlay(t *testing.T) {
	slow.Test(t)
	const seeds = 24
	var total realm
	var checked [ruleCount + 1]int
	var story []string
	for seed := range uint64(seeds) {
		z := playRealm(newZoned(seed, zoneKinds), chosenRules(t, ""))
		total.crossings, total.moves, total.crashes, story = total.crossings+z.crossings, total.moves+z.moves, total.crashes+z.crashes, append(story, z.story...)
		if seed < 4 {
			assert.Equal(t, z.digest, playZones(newZoned(seed, zoneKinds), chosenRules(t, "")).digest, "a seed plays the same game again")
		}
		for rule, n := range z.checked {
			checked[rule] += n
		}
	}
	t.Logf("%d seeds: %d entities and %d players changed zones, and %d zones crashed", seeds, total.crossings, total.moves, total.crashes)
	assert.Greater(t, total.crossings, 8*seeds)
	assert.Greater(t, total.moves, 2*seeds)
	assert.NotContains(t, checked[1:], 0)
	for _, k := range zoneKinds {
		assert.True(t, strings.Contains(strings.Join(story, "\n"), " "+k.name+": "), k.name)
	}
}

func TestRareCrossings(t *testing.T) {
	for what, seed := range map[string]uint64{
		"a late input replays a ghost from before the last zone's teleport": 1726,
		"a hidden entity dies, and a zone hears of its rule's end first":    3034,
	} {
		assert.Empty(t, playZones(newZoned(seed, zoneKinds), chosenRules(t, *ruleList)).faults, what)
	}
}
