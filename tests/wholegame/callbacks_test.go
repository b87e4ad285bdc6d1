package wholegame

import (
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

// Rule 2: callbacks pair, and a host's player gets the order that a guest gets.

// scene is what a game knows from its callbacks alone.
type scene struct {
	watcher
	side   string
	told   map[ecs.Entity]*told
	loaded bool
}

type told struct {
	components ecs.Mask
	owned      bool
}

func watchEntityCallbacks(w watcher) {
	if w.id == 0 {
		return
	}
	s := &scene{watcher: w, side: " on a host", told: map[ecs.Entity]*told{}}
	if w.isGuest() {
		s.side = " on a guest"
	}
	w.net.OnLevel(s.level)
	w.net.OnSpawn(s.spawn)
	w.net.OnDespawn(s.despawn)
	w.net.OnOwnership(s.own)
	w.net.OnSynced(func() { s.expect(s.loaded && !w.loading, "OnSynced before the level has loaded", ecs.Entity{}) })
	w.notes.OnClient(func(n Note) {
		s.expect(n.About.IsZero() || !w.alive(n.About) || s.told[n.About] != nil, "a message names an entity before its OnSpawn", n.About)
	})
	for _, c := range w.replicated {
		c.onAdd(func(e ecs.Entity) { s.add(c, e) })
		c.onRemove(func(e ecs.Entity) { s.remove(c, e) })
	}
	if w.isGuest() {
		w.afterFrame.add(func(struct{}) {
			if f := s.mismatch(); f != nil {
				w.m.add(*f)
			}
		})
		return
	}
	// A host hears of its world at a snapshot, so it may be behind until the match is at rest.
	w.m.unrest = append(w.m.unrest, func() *fault {
		if w.m.stopped {
			return nil
		}
		return s.mismatch()
	})
}

func (s *scene) expect(ok bool, text string, e ecs.Entity) bool {
	s.count()
	if !ok {
		s.fail(text+s.side, "%v, with key %d", e, s.keyOf(e))
	}
	return ok
}

func (s *scene) level(string) {
	s.expect(len(s.told) == 0, "OnLevel before the last level's OnDespawn", ecs.Entity{})
	s.loaded = true
}

func (s *scene) spawn(e ecs.Entity) {
	if s.has(e, s.ballast.ID()) {
		return
	}
	s.expect(s.loaded && !s.loading, "OnSpawn before the level has loaded", e)
	s.expect(s.told[e] == nil, "OnSpawn twice", e)
	s.expect(!s.isGuest() || s.has(e, s.body.ID()), "OnSpawn before the components are in place", e)
	s.told[e] = new(told)
}

func (s *scene) despawn(e ecs.Entity) {
	if s.has(e, s.ballast.ID()) {
		return
	}
	if t := s.told[e]; s.expect(t != nil, "OnDespawn without OnSpawn", e) {
		s.expect(t.components.IsZero() || s.scribbled(e), "OnDespawn without each OnRemove", e)
	}
	s.expect(!s.isGuest() || s.alive(e), "OnDespawn of an entity that has gone", e)
	delete(s.told, e)
}

func (s *scene) own(e ecs.Entity, owned bool) {
	if t := s.told[e]; s.expect(t != nil, "OnOwnership without OnSpawn", e) {
		s.expect(t.owned != owned, "OnOwnership without a change", e)
		t.owned = owned
	}
}

func (s *scene) add(c listed, e ecs.Entity) {
	if t := s.told[e]; s.expect(t != nil, "OnAdd without OnSpawn", e) {
		s.expect(!t.components.Get(c.id), "OnAdd twice", e)
		t.components.Set(c.id, true)
	}
	s.expect(!s.isGuest() || s.has(e, c.id), "OnAdd of a component that is not there", e)
}

func (s *scene) remove(c listed, e ecs.Entity) {
	if t := s.told[e]; s.expect(t != nil && t.components.Get(c.id), "OnRemove without OnAdd", e) {
		t.components.Set(c.id, false)
	}
	s.expect(!s.isGuest() || s.has(e, c.id) || s.scribbled(e), "OnRemove cannot read the component", e)
}

func (s *scene) scribbled(e ecs.Entity) bool {
	sprite := s.screen.of(e)
	return sprite != nil && sprite.scribbled
}

// mismatch compares what the game was told with its world.
func (s *scene) mismatch() *fault {
	present := 0
	for _, sprite := range s.screen.sprites {
		if !s.alive(sprite.entity) {
			continue
		}
		present++
		t, mask := s.told[sprite.entity], s.world.Mask(sprite.entity)
		if t == nil {
			return s.fault("an entity had no OnSpawn"+s.side, "%v", sprite)
		}
		for _, c := range s.replicated {
			// A host's world holds others' secrets, of which it hears no more than a guest.
			if has := mask.Get(c.id) && (c.id != s.secret.ID() || s.isGuest() || sprite.Owner == s.id); has != t.components.Get(c.id) && !sprite.scribbled {
				return s.fault("a component came or went unannounced"+s.side, "%v: has %s is %v", sprite, c.name, has)
			}
		}
	}
	if len(s.told) > present {
		return s.fault("an entity had no OnDespawn"+s.side, "%d were announced, and %d are there", len(s.told), present)
	}
	return nil
}

func watchPlayerCallbacks(w watcher) {
	if w.isGuest() {
		return
	}
	away := map[*aether.Client]bool{}
	expect := func(ok bool, text string, c *aether.Client) {
		w.count()
		if !ok {
			w.fail(text, "player %d", c.ID())
		}
	}
	joined := func(c *aether.Client) bool {
		_, ok := away[c]
		return ok
	}
	w.net.OnJoin(func(c *aether.Client) {
		for other := range away {
			expect(other.ID() != c.ID(), "OnJoin twice", c)
		}
		away[c] = false
	})
	if zone := w.net.Zone(); zone != nil {
		zone.OnArrive(func(c *aether.Client) {
			expect(!joined(c), "OnArrive of a player who is there", c)
			away[c] = !c.Ready() || w.m.realm.sessionOf(c).away
		})
		zone.OnDepart(func(c *aether.Client) {
			expect(joined(c), "OnDepart of a player who is not there", c)
			delete(away, c)
		})
	}
	w.onInherit.add(func(struct{}) {
		for c := range w.net.Clients() {
			away[c] = true
		}
	})
	w.net.OnReady(func(c *aether.Client) { expect(joined(c), "OnReady without OnJoin", c) })
	w.net.OnAway(func(c *aether.Client) {
		expect(joined(c) && !away[c], "OnAway of a player who is not there", c)
		away[c] = true
	})
	w.net.OnResume(func(c *aether.Client) {
		expect(away[c], "OnResume without OnAway", c)
		away[c] = false
	})
	w.net.OnLeave(func(c *aether.Client, _ aether.Reason) {
		expect(joined(c), "OnLeave without OnJoin", c)
		delete(away, c)
	})
	w.atEnd.add(func(struct{}) {
		if len(away) > 0 {
			w.fail("no OnLeave when the server stops", "%d players", len(away))
		}
	})
}
