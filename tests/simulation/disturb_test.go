package simulation

import (
	"fmt"
	"slices"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/transport/sim"
)

const (
	maxEntities = 14
	maxClients  = 3
)

// disturb does one tick's worth of all that a game and a network can do.
func (s *simulation) disturb() {
	for _, e := range s.entities {
		if t := s.Server.Game.transform.Get(e); t != nil && s.moving[e] {
			t.Position.X += 0.1 + s.random.Float64()/50
			t.Rotation = t.Rotation.Mul(components.AxisAngle(components.Vec3{X: 1, Y: 2}, 0.05))
		}
	}
	for range s.random.IntN(4) {
		pick(s, s.spawn, s.spawn, s.despawn, s.edit, s.edit, s.edit, s.reshape, s.relate, s.transfer, s.restrict, s.post, s.steer)()
	}
	if s.chance(0.03) {
		pick(s, s.join, s.leave, s.cut, s.cut, s.changeLink, s.changeLink, s.outage, s.suspend, s.changeFlow)()
	}
}

// anEntity may be the zero entity.
func (s *simulation) anEntity() ecs.Entity {
	return pick(s, append(slices.Clip(s.entities), ecs.Entity{})...)
}

func (s *simulation) aPlayer() *aether.Client {
	return pick(s, append(slices.Collect(s.Server.Net.Clients()), nil)...)
}

func (s *simulation) aPlace() components.Vec3 {
	return components.Vec3{X: s.random.Float64()*100 - 50, Z: s.random.Float64() * 20}
}

// component returns an entity's component, which it adds if it must.
func component[T any](s *simulation, e ecs.Entity) *T {
	world := s.Server.World
	id := ecs.ComponentID[T](world)
	if !world.Has(e, id) {
		world.Add(e, id)
	}
	return (*T)(world.Get(e, id))
}

func (s *simulation) spawn() {
	if len(s.entities) == maxEntities {
		return
	}
	e := s.Spawn()
	if s.entities, s.moving[e] = append(s.entities, e), s.chance(0.4); s.chance(0.9) {
		component[components.Transform](s, e).Position = s.aPlace()
	}
	for range s.random.IntN(3) {
		s.editEntity(e)
	}
}

func (s *simulation) despawn() {
	if e := s.anEntity(); !e.IsZero() {
		s.entities = slices.DeleteFunc(s.entities, func(other ecs.Entity) bool { return other == e })
		s.Server.Net.Despawn(e)
	}
}

func (s *simulation) edit() {
	if e := s.anEntity(); !e.IsZero() {
		s.editEntity(e)
	} else if s.chance(0.8) {
		s.Server.Game.score.Set(Score{s.random.IntN(3), s.anEntity()})
	} else if id := ecs.ResourceID[Score](s.Server.World); s.Server.World.Resources().Has(id) {
		s.Server.World.Resources().Remove(id)
	}
}

func (s *simulation) editEntity(e ecs.Entity) {
	// Few values, so that one often comes back within a round trip.
	small := s.random.IntN(3)
	switch s.random.IntN(10) {
	case 0:
		component[components.Transform](s, e).Position = s.aPlace()
		if s.chance(0.5) {
			s.Server.Net.Teleport(e)
		}
	case 1:
		s.moving[e] = !s.moving[e]
	case 2:
		component[Stats](s, e).Level += int32(small - 1)
	case 3:
		*component[Stats](s, e) = Stats{Mood: uint8(small * 3), Awake: s.chance(0.5), Weight: s.random.Float32(), Gold: s.random.Int64()}
	case 4, 5:
		s.editCargo(component[Cargo](s, e))
	case 6:
		component[Target](s, e).Entity = s.anEntity()
	case 7:
		component[Marked](s, e)
	case 8:
		component[Secret](s, e).Code = uint16(small + 1)
	default:
		component[Cloaked](s, e).Power = int8(small)
	}
}

func (s *simulation) editCargo(cargo *Cargo) {
	next := *cargo
	switch s.random.IntN(4) {
	case 0:
		next.Name = fmt.Sprint("name ", s.random.IntN(3))
	case 1:
		next.Diary = fmt.Sprint("dear diary ", s.random.IntN(3))
	case 2:
		next.Escorts = []ecs.Entity{s.anEntity(), s.anEntity()}[:s.random.IntN(3)]
	default:
		next.Data = make([]byte, pick(s, 0, 10, 10, 300, 2500))
		for i := copy(next.Data, cargo.Data) / 2; i < len(next.Data); i++ {
			next.Data[i] = byte(s.random.Uint32())
		}
	}
	s.kept, *cargo = append(s.kept, next), next
}

