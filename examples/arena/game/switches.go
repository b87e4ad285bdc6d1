package game

import (
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

// Switches lets a player see the match without the library's help.
type Switches struct{ NoPrediction, NoInterpolation bool }

func (s Switches) strategy(owned bool) components.Strategy {
	switch {
	case s == Switches{} || owned && !s.NoPrediction:
		return components.Automatic
	case s.NoInterpolation:
		return components.Direct
	}
	return components.Interpolate
}

func (g *Game) serveSwitches() {
	chosen := map[*aether.Client]Switches{}
	g.Switches.OnServer(func(from *aether.Client, switches Switches) { chosen[from] = switches })
	g.Net.OnLeave(func(player *aether.Client, _ aether.Reason) { delete(chosen, player) })

	// Every tick, to catch new bolts and a crate that has changed hands.
	g.App.AddFunc(aether.FixedUpdate, func(world *ecs.World) {
		for player, switches := range chosen {
			for query := world.Query(ecs.All(ecs.ComponentID[components.NetworkEntity](world))); query.Next(); {
				player.SetStrategy(query.Entity(), switches.strategy(g.Net.Owner(query.Entity()) == player))
			}
			if switches == (Switches{}) {
				delete(chosen, player)
			}
		}
	}, aether.Named("switches"))
}
