package wholegame

import (
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

type (
	// Hoard is large enough to travel as patches. Predicted code edits it in place for as many ticks as it is Restless.
	Hoard struct {
		Restless uint8
		Counts   map[uint16]uint8
		Chests   map[string]Loot
		Trail    []Loot
	}
	// Loot names an entity twice, so that a reference which has slipped to another element shows.
	Loot struct {
		Worth uint16
		Key   key
		From  ecs.Entity
	}
)

// sum stands for a hoard in a state, but for its references. It is zero for none.
func (h *Hoard) sum() (sum uint64) {
	if h == nil {
		return 0
	}
	mix := func(a, b uint64) uint64 { return (a*0x9e3779b97f4a7c15 + b) * (a>>7 ^ b<<21 | 1) }
	for id, count := range h.Counts {
		sum += mix(uint64(id), uint64(count))
	}
	for name, loot := range h.Chests {
		text := fnv.New64()
		_, _ = text.Write([]byte(name))
		sum += mix(text.Sum64(), uint64(loot.Worth))
	}
	for _, loot := range h.Trail {
		sum = mix(sum, uint64(loot.Worth))
	}
	return mix(sum, uint64(h.Restless))
}

// rummage is a hoard's part of the game's step.
func (h *Hoard) rummage() {
	if h == nil || h.Restless == 0 {
		return
	}
	h.Restless--
	at := int(h.Restless) * 7 % len(h.Trail)
	loot := h.Trail[at]
	loot.Worth++
	h.Trail = append(slices.Delete(h.Trail, at, at+1), loot)
	delete(h.Counts, loot.Worth%150)
	h.Counts[loot.Worth*31%150]++
}

func hoard(m *move) string {
	s := m.server
	h := s.hoard.Get(m.e)
	if h == nil {
		fresh := Hoard{Counts: map[uint16]uint8{}, Chests: map[string]Loot{}}
		for i := range uint16(100) {
			fresh.Counts[i] = uint8(m.How) * uint8(i)
		}
		for i := range uint16(24) {
			fresh.Trail = append(fresh.Trail, Loot{Worth: i * 97})
		}
		aether.Set(s.net, m.e, fresh)
		return fmt.Sprint(m, " gets one")
	}
	if m.How%8 == 0 {
		s.remove(m.e, s.hoard.ID())
		return fmt.Sprint(m, " loses it")
	}
	loot := Loot{Worth: m.next()}
	if other := m.other(); other != nil {
		loot.Key, loot.From = other.key, s.find(other)
	}
	next := *h
	next.Restless, next.Trail = uint8(m.How%3*m.How/2), slices.Insert(slices.Clone(h.Trail), m.How%len(h.Trail), loot)
	next.Chests[fmt.Sprint("the chest numbered ", m.How%5)] = loot
	aether.Set(s.net, m.e, next)
	return fmt.Sprintf("%v gains loot from entity %d, and is restless for %d ticks", m, loot.Key, next.Restless)
}

func (h *Hoard) eachLoot(visit func(Loot)) {
	if h == nil {
		return
	}
	for _, loot := range h.Chests {
		visit(loot)
	}
	for _, loot := range h.Trail {
		visit(loot)
	}
}

// watchLoot checks the references in collections: each names its own entity or none, and at rest its own if the guest has that.
func watchLoot(w watcher) {
	if !w.isGuest() {
		return
	}
	w.eachSprite(func(s *sprite) {
		w.hoard.Get(s.entity).eachLoot(func(loot Loot) {
			if got := w.follow(loot.From); got > 0 && got != loot.Key {
				w.fail("a reference in a collection names another entity", "%v has %d for %d", s, got, loot.Key)
			}
		})
	})
	w.m.unrest = append(w.m.unrest, func() (amiss *fault) {
		for _, s := range w.screen.sprites {
			w.hoard.Get(s.entity).eachLoot(func(loot Loot) {
				// A crash that brings an entity back does not mend the references that its death had cleared in other zones.
				got := w.follow(loot.From)
				if !s.dormant && !w.m.stopped && got != w.held(loot.Key, got) && (got != 0 || !w.clearedAtHome(s, loot)) {
					amiss = w.fault("a reference in a collection differs", "%v has %d for %d", s, got, loot.Key)
				}
			})
		}
		return amiss
	})
}

// clearedAtHome reports whether the zone that owns a hoard has lost a loot's reference to an entity that a crash took back in time.
func (w watcher) clearedAtHome(s *sprite, loot Loot) (cleared bool) {
	from := w.m.truth.of(loot.Key)
	if from == nil || from.rewoundAt == 0 || s.record == nil {
		return false
	}
	if keeper := w.m.keeperOf(s.record); keeper.alive(s.record.entity) {
		keeper.hoard.Get(s.record.entity).eachLoot(func(kept Loot) {
			cleared = cleared || kept.Worth == loot.Worth && kept.Key == loot.Key && !keeper.alive(kept.From)
		})
	}
	return cleared
}
