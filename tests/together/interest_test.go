package together

import (
	"testing"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/tests/slow"
	"github.com/aethernet-go/aether/transport"
)

// hidings are the ways to keep an entity from a player who is at the origin.
var hidings = map[string]func(*stage, *node, ecs.Entity){
	"Hide": func(st *stage, n *node, e ecs.Entity) { st.Player(n).Hide(e) },
	"a room": func(st *stage, _ *node, e ecs.Entity) {
		aether.Set(st.server.net, e, components.Relevance{Room: 7})
	},
	"OwnerOnly": func(st *stage, _ *node, e ecs.Entity) {
		aether.Set(st.server.net, e, components.Relevance{OwnerOnly: true})
	},
	"distance": func(st *stage, _ *node, e ecs.Entity) { st.server.jump(e, 5000) },
}

// ties are the ways to make one entity go with another.
var ties = map[string]func(st *stage, e, leader ecs.Entity){
	"a relation": (*stage).adopt,
	"With": func(st *stage, e, leader ecs.Entity) {
		aether.Set(st.server.net, e, components.Relevance{With: leader})
	},
}

func TestAHiddenEntityStaysHiddenWhenItsParentIsDespawned(t *testing.T) {
	for hiding, hide := range hidings {
		for name, tie := range ties {
			t.Run(hiding+" and "+name, func(t *testing.T) {
				fromEach(t, guests, undriven, func(t *testing.T, s seat) {
					st := s.open(t, located)
					st.pilot()
					parent, child, grandchild := st.prop(Body{}), st.Spawn(st.server.purse.ID()), st.Spawn()
					st.Player(st.viewer).SetStrategy(child, strategy[s.style])
					hide(st, st.viewer, parent)
					tie(st, child, parent)
					tie(st, grandchild, child)
					st.Step(settle)
					require.Len(t, st.viewer.Entities(), 1)
					st.server.net.Despawn(parent)
					st.during(settle, func() { require.Len(t, st.viewer.Entities(), 1, "%+v", st.Player(st.viewer).Explain(child)) })
				})
			})
		}
	}
}

func TestTheViewIsRoundTheVehicleThatABodyRidesIn(t *testing.T) {
	fromEach(t, guests, owned, func(t *testing.T, s seat) {
		st := s.open(t, located)
		// A child's own position is relative to its parent.
		rider, vehicle := st.subject(), st.prop(Body{X: 1000})
		atOrigin, atVehicle := st.prop(Body{X: 3}), st.prop(Body{X: 1003})
		st.adopt(rider, vehicle)
		st.Step(settle)
		assert.NotZero(t, st.mine(vehicle), "the vehicle")
		assert.NotZero(t, st.mine(atVehicle), "what is beside it")
		assert.Zero(t, st.mine(atOrigin), "what is far from it")
	})
}

func TestTheViewReturnsToWhatAPlayerOwnsWhenAllThatItFollowsHasDied(t *testing.T) {
	fromEach(t, guests, owned, func(t *testing.T, s seat) {
		st := s.open(t, located)
		st.subject()
		home, first, second := st.prop(Body{X: 3}), st.prop(Body{X: 1000}), st.prop(Body{X: 2000})
		require.NoError(t, st.Player(st.viewer).Follow(first, second))
		st.server.net.Despawn(first)
		st.Step(settle)
		require.Zero(t, st.mine(home))
		st.server.net.Despawn(second)
		st.Step(settle)
		assert.NotZero(t, st.mine(home))
	})
}

