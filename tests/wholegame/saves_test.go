package wholegame

import (
	"fmt"

	"github.com/mlange-42/arche/ecs"

	saves "github.com/aethernet-go/aether/record"
)

// reload saves an entity as a character, and loads it beside the original. The copy plays on as a new entity, without its children.
func reload(m *move) string {
	s, old := m.server, map[ecs.Entity]bool{}
	s.stamp.Each(func(e ecs.Entity, _ *Stamp) { old[e] = true })
	data, err := saves.SaveEntity(s.net, m.e)
	if err != nil {
		panic(err)
	}
	root, err := saves.LoadEntity(s.net, data, s.ownerOf(m.e))
	if err != nil {
		panic(err)
	}
	copies := map[key]ecs.Entity{}
	var loaded []ecs.Entity
	s.stamp.Each(func(e ecs.Entity, stamp *Stamp) {
		if !old[e] {
			copies[stamp.Key], loaded = e, append(loaded, e)
		}
	})
	for _, e := range loaded {
		r := m.truth.of(s.keyOf(e))
		if r == nil {
			continue // it was spawned in this tick
		}
		got, want := s.read(e), s.read(s.find(r))
		for _, reference := range []*key{&want.Target.Value, &want.Parent.Value} {
			if copies[*reference].IsZero() {
				*reference = 0
			}
		}
		if want.Authority != s.ownerOf(m.e) {
			want.Authority = 0
		}
		if field := got.differs(want); field != "" {
			m.add(fault{cause{0, "a loaded character's " + field + " differs"}, fmt.Sprintf("entity %d\n\thas  %+v\n\twant %+v", r.key, got, want)})
		}
	}
	for _, e := range loaded {
		if *s.stamp.Get(e) = (Stamp{}); e != root {
			s.net.Despawn(e)
		}
	}
	// Or it would carry out its player's last order again, before it has a key to tell its effects by.
	if pilot := s.pilot.Get(root); pilot != nil {
		pilot.Done = m.serial
	}
	// What its loot came from has stayed behind, or has just gone.
	if h := s.hoard.Get(root); h != nil {
		for i := range h.Trail {
			h.Trail[i].Key = 0
		}
		for name, loot := range h.Chests {
			h.Chests[name] = Loot{Worth: loot.Worth, From: loot.From}
		}
	}
	return fmt.Sprintf("a copy of %v, saved with %d children", m, len(loaded)-1)
}
