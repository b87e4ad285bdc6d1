package inspect

import (
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

// maxValues bounds the fields shown of one entity.
const maxValues = 512

type entityDetail struct {
	entitySummary
	// Other is what the chosen player gets on a server, and what the server last said on a client.
	Values, Other []aether.Value
	// Omitted counts the fields past maxValues.
	Omitted   int
	Confirmed aether.Tick
	Strategy  string
	Sight     *aether.Sight
	// Unregistered names the components that are never sent.
	Unregistered []string
}

// choose returns the entity that was asked for. Unasked, it is the one last corrected, or the chosen player's, or the first listed.
func (in *Inspector) choose(id aether.NetworkID, chosen *aether.Client) ecs.Entity {
	if id != 0 {
		return in.net.Entity(id)
	}
	if e := in.net.Entity(in.corrections.newest().id); !e.IsZero() {
		return e
	}
	rows := in.directory.rows
	for i := 0; chosen != nil && i < len(rows); i++ {
		if in.net.Owner(rows[i].entity) == chosen {
			return rows[i].entity
		}
	}
	if len(rows) > 0 {
		return rows[0].entity
	}
	return ecs.Entity{}
}

func (in *Inspector) entity(e ecs.Entity, chosen *aether.Client) *entityDetail {
	if !alive(in.net, e) {
		return nil
	}
	detail := &entityDetail{entitySummary: in.directory.summarize(e), Values: in.net.Values(e), Unregistered: in.net.Unregistered(e)}
	if chosen != nil {
		sight := chosen.Explain(e)
		sight.Distance, sight.Priority = finite(sight.Distance), finite(sight.Priority)
		detail.Sight, detail.Strategy, detail.Other = &sight, sight.Strategy.String(), chosen.Values(e)
	} else if !in.net.IsServer() {
		detail.Other, detail.Confirmed = in.net.ConfirmedValues(e)
	}
	detail.Omitted = max(len(detail.Values)-maxValues, 0)
	detail.Values, detail.Other = detail.Values[:min(len(detail.Values), maxValues)], detail.Other[:min(len(detail.Other), maxValues)]
	return detail
}

// alive also knows of an entity that the game removed after the last capture, or by resetting the world.
func alive(net *aether.Plugin, e ecs.Entity) bool {
	return !e.IsZero() && net.ID(e) != 0 && net.App().World().Alive(e)
}
