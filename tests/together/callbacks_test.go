package together

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
)

// scene is what a game knows from its callbacks alone.
type scene struct {
	*game
	// shielded has a key for each entity that was announced.
	shielded map[ecs.Entity]bool
	loading  bool
	adds     int
	amiss    []string
}

type scenes map[*game]*scene

func (all scenes) watch(g *game) {
	s := &scene{game: g, shielded: map[ecs.Entity]bool{}, loading: true}
	all[g] = s
	g.net.OnLevel(func(string) {
		s.expect(len(s.shielded) == 0, "OnLevel with entities still announced")
		s.loading = false
	})
	g.net.OnSpawn(func(e ecs.Entity) {
		s.expect(!s.loading, "OnSpawn before the level has loaded")
		s.expect(!s.knows(e), "OnSpawn twice")
		s.shielded[e] = false
	})
	g.net.OnDespawn(func(e ecs.Entity) {
		s.expect(s.knows(e), "OnDespawn without OnSpawn")
		s.expect(!s.shielded[e], "OnDespawn without OnRemove")
		delete(s.shielded, e)
	})
	g.shield.OnAdd(func(e ecs.Entity) {
		s.expect(s.knows(e), "OnAdd without OnSpawn")
		s.expect(!s.shielded[e], "OnAdd twice")
		s.shielded[e] = true
		s.adds++
	})
	g.shield.OnRemove(func(e ecs.Entity) {
		s.expect(s.shielded[e], "OnRemove without OnAdd")
		s.expect(g.net.IsServer() || g.shield.Get(e) != nil, "OnRemove cannot read the component")
		if s.knows(e) {
			s.shielded[e] = false
		}
	})
}

func (s *scene) knows(e ecs.Entity) bool {
	_, ok := s.shielded[e]
	return ok
}

func (s *scene) expect(ok bool, fault string) {
	if !ok {
		s.amiss = append(s.amiss, fault)
	}
}

// check holds that a side's callbacks have paired, and have left it knowing its world.
func (all scenes) check(t *testing.T, n *node) {
	t.Helper()
	want := map[ecs.Entity]bool{}
	for _, e := range n.Entities() {
		want[e] = n.Game.shield.Get(e) != nil
	}
	assert.Empty(t, all[n.Game].amiss)
	assert.Equal(t, want, all[n.Game].shielded, "the entities that were announced, and whether with a shield")
}

func TestOnAddAndOnRemovePair(t *testing.T) {
	for _, by := range []string{"server", "prediction", "wrong prediction"} {
		for _, lasts := range []int{1, 4, 30, 1000} {
			t.Run(fmt.Sprint(by, " for ", lasts), func(t *testing.T) {
				roles, styles := everyone, anyStyle
				if by == "wrong prediction" {
					roles, styles = guests, predicts
				}
				fromEach(t, roles, styles, func(t *testing.T, s seat) {
					all := scenes{}
					st := s.open(t, all.watch)
					e := st.subject()
					st.share(func(g *game, e ecs.Entity) {
						if shield := g.shield.Get(e); shield != nil {
							shield.Left--
							if shield.Left <= 0 {
								g.app.Defer(func() { g.world.Remove(e, g.shield.ID()) })
							}
						} else if g.pads.For(e).Act && (by == "prediction" || !g.net.IsServer()) {
							aether.Set(g.net, e, Shield{lasts})
						}
					})
					if by == "server" {
						st.server.once(func() { aether.Set(st.server.net, e, Shield{lasts}) })
					} else {
						st.viewer.Game.pads.Set(Pad{Act: true})
						st.other.Game.pads.Set(Pad{Act: true})
					}
					st.Step(30 + settle)
					all.check(t, st.viewer)
					if lasts >= 30 && by != "wrong prediction" {
						assert.Positive(t, all[st.viewer.Game].adds)
					}
					st.server.net.Despawn(e)
					st.Step(settle)
					all.check(t, st.viewer)
				})
			})
		}
	}
}

func TestAnOwnerIsToldOfAComponentThatOnlyItGets(t *testing.T) {
	type Secret struct{ Code int }
	fromEach(t, everyone, owned, func(t *testing.T, s seat) {
		told := map[*game][]string{}
		st := s.open(t, func(g *game) {
			secret := aether.Replicate[Secret](g.net, aether.OwnerOnly())
			secret.OnAdd(func(ecs.Entity) { told[g] = append(told[g], "add") })
			secret.OnRemove(func(ecs.Entity) { told[g] = append(told[g], "remove") })
		})
		e := st.subject()
		aether.Set(st.server.net, e, Secret{7})
		st.Step(settle)
		st.server.net.Despawn(e)
		st.Step(settle)
		assert.Equal(t, []string{"add", "remove"}, told[st.viewer.Game])
		assert.Empty(t, told[st.other.Game])
	})
}

