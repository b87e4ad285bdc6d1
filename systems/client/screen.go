package client

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/replica"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/apply"
	"github.com/aethernet-go/aether/systems/interpolate"
	"github.com/aethernet-go/aether/systems/message"
	"github.com/aethernet-go/aether/systems/player"
	"github.com/aethernet-go/aether/systems/predict"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
)

// Screen is the client's world as the player sees it. It gives each replica to its strategy.
type Screen struct {
	Mirrors      *apply.Mirrors
	Interpolator *interpolate.Interpolator
	Predictor    *predict.Predictor
	Smoothing    *predict.Smoothing

	world    *world.World
	rows     *world.Rows
	player   *player.Local
	codec    *message.Codec
	replicas *replica.Set
	named    []netid.ID

	// writing are under this client's authority.
	writing []*apply.Mirror
	effects effects
	local   local
	turning turning
	// reset says that the game has reset the world, and direct that the newest states of some entity have been shown.
	reset, direct bool
}

func newScreen(w *world.World, local *player.Local, match *player.Match, codec *message.Codec, hooks *predict.Hooks) *Screen {
	s := &Screen{world: w, rows: world.NewRows(w), player: local, codec: codec}
	s.Smoothing = predict.NewSmoothing(w, s.movesByTicks)
	s.Mirrors = apply.New(w, s.rows, local, s.Smoothing.Snap)
	s.Interpolator = interpolate.New(w, s.rows, s.Mirrors)
	s.Predictor = predict.New(w, s.rows, s.Mirrors, s.Smoothing, match, hooks)
	codec.Summon = func(ids []netid.ID) {
		s.summon(ids)
		s.Mirrors.Finish()
	}
	w.OnReset(func() { s.reset = true })
	return s
}

func (s *Screen) movesByTicks(c *registry.Component, e world.Entity) bool {
	m := s.Mirrors.Of(e)
	return m == nil || s.Predictor.Predicts(m) && c.Predicts() || m.Writes(c)
}

// Owns reports whether the local player owns an entity.
func (s *Screen) Owns(e world.Entity) bool {
	m := s.Mirrors.Of(e)
	return m != nil && m.Owned
}

// Clear removes the replicated entities, and with resources those too.
func (s *Screen) Clear(resources bool) {
	s.Mirrors.Clear(resources)
	s.Predictor.Clear()
	s.effects, s.writing, s.local, s.direct = effects{}, nil, local{}, false
}

// update takes the news of the replicas.
func (s *Screen) update() {
	if s.reset {
		s.reset = false
		for _, m := range s.Mirrors.All() {
			if m.Replica != nil {
				s.follow(m)
			}
		}
	}
	changed := s.replicas.Changed()
	// Every mirror exists before any is written, so that one can name another from the same packet.
	for _, r := range changed {
		m := s.Mirrors.ByID(r.ID)
		if m == nil {
			m = s.Predictor.Match(r)
			m.Strategy = cmp.Or(m.Strategy, r.Newest().Strategy)
		}
		if m.Replica != r && !s.behind(m, r) {
			s.bind(m, r)
		}
	}
	for _, r := range changed {
		if m := s.Mirrors.ByID(r.ID); m != nil && m.Replica == r {
			s.follow(m)
		}
	}
	s.followWishes()
	s.finish()
}

func (s *Screen) finish() {
	s.Mirrors.Finish()
	s.Predictor.Announce()
}

// follow acts on a mirror's newest state.
func (s *Screen) follow(m *apply.Mirror) {
	state, types := m.Replica.Newest(), s.world.Types
	was, owned, authority := m.Strategy, s.names(state, types.Owner), s.names(state, types.Authority)
	m.Strategy = s.strategyOf(m, state)
	if authority || m.Resource != nil || m.Strategy == wire.Predict && !s.Predictor.Predicts(m) && s.Predictor.Full() {
		m.Strategy = wire.Direct
	}
	if m.Replica.Gone != 0 && m.Strategy != wire.Interpolate {
		s.Predictor.Destroy(m)
		return
	}
	changed := s.Mirrors.Present(m) && (m.Strategy != was || m.Owned != owned)
	if changed {
		m.Floor = state.Tick
		s.ease(m)
		s.Mirrors.Touch(m)
	}
	if authority && !m.Authority {
		if s.mayUndoJump(m) {
			// It starts from a state that may be from before a jump that the server then took.
			m.Jumped = s.world.App.Tick()
		}
		s.writing = append(slices.DeleteFunc(s.writing, func(other *apply.Mirror) bool { return other == m }), m)
	}
	// The values that authority starts from, and ends with, are the server's.
	m.Owned, m.Authority = owned, authority && m.Authority
	if m.Strategy != wire.Predict && was == wire.Predict {
		s.Predictor.Stop(m)
	}
	s.show(m, state, changed)
	m.Authority = authority
}

