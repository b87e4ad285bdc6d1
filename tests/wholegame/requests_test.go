package wholegame

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

// Requests end once, and their replies follow the state. OnChange tells of each value that shows.

type (
	// Errand asks for a reply after some ticks: a Receipt, an error, or with Never none.
	Errand struct {
		Number        uint16
		Wait          uint8
		Refuse, Never bool
	}
	Receipt struct{ Number uint16 }
)

var errRefused = errors.New("not today")

// errand is what became of one request.
type errand struct {
	Errand
	by *node
	// loading says that it was made while the player was loading a level.
	loading       bool
	served, ended int
	// excused says that its answer may have gone with a host.
	excused bool
	// asOf is the last whole tick before the reply, and motto the score's by then.
	asOf  aether.Tick
	motto uint16
	// servedBy is the server that took it, and from that one once it has replied.
	servedBy, from *node
}

func ask(m *move) string {
	e := &errand{Errand: Errand{m.next(), uint8(m.How % 4 * 3), m.How%5 == 0, m.How >= 54}, by: m.who, loading: m.ManualReady && (m.who.loading || !m.who.net.Synced())}
	timeout := time.Minute
	if e.Never {
		timeout = time.Second
	}
	w := watcher{m.match, m.who, 2}
	if m.who.errands.Send(e.Errand, timeout, func(r Receipt, err error) { w.judgeEnd(e, r, err) }) != nil {
		return ""
	}
	m.asked = append(m.asked, e)
	return fmt.Sprintf("%v asks %+v", m.who, e.Errand)
}

// serveErrands is the server's handler.
func serveErrands(w watcher) {
	if w.isGuest() {
		return
	}
	w.rule = 2
	w.errands.OnServer(func(from *aether.Client, asked Errand, reply func(Receipt, error)) {
		e := w.m.asked[slices.IndexFunc(w.m.asked, func(e *errand) bool { return e.Errand == asked })]
		e.served, e.servedBy = e.served+1, w.node
		if e.served > 1 && !e.excused || from.ID() != e.by.id {
			w.fail("a request is handled twice, or as another's", "%+v", asked)
		}
		answer := func() {
			e.asOf, e.motto, e.from = w.app.Tick(), w.score.Get().Motto.Number, w.node
			reply(Receipt{asked.Number}, map[bool]error{true: errRefused}[asked.Refuse])
		}
		switch due := w.app.Tick() + aether.Tick(asked.Wait); {
		case asked.Never:
		case asked.Wait == 0:
			answer()
		default:
			w.afterTick.add(func(struct{}) {
				if w.app.Tick() >= due && e.servedBy == w.node && e.from != w.node {
					answer()
				}
			})
		}
	})
	w.m.unrest = append(w.m.unrest, func() *fault {
		for _, e := range w.m.asked {
			// One that was away when the server stopped goes on trying.
			if e.ended == 0 && !e.excused && (!w.m.stopped || e.by.net.State() == aether.Disconnected) {
				return w.fault("a request never ends", "%+v of %v", e.Errand, e.by)
			}
		}
		return nil
	})
}

func (w watcher) judgeEnd(e *errand, r Receipt, err error) {
	if !w.m.rules[w.rule] || e.excused {
		e.ended++
		return
	}
	w.count()
	switch e.ended++; {
	case e.ended > 1:
		w.fail("a request ends twice", "%+v", e.Errand)
	case errors.Is(err, aether.ErrNotConnected) && (w.closed || w.net.State() != aether.Connected) || errors.Is(err, aether.ErrTimeout) && e.Never:
	case e.Never || e.Refuse != errors.Is(err, errRefused) || !e.Refuse && (err != nil || r.Number != e.Number):
		w.fail("a request gets the wrong answer", "%+v got %+v, %v", e.Errand, r, err)
	case w.isGuest() && !e.loading && !w.m.stopped && w.m.truth.players[w.id].client != nil && !w.kicked:
		w.judgeState(e)
	}
}

