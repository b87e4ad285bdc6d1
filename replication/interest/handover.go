package interest

import (
	"maps"
	"slices"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// Instances lists the rooms that are instances, in order.
func (s *Scene) Instances() []uint32 { return slices.Sorted(maps.Keys(s.instances)) }

// EachOverride visits in order what another server must be told, in order to hide from the client what this one does.
// That server never saw an orphan's leader, so an orphan that may not be seen counts as Hidden. lives knows of deaths since the last Commit.
func (v *View) EachOverride(lives func(netid.ID) bool, visit func(netid.ID, Visibility, wire.Strategy)) {
	ids := slices.Collect(maps.Keys(v.exceptions))
	for slot := range v.scene.veils {
		ids = append(ids, v.store.ID(slot))
	}
	bereft := func(slot store.Slot) bool {
		anchor := v.scene.anchorOf(slot)
		return anchor != 0 && !lives(v.store.ID(anchor))
	}
	for _, slot := range v.scene.groups.related {
		if bereft(slot) {
			ids = append(ids, v.store.ID(slot))
		}
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		if !v.store.Alive(id) {
			continue
		}
		e, slot := v.exceptions[id], v.store.Slot(id)
		if (bereft(slot) || v.inheritance(slot, e) >= veiled) && !v.Allowed(id) {
			e.visibility = Hidden
		}
		if e.visibility != ByRules || e.strategy != 0 {
			visit(id, e.visibility, e.strategy)
		}
	}
}
