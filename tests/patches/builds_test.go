package patches

import (
	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

// The game has had three builds. The server runs the third. A type's number is the first build that had it so.
type (
	Body1 struct {
		X, Y float32 `net:"step=0.01"`
	}
	// Body2 is finer. Body3 is the same in another order.
	Body2 struct {
		X, Y float64 `net:"step=0.001"`
	}
	Body3 struct {
		Y, X float64 `net:"step=0.001"`
	}

	Item1 struct {
		Name  string `net:"maxlen=8"`
		Count uint8
		Rust  bool
	}
	Item3 struct {
		Maker ecs.Entity
		Count int32
		Name  string
		Runes []uint16
	}
	Hero1 struct {
		Health uint8
		Class  uint8 `net:"enum=3"`
		Gold   int
		Luck   int16
		Items  []Item1
		Skills map[uint8]int8
		Friend ecs.Entity
		Facing components.Quat `net:"bits=8"`
		Pin    string          `net:"owner"`
	}
	Hero3 struct {
		Facing components.Quat `net:"bits=12"`
		Title  string
		Friend ecs.Entity
		Health float64 `net:"step=0.5"`
		Class  uint8   `net:"enum=6"`
		Gold   int     `net:"owner"`
		Items  []Item3
		Skills map[int]int
		Pin    string
	}
	Stock1 struct{ Shelves map[uint16]Shelf1 }
	Shelf1 struct {
		Count  uint16
		Keeper ecs.Entity
	}
	Stock3 struct{ Shelves map[int]Shelf3 }
	Shelf3 struct {
		Keeper       ecs.Entity
		Price, Count int
	}
	Aura3    struct{ Colour string }
	Fatigue1 struct{ Level int }
	Hand1    struct {
		Reach float64 `net:"step=0.001"`
		Wave  bool
	}
	Hand3 struct {
		Ring  string
		Reach float64 `net:"step=0.1"`
	}

	Score1 struct {
		Goals uint8
		Laps  []int8
	}
	Score3 struct {
		Round, Goals int
		Laps         []int
	}
	Weather3 struct{ Rain bool }

	Chat1 struct {
		Text  string
		Shout bool
	}
	Chat3 struct {
		About ecs.Entity
		Mood  int
		Text  string
	}
	Bulletin3 struct{ Text string }
	Brag1     struct{ Text string }
	Boom1     struct{ Size uint8 }
	Boom3     struct {
		Colour string
		Size   float32
	}
	Aurora3 struct{ Colour string }

	Pad1 struct {
		Run  float64 `net:"min=-1,max=1,bits=6"`
		Jump bool    `net:"press"`
	}
	Pad3 struct {
		Dash bool    `net:"press"`
		Jump bool    `net:"press"`
		Run  float64 `net:"min=-1,max=1,bits=10"`
	}
	Gesture1 struct{ Kind uint8 }
	Aim3     struct{ Angle float32 }

	Buy1  struct{ Item uint8 }
	Buy3  struct{ Count, Item int }
	Bill1 struct{ Price uint8 }
	Bill3 struct{ Tax, Price int }

	Hello1 struct{ Name string }
	Hello3 struct {
		Skin int
		Name string
	}
)

// stride is how far a body runs in a tick.
const stride = 0.1

type game struct {
	net *aether.Plugin

	body1  *aether.Component[Body1]
	body2  *aether.Component[Body2]
	body3  *aether.Component[Body3]
	hero1  *aether.Component[Hero1]
	hero3  *aether.Component[Hero3]
	hand1  *aether.Component[Hand1]
	hand3  *aether.Component[Hand3]
	stock1 *aether.Component[Stock1]
	stock3 *aether.Component[Stock3]
	aura   *aether.Component[Aura3]

	score1  *aether.Resource[Score1]
	score3  *aether.Resource[Score3]
	weather *aether.Resource[Weather3]

	chat1     *aether.Messages[Chat1]
	chat3     *aether.Messages[Chat3]
	brags     *aether.Messages[Brag1]
	bulletins *aether.Messages[Bulletin3]
	raw       *aether.Messages[[]byte]
	booms     *aether.Effects[Boom3]
	auroras   *aether.Effects[Aurora3]

	pad1     *aether.Inputs[Pad1]
	pad3     *aether.Inputs[Pad3]
	gestures *aether.Inputs[Gesture1]
	aims     *aether.Inputs[Aim3]
	hello    *aether.Joins[Hello3]

	buy1, haggle *aether.Requests[Buy1, Bill1]
	buy3         *aether.Requests[Buy3, Bill3]

	// got is the messages and effects that have come.
	got []any
}

func keep[T any](g *game) func(T) { return func(value T) { g.got = append(g.got, value) } }

func newGame(_ *aether.App, net *aether.Plugin) *game {
	g := &game{net: net, raw: aether.Bytes(net, "raw", aether.ReliableOrdered)}
	g.raw.OnClient(func(data []byte) { g.got = append(g.got, string(data)) })
	g.raw.OnServer(func(_ *aether.Client, data []byte) { g.got = append(g.got, string(data)) })
	switch net.Version() {
	case 1:
		g.registerOld()
		g.body1 = aether.Replicate[Body1](net, aether.Name("Body"), aether.CoarseWhenFar())
		net.AddPredictedFunc(func(*ecs.World) {
			g.body1.Each(func(e ecs.Entity, b *Body1) { b.X += float32(g.pad1.For(e).Run * stride) })
		})
	case 2:
		g.registerOld()
		g.body2 = aether.Replicate[Body2](net, aether.Name("Body"))
		net.AddPredictedFunc(func(*ecs.World) {
			g.body2.Each(func(e ecs.Entity, b *Body2) { b.X += float64(g.pad1.For(e).Run * stride) })
		})
	default:
		g.registerNew()
	}
	return g
}

func (g *game) registerOld() {
	net := g.net
	g.hero1, g.hand1 = aether.Replicate[Hero1](net, aether.Name("Hero")), aether.Replicate[Hand1](net, aether.Name("Hand"))
	g.hand1.Writable(func(*aether.Client, ecs.Entity, *Hand1) bool { return true })
	aether.Replicate[Fatigue1](net)
	g.stock1 = aether.Replicate[Stock1](net, aether.Name("Stock"))
	g.score1 = aether.ReplicateResource[Score1](net, aether.Name("Score"))
	g.chat1, g.brags = aether.Message[Chat1](net, aether.ReliableOrdered, aether.Name("Chat")), aether.Message[Brag1](net, aether.ReliableOrdered)
	g.chat1.OnClient(keep[Chat1](g))
	aether.Effect[Boom1](net, aether.Name("Boom")).OnPlay(keep[Boom1](g))
	g.pad1, g.gestures = aether.Input[Pad1](net, aether.Name("Pad"), aether.Shared()), aether.Input[Gesture1](net)
	g.buy1, g.haggle = aether.Request[Buy1, Bill1](net, aether.Name("Buy")), aether.Request[Buy1, Bill1](net, aether.Name("Haggle"))
	aether.Join[Hello1](net, aether.Name("Hello")).Set(Hello1{Name: "old"})
}

func (g *game) registerNew() {
	net := g.net
	g.body3, g.aura = aether.Replicate[Body3](net, aether.Name("Body"), aether.Required()), aether.Replicate[Aura3](net)
	g.body3.Locate(aether.Interest{Low: 1000}, func(b *Body3) components.Vec3 { return components.Vec3{X: b.X, Y: b.Y} })
	g.hero3, g.hand3 = aether.Replicate[Hero3](net, aether.Name("Hero")), aether.Replicate[Hand3](net, aether.Name("Hand"))
	g.hand3.Writable(func(_ *aether.Client, _ ecs.Entity, h *Hand3) bool { return h.Reach < 100 })
	g.stock3 = aether.Replicate[Stock3](net, aether.Name("Stock"))
	g.score3, g.weather = aether.ReplicateResource[Score3](net, aether.Name("Score")), aether.ReplicateResource[Weather3](net)
	g.chat3, g.bulletins = aether.Message[Chat3](net, aether.ReliableOrdered, aether.Name("Chat")), aether.Message[Bulletin3](net, aether.ReliableOrdered)
	g.chat3.OnClient(keep[Chat3](g))
	g.chat3.OnServer(func(_ *aether.Client, chat Chat3) { g.got = append(g.got, chat) })
	g.bulletins.OnClient(keep[Bulletin3](g))
	g.booms, g.auroras = aether.Effect[Boom3](net, aether.Name("Boom")), aether.Effect[Aurora3](net)
	g.booms.OnPlay(keep[Boom3](g))
	g.auroras.OnPlay(keep[Aurora3](g))
	g.pad3, g.aims = aether.Input[Pad3](net, aether.Name("Pad"), aether.Shared()), aether.Input[Aim3](net, aether.Shared())
	g.buy3 = aether.Request[Buy3, Bill3](net, aether.Name("Buy"))
	g.hello = aether.Join[Hello3](net, aether.Name("Hello"))
	g.hello.Set(Hello3{Skin: 4, Name: "new"})
	net.AddPredictedFunc(func(*ecs.World) {
		g.body3.Each(func(e ecs.Entity, b *Body3) { b.X += float64(g.pad3.For(e).Run * stride) })
	})
}

// x returns where a body is, in any build.
func (g *game) x(e ecs.Entity) float64 {
	switch {
	case g.body1 != nil:
		return float64(g.body1.Get(e).X)
	case g.body2 != nil:
		return g.body2.Get(e).X
	}
	return g.body3.Get(e).X
}

// press sets the input, in any build.
func (g *game) press(run float64, jump bool) {
	if g.pad1 != nil {
		g.pad1.Set(Pad1{Run: run, Jump: jump})
		g.gestures.Set(Gesture1{7})
	} else {
		g.pad3.Set(Pad3{Run: run, Jump: jump})
		g.aims.Set(Aim3{1})
	}
}
