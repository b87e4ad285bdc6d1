package wholegame

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport/local"
)

// Host migration. A scenario is played with three guests, and twice in its course the host quits or is killed.

var migrationSeeds = flag.Int("migrations", slow.Pick(8, 40), "how many seeds to run with host migration")

// ending is how a host goes.
type ending string

const (
	quits  ending = "quits"
	killed ending = "is killed"
	// In these the first heir is killed too: in the same instant, or as soon as it has taken over.
	killedWithHeir ending = "is killed with its heir"
	killedThenHeir ending = "is killed, and then its heir"
)

// Each side says a Line and a Shout on every tick, and the server writes the tick in Clock.
type (
	Line  struct{ N uint32 }
	Shout struct{ N uint32 }
	Clock struct{ Tick uint32 }
)

// talk is the numbers that one side has had from another: in order, and in any.
type talk struct{ lines, shouts []uint32 }

// memory is the game's own record as of one of the server's ticks, to which a crash goes back.
type memory struct {
	players [maxPlayers + 1]player
	apart   [rooms]bool
	heard   [maxPlayers + 1]talk
}

// handing is what was measured of one change of host.
type handing struct {
	ending
	// gap is from the host's end until every guest has the new one's state, and lost is the play that the new one lacks.
	gap, lost time.Duration
	// rtt is the longest round trip between two of the guests, and loss the worst of their links'.
	rtt  time.Duration
	loss float64
}

type succession struct {
	*match
	handles map[*node]*aether.Succession
	clocks  map[*node]*aether.Resource[Clock]
	// owner is the guest in whose frames the server runs, or nil for the first host.
	owner    *node
	memories map[aether.Tick]memory
	// said counts each side's lines, with the server's at zero. heard is what the server has had, and told what each guest has.
	said        [maxPlayers + 1]uint32
	heard, told [maxPlayers + 1]talk
	quiet       bool
	// played lists the ticks that the present host has run.
	played []aether.Tick
	// lastTick is the old host's, and from the new one's first.
	lastTick, from aether.Tick
	crashed        bool
	unpreparedAt   time.Duration
	handings       []handing
}

func newMigration(seed uint64) (scenario, []ending) {
	// These would leave too few guests, or end the match.
	allowed := slices.DeleteFunc(slices.Clone(kinds), func(k *kind) bool { return slices.Contains([]string{"leave", "kick", "join", "stop"}, k.name) })
	s, random := newScenario(seed, allowed), rand.New(rand.NewPCG(seed, 21))
	s.actions = slices.DeleteFunc(s.actions, func(a action) bool { return a.Kind.name == "link" && a.How < 12 })
	s.Guests, s.Patched = maxPlayers-1, false
	return s, pick(random, []ending{quits, quits}, []ending{quits, killed}, []ending{killed, quits}, []ending{killed, killed},
		[]ending{killedWithHeir}, []ending{killedThenHeir})
}

func playMigration(sc scenario, endings []ending, rules ruleSet) (s *succession) {
	m := &match{scenario: sc, rules: rules, network: local.New(), texts: texts{keep: true}}
	s = &succession{match: m, handles: map[*node]*aether.Succession{}, clocks: map[*node]*aether.Resource[Clock]{}, memories: map[aether.Tick]memory{}}
	defer func() {
		if p := recover(); p != nil {
			m.add(fault{cause{0, "panic"}, fmt.Sprintf("%v\n%s", p, debug.Stack())})
		}
	}()
	m.extend = s.register
	m.start()
	actions := sc.actions
	for tick := 0; tick <= lastAction; tick++ {
		for ; len(actions) > 0 && actions[0].At == tick; actions = actions[1:] {
			s.perform(actions[0])
		}
		if m.advance(); tick%60 == 10 && tick > 60 && len(endings) > 0 {
			if !s.change(endings[0]) {
				return s
			}
			endings = endings[1:]
		}
	}
	s.quiet = true
	m.unrest = append(m.unrest, s.unheard)
	m.rest()
	for _, n := range m.nodes {
		if !n.closed {
			n.atEnd.call(struct{}{})
		}
	}
	for _, n := range m.nodes {
		n.close()
	}
	return s
}

// perform leaves out the drops that would rightly end a session or a host: a first connection is not tried again,
// and a host whose connections all die without a word is cut off.
func (s *succession) perform(a action) {
	if a.Kind.name == "drop" {
		if slices.ContainsFunc(s.guests(), func(n *node) bool { return n.net.State() != aether.Connected && n.net.State() != aether.Reconnecting }) {
			return
		}
		if s.owner != nil {
			a.How |= 1
		}
	}
	s.match.perform(a)
}

