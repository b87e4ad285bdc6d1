package game

import (
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/flight"
	"github.com/aethernet-go/aether/voice"
)

type vec = components.Vec3

// Kind names the arena's one kind of room. MainRoom is the room that is always there, and that a page starts in.
const Kind, MainRoom = "arena", "main"

// second is in ticks, at the default rate.
const second = 60

// Game is one side of a match.
type Game struct {
	App   *aether.App
	Net   *aether.Plugin
	Level *Level

	Ships   *flight.Bodies[flight.ShipInput, flight.ShipSync, flight.ShipAux]
	Buttons *aether.Inputs[Buttons]
	Pilots  *aether.Component[Pilot]
	Power   *aether.Component[Power]
	Bolts   *aether.Component[Bolt]
	Crates  *aether.Component[Crate]

	Beams  *aether.Effects[Beam]
	Blasts *aether.Effects[Blast]

	Hello    *aether.Joins[Hello]
	Chat     *aether.Messages[Line]
	Switches *aether.Messages[Switches]
	Voice    *voice.Chat

	enlisted int
}

// Setup adds the game to an app and its plugin. Only a player who speaks or listens needs a codec.
func Setup(app *aether.App, net *aether.Plugin, codec voice.Codec) (*Game, error) {
	level, err := NewLevel()
	if err != nil {
		return nil, err
	}
	g := &Game{
		App: app, Net: net, Level: level,

		Ships:   flight.Register(net, flight.Ship{}, level.Level),
		Buttons: aether.Input[Buttons](net),
		// Only the server decides health and scores.
		Pilots: aether.Replicate[Pilot](net, aether.NoPredict(), aether.NoInterpolate()),
		Power:  aether.Replicate[Power](net, aether.NoInterpolate()),
		Bolts:  aether.Replicate[Bolt](net),
		Crates: aether.Replicate[Crate](net),

		Beams:  aether.Effect[Beam](net),
		Blasts: aether.Effect[Blast](net),

		Hello:    aether.Join[Hello](net),
		Chat:     aether.Message[Line](net, aether.ReliableOrdered),
		Switches: aether.Message[Switches](net, aether.ReliableOrdered),
	}
	g.addVoice(codec)

	// Each of these is the server's rule, the client's prediction and the replay.
	net.AddPredictedFunc(func(*ecs.World) { g.Power.Each(g.runEngines) }, aether.Named("engines"))
	net.AddPredictedFunc(func(*ecs.World) { g.Bolts.Each(g.moveBolt) }, aether.Named("bolts"))
	net.AddPredictedFunc(func(*ecs.World) { g.Power.Each(g.fire) }, aether.Named("guns"))
	net.AddPredictedFunc(func(*ecs.World) { g.Crates.Each(g.towCrate) }, aether.Named("crate"))

	if net.IsServer() {
		g.serveRoster()
		g.servePilots()
		g.serveCrate()
		g.serveBots()
		g.serveChat()
		g.serveSwitches()
	}
	return g, nil
}

// All visits every entity with a component, predicted or not, except those whose despawn is predicted.
func All[T any](g *Game, component *aether.Component[T], visit func(ecs.Entity, *T)) {
	world := g.App.World()
	filter := ecs.All(component.ID()).Without(ecs.ComponentID[components.Disabled](world))
	for query := world.Query(&filter); query.Next(); {
		visit(query.Entity(), (*T)(query.Get(component.ID())))
	}
}

// MyShip returns the local player's ship, or the zero entity.
func (g *Game) MyShip() (mine ecs.Entity) {
	All(g, g.Pilots, func(e ecs.Entity, _ *Pilot) {
		if g.Net.Owns(e) {
			mine = e
		}
	})
	return mine
}

// spawn makes a replicated entity that the server owns.
func (g *Game) spawn(ids ...ecs.ID) ecs.Entity {
	world := g.App.World()
	return world.NewEntity(append(ids, ecs.ComponentID[components.NetworkEntity](world))...)
}

// report logs what the match can go on without, such as a message for a player whose queue is full.
func (g *Game) report(err error) {
	if err != nil {
		g.Net.Logger().Warn("arena", "error", err)
	}
}
