package systems

import (
	"reflect"
	"slices"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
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
	key spawnKey
	m   *mirror
	// by is nil if a replay would not make it again.
	by      *mirror
	passed  int
	doubted bool
}

func (s *spawn) unconfirmed() bool { return s.m.id == 0 && !s.m.gone }

// Spawn makes a replicated entity for the owner of by. That client predicts it, if it predicts by.
func (c *Core) Spawn(by Entity, key uint32, init func(Entity), ids []arche.ID) {
	owner, stamp := c.OwnerOf(by), spawnKey{c.App.Tick(), key}
	ids = slices.Clone(ids)
	if c.Client == nil {
		c.App.Defer(func() {
			e := c.World.NewEntity(c.tags.network)
			if c.furnish(e, owner, ids); owner != 0 {
				c.World.Add(e, c.spawnKey.ID)
				*(*spawnKey)(c.World.Get(e, c.spawnKey.ID)) = stamp
			}
			if init != nil {
				init(e)
			}
		})
		return
	}
	pr, parent := &c.Client.predictor, c.Client.mirrorOf(by)
	if parent == nil || parent.prediction == nil || !parent.owned || pr.rehearsing {
		return
	}
	if !pr.simulating {
		parent = nil
	}
	c.App.Defer(func() {
		if m := pr.spawn(stamp, parent); m != nil {
			if c.furnish(m.entity, owner, ids); init != nil {
				init(m.entity)
			}
			pr.noteComponents(m)
		}
	})
}

// SpawnOwned makes a replicated entity that a client owns.
func (c *Core) SpawnOwned(owner netid.ClientID, ids []arche.ID) Entity {
	e := c.World.NewEntity(c.tags.network)
	c.furnish(e, owner, ids)
	return e
}

// furnish gives an entity an owner, and components at their zero values.
func (c *Core) furnish(e Entity, owner netid.ClientID, ids []arche.ID) {
	for _, id := range ids {
		if value := c.World.Get(e, id); value == nil {
			c.World.Add(e, id)
		} else if info, _ := arche.ComponentInfo(c.World, id); id != c.tags.network {
			reflect.NewAt(info.Type, value).Elem().SetZero()
		}
	}
	c.SetOwner(e, owner)
}

// SetOwner writes an entity's owner: at once, unless the component must be added inside a query.
func (c *Core) SetOwner(e Entity, id netid.ClientID) {
	if owner := (*components.NetworkOwner)(c.Memory.Get(e, c.owner.ID)); owner != nil {
		owner.Client = id
	} else if id != 0 {
		c.App.Defer(func() {
			if c.Memory.Alive(e) {
				if !c.World.Has(e, c.owner.ID) {
					c.World.Add(e, c.owner.ID)
				}
				c.SetOwner(e, id)
			}
		})
	}
}

// spawn returns the entity to set up: a new one, or in a replay the one made before. It returns nil if the server has spoken.
func (pr *predictor) spawn(key spawnKey, by *mirror) *mirror {
	replaying := pr.App.Replaying()
	at := slices.IndexFunc(pr.spawns, func(s *spawn) bool {
		return s.key == key && (s.doubted && pr.live(s.m) || replaying && s.m.id != 0)
	})
	var m *mirror
	switch {
	case at < 0:
		m = &mirror{strategy: replication.Predict, owned: true}
		pr.mirrors.create(m)
		pr.World.Add(m.entity, pr.tags.predicted)
		pr.start(m)
		pr.spawns = append(pr.spawns, &spawn{key: key, m: m, by: by})
	case pr.spawns[at].doubted:
		m, pr.spawns[at].doubted = pr.spawns[at].m, false
		pr.enable(m.entity)
	default:
		return nil
	}
	if replaying {
		pr.miss(m, false)
		pr.join(m)
		m.prediction.from = key.Tick
	}
	return m
}

// noteComponents has the game hear of a predicted spawn as it would of the server's.
func (pr *predictor) noteComponents(m *mirror) {
	for _, component := range pr.Replicated {
		if !component.Resource && pr.Memory.Get(m.entity, component.ID) != nil {
			m.has.Set(component.Index)
		}
	}
	pr.mirrors.touch(m)
}