func (s *succession) fail(text, format string, args ...any) {
	s.add(fault{cause{0, text}, fmt.Sprintf(format, args...)})
}

// register adds migration to a side.
func (s *succession) register(n *node) {
	settings := aether.Migration{Setup: func(app *aether.App, net *aether.Plugin) { s.setUp(n, app, net) }}
	lines, shouts := aether.Message[Line](n.net, aether.ReliableOrdered), aether.Message[Shout](n.net, aether.ReliableUnordered)
	clock := aether.ReplicateResource[Clock](n.net)
	settings.OnInherit = func() { s.inherit(n, aether.Tick(clock.Get().Tick)) }
	s.handles[n], s.clocks[n] = aether.Migrate(n.net, settings), clock
	lines.OnServer(func(from *aether.Client, l Line) { s.heard[from.ID()].lines = append(s.heard[from.ID()].lines, l.N) })
	shouts.OnServer(func(from *aether.Client, l Shout) { s.heard[from.ID()].shouts = append(s.heard[from.ID()].shouts, l.N) })
	lines.OnClient(func(l Line) { s.told[n.id].lines = append(s.told[n.id].lines, l.N) })
	shouts.OnClient(func(l Shout) { s.told[n.id].shouts = append(s.told[n.id].shouts, l.N) })
	if !n.net.IsServer() {
		n.beforeTick.add(func(struct{}) {
			if next := s.said[n.id] + 1; !s.quiet && lines.Send(Line{next}) == nil && shouts.Send(Shout{next}) == nil {
				s.said[n.id] = next
			}
		})
		return
	}
	n.beforeTick.add(func(struct{}) {
		s.played = append(s.played, n.app.Tick())
		clock.Set(Clock{uint32(n.app.Tick())})
		for client := range n.net.Clients() {
			_ = n.standings.Set(client, Standing{uint32(n.app.Tick())}) // inherit finds one that fails
		}
		if !s.quiet {
			s.said[0]++
			_, _ = lines.Broadcast(Line{s.said[0]}), shouts.Broadcast(Shout{s.said[0]}) // unheard finds one that fails
		}
	})
	n.app.AddFunc(aether.LateUpdate, func(*ecs.World) {
		now := memory{s.truth.players, s.truth.apart, s.heard}
		for i := range now.players {
			now.players[i].shown = maps.Clone(now.players[i].shown)
		}
		// A copy that is made in a later frame of the same tick has heard more.
		if _, had := s.memories[n.app.Tick()]; !had {
			s.memories[n.app.Tick()] = now
		}
	})
}

// setUp makes a guest's server, as the first one was made.
func (s *succession) setUp(owner *node, app *aether.App, net *aether.Plugin) {
	old, n, players, apart := s.server, new(node), s.truth.players, s.truth.apart
	if !old.closed {
		s.fail("an heir takes over from a sound host", "%v", owner)
	}
	s.equip(n, app, net)
	s.server, s.owner, s.truth.game, n.onPlay = n, owner, n.game, old.onPlay
	s.serve()
	s.truth.players, s.truth.apart = players, apart
	s.watch(n)
	for _, guest := range s.guests() {
		guest.breaks++
		s.watchWith(guest, 0, watchPresses)
		s.watchWith(guest, 7, watchSeenBy)
	}
}

func (s *succession) guests() []*node {
	return slices.DeleteFunc(slices.Clone(s.nodes), func(n *node) bool { return n.closed || n.net.IsServer() })
}

// inherit takes the truth back to the tick of the heir's copy, and holds the new world to it.
func (s *succession) inherit(n *node, copied aether.Tick) {
	t, now := &s.truth, n.app.Tick()
	last := &s.handings[len(s.handings)-1]
	for _, tick := range s.played {
		if tick > copied {
			last.lost += n.app.Step()
		}
	}
	s.played = nil
	if s.from = now; now < s.lastTick {
		s.fail("ticks go back", "from %d to %d", s.lastTick, now)
	}
	if last.ending != quits {
		then := s.memories[copied]
		t.players, t.apart = then.players, then.apart
		for id, heard := range then.heard {
			s.heard[id] = talk{slices.Clone(heard.lines), slices.Clone(heard.shouts)}
		}
	}
	t.living = nil
	for _, r := range t.records {
		then := r.at(copied)
		if r.entity = n.net.Entity(r.id); then == nil {
			if r.died == 0 {
				r.died = now
			}
			continue
		}
		if !n.alive(r.entity) {
			s.fail("the heir lacks an entity", "entity %d, of tick %d", r.key, copied)
			continue
		}
		if field := n.read(r.entity).differs(then.state); field != "" {
			s.fail("the heir's "+field+" differs", "entity %d\n\thas  %+v\n\twant %+v", r.key, n.read(r.entity), then.state)
		}
		for row := *then; r.at(now) == nil; {
			r.rows = append(r.rows, row)
		}
		r.died, r.restyledAt, t.living = 0, now, append(t.living, r)
	}
	for client := range n.net.Clients() {
		p := &t.players[client.ID()]
		if p.client, p.shown = client, maps.Clone(p.shown); p.shown == nil {
			s.fail("the heir has a player who had left", "%d", client.ID())
		}
		if got := n.standings.Of(client); aether.Tick(got.Edition) != copied {
			s.fail("the heir's value for a player differs", "player %d has %+v, in a copy of tick %d", client.ID(), got, copied)
		}
	}
	n.onInherit.call(struct{}{})
	s.excuseRequests()
	s.hideOrphans(n)
}

