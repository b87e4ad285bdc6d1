package zone

import (
	"slices"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/systems/server"
)

// recentTicks is how long an effect is kept for a player who arrives before the last zone had heard of it.
const recentTicks = 30

// effects passes the effects of entities to the zones that have ghosts of them.
type effects struct {
	*env
	recent []played
	// passed counts those of recent that have gone out.
	passed int
}

type played struct {
	border.Effect
	// zone is where it was played, and sent the tick of the packets that tell of it.
	zone int
	sent netid.Tick
	// subject outlasts a source that dies in the same tick.
	subject *subject
}

// sending returns the tick of the next send.
func (es *effects) sending() netid.Tick {
	interval := netid.Tick(max(es.store.Interval, 1))
	return max(es.world.App.Tick(), (es.store.Tick()/interval+1)*interval)
}

func (es *effects) note(e border.Effect) {
	p := played{Effect: e, zone: es.config.Number, sent: es.sending()}
	if m := es.members.byID[e.By]; m != nil {
		p.subject = m.subject
	}
	es.recent = append(es.recent, p)
}

func (es *effects) pass() {
	for _, p := range es.recent[es.passed:] {
		if m := es.members.byID[p.By]; m != nil {
			p.subject = m.subject
		}
		if p.subject != nil && p.zone == es.config.Number {
			es.border.Shown(&p.subject.Subject, func(zone int) {
				notes := es.border.Notes(zone)
				notes.Effects = append(notes.Effects, p.Effect)
			})
		}
	}
	es.recent = slices.DeleteFunc(es.recent, func(p played) bool { return p.Tick+recentTicks < es.world.App.Tick() })
	es.passed = len(es.recent)
}

// echo shows a zone's effects to the players here.
func (es *effects) echo(news *border.News, ps *players) {
	for _, effect := range news.Effects {
		e := played{Effect: effect, zone: news.From, sent: news.Tick}
		es.recent = append(es.recent, e)
		es.server.Echo(&effect, func(p *server.Player) bool { return ps.here[p.ID].missed(&e) })
	}
}

// catchUp shows a player who has arrived the effects that came here first, or while the player was on the way.
func (es *effects) catchUp(t *traveller) {
	for i := range es.recent {
		if t.missed(&es.recent[i]) {
			es.server.Echo(&es.recent[i].Effect, func(p *server.Player) bool { return p == t.Player })
		}
	}
}

func (t *traveller) missed(e *played) bool {
	return t == nil || e.zone >= len(t.heard) || e.sent > t.heard[e.zone]
}
