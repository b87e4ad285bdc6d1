package together

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/mlange-42/arche/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether"
)

// far is the Y that a body is teleported to. Nothing else changes Y, so a body that is drawn in between is swept.
const far = 100.0

// assertNoSweep plays on in frames that fall between ticks, and holds that every side ends with the body at a Y.
func assertNoSweep(t *testing.T, st *stage, e ecs.Entity, teleport func(), endY float64) {
	t.Helper()
	swept := map[aether.ClientID][]float64{}
	frames := func(count int) {
		for range count {
			st.Frame(st.server.app.Step() * 2 / 5)
			for _, n := range []*node{st.viewer, st.other} {
				if at, _ := n.Game.body.Visual(st.On(n, e)); min(math.Abs(at.Y), math.Abs(at.Y-far)) > quantum {
					swept[n.Net.ClientID()] = append(swept[n.Net.ClientID()], at.Y)
				}
			}
		}
	}
	st.run(e)
	frames(settle)
	teleport()
	frames(3 * settle)
	for id, at := range swept {
		t.Errorf("player %d drew %d frames between the ends, from Y %.2f on", id, len(at), at[0])
	}
	for _, n := range []*node{st.Server, st.viewer, st.other} {
		assert.InDelta(t, endY, n.Game.body.Get(st.On(n, e)).Y, quantum, "player %d", n.Net.ClientID())
	}
}

// atEachSendRate plays a story with a snapshot on every tick, and with rarer ones.
func atEachSendRate(t *testing.T, roles []role, styles []style, story func(*testing.T, seat)) {
	for _, rate := range []int{60, 20} {
		t.Run(fmt.Sprint(rate, " snapshots"), func(t *testing.T) {
			fromEach(t, roles, styles, func(t *testing.T, s seat) {
				s.config.SendRate = rate
				story(t, s)
			})
		})
	}
}

func TestTheServersTeleportWinsAndIsNotSwept(t *testing.T) {
	atEachSendRate(t, everyone, anyStyle, func(t *testing.T, s seat) {
		st := s.open(t)
		e := st.subject()
		assertNoSweep(t, st, e, func() { st.server.once(func() { st.server.jump(e, far) }) }, far)
	})
}

func TestATeleportByAClientWithAuthorityIsNotSwept(t *testing.T) {
	atEachSendRate(t, everyone, []style{driven, watched}, func(t *testing.T, s seat) {
		st := s.open(t)
		e, driver := st.subject(), st.driver()
		assertNoSweep(t, st, e, func() { driver.Game.once(func() { driver.Game.jump(st.On(driver, e), far) }) }, far)
	})
}

func TestAPredictedTeleportIsNotSwept(t *testing.T) {
	// The body jumps when its fuse has burnt down. The server changes the fuse two ticks before that, when a client has jumped.
	for _, c := range []struct {
		name         string
		fuse, change int
		endY         float64
	}{
		{"rightly", 20, 2, far},
		{"found in a replay", 1000, 2, far},
		{"taken back", 20, 0, 0},
		{"put off", 20, 14, far},
	} {
		t.Run(c.name, func(t *testing.T) {
			atEachSendRate(t, everyone, undriven, func(t *testing.T, s seat) {
				st := s.open(t)
				e := st.subject()
				st.share(func(g *game, e ecs.Entity) {
					if fuse := g.shield.Get(e); fuse != nil && fuse.Left > 0 {
						fuse.Left--
						if fuse.Left == 0 {
							g.jump(e, far)
						}
					}
				})
				assertNoSweep(t, st, e, func() {
					aether.Set(st.server.net, e, Shield{c.fuse})
					st.server.tick = func() {
						if fuse := st.server.shield.Get(e); fuse.Left == c.fuse-18 {
							fuse.Left, st.server.tick = c.change, func() {}
						}
					}
				}, c.endY)
			})
		})
	}
}

func TestOthersSeeAClientWithAuthorityMoveSteadily(t *testing.T) {
	for _, jitter := range []time.Duration{0, 10 * time.Millisecond, 25 * time.Millisecond} {
		t.Run(fmt.Sprint("jitter ", jitter), func(t *testing.T) {
			fromEach(t, everyone, []style{watched}, func(t *testing.T, s seat) {
				s.link.Jitter = jitter
				st := s.open(t)
				e := st.subject()
				st.run(e)
				drawn := func() float64 {
					at, _ := st.viewer.Game.body.Visual(st.mine(e))
					return at.X
				}
				st.during(300, func() { drawn() })
				last, uneven := drawn(), 0
				st.during(200, func() {
					// Clocks stretch by a few percent. A write that comes a tick late is off by a whole stride.
					if math.Abs(drawn()-last-stride) > stride/4 {
						uneven++
					}
					last = drawn()
				})
				assert.LessOrEqual(t, uneven, 4, "uneven frames of 200")
			})
		})
	}
}

func TestClientsFollowANewTickRateOrItIsRefused(t *testing.T) {
	for _, rate := range []int{30, 120} {
		t.Run(fmt.Sprint(rate), func(t *testing.T) {
			fromEach(t, everyone, undriven, func(t *testing.T, s seat) {
				st := s.open(t)
				e, want := st.subject(), rate
				if st.server.app.SetTickRate(rate) != nil {
					want = 60
				}
				st.run(e)
				st.Run(5 * time.Second)
				from, corrected := st.server.body.Get(e).X, st.viewer.Net.Stats().Corrected
				st.Step(2 * want)
				require.Equal(t, want, st.server.app.TickRate())
				assert.Equal(t, want, st.viewer.App.TickRate())
				assert.InDelta(t, 2*stride*float64(want), st.server.body.Get(e).X-from, 2*stride)
				assert.LessOrEqual(t, st.viewer.Net.Stats().Corrected-corrected, uint64(2))
			})
		})
	}
}

func TestAnEndlessFrameDoesNotStopTheClock(t *testing.T) {
	for _, name := range []string{"server", "client"} {
		t.Run(name, func(t *testing.T) {
			fromEach(t, guests, predicts, func(t *testing.T, s seat) {
				s.config.ManualConnect = true
				st := s.open(t)
				n := map[string]*node{"server": st.Server, "client": st.viewer}[name]
				// This is the first frame of an engine that never set its last time. A refusal would do too.
				_ = n.App.Update(time.Since(time.Time{}))
				st.Step(1)
				require.NoError(t, st.viewer.Net.Connect(""))
				st.Step(settle)
				tick, now := n.App.Tick(), n.App.Now()
				st.Step(60)
				assert.InDelta(t, 60, float64(n.App.Tick()-tick), 10)
				assert.Positive(t, now)
				assert.Greater(t, n.App.Now(), now)
				assert.Equal(t, aether.Connected, st.viewer.Net.State())
			})
		})
	}
}
