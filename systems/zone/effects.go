package zone

import (
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/systems/server"
)

// recentTicks is how long an effect may take to cross. It is kept that long for a player who arrives before the last zone had heard of it.
const recentTicks = 120

// effects passes the effects of entities to the zones that have ghosts of them.
type effects struct {
	*env
	recent []played
	// passed counts those of recent that have gone out.
	passed int
	// out has this send's, by zone.
	out map[int][]border.Effect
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
			es.border.Shown(&p.subject.Subject, func(zone int) { es.out[zone] = append(es.out[zone], p.Effect) })
		}
	}
	for zone, effects := range es.out {
		es.border.Post(zone, &border.Letter{Purpose: border.Played, Effects: effects})
	}
	clear(es.out)
	for len(es.recent) > 0 && es.stale(&es.recent[0].Effect) {
		es.recent[0], es.recent = played{}, es.recent[1:]
	}
	es.passed = len(es.recent)
}

func (es *effects) stale(e *border.Effect) bool { return e.Tick+recentTicks < es.world.App.Tick() }

// echo shows a zone's effects to the players here, unless this zone may have shown them before it started again.
func (es *effects) echo(l *border.Letter, from int, ps *players) {
	for _, effect := range l.Effects {
		if es.stale(&effect) || l.For != es.border.Incarnation(es.config.Number) {
			continue
		}
		e := played{Effect: effect, zone: from, sent: l.Tick}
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
	return t == nil || uint64(e.Tick) >= t.born/border.MaxZones && (e.zone >= len(t.heard) || e.sent > t.heard[e.zone])
}