func TestAChangeToWithIsNoticed(t *testing.T) {
	for hiding, hide := range hidings {
		t.Run(hiding, func(t *testing.T) {
			fromEach(t, guests, undriven, func(t *testing.T, s seat) {
				st := s.open(t, located)
				st.pilot()
				e, seen, unseen := st.prop(Body{}), st.prop(Body{}), st.prop(Body{})
				hide(st, st.viewer, unseen)
				aether.Set(st.server.net, e, components.Relevance{})
				for i, leader := range []ecs.Entity{seen, unseen, seen, unseen, {}, unseen} {
					(*components.Relevance)(st.server.world.Get(e, ecs.ComponentID[components.Relevance](st.server.world))).With = leader
					st.Step(settle)
					assert.Equal(t, leader == unseen, st.mine(e).IsZero(), "hidden after change %d", i)
				}
			})
		})
	}
}

func TestWithIsNoticedWhenItsTargetComesToBeReplicated(t *testing.T) {
	fromEach(t, guests, undriven, func(t *testing.T, s seat) {
		st := s.open(t)
		e, leader := st.prop(Body{}), st.server.world.NewEntity()
		aether.Set(st.server.net, e, components.Relevance{With: leader})
		st.Step(settle)
		aether.Set(st.server.net, leader, components.Relevance{Room: 7})
		aether.Set(st.server.net, leader, components.NetworkEntity{})
		st.Step(settle)
		assert.Zero(t, st.mine(e))
	})
}

func TestSeenByLeavesOutAComponentThatVisibleToHid(t *testing.T) {
	fromEach(t, guests, undriven, func(t *testing.T, s seat) {
		hidden := true
		st := s.open(t, func(g *game) { g.purse.VisibleTo(func(*aether.Client, ecs.Entity) bool { return !hidden }) })
		me, e := st.pilot(), st.prop(Body{})
		for _, hidden = range []bool{true, false, true} {
			st.Step(settle)
			st.server.once(func() {
				_, body := st.server.body.SeenBy(me, e)
				_, purse := st.server.purse.SeenBy(me, e)
				assert.True(t, body)
				assert.Equal(t, !hidden, purse)
			})
			st.Step(1)
		}
	})
}

// muffled loses all that a client sends unreliably, and so its acknowledgements, while on is true.
type muffled struct {
	transport.Transport
	on *bool
}

func (m muffled) Dial(config transport.DialConfig) (transport.Conn, error) {
	conn, err := m.Transport.Dial(config)
	return muffledConn{conn, m.on}, err
}

type muffledConn struct {
	transport.Conn
	on *bool
}

func (c muffledConn) Send(mode transport.Mode, payload []byte) error {
	if *c.on && (mode == transport.Unreliable || mode == transport.UnreliableSequenced) {
		return nil
	}
	return c.Conn.Send(mode, payload)
}

func TestAClientThatWithholdsAcknowledgementsGetsNoMoreOfWhatLeftItsView(t *testing.T) {
	slow.Test(t)
	for hiding, hide := range hidings {
		for _, state := range []string{"new", "named by a message", "acknowledged", "kept dormant"} {
			t.Run(hiding+", "+state, func(t *testing.T) {
				fromEach(t, guests, undriven, func(t *testing.T, s seat) {
					st, mute := s.open(t, func(g *game) { g.locate(state == "kept dormant") }), false
					st.viewer = st.Join(func(c *aether.Config) { c.Transports[0] = muffled{c.Transports[0], &mute} })
					st.Sync()
					st.pilot()
					e := st.prop(Body{})
					switch state {
					case "named by a message":
						require.NoError(t, st.server.notes.SendTo(st.Player(st.viewer), Note{e}))
					case "acknowledged", "kept dormant":
						st.Step(settle)
					}
					mute = true
					st.server.tick = func() { st.server.purse.Get(e).Coins++ }
					st.Step(10)
					hide(st, st.viewer, e)
					allowed, most := st.server.purse.Get(e).Coins, 0
					st.during(settle, func() {
						purse, _ := st.viewer.Game.purse.ConfirmedByID(st.server.net.ID(e))
						most = max(most, purse.Coins)
					})
					require.Positive(t, most)
					// The last state of an entity that leaves may be that of the snapshot which finds it gone.
					assert.LessOrEqual(t, most, allowed+1)
				})
			})
		}
	}
}
