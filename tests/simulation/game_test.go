package simulation

import (
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

type (
	Stats struct {
		Level  int32
		Mood   uint8 `net:"enum=8"`
		Awake  bool
		Weight float32
		Gold   int64 `net:"owner"`
	}
	Cargo struct {
		Name    string
		Data    []byte
		Escorts []ecs.Entity
		Diary   string `net:"owner"`
	}
	Target  struct{ Entity ecs.Entity }
	Marked  struct{}
	Secret  struct{ Code uint16 }
	Cloaked struct{ Power int8 }
	ChildOf struct{ ecs.Relation }
	Score   struct {
		Points int
		Leader ecs.Entity
	}

	Stick struct {
		X, Z float64 `net:"min=-1,max=1,bits=6"`
	}
	// Ticket pairs a client's ledger with the server's.
	Ticket struct{ Session int }
	// Letter carries the ID of the entity that it names, so that the reader can check the mapping.
	Letter struct {
		Number int
		About  ecs.Entity
		ID     aether.NetworkID
	}
)

// game is one side's registrations.
type game struct {
	transform *aether.Component[components.Transform]
	stats     *aether.Component[Stats]
	cargo     *aether.Component[Cargo]
	target    *aether.Component[Target]
	marked    *aether.Component[Marked]
	secret    *aether.Component[Secret]
	cloaked   *aether.Component[Cloaked]
	childOf   *aether.Component[ChildOf]
	score     *aether.Resource[Score]
	stick     *aether.Inputs[Stick]
	ticket    *aether.Joins[Ticket]
	// letters are ordered and unordered.
	letters [2]*aether.Messages[Letter]
	// session is a client's present one.
	session *session
}

func (s *simulation) setup(app *aether.App, net *aether.Plugin) *game {
	g := &game{
		transform: aether.Replicate[components.Transform](net), stats: aether.Replicate[Stats](net, aether.NoPredict()),
		cargo: aether.Replicate[Cargo](net), target: aether.Replicate[Target](net), marked: aether.Replicate[Marked](net),
		secret: aether.Replicate[Secret](net, aether.OwnerOnly()), cloaked: aether.Replicate[Cloaked](net),
		childOf: aether.Replicate[ChildOf](net), score: aether.ReplicateResource[Score](net),
		stick: aether.Input[Stick](net), ticket: aether.Join[Ticket](net),
		letters: [2]*aether.Messages[Letter]{
			aether.Message[Letter](net, aether.ReliableOrdered),
			aether.Message[Letter](net, aether.ReliableUnordered, aether.Name("Postcard")),
		},
	}
	g.cloaked.VisibleTo(func(c *aether.Client, e ecs.Entity) bool { return seesCloak(c, g.cloaked.Get(e)) })
	if s.rules.interest {
		g.transform.Locate(aether.Interest{Low: 40, KeepDormant: s.rules.keepDormant}, func(t *components.Transform) components.Vec3 { return t.Position })
	}
	if s.rules.predicts {
		net.AddPredictedFunc(func(*ecs.World) {
			g.transform.Each(func(e ecs.Entity, t *components.Transform) {
				stick := g.stick.For(e)
				t.Position = t.Position.Add(components.Vec3{X: stick.X, Z: stick.Z}.Scale(20 * app.Step().Seconds()))
			})
		})
	}
	s.watchMail(net, g)
	s.watchCallbacks(net, g)
	return g
}

func seesCloak(c *aether.Client, cloak *Cloaked) bool { return (int(c.ID())+int(cloak.Power))%2 == 0 }