// hideOrphans notes that what a dead leader hid from a player is now as if by Hide.
func (s *succession) hideOrphans(n *node) {
	orphans := slices.DeleteFunc(slices.Clone(s.truth.living), func(r *record) bool {
		return !slices.ContainsFunc(r.rows, func(r row) bool { return r.leader != 0 }) || !n.leaderOf(r.entity).IsZero()
	})
	n.beforeTick.add(func(struct{}) {
		for client := range n.net.Clients() {
			for _, r := range orphans {
				if p := &s.truth.players[client.ID()]; client.Explain(r.entity).Why == interest.HiddenByGame.String() {
					p.shown[r.key] = false
				}
			}
		}
	})
}

// excuseRequests lets go of those that the old host took and never answered, and after a crash of all that are open.
func (s *succession) excuseRequests() {
	for _, e := range s.asked {
		e.excused = e.excused || e.by.closed || s.crashed || e.served > 0 && e.asOf == 0
	}
}

// until plays on, and reports whether something came to hold in time.
func (s *succession) until(what string, done func() bool) bool {
	for tick := 0; !done(); tick++ {
		if tick > s.ticks(15*time.Second) {
			s.fail("it never happens that "+what, "after %+v", s.handings)
			return false
		}
		s.advance()
	}
	return true
}

// change ends the host, and plays until all its guests have another.
func (s *succession) change(how ending) bool {
	if !s.until("there are heirs", s.prepared) {
		return false
	}
	heirs, h := s.handles[s.server].Heirs(), handing{ending: how}
	for _, a := range s.guests() {
		for _, b := range s.guests() {
			if a != b && a != s.owner && b != s.owner {
				h.rtt, h.loss = max(h.rtt, 2*(a.path.Latency+b.path.Latency)), max(h.loss, a.path.Loss)
			}
		}
	}
	s.handings, s.crashed = append(s.handings, h), s.crashed || how != quits
	faults, start := len(s.faults), s.now
	// One who is still loading a level was not playing, and need only find the new host.
	unready := map[aether.ClientID]bool{}
	for client := range s.server.net.Clients() {
		unready[client.ID()] = !client.Ready()
	}
	s.end(how == quits)
	if how == killedWithHeir {
		s.nodes[slices.IndexFunc(s.nodes, func(n *node) bool { return n.id == heirs[0] })].closed = true
	}
	taken := func() bool { return !s.server.closed }
	if how == killedThenHeir {
		if !s.until("an heir takes over", taken) {
			return false
		}
		s.advance()
		start = s.now
		s.end(false)
	}
	playing := func(n *node) bool {
		return n.net.State() == aether.Connected && (s.hasNews(n) || unready[n.id] && s.server.net.Client(n.id).State() == aether.Connected)
	}
	ok := s.until("play goes on", func() bool {
		return taken() && !slices.ContainsFunc(s.guests(), func(n *node) bool { return !playing(n) })
	})
	s.handings[len(s.handings)-1].gap = s.now - start
	s.story = append(s.story, fmt.Sprintf("tick %d: %+v", s.lastTick, s.handings[len(s.handings)-1]))
	if how != quits {
		// A crash takes back some of what the guests have seen, which suspends the rules about the past until their screens have moved on.
		for range s.ticks(1500 * time.Millisecond) {
			s.advance()
		}
		s.faults = append(s.faults[:faults], slices.DeleteFunc(slices.Clone(s.faults[faults:]), func(f fault) bool { return 3 <= f.rule && f.rule <= 7 })...)
	}
	return ok
}

// prepared reports whether the host has its heirs, and every guest has known them for long enough to connect.
func (s *succession) prepared() bool {
	heirs, others := s.handles[s.server].Heirs(), slices.DeleteFunc(s.guests(), func(n *node) bool { return n == s.owner })
	if len(heirs) < min(2, len(others)) || slices.ContainsFunc(others, func(n *node) bool {
		return n.net.State() != aether.Connected || !slices.Equal(s.handles[n].Heirs(), heirs)
	}) {
		s.unpreparedAt = s.now
	}
	return s.now-s.unpreparedAt >= time.Second
}