// judgeState checks that the world shows all that the server had done when it replied.
func (w watcher) judgeState(e *errand) {
	if got := valueOf(w.score.Get()).Motto.Number; got < e.motto && w.m.stayed(w.id, e.from, e.asOf) {
		w.fail("a reply comes before a resource's change", "%+v finds motto %d, not %d", e.Errand, got, e.motto)
	}
	// The zone that the player has crossed to may have been out of touch with the one that replied.
	if !w.m.stayed(w.id, e.from, e.asOf) && w.m.realm.troubled() {
		return
	}
	// A message keeps the dead entity that it names.
	named := slices.ContainsFunc(w.m.actions, func(a action) bool { return a.Kind.name == "note" || a.Kind.name == "flicker" })
	filter := ecs.All(w.stamp.ID()).Without(w.dormant)
	for query := w.world.Query(&filter); query.Next(); {
		stamp := w.stamp.Get(query.Entity())
		switch r := w.m.truth.of(stamp.Key); {
		case r == nil || r.died != 0 && named || !r.wasIn(e.from, e.asOf):
		// So it does one that has gone out of the reach of a zone through which the player has crossed since.
		case named && !w.m.stayed(w.id, e.from, e.asOf) && slices.ContainsFunc(w.m.realm.zones, func(z *zone) bool { return !z.closed && z.find(r).IsZero() }):
		case r.died != 0 && r.died <= e.asOf:
			w.fail("a reply comes before a despawn", "%+v of tick %d finds entity %d", e.Errand, e.asOf, r.key)
		case r.at(e.asOf) != nil && aether.Tick(stamp.Tick) < r.at(e.asOf).stamp:
			w.fail("a reply comes before an entity's change", "%+v of tick %d finds entity %d as of tick %d", e.Errand, e.asOf, r.key, stamp.Tick)
		}
	}
}

func watchChanges(w watcher) {
	if w.id == 0 {
		return
	}
	followChanges(w, w.wear, func(v Wear) Wear { return v })
	followChanges(w, w.shield, func(v Shield) Shield { return v })
	followChanges(w, w.target, func(v Target) Target { return v })
	followChanges(w, w.label, func(v Label) uint16 { return v.Text.Number })
	followChanges(w, w.bag, func(v Bag) uint16 { return v.Text.Number })

	gist := func(s Score) [2]uint32 { return [2]uint32{s.Goals, uint32(s.Motto.Number)} }
	var told Score
	w.score.OnChange(func(was, now Score) {
		if gist(was) != gist(told) {
			w.fail("OnChange skips a resource's value", "%+v follows %+v", was, told)
		}
		told = now
	})
	w.afterFrame.add(func(struct{}) {
		if now := valueOf(w.score.Get()); gist(now) != gist(told) {
			w.fail("a resource changes without OnChange", "%+v follows %+v", now, told)
		}
	})
}

// followChanges checks that a game which knows only OnAdd and OnChange knows each value in its world.
func followChanges[T any, G comparable](w watcher, c *aether.Component[T], gist func(T) G) {
	told := map[ecs.Entity]G{}
	c.OnAdd(func(e ecs.Entity) { told[e] = gist(valueOf(c.Get(e))) })
	c.OnRemove(func(e ecs.Entity) { delete(told, e) })
	c.OnChange(func(e ecs.Entity, was, now T) {
		w.count()
		switch last, added := told[e]; {
		case !added:
			w.fail("OnChange comes outside OnAdd and OnRemove", "%T", now)
		case gist(was) != last:
			w.fail("OnChange skips a value", "%T: %v follows %v", now, gist(was), last)
		case gist(now) == last:
			w.fail("OnChange comes with no change", "%T: %v", now, last)
		}
		told[e] = gist(now)
	})
	w.afterFrame.add(func(struct{}) {
		for _, s := range w.screen.sprites {
			if last, added := told[s.entity]; added && c.Get(s.entity) != nil && gist(*c.Get(s.entity)) != last {
				w.fail("a value changes without OnChange", "%v has %T %v, after %v", s, *c.Get(s.entity), gist(*c.Get(s.entity)), last)
			}
		}
	})
}
