package predict

import (
	"slices"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/apply"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

const (
	// slip is how many ticks later than predicted the server may do a thing, because the input came late.
	slip = 8
	// A prediction is given up once this many snapshots, and slip ticks and more, have passed it by.
	patientSnapshots = 4
	patientTicks     = slip + 4
)

// spawn is an entity that predicted code made lately, here or on the server.
type spawn struct {
	key    registry.SpawnKey
	mirror *apply.Mirror
	// by is nil if a replay would not make it again.
	by      *apply.Mirror
	passed  int
	doubted bool
}

func (s *spawn) unconfirmed() bool { return s.mirror.ID == 0 && !s.mirror.Gone }

// Spawn makes an entity ahead of the server, if the client owns and predicts by.
func (pr *Predictor) Spawn(by world.Entity, key uint32, init func(world.Entity), ids []arche.ID) {
	w, parent := pr.world, pr.mirrors.Of(by)
	if !pr.Predicts(parent) || !parent.Owned || pr.rehearsing {
		return
	}
	if !pr.simulating {
		parent = nil
	}
	owner, stamp := w.OwnerOf(by), registry.SpawnKey{Tick: w.App.Tick(), Key: key}
	w.App.Defer(func() {
		if m := pr.spawn(stamp, parent); m != nil {
			w.Furnish(m.Entity, owner, ids)
			if init != nil {
				init(m.Entity)
			}
		}
	})
}

// spawn returns the entity to set up: a new one, or in a replay the one made before. It returns nil if the server has spoken.
func (pr *Predictor) spawn(key registry.SpawnKey, by *apply.Mirror) *apply.Mirror {
	w, replaying := pr.world, pr.world.App.Replaying()
	pr.entangled = max(pr.entangled, key.Tick)
	at := slices.IndexFunc(pr.spawns, func(s *spawn) bool {
		return s.key == key && (s.doubted && pr.live(pr.of[s.mirror]) || replaying && s.mirror.ID != 0)
	})
	var p *prediction
	switch {
	case at < 0:
		p = pr.start(pr.mirrors.Add())
		p.Strategy, p.Owned = wire.Predict, true
		pr.mirrors.Create(p.Mirror)
		w.Add(p.Entity, w.Tags.Predicted)
		pr.spawns = append(pr.spawns, &spawn{key: key, mirror: p.Mirror, by: by})
	case pr.spawns[at].doubted:
		// Nothing of the run that this one replaces may stay.
		p, pr.spawns[at].doubted = pr.of[pr.spawns[at].mirror], false
		pr.mirrors.Exchange(p.Entity, arche.Mask{}, pr.rewoundMask)
	default:
		return nil
	}
	if replaying {
		pr.miss(p, false)
		pr.join(p)
		p.from = key.Tick
	}
	return p.Mirror
}

// Match returns the predicted spawn that a new replica confirms, or else a new mirror.
func (pr *Predictor) Match(r *replica.Replica) *apply.Mirror {
	lanes := pr.world.Types.SpawnKey.In(&r.Newest().Row)
	if lanes == nil {
		return pr.mirrors.Add()
	}
	key, now := registry.SpawnKey{Tick: netid.Tick(lanes[0]), Key: uint32(lanes[1])}, pr.world.App.Tick()
	var best *spawn
	for _, s := range pr.spawns {
		if s.key == key && s.mirror.ID == r.ID {
			// A late packet, of one that has come and gone.
			return pr.mirrors.Add()
		}
		if s.unconfirmed() && s.key.Key == key.Key && s.key.Tick <= key.Tick && key.Tick-s.key.Tick <= slip &&
			(best == nil || s.key.Tick > best.key.Tick) && (s.key.Tick == key.Tick || r.Gone == 0) {
			best = s
		}
	}
	if best == nil {
		best = &spawn{key: key, mirror: pr.mirrors.Add()}
		// A server's word is remembered only for as long as a replay could repeat it.
		if key.Tick <= now && now-key.Tick < historyTicks {
			pr.spawns = append(pr.spawns, best)
		}
	}
	return best.mirror
}

// doubtSpawns disables the spawns that a replay from a tick will pass over, until their time. Those that it does not make again are dropped.
func (pr *Predictor) doubtSpawns(from netid.Tick) {
	for _, s := range pr.spawns {
		p, by := pr.of[s.mirror], pr.of[s.by]
		if !pr.live(p) {
			continue
		}
		if s.unconfirmed() && by != nil && by.missed && (by.from < s.key.Tick || by.from == never) {
			pr.miss(p, false)
			s.doubted, p.from = true, never
		}
		if p.missed && s.key.Tick > from && p.from > from {
			p.unborn = true
			pr.world.Toggle(p.Entity, pr.world.Tags.Disabled, true)
		}
	}
}

func (pr *Predictor) dropDoubted() {
	for _, s := range pr.spawns {
		if s.doubted {
			s.doubted = false
			pr.Destroy(s.mirror)
		}
	}
}

// Destroy removes a mirror, and lets the game's callbacks read the entity as they last heard of it.
func (pr *Predictor) Destroy(m *apply.Mirror) {
	if p := pr.of[m]; pr.live(p) {
		pr.mirrors.Retract(m, p.recall)
	}
	pr.mirrors.Destroy(m)
}

// Hear counts a snapshot against the spawns that it could have confirmed. late says that it missed an input.
func (pr *Predictor) Hear(tick netid.Tick, late bool) {
	if late {
		pr.late = tick
	}
	for _, s := range pr.spawns {
		if tick >= s.key.Tick {
			s.passed++
		}
	}
}

// Expire undoes the spawns that the server did not make, and hands putBack the mirrors on which the
// client's other changes have stood for long enough. settled returns the tick up to which a mirror shows the server's word.
func (pr *Predictor) Expire(heard netid.Tick, settled func(*apply.Mirror) float64, putBack func(*apply.Mirror)) {
	now := pr.world.App.Tick()
	for i := 0; i < len(pr.spawns); i++ {
		s := pr.spawns[i]
		if s.unconfirmed() && (s.passed >= patientSnapshots && heard >= s.key.Tick+patientTicks || now > s.key.Tick+4*historyTicks || now < s.key.Tick) {
			pr.Destroy(s.mirror)
		}
	}
	pr.spawns = slices.DeleteFunc(pr.spawns, func(s *spawn) bool { return !s.unconfirmed() && now > s.key.Tick+historyTicks })
	pr.journal.expire(now, func(m *apply.Mirror) bool {
		return m.Replica.Gone == 0 && settled(m) >= float64(m.Written+patientTicks)
	}, putBack)
	pr.Effects.expire(heard)
}

// Despawn disables a replicated entity until the server agrees or does not, and removes any other.
func (pr *Predictor) Despawn(e world.Entity) {
	w := pr.world
	w.App.Defer(func() {
		m, tick := pr.mirrors.Of(e), w.App.Tick()
		switch {
		case !w.Alive(e) || pr.rehearsing && !pr.Predicts(m):
			return
		case m == nil:
			w.Destroy(e)
			return
		case pr.Predicts(m):
			pr.entangled = max(pr.entangled, tick)
		default:
			pr.journal.note(m, tick)
		}
		w.Toggle(e, w.Tags.Disabled, true)
	})
}