// match returns the predicted spawn that a new replica confirms, or else a new mirror.
func (pr *predictor) match(replica *replication.Replica) *mirror {
	lanes := pr.spawnKey.in(&replica.Newest().Row)
	if lanes == nil {
		return new(mirror)
	}
	key := spawnKey{netid.Tick(lanes[0]), uint32(lanes[1])}
	var best *spawn
	for _, s := range pr.spawns {
		if s.key == key && s.m.id == replica.ID {
			// A late packet, of one that has come and gone.
			return new(mirror)
		}
		if s.unconfirmed() && s.key.Key == key.Key && s.key.Tick <= key.Tick && key.Tick-s.key.Tick <= slip &&
			(best == nil || s.key.Tick > best.key.Tick) && (s.key.Tick == key.Tick || replica.Gone == 0) {
			best = s
		}
	}
	if best == nil {
		best = &spawn{key: key, m: new(mirror)}
		// A server's word is remembered only for as long as a replay could repeat it.
		if key.Tick <= pr.App.Tick() && pr.App.Tick()-key.Tick < historyTicks {
			pr.spawns = append(pr.spawns, best)
		}
	}
	return best.m
}

// doubtSpawns holds back the spawns that a replay will pass over. Those that it does not make again are dropped.
func (pr *predictor) doubtSpawns() {
	for _, s := range pr.spawns {
		if !s.unconfirmed() || !pr.live(s.m) || s.by == nil || s.by.prediction == nil {
			continue
		}
		if by := s.by.prediction; by.missed && (by.from < s.key.Tick || by.from == never) {
			pr.miss(s.m, false)
			s.doubted, s.m.prediction.from = true, never
		}
	}
}

func (pr *predictor) dropDoubted() {
	for _, s := range pr.spawns {
		if s.doubted {
			s.doubted = false
			pr.mirrors.destroy(s.m)
		}
	}
}

func (pr *predictor) dropSpawns() {
	spawns := pr.spawns
	pr.spawns = nil
	for _, s := range spawns {
		if s.unconfirmed() {
			pr.mirrors.destroy(s.m)
		}
	}
}

// hear counts a snapshot against the spawns that it could have confirmed.
func (pr *predictor) hear() {
	for _, s := range pr.spawns {
		if pr.sync.heard >= s.key.Tick {
			s.passed++
		}
	}
}

// expire undoes the spawns and despawns that the server did not make.
func (pr *predictor) expire() {
	heard, now := pr.sync.heard, pr.App.Tick()
	for i := 0; i < len(pr.spawns); i++ {
		if s := pr.spawns[i]; s.passed >= patientSnapshots && heard >= s.key.Tick+patientTicks || now > s.key.Tick+4*historyTicks {
			if s.unconfirmed() {
				pr.mirrors.destroy(s.m)
			}
		}
	}
	pr.spawns = slices.DeleteFunc(pr.spawns, func(s *spawn) bool { return !s.unconfirmed() && now > s.key.Tick+historyTicks })
	pr.mirrors.hiding = slices.DeleteFunc(pr.mirrors.hiding, func(m *mirror) bool {
		if !m.gone && m.prediction == nil && (m.replica.Gone != 0 || heard < m.hidden+patientTicks+netid.Tick(pr.ticks(pr.sync.rtt))) {
			return false
		}
		if m.hidden = 0; !m.gone && m.prediction == nil {
			pr.enable(m.entity)
		}
		return true
	})
}

// Despawn removes an entity. A client only disables a replicated one, until the server agrees or does not.
func (c *Core) Despawn(e Entity) {
	c.App.Defer(func() {
		if !c.Memory.Alive(e) {
			return
		}
		var m *mirror
		if c.Client != nil {
			m = c.Client.mirrorOf(e)
		}
		switch {
		case (m == nil || m.prediction == nil) && c.Client != nil && c.Client.predictor.rehearsing:
		case m == nil:
			c.removeEntity(e)
		case !c.World.Has(e, c.tags.disabled):
			if c.World.Add(e, c.tags.disabled); m.prediction == nil {
				c.Client.mirrors.hide(m)
			}
		}
	})
}

// removeEntity spares arche an entity that is its own relation target, on which it panics.
func (c *Core) removeEntity(e Entity) {
	for _, component := range c.Replicated {
		if component.Relation && c.World.Has(e, component.ID) && c.World.Relations().Get(e, component.ID) == e {
			c.World.Relations().Set(e, component.ID, Entity{})
		}
	}
	c.World.RemoveEntity(e)
}

func (ms *mirrors) hide(m *mirror) {
	if m.hidden == 0 && m.replica != nil {
		m.hidden, ms.hiding = max(ms.App.Tick(), 1), append(ms.hiding, m)
	}
}

// Teleport makes an entity's next move a jump on every screen.
func (c *Core) Teleport(e Entity) {
	if c.Client != nil && c.App.Replaying() {
		return
	}
	if c.smoothing.snap(e); c.Client != nil {
		return
	}
	c.App.Defer(func() {
		if !c.Memory.Alive(e) {
			return
		}
		if !c.World.Has(e, c.teleported.ID) {
			c.World.Add(e, c.teleported.ID)
		}
		(*teleported)(c.World.Get(e, c.teleported.ID)).Count++
	})
}