func (s *succession) hasNews(n *node) bool {
	return aether.Tick(valueOf(s.clocks[n].Get()).Tick) > s.from
}

// end has the host's process exit, or vanish.
func (s *succession) end(politely bool) {
	process := s.server
	if s.owner != nil {
		process = s.owner
	}
	s.lastTick, s.server.closed, process.closed = max(s.lastTick, s.server.app.Tick()), true, true
	if s.queued = nil; politely {
		for _, e := range s.asked {
			e.excused = e.excused || e.by == process
		}
		// The old game's OnLeave is of no concern to the match.
		players := s.truth.players
		process.close()
		s.truth.players = players
	}
}

// unheard is unrest until each side has had the others' last words. None comes twice or out of order, and only a crash loses any.
func (s *succession) unheard() *fault {
	for _, n := range s.guests() {
		for way, t := range map[string]struct {
			talk
			said uint32
		}{"to a guest": {s.told[n.id], s.said[0]}, "to the server": {s.heard[n.id], s.said[n.id]}} {
			for _, numbers := range [][]uint32{t.lines, slices.Sorted(slices.Values(t.shouts))} {
				switch count := len(numbers); {
				case !slices.IsSorted(numbers) || len(slices.Compact(slices.Clone(numbers))) != count:
					return &fault{cause{0, "a message " + way + " is doubled or out of order"}, fmt.Sprint(n, numbers)}
				case count == 0 || numbers[count-1] != t.said || !s.crashed && int(t.said-numbers[0]) != count-1:
					return &fault{cause{0, "a message " + way + " is lost"}, fmt.Sprint(n, t.said, numbers)}
				}
			}
		}
	}
	return nil
}

// links names the conditions, and gives the time that they add to the limit. The new host sends the whole world again. That takes
// all of a second's least budget, so an update that is then lost has to wait for the next second's.
func (h handing) links(budget int) (name string, extra time.Duration) {
	switch {
	case h.loss > 0.05 && budget > 0:
		return "lossy links with the least budget", time.Second
	case h.loss > 0.05 || h.rtt > 200*time.Millisecond:
		return "bad links", 0
	}
	return "ordinary links", 0
}

func TestPlayGoesOnWhenTheHostQuitsOrIsKilled(t *testing.T) {
	first, count := *firstSeed, *migrationSeeds
	if *oneSeed >= 0 {
		first, count = uint64(*oneSeed), 1
	}
	worst, counts, failed := map[string]handing{}, map[string]int{}, map[cause][]uint64{}
	for seed := first; seed < first+uint64(count); seed++ {
		sc, endings := newMigration(seed)
		s := playMigration(sc, endings, chosenRules(t, *ruleList))
		for _, f := range s.faults {
			if failed[f.cause] = append(failed[f.cause], seed); len(failed[f.cause]) == 1 {
				t.Errorf("seed %d, %v, breaks %v\n%s", seed, endings, f.cause, f.detail)
			}
		}
		if count == 1 {
			t.Logf("%+v\n%s", sc.settings, strings.Join(s.story, "\n"))
		}
		for _, h := range s.handings {
			gap, lost := 5*time.Second, time.Second
			if h.ending == quits {
				gap, lost = time.Second, 0
			}
			links, extra := h.links(sc.Budget)
			assert.LessOrEqual(t, h.gap, gap+extra, "seed %d takes too long: %+v", seed, h)
			assert.LessOrEqual(t, h.lost, lost, "seed %d loses too much: %+v", seed, h)
			kind := fmt.Sprintf("the host %s, on %s", h.ending, links)
			worst[kind] = handing{gap: max(worst[kind].gap, h.gap), lost: max(worst[kind].lost, h.lost)}
			counts[kind]++
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(worst)) {
		t.Logf("%s, %d times: play goes on within %v, with at most %v lost", kind, counts[kind], worst[kind].gap.Round(time.Millisecond), worst[kind].lost.Round(time.Millisecond))
	}
	for c, seeds := range failed {
		t.Logf("%v: %v", c, seeds)
	}
}

func TestRareChangesOfHost(t *testing.T) {
	for what, seed := range map[string]uint64{
		"the second heir never hears that the first took over":      540,
		"a replay starts before an effect that came late":           983,
		"a guest drops before it has told an heir that it is ready": 878,
	} {
		sc, endings := newMigration(seed)
		assert.Empty(t, playMigration(sc, endings, chosenRules(t, *ruleList)).faults, what)
	}
}
