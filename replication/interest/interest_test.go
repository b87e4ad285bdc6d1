package interest

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/ledger"
	"github.com/aethernet-go/aether/replication/link"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/stream"
	"github.com/aethernet-go/aether/tests/slow"
)

// stage is a scene with the view of client 1.
type stage struct {
	*View
	scratch Scratch
}

func newStage(ranges *Ranges) *stage {
	rows := store.New(store.Config{Schema: store.NewSchema(nil), HistoryBytes: 1 << 20})
	over := link.New(link.Config{Step: time.Second / 60, Interval: 1, Budget: -1})
	of := ledger.New(rows, over, stream.NewSender(over))
	return &stage{View: NewView(1, NewScene(rows, ranges, false), of)}
}

func (s *stage) spawn(traits Traits) netid.ID {
	id := s.store.Add()
	s.store.Put(id.Index(), false, s.store.Schema.Shape(store.ShapeKey{}), nil)
	s.scene.Add(id.Index())
	s.scene.SetTraits(id.Index(), traits)
	return id
}

func (s *stage) step(capture func()) {
	s.store.Begin(s.store.Tick() + 1)
	s.scene.Begin()
	capture()
	s.store.Commit()
	s.scene.Commit()
	s.Update(&s.scratch)
	s.scene.Finish()
	s.store.Finish()
}

func scatter(random *rand.Rand, around Point, reach float64) Point {
	offset := func() float64 { return reach * (2*random.Float64() - 1) }
	return Point{around.X + offset(), around.Y + offset()/4, around.Z + offset()}
}

func TestWatchesAgreeWithCheckingEveryDistance(t *testing.T) {
	ranges := Ranges{Critical: 10, High: 25, Medium: 50, Low: 100, Hysteresis: 0.1}
	limits := []float64{ranges.Critical, ranges.High, ranges.Medium, ranges.Low}
	type body struct {
		id           netid.ID
		at, velocity Point
		bucket       uint8
	}
	for seed := range slow.Pick[uint64](4, 40) {
		random, s, bodies, crossings := rand.New(rand.NewPCG(seed, 1)), newStage(&ranges), make([]body, 300), 0
		s.Viewpoints = make([]Point, 1+seed%3)
		for tick := range 300 {
			s.step(func() {
				for i := range s.Viewpoints {
					s.Viewpoints[i].X += float64(seed%2) * math.Cos(float64(tick*(i+1))/100)
					if random.IntN(150) == 0 {
						s.Viewpoints[i] = scatter(random, Point{}, 100)
					}
				}
				for i := range bodies {
					b := &bodies[i]
					switch luck := random.IntN(300); {
					case b.id == 0 || luck == 0:
						if b.id != 0 {
							s.store.Remove(b.id.Index())
							s.scene.Remove(b.id.Index())
						}
						*b = body{s.spawn(Traits{}), scatter(random, Point{}, 150), scatter(random, Point{}, float64(i%4)/2), Dormant}
					case luck == 1:
						b.at = scatter(random, Point{}, 150)
					default:
						b.at = Point{b.at.X + b.velocity.X, b.at.Y + b.velocity.Y, b.at.Z + b.velocity.Z}
					}
					s.scene.Place(b.id.Index(), b.at)
				}
			})
			visible := 0
			for i := range bodies {
				b, got, distance := &bodies[i], uint8(Dormant), math.Inf(1)
				for _, from := range s.Viewpoints {
					distance = min(distance, math.Sqrt(from.squaredDistance(&b.at)))
				}
				for ; b.bucket > 0 && distance <= limits[b.bucket-1]; b.bucket-- {
					crossings++
				}
				for b.bucket < Dormant && distance > limits[b.bucket]*(1+ranges.Hysteresis) {
					b.bucket++
				}
				if handle := s.ledger.Find(b.id); handle != ledger.None {
					got, visible = s.ledger.Terms(handle).Pace, visible+1
				}
				if got != b.bucket {
					t.Fatalf("seed %d, tick %d: an entity at %.2f is in bucket %d, and belongs in %d", seed, tick, distance, got, b.bucket)
				}
			}
			require.Equal(t, visible, s.ledger.Visible(), "seed %d, tick %d: a dead entity is visible", seed, tick)
		}
		assert.Greater(t, crossings, 300)
	}
}

func TestGridFindsAllThatIsInReachAndNothingTwice(t *testing.T) {
	random, points := rand.New(rand.NewPCG(1, 1)), map[store.Slot]Point{}
	var g grid
	g.init(10)
	for range 2000 {
		// Some lie past the last cell, which holds all that is further.
		middle := Point{X: []float64{0, 0, 1e12, -1e12}[random.IntN(4)]}
		slot, to := store.Slot(random.IntN(200)), scatter(random, middle, 40)
		if _, placed := points[slot]; placed && random.IntN(4) == 0 {
			g.evict(slot)
			delete(points, slot)
		} else {
			g.move(slot, &to, 0, placed)
			points[slot] = to
		}
		radius, found := 30*random.Float64(), map[store.Slot]bool{}
		for _, c := range g.around(nil, to, radius, 0) {
			for _, slot := range c.occupants {
				_, placed := points[slot]
				require.True(t, placed && !found[slot])
				found[slot] = true
			}
		}
		for slot, at := range points {
			require.True(t, found[slot] || at.squaredDistance(&to) > radius*radius)
		}
	}
}

func TestRulesDecideBeforeDistance(t *testing.T) {
	s := newStage(&Ranges{Critical: 1, High: 2, Medium: 3, Low: 4})
	s.Viewpoints = []Point{{}}
	want := map[netid.ID]Verdict{}
	expect := func(verdict Verdict, x float64, traits Traits) netid.ID {
		id := s.spawn(traits)
		s.scene.Place(id.Index(), Point{X: x})
		want[id] = verdict
		return id
	}
	s.step(func() {
		expect(WithGroup, 99, Traits{Anchor: expect(Near, 1, Traits{})})
		expect(Far, 1, Traits{Anchor: expect(Far, 99, Traits{})})
		expect(GroupHidden, 1, Traits{Anchor: expect(OtherRoom, 1, Traits{Room: 7})})
		expect(Owned, 99, Traits{Owner: 1, OwnerOnly: true})
		expect(OwnersOnly, 1, Traits{Owner: 2, OwnerOnly: true})
		expect(AlwaysRelevant, 99, Traits{Always: true})
		s.SetVisibility(expect(HiddenByGame, 1, Traits{Owner: 1}), Hidden)
		s.SetVisibility(expect(ShownByGame, 99, Traits{Room: 7}), Shown)
		s.Pin(expect(NamedInMessage, 99, Traits{}))
	})
	for id, verdict := range want {
		got, _ := s.Explain(id.Index())
		assert.Equal(t, verdict.String(), got.String())
		assert.Equal(t, verdict < Far, s.ledger.Sees(id), verdict.String())
	}
}

func TestCycleOfAnchorsIsOneGroup(t *testing.T) {
	s := newStage(nil)
	first := s.spawn(Traits{})
	second := s.spawn(Traits{Anchor: first})
	third := s.spawn(Traits{Anchor: second})
	s.step(func() { s.scene.SetTraits(first.Index(), Traits{Anchor: third}) })
	for _, id := range []netid.ID{first, second, third} {
		assert.Equal(t, first.Index(), s.ledger.Terms(s.ledger.Find(id)).Group)
	}
	s.step(func() { s.SetVisibility(second, Hidden) })
	assert.Zero(t, s.ledger.Visible())
}
