package simulation

import (
	"slices"
	"strings"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

type moment struct {
	id   aether.NetworkID
	tick aether.Tick
}

// hides is the test's own reading of the rules, apart from the plugin's.
func (s *simulation) hides(player *aether.Client, e ecs.Entity) bool {
	world := s.Server.World
	relevance := (*components.Relevance)(world.Get(e, ecs.ComponentID[components.Relevance](world)))
	return s.byPlayer[player].hidden[e] ||
		relevance != nil && s.Server.Net.Owner(e) != player && (relevance.OwnerOnly || !player.InRoom(relevance.Room))
}

// forbidden lists the fields of an entity that a player must not learn.
func (s *simulation) forbidden(player *aether.Client, e ecs.Entity) (fields []string) {
	if s.Server.Net.Owner(e) != player {
		fields = []string{"Stats.Gold", "Cargo.Diary", "Secret."}
	}
	if cloak := s.Server.Game.cloaked.Get(e); cloak != nil && !seesCloak(player, cloak) {
		fields = append(fields, "Cloaked.")
	}
	return fields
}

// recordTruth notes what each client may be told of this tick. What is hidden gets no entry, so a leak finds none.
func (s *simulation) recordTruth() {
	for player := range s.Server.Net.Clients() {
		for _, e := range s.entities {
			if player.IsHost() || s.hides(player, e) {
				continue
			}
			values, forbidden := player.Values(e), s.forbidden(player, e)
			s.byPlayer[player].truth[moment{s.Server.Net.ID(e), s.Server.App.Tick()}] = slices.DeleteFunc(values, func(v aether.Value) bool {
				return slices.ContainsFunc(forbidden, func(field string) bool { return strings.HasPrefix(v.Field, field) })
			})
		}
	}
}

func (s *simulation) checkConfirmed() {
	for _, client := range s.Clients {
		stay := client.Game.session
		if client.Net.State() != aether.Connected || stay.player == nil {
			continue
		}
		for _, e := range client.Entities() {
			id := client.Net.ID(e)
			values, tick := client.Net.ConfirmedValues(e)
			if tick == stay.confirmed[id] {
				continue
			}
			require.Greater(s.t, tick, stay.confirmed[id], "the confirmed tick of %s went back", id)
			stay.confirmed[id] = tick
			want, known := stay.truth[moment{id, tick}]
			if tick > stormTicks+20 || !known && s.named[id] && s.Server.Net.Entity(id).IsZero() {
				continue
			}
			require.True(s.t, known && want != nil, "client %d was told of %s at tick %d, when it could not see it", stay.player.ID(), id, tick)
			if s.checked++; !slices.Equal(want, values) {
				require.Equal(s.t, want, values, "client %d, entity %s, tick %d", stay.player.ID(), id, tick)
			}
		}
	}
}

// watchCallbacks checks that each thing that appears does so once, and goes once.
func (s *simulation) watchCallbacks(net *aether.Plugin, g *game) {
	watch := func(what string, appear, vanish func(func(ecs.Entity))) {
		present := map[ecs.Entity]bool{}
		appear(func(e ecs.Entity) {
			require.False(s.t, present[e], "%s appeared twice", what)
			present[e] = true
		})
		vanish(func(e ecs.Entity) {
			// A host's entity can be gone again before it is announced.
			require.True(s.t, present[e] || net.IsServer(), "%s went without having appeared", what)
			delete(present, e)
		})
	}
	watch("an entity", net.OnSpawn, net.OnDespawn)
	watch("a component", g.stats.OnAdd, g.stats.OnRemove)
}
