package wholegame

import (
	"math"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

// Bodies move along X between two walls. Only a teleport changes Y, from one lane to
// another, so anything that is drawn between lanes is a sweep.
const (
	wall      = 8.0
	speed     = 6.0
	lanes     = 4
	laneWidth = 16.0
	sightline = 40.0
	// quantum is the step of a replicated position.
	quantum = 0.001
)

// key names an entity in the record of the truth. It is zero until the end of the server's tick that made it.
type key int32

type (
	// Stamp tells a check which entity it looks at, and as of when: Tick is that of the entity's last change.
	Stamp struct {
		Key  key
		Tick uint32
	}
	Body struct {
		X, Y float64 `net:"step=0.001"`
	}
	Drift struct{ Direction int8 }
	// Pilot takes a player's orders. Done is the last one that it carried out.
	Pilot struct {
		Done  uint16
		Coins uint8
	}
	// Fuse despawns a shot, and Shield removes itself.
	Fuse   struct{ Left uint8 }
	Shield struct{ Left uint8 }
	// Wear is what pilots do to other entities, and Score what they do to a resource. At is the tick of the last write.
	Wear  struct{ Hits, At uint32 }
	Score struct {
		Goals, At uint32
		Leader    ecs.Entity
		Motto     Text
	}
	// Bag is written by predicted code, and Label by the server.
	Bag    struct{ Text Text }
	Label  struct{ Text Text }
	Secret struct{ Text Text }
	// Cloak is sent to the players in For.
	Cloak struct{ For seats }
	Badge struct{}
	// Ballast stands for a crowd. It makes snapshots large enough to be streamed, and no rule looks at it.
	Ballast struct {
		Waves [96]float64 `net:"step=0.001"`
	}
	Target  struct{ Entity ecs.Entity }
	ChildOf struct{ ecs.Relation }
	// Odometer is never sent. It holds the last tick that was simulated.
	Odometer struct{ Tick aether.Tick }

	// Pad holds an order until the next one, so a late input moves it to a later tick and loses nothing.
	Pad struct {
		Run    int8
		Order  uint16
		Verb   verb
		Target key
		// Aim is the tick that the input was made for, while the player aims.
		Aim uint16
	}
	// Flash differs from every other effect of a match.
	Flash struct {
		Source key
		Order  uint16
		Part   uint8
	}
	Note struct{ About ecs.Entity }
)

type verb uint8

const (
	fire verb = iota + 1
	warp
	shield
	flash
	grab
	poke
	score
	pack
	board
)

// deed is something that predicted code did outside the entity that it simulates. A score has no target.
type deed struct {
	verb       verb
	by, target ecs.Entity
}

// game is one side's registrations and rules.
type game struct {
	world *ecs.World
	app   *aether.App
	net   *aether.Plugin
	texts *texts

	stamp     *aether.Component[Stamp]
	body      *aether.Component[Body]
	drift     *aether.Component[Drift]
	pilot     *aether.Component[Pilot]
	fuse      *aether.Component[Fuse]
	shield    *aether.Component[Shield]
	wear      *aether.Component[Wear]
	bag       *aether.Component[Bag]
	hoard     *aether.Component[Hoard]
	label     *aether.Component[Label]
	secret    *aether.Component[Secret]
	cloak     *aether.Component[Cloak]
	badge     *aether.Component[Badge]
	ballast   *aether.Component[Ballast]
	target    *aether.Component[Target]
	childOf   *aether.Component[ChildOf]
	odometer  *aether.Component[Odometer]
	score     *aether.Resource[Score]
	pads      *aether.Inputs[Pad]
	flashes   *aether.Effects[Flash]
	notes     *aether.Messages[Note]
	errands   *aether.Requests[Errand, Receipt]
	standings *aether.PlayerValues[Standing]
	ringer
	attachments
	patch
	postman
	// replicated lists the components, for checks that treat them alike.
	replicated []listed

	networked, owner, authority, relevance, predicted, interpolated, disabled, dormant ecs.ID

	// pad is what the local player holds, who aims until the tick aimUntil. drove is the last order that drive took.
	pad      Pad
	aimUntil aether.Tick
	drove    uint16

	// Checks listen to these. beforeStep and afterStep are called for each entity that a tick or a replayed tick simulates.
	beforeStep, afterStep hook[ecs.Entity]
	onDeed                hook[deed]
	onPlay                hook[played]
	onTeleport            hook[ecs.Entity]
}

type played struct {
	by    ecs.Entity
	flash Flash
}

type hook[T any] []func(T)

func (h *hook[T]) add(f func(T)) { *h = append(*h, f) }

func (h hook[T]) call(value T) {
	for _, f := range h {
		f(value)
	}
}

type listed struct {
	name            string
	id              ecs.ID
	onAdd, onRemove func(func(ecs.Entity))
}

func replicate[T any](g *game, name string, options ...aether.Option) *aether.Component[T] {
	c := aether.Replicate[T](g.net, options...)
	g.replicated = append(g.replicated, listed{name, c.ID(), c.OnAdd, c.OnRemove})
	return c
}

func newGame(app *aether.App, net *aether.Plugin, s settings, texts *texts) *game {
	w := app.World()
	g := &game{world: w, app: app, net: net, texts: texts}
	g.stamp = replicate[Stamp](g, "Stamp", aether.NoPredict())
	var far []aether.Option
	if s.Far {
		far = []aether.Option{aether.Curved(), aether.CoarseWhenFar()}
	}
	g.body = replicate[Body](g, "Body", far...)
	g.drift = replicate[Drift](g, "Drift")
	g.pilot = replicate[Pilot](g, "Pilot")
	g.fuse = replicate[Fuse](g, "Fuse")
	g.shield = replicate[Shield](g, "Shield")
	g.wear = replicate[Wear](g, "Wear", g.before(older, "Hits", "bits=20"))
	g.bag = replicate[Bag](g, "Bag")
	g.hoard = replicate[Hoard](g, "Hoard", g.before(older, "Trail.Worth", "bits=16"), g.before(older, "Chests.Worth", "bits=16"), g.before(older, "Counts", "maxlen=60000"))
	g.label = replicate[Label](g, "Label", aether.NoPredict(), g.before(older, "Text", "maxlen=60000"))
	g.secret = replicate[Secret](g, "Secret", aether.OwnerOnly())
	g.cloak = replicate[Cloak](g, "Cloak")
	g.badge = replicate[Badge](g, "Badge", aether.NoPredict())
	g.target = replicate[Target](g, "Target")
	g.childOf = replicate[ChildOf](g, "ChildOf")
	g.ballast = aether.Replicate[Ballast](net)
	g.odometer = aether.Rollback[Odometer](net)
	g.score = aether.ReplicateResource[Score](net, g.before(newest, "Motto", "maxlen=60000"))
	g.pads = aether.Input[Pad](net, s.sharing(), g.before(newest, "Run", "min=-1,max=1"))
	g.flashes = aether.Effect[Flash](net, g.before(newest, "Order", "bits=16"))
	g.registerPatch(s)
	g.registerAttachments(s)
	g.notes = aether.Message[Note](net, aether.ReliableOrdered)
	g.errands = aether.Request[Errand, Receipt](net, g.before(newest, "Wait", "bits=4"))
	g.standings = aether.PerPlayer[Standing](net)
	g.registerInputs(s)
	g.registerMail(s)

	g.networked, g.owner = ecs.ComponentID[components.NetworkEntity](w), ecs.ComponentID[components.NetworkOwner](w)
	g.authority, g.relevance = ecs.ComponentID[components.Authority](w), ecs.ComponentID[components.Relevance](w)
	g.predicted, g.interpolated = ecs.ComponentID[components.Predicted](w), ecs.ComponentID[components.Interpolated](w)
	g.disabled, g.dormant = ecs.ComponentID[components.Disabled](w), ecs.ComponentID[components.Dormant](w)

	g.body.Writable(func(*aether.Client, ecs.Entity, *Body) bool { return true })
	g.cloak.VisibleTo(func(c *aether.Client, e ecs.Entity) bool {
		cloak := g.cloak.Get(e)
		return cloak != nil && cloak.For.has(c.ID())
	})
	if s.Interest {
		interest := aether.Interest{Low: s.sight(), KeepDormant: s.KeepDormant, KeepViewpoint: s.KeepViewpoint}
		g.body.Locate(interest, func(b *Body) components.Vec3 { return components.Vec3{X: b.X, Y: b.Y} })
	}
	g.pads.Sample(func(pad *Pad) {
		*pad = g.pad
		if g.aiming() {
			pad.Aim = uint16(g.inputTick())
		}
	})
	return g
}

func (g *game) addSystems() {
	g.net.AddPredictedFunc(func(*ecs.World) { g.body.Each(func(e ecs.Entity, _ *Body) { g.beforeStep.call(e) }) })
	g.net.AddPredictedFunc(func(*ecs.World) { g.body.Each(g.step) })
	g.net.AddPredictedFunc(func(*ecs.World) { g.body.Each(func(e ecs.Entity, _ *Body) { g.afterStep.call(e) }) })
	if g.net.HasPlayer() {
		g.app.AddFunc(aether.FixedUpdate, g.drive)
	}
}

func (g *game) aiming() bool { return g.app.Tick() < g.aimUntil }

// stride is the most that a body moves in a tick.
func (g *game) stride() float64 { return speed * g.app.Step().Seconds() }

func (g *game) walk(b *Body, direction int8) {
	b.X = min(max(b.X+float64(float64(direction)*g.stride()), -wall), wall)
}

func (g *game) teleport(e ecs.Entity, lanesOn int) {
	b := g.body.Get(e)
	b.Y = float64((laneOf(b.Y)+1+lanesOn%(lanes-1))%lanes) * laneWidth
	g.net.Teleport(e)
	g.onTeleport.call(e)
}

func laneOf(y float64) int { return int(math.Round(y / laneWidth)) }

func (g *game) play(by ecs.Entity, f Flash) {
	g.onPlay.call(played{by, f})
	_ = g.flashes.Play(by, f) // the check of effects finds one that is lost
}

// step is the server's rule, the client's prediction and the replay.
func (g *game) step(e ecs.Entity, b *Body) {
	if f := g.fuse.Get(e); f != nil {
		f.Left = max(f.Left, 1) - 1
		if f.Left == 0 {
			g.net.Despawn(e)
		}
	}
	if s := g.shield.Get(e); s != nil {
		s.Left = max(s.Left, 1) - 1
		if s.Left == 0 {
			g.app.Defer(func() { g.remove(e, g.shield.ID()) })
		}
	}
	g.hoard.Get(e).rummage()
	if g.driverOf(e) != 0 {
		return
	}
	if d := g.drift.Get(e); d != nil {
		g.walk(b, d.Direction)
		if b.X*float64(d.Direction) >= wall {
			d.Direction = -d.Direction
		}
	}
	if p := g.pilot.Get(e); p != nil {
		pad := g.pads.For(e)
		g.walk(b, pad.Run)
		if pad.Order > p.Done {
			p.Done = pad.Order
			g.obey(e, *b, pad)
		}
	}
}

// obey carries out an order. Some depend on where things are, so that a client can be wrong about them.
func (g *game) obey(e ecs.Entity, at Body, pad Pad) {
	source := g.keyOf(e)
	switch pad.Verb {
	case fire:
		if at.X < -wall/2 {
			return
		}
		g.net.SpawnPredicted(e, uint32(source), func(shot ecs.Entity) {
			g.body.Get(shot).X = at.X
			g.drift.Get(shot).Direction = 1
			g.fuse.Get(shot).Left = uint8(1 + pad.Order*7%30)
			g.onDeed.call(deed{fire, e, shot})
		}, g.stamp.ID(), g.body.ID(), g.drift.ID(), g.fuse.ID(), g.spot.ID())
	case warp:
		if at.X > -wall/2 {
			g.teleport(e, int(pad.Order))
		}
	case shield:
		aether.Set(g.net, e, Shield{uint8(1 + pad.Order*7%30)})
	case flash:
		g.play(e, Flash{source, pad.Order, 0})
		if at.X > 0 {
			g.play(e, Flash{source, pad.Order, 1})
		}
	case grab:
		if coin := g.within(at, pad.Target); !coin.IsZero() && g.pilot.Get(coin) == nil {
			g.pilot.Get(e).Coins++
			g.grab(coin)
			g.onDeed.call(deed{grab, e, coin})
		}
	case poke:
		other := g.within(at, pad.Target)
		if g.wear.Get(other) != nil {
			g.poke(other)
			g.onDeed.call(deed{poke, e, other})
		}
	case score:
		if s := g.score.Get(); s != nil && at.X > -wall/2 {
			s.Goals, s.At = s.Goals+1, uint32(g.app.Tick())
			g.onDeed.call(deed{verb: score, by: e})
		}
	case board:
		g.board(e, g.within(at, pad.Target))
	case pack:
		aether.Set(g.net, e, Bag{g.texts.make(pad.Order)})
	}
}

// within returns the entity with a key if it is in reach, or the zero entity.
func (g *game) within(at Body, k key) (found ecs.Entity) {
	filter := ecs.All(g.stamp.ID(), g.body.ID()).Without(g.disabled)
	for query := g.world.Query(&filter); query.Next(); {
		if e := query.Entity(); g.keyOf(e) == k && math.Abs(g.body.Get(e).X-at.X) < wall {
			found = e
		}
	}
	return found
}

// drive moves what the local player has authority over.
func (g *game) drive(w *ecs.World) {
	jumps := g.pad.Verb == warp && g.pad.Order > g.drove
	g.drove = g.pad.Order
	filter := ecs.All(g.authority, g.body.ID())
	for query := w.Query(&filter); query.Next(); {
		if e := query.Entity(); g.driverOf(e) == g.net.ClientID() {
			g.walk(g.body.Get(e), g.pad.Run)
			if jumps {
				g.teleport(e, int(g.pad.Order))
			}
		}
	}
}

func (g *game) remove(e ecs.Entity, id ecs.ID) {
	if g.has(e, id) {
		g.world.Remove(e, id)
	}
}

func (g *game) alive(e ecs.Entity) bool { return !e.IsZero() && g.world.Alive(e) }

func (g *game) has(e ecs.Entity, id ecs.ID) bool { return g.alive(e) && g.world.Has(e, id) }

func (g *game) keyOf(e ecs.Entity) key { return valueOf(g.stamp.Get(e)).Key }

func (g *game) driverOf(e ecs.Entity) aether.ClientID {
	return valueOf((*components.Authority)(g.world.Get(e, g.authority))).Client
}

func (g *game) ownerOf(e ecs.Entity) aether.ClientID {
	return valueOf((*components.NetworkOwner)(g.world.Get(e, g.owner))).Client
}

func (g *game) relevanceOf(e ecs.Entity) components.Relevance {
	return valueOf((*components.Relevance)(g.world.Get(e, g.relevance)))
}

// valueOf reads an absent component as its zero value.
func valueOf[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