func (s *Screen) show(m *apply.Mirror, state *replica.State, changed bool) {
	switch m.Strategy {
	case wire.Predict:
		if m.Copied = (state.Strategy == wire.Predict || m.Owned) && !s.turning.judges(state.Tick) && s.Predictor.Predicts(m); m.Copied {
			return
		}
		if state.Shape.HasRefs {
			// A reference that read as zero until its target's render time would be wrong on every tick.
			s.named = state.AppendRefs(s.named[:0])
			s.summon(s.named)
		}
		s.Predictor.Confirm(m, state)
	case wire.Interpolate:
		s.Interpolator.Wake(m)
		if changed {
			s.Mirrors.Show(m, state, apply.All|apply.Verify)
			s.Interpolator.Draw(m, true)
		}
	default:
		s.direct = s.direct || m.Resource == nil
		if m.Written > state.Tick {
			s.Predictor.Redo(state.Tick)
		}
		if changed || m.Written != 0 {
			s.Mirrors.Show(m, state, apply.All|apply.Verify)
		} else {
			s.Mirrors.Show(m, state, apply.All)
		}
	}
}

// names reports whether a built-in component whose one lane is a client ID names this client.
func (s *Screen) names(state *replica.State, builtin *registry.Component) bool {
	lanes := builtin.In(&state.Row)
	return lanes != nil && netid.ClientID(lanes[0]) == s.player.ID
}

func (s *Screen) summon(ids []netid.ID) {
	for _, id := range ids {
		s.Interpolator.Summon(s.Mirrors.ByID(id))
	}
}

// complete brings all that has arrived into the world, and drops the resources that the last level had and this one lacks.
func (s *Screen) complete() {
	for _, m := range s.Mirrors.All() {
		if m.Resource != nil && s.replicas.ByID(m.ID) != m.Replica {
			s.Mirrors.Destroy(m)
		} else if m.Replica != nil && m.Replica.Gone == 0 {
			s.Interpolator.Summon(m)
		}
	}
	s.finish()
}

// expire takes back the client's own changes that the server has had time to make, and has not.
func (s *Screen) expire(rtt float64) {
	heard := s.Interpolator.Complete
	s.Predictor.Expire(heard, func(m *apply.Mirror) float64 {
		if m.Strategy == wire.Interpolate {
			return min(float64(heard)-rtt, s.Interpolator.DrawTime(m))
		}
		return float64(heard) - rtt
	}, func(m *apply.Mirror) {
		// The game's ticks come before the next drawing.
		if s.putBack(m); m.Moving && m.Strategy == wire.Interpolate && !m.Gone {
			s.Interpolator.Blend(m)
		}
	})
	s.finish()
}

// putBack writes the server's word over whatever the client's own code has done to a mirror.
func (s *Screen) putBack(m *apply.Mirror) {
	switch {
	case m.Gone || m.Written != 0 || m.Replica == nil || m.Shown == 0:
	case s.predictsLocally(m):
		s.Mirrors.Show(m, m.State(), apply.Others|apply.Verify)
	case m.Strategy == wire.Predict:
		// The server speaks of it on every send.
	default:
		s.Mirrors.Show(m, m.State(), apply.All|apply.Verify)
	}
}

// draw moves the world to a render time. It returns how many effects were malformed.
func (s *Screen) draw(render float64, heard netid.Tick) (malformed uint64) {
	s.Interpolator.Render, s.replicas.KeepFrom = wire.RoundTime(render), netid.Tick(max(render, 0))
	// First, so that an explosion still finds what exploded.
	malformed = s.playEffects()
	s.Mirrors.Audit(s.putBack)
	s.Interpolator.Update()
	s.finish()
	s.replicas.Sweep(heard, func(id netid.ID) bool { return s.Mirrors.ByID(id) != nil })
	s.Smoothing.Decay()
	return malformed
}

// sight says how old the world is that the player sees at a tick.
func (s *Screen) sight(tick netid.Tick) wire.Sight {
	sight := wire.Sight{Interpolated: float64(tick) - s.Interpolator.Render}
	if s.direct {
		sight.Direct = int64(tick - s.Interpolator.Heard)
	}
	return sight
}

// confirmed returns the newest state that the server has given of a mirror, or nil. The mirror may be nil.
func confirmed(m *apply.Mirror) *replica.State {
	if m == nil || m.Replica == nil {
		return nil
	}
	return m.Replica.Newest()
}

// Confirmed writes the newest value that the server has given, and returns its tick, or zero.
func (s *Screen) Confirmed(dst unsafe.Pointer, c *registry.Component, id netid.ID) netid.Tick {
	if state := confirmed(s.Mirrors.ByID(id)); state != nil && !c.Local && s.rows.Decode(dst, c, &state.Row) {
		return state.Tick - state.Late
	}
	return 0
}

// Values describes an entity as it is in the world. A secret that has reached the client shows, so that a test can see the leak.
func (s *Screen) Values(e world.Entity) []world.Value {
	audience := world.Audience{Shape: &store.Shape{ShapeKey: store.ShapeKey{Owner: true}}, Leaks: true, ID: s.world.IDs.ID}
	if state := confirmed(s.Mirrors.Of(e)); state != nil {
		audience.Shape = state.Shape
	}
	return s.world.Describe(e, audience)
}

// ConfirmedValues describes the newest state that the server has given of an entity.
func (s *Screen) ConfirmedValues(e world.Entity) (values []world.Value, tick netid.Tick) {
	state := confirmed(s.Mirrors.Of(e))
	if state == nil {
		return nil, 0
	}
	for i := range state.Shape.Parts {
		part := &state.Shape.Parts[i]
		values = world.AppendValues(values, s.world.Types.Of(part), part.In(state.Lanes), state.Shape.Shift, state.Shape.Sends,
			func(f *schema.Field) schema.Payload { return state.Payload(part.Component, f) })
	}
	return values, state.Tick - state.Late
}