func TestAnEntityThatLivesForOneFrameHasNoCallbackWithoutItsPartner(t *testing.T) {
	for _, namedBy := range []string{"message", "effect"} {
		for _, frames := range []int{0, 1} {
			t.Run(fmt.Sprint(namedBy, " and ", frames, " frames"), func(t *testing.T) {
				fromEach(t, everyone, anyStyle, func(t *testing.T, s seat) {
					all, notes := scenes{}, map[*game]int{}
					st := s.open(t, all.watch, func(g *game) {
						g.notes.OnClient(func(n Note) {
							notes[g]++
							// On a host the game's own code has removed it already.
							all[g].expect(all[g].knows(n.About) || g.net.IsServer() && !g.alive(n.About), "a message before OnSpawn")
						})
					})
					e := st.prop(Body{})
					aether.Set(st.server.net, e, Shield{})
					if namedBy == "message" {
						require.NoError(t, st.server.notes.Broadcast(Note{e}))
					} else {
						require.NoError(t, st.server.sounds.Play(e, Sound{"pop"}))
					}
					st.Step(frames)
					st.server.net.Despawn(e)
					st.Step(settle)
					all.check(t, st.viewer)
					assert.Empty(t, st.viewer.Entities())
					if namedBy == "message" {
						assert.Equal(t, 1, notes[st.viewer.Game])
					}
					assert.LessOrEqual(t, len(st.viewer.Game.heard), 1)
				})
			})
		}
	}
}

func TestNoSpawnIsAnnouncedBeforeThePlayerIsReady(t *testing.T) {
	fromEach(t, everyone, anyStyle, func(t *testing.T, s seat) {
		all := scenes{}
		s.config.ManualReady = true
		st := s.open(t, all.watch)
		st.Step(settle)
		for range 2 {
			all[st.viewer.Game].loading = true
			st.prop(Body{})
			st.Step(settle)
			assert.Empty(t, all[st.viewer.Game].shielded)
			all[st.viewer.Game].loading = false
			st.viewer.Net.MarkReady()
			st.Step(settle)
			all.check(t, st.viewer)
			require.NoError(t, st.server.net.ChangeLevel("next"))
			st.Step(settle)
		}
	})
}

func TestALevelIsAnnouncedBeforeItsSpawnsAndResourcesStay(t *testing.T) {
	for _, old := range []string{"kept", "despawned"} {
		t.Run(old, func(t *testing.T) {
			fromEach(t, everyone, anyStyle, func(t *testing.T, s seat) {
				all := scenes{}
				st := s.open(t, all.watch)
				st.server.score.Set(Score{3})
				e, without := st.subject(), 0
				st.server.once(func() {
					require.NoError(t, st.server.net.ChangeLevel("cave"))
					if old == "despawned" {
						st.server.net.Despawn(e)
					}
					st.prop(Body{})
				})
				st.during(settle, func() {
					if score := st.viewer.Game.score.Get(); score == nil || score.Goals != 3 {
						without++
					}
				})
				all.check(t, st.viewer)
				assert.Len(t, st.viewer.Entities(), len(st.Server.Entities()))
				assert.Zero(t, without, "frames without the score")
			})
		})
	}
}

func TestOnLeaveRunsForEveryoneWhenTheServerStops(t *testing.T) {
	inFrame := func(f func(*game)) func(*testing.T, *stage) {
		return func(t *testing.T, st *stage) {
			st.server.frame = func() { f(st.server) }
			_ = st.server.app.Run(t.Context())
		}
	}
	for route, stop := range map[string]func(*testing.T, *stage){
		"Close": func(_ *testing.T, st *stage) { st.server.app.Close() },
		"Shutdown": func(t *testing.T, st *stage) {
			require.NoError(t, st.server.net.Shutdown("over"))
			st.Step(1)
		},
		"Shutdown and Close": func(t *testing.T, st *stage) {
			require.NoError(t, st.server.net.Shutdown("over"))
			st.server.app.Close()
		},
		"Stop":               inFrame(func(g *game) { g.app.Stop(nil) }),
		"Stop with an error": inFrame(func(g *game) { g.app.Stop(errors.New("out of cheese")) }),
		"Close in a system": func(_ *testing.T, st *stage) {
			st.server.frame = st.server.app.Close
			_ = st.server.app.Update(st.server.app.Step())
		},
		"the context ends": func(t *testing.T, st *stage) {
			ctx, cancel := context.WithCancel(t.Context())
			cancel()
			require.NoError(t, st.server.app.Run(ctx))
		},
	} {
		t.Run(route, func(t *testing.T) {
			fromEach(t, guests, predicts, func(t *testing.T, s seat) {
				var joined, saved []aether.ClientID
				st := s.open(t, func(g *game) {
					bodies := map[*aether.Client]ecs.Entity{}
					g.net.OnJoin(func(c *aether.Client) { joined, bodies[c] = append(joined, c.ID()), c.Spawn(g.purse.ID()) })
					g.net.OnLeave(func(c *aether.Client, _ aether.Reason) {
						assert.NotNil(t, g.purse.Get(bodies[c]), "there is something left to save")
						saved = append(saved, c.ID())
					})
				})
				away := st.Player(st.other)
				st.other.Link.Cut()
				st.other.Suspended = true
				st.Until(func() bool { return away.State() == aether.Reconnecting })
				stop(t, st)
				assert.ElementsMatch(t, joined, saved)
				st.server.app.Close()
				assert.ElementsMatch(t, joined, saved, "after one more Close")
			})
		})
	}
}
