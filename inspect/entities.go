package inspect

import (
	"strings"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

// maxValues bounds the fields shown of one entity.
const maxValues = 512

type entitySummary struct {
	ID, Components string

	entity ecs.Entity
}

type entityDetail struct {
	entitySummary
	Owner aether.ClientID `json:",string"`
	// Other is what the chosen player gets on a server, and what the server last said on a client.
	Values, Other []aether.Value
	Confirmed     aether.Tick
	Strategy      string
	Sight         *aether.Sight
}

func (in *Inspector) entities(first int) list[entitySummary] {
	world := in.app.World()
	query := world.Query(ecs.All(ecs.ComponentID[components.NetworkEntity](world)))
	defer query.Close()
	entities := pageOf[entitySummary](first, query.Count())
	for i := entities.First; i < min(entities.Total, entities.First+pageSize); i++ {
		if e := query.EntityAt(i); in.net.ID(e) != 0 {
			entities.Items = append(entities.Items, in.summarize(e))
		}
	}
	return entities
}

func (in *Inspector) summarize(e ecs.Entity) entitySummary {
	world := in.app.World()
	var names []string
	for _, id := range world.Ids(e) {
		if info, ok := ecs.ComponentInfo(world, id); ok && id != ecs.ComponentID[components.NetworkEntity](world) {
			names = append(names, info.Type.Name())
		}
	}
	return entitySummary{in.net.ID(e).String(), strings.Join(names, ", "), e}
}

// choose returns the entity that was asked for. Unasked, it is the one last corrected, or the chosen player's, or the first listed.
func (in *Inspector) choose(id aether.NetworkID, r *report, chosen *aether.Client) ecs.Entity {
	if id != 0 {
		return in.net.Entity(id)
	}
	if len(r.Corrections) > 0 {
		if e := in.net.Entity(r.Corrections[0].id); !e.IsZero() {
			return e
		}
	}
	for _, item := range r.Entities.Items {
		if chosen != nil && in.net.Owner(item.entity) == chosen {
			return item.entity
		}
	}
	if len(r.Entities.Items) > 0 {
		return r.Entities.Items[0].entity
	}
	return ecs.Entity{}
}

func (in *Inspector) entity(e ecs.Entity, chosen *aether.Client) *entityDetail {
	world := in.app.World()
	if !alive(in.net, e) {
		return nil
	}
	detail := &entityDetail{entitySummary: in.summarize(e), Values: in.net.Values(e)}
	if id := ecs.ComponentID[components.NetworkOwner](world); world.Has(e, id) {
		detail.Owner = (*components.NetworkOwner)(world.Get(e, id)).Client
	}
	if chosen != nil {
		sight := chosen.Explain(e)
		sight.Distance, sight.Priority = finite(sight.Distance), finite(sight.Priority)
		detail.Sight, detail.Strategy, detail.Other = &sight, sight.Strategy.String(), chosen.Values(e)
	} else if !in.net.IsServer() {
		detail.Other, detail.Confirmed = in.net.ConfirmedValues(e)
	}
	detail.Values, detail.Other = detail.Values[:min(len(detail.Values), maxValues)], detail.Other[:min(len(detail.Other), maxValues)]
	return detail
}

// alive also knows of an entity that the game removed after the last capture, or by resetting the world.
func alive(net *aether.Plugin, e ecs.Entity) bool {
	return !e.IsZero() && net.ID(e) != 0 && net.App().World().Alive(e)
}
