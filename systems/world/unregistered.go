package world

import (
	"slices"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/internal/schema"
)

// Unregistered returns the names of an entity's components that are neither registered nor the plugin's own, in order.
func (w *World) Unregistered(e Entity) (names []string) {
	if !w.Alive(e) {
		return nil
	}
	t := w.Tags
	known := arche.All(t.Network, t.Relevance, t.Strategies, t.Predicted, t.Interpolated, t.Simulated, t.Dormant)
	known = known.Or(&w.Ghosts)
	for _, c := range w.Types.Components {
		if !c.Resource {
			known.Set(c.ID, true)
		}
	}
	for _, id := range w.Ids(e) {
		if info, _ := arche.ComponentInfo(w.World, id); !known.Get(id) {
			names = append(names, schema.NameOf(info.Type))
		}
	}
	slices.Sort(names)
	return names
}