func (s *simulation) reshape() {
	g, world := s.Server.Game, s.Server.World
	id := pick(s, g.transform.ID(), g.stats.ID(), g.cargo.ID(), g.target.ID(), g.marked.ID(), g.secret.ID(), g.cloaked.ID(), g.childOf.ID(),
		ecs.ComponentID[components.NetworkOwner](world), ecs.ComponentID[components.Relevance](world))
	if e := s.anEntity(); !e.IsZero() && world.Has(e, id) {
		world.Remove(e, id)
	}
}

func (s *simulation) relate() {
	if e := s.anEntity(); !e.IsZero() && s.chance(0.5) {
		component[ChildOf](s, e)
		s.Server.World.Relations().Set(e, s.Server.Game.childOf.ID(), s.anEntity())
	} else if !e.IsZero() {
		*component[components.Strategies](s, e) = components.Strategies{Owner: s.aStrategy(), Others: s.aStrategy()}
	}
}

func (s *simulation) aStrategy() components.Strategy { return components.Strategy(s.random.IntN(4)) }

func (s *simulation) transfer() {
	e, owner := s.anEntity(), components.NetworkOwner{Persistent: true}
	if player := s.aPlayer(); player != nil {
		owner.Client = player.ID()
	}
	if !e.IsZero() {
		*component[components.NetworkOwner](s, e) = owner
	}
}

func (s *simulation) restrict() {
	e, player := s.anEntity(), s.aPlayer()
	if e.IsZero() || player == nil {
		return
	}
	hidden := s.byPlayer[player].hidden
	switch choice := s.random.IntN(8); {
	case choice == 0:
		require.NoError(s.t, player.LookFrom(s.aPlace()))
	case choice == 1:
		player.SetStrategy(e, s.aStrategy())
	case choice == 2:
		relevance := component[components.Relevance](s, e)
		relevance.Always, relevance.Critical, relevance.With = s.chance(0.3), s.chance(0.3), pick(s, s.anEntity(), ecs.Entity{})
	case !s.rules.hides:
	case choice == 3:
		player.Hide(e)
		hidden[e] = true
	case choice == 4:
		player.ResetVisibility(e)
		delete(hidden, e)
	case choice == 5:
		pick(s, player.JoinRoom, player.LeaveRoom)(1)
	default:
		relevance := component[components.Relevance](s, e)
		relevance.Room, relevance.OwnerOnly = uint32(s.random.IntN(2)), s.chance(0.2)
	}
}

func (s *simulation) steer() {
	pick(s, s.Clients...).Game.stick.Set(Stick{X: pick(s, -1.0, 0, 0.4), Z: pick(s, 0, 0, 1.0)})
}

func (s *simulation) join() {
	at := slices.IndexFunc(s.Clients, func(n *node) bool { return n.Net.State() == aether.Disconnected && !n.Suspended })
	if at < 0 && len(s.Clients) == maxClients {
		return
	} else if at < 0 {
		at = len(s.Clients)
		s.Join().Net.OnError(func(err error) { s.t.Error(err) })
	}
	s.open(s.Clients[at].Game, s.Clients[at].Net)
	require.NoError(s.t, s.Clients[at].Net.Connect(""))
}

func (s *simulation) leave() {
	if player := s.aPlayer(); player != nil && !player.IsHost() && s.chance(0.5) {
		player.Kick("")
	} else {
		require.NoError(s.t, pick(s, s.Clients...).Net.Disconnect())
	}
}

func (s *simulation) cut() {
	link := pick(s, s.Clients...).Link
	pick(s, link.Cut, link.Abandon)()
}

func (s *simulation) changeLink() { pick(s, s.Clients...).Link.SetLink(s.badLink()) }

func (s *simulation) outage() { pick(s, s.Clients...).Link.SetLink(sim.Link{Loss: 1}) }

func (s *simulation) suspend() {
	client := pick(s, s.Clients...)
	client.Suspended = !client.Suspended
}

func (s *simulation) changeFlow() {
	if s.rules.hides && s.chance(0.5) {
		require.NoError(s.t, s.Server.Net.ChangeLevel("next"))
	} else {
		require.NoError(s.t, s.Server.Net.SetPaused(!s.Server.Net.Paused()))
	}
}
