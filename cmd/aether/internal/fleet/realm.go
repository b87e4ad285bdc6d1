//go:build !js

package fleet

import (
	"cmp"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster"
	"github.com/aethernet-go/aether/components"
)

const (
	realmKind, realmRate = "realm", 30
	// A zone is a square of that side. Creatures and players go at that speed.
	zoneSide, realmView, realmSpeed = 200, 40, 8
	// pulse is a zone's event of each half second.
	pulse = "pulse"
)

type (
	// Spot is where a creature or a player is.
	Spot struct {
		X, Y float64 `net:"step=0.01"`
	}
	// Brand numbers a creature from zero, or a player from -1 down.
	Brand struct{ Number int32 }
	// Course is a creature's, and only the zones know it.
	Course struct{ X, Y float64 }
	// Stride is a player's input.
	Stride struct{ X, Y int8 }
)

// zoneState is what a zone says of itself.
type zoneState struct {
	Number int
	// Run tells one start of the zone from another.
	Run   int64
	Stats aether.ZoneStats
	// Open says that it is in touch with every other zone, and Faults counts its errors.
	Open   bool
	Faults int
	// Brands lists what it owns, once a census has been asked for.
	Brands []int32
}

// realm is the game of a run with zones: creatures that roam, and players who walk among them.
type realm struct {
	zones, entities  int
	tell             func(event)
	halted, counting atomic.Bool
}

type realmTypes struct {
	spots   *aether.Component[Spot]
	brands  *aether.Component[Brand]
	strides *aether.Inputs[Stride]
}

// realmMap lays the zones out as near to a square as their number allows.
func realmMap(zones int) *aether.ZoneMap {
	rows := int(math.Sqrt(float64(zones)))
	for zones%rows != 0 {
		rows--
	}
	return &aether.ZoneMap{Cell: zoneSide, Columns: zones / rows, Rows: rows}
}

func anywhere(layout *aether.ZoneMap, random *rand.Rand) Spot {
	return Spot{random.Float64() * zoneSide * float64(layout.Columns), random.Float64() * zoneSide * float64(layout.Rows)}
}

func registerRealm(net *aether.Plugin) realmTypes {
	g := realmTypes{aether.Replicate[Spot](net), aether.Replicate[Brand](net), aether.Input[Stride](net)}
	g.spots.Locate(aether.Interest{Low: realmView}, func(s *Spot) components.Vec3 { return components.Vec3{X: s.X, Y: s.Y} })
	owned := net.Filter(g.spots.ID(), ecs.ComponentID[components.NetworkOwner](net.App().World()))
	net.AddPredictedFunc(func(w *ecs.World) {
		for query := w.Query(owned); query.Next(); {
			at, stride := (*Spot)(query.Get(g.spots.ID())), g.strides.For(query.Entity())
			at.X, at.Y = at.X+float64(stride.X)*realmSpeed/realmRate, at.Y+float64(stride.Y)*realmSpeed/realmRate
		}
	})
	return g
}

func (r *realm) kinds() map[string]cluster.Kind {
	return map[string]cluster.Kind{realmKind: {Setup: r.setup, Zones: realmMap(r.zones), MaxPlayers: 2000, Config: aether.Config{TickRate: realmRate, ReconnectTimeout: patience}}}
}

func (r *realm) setup(room *cluster.Room) error {
	net, zone, layout, g := room.Net, room.Net.Zone(), realmMap(r.zones), registerRealm(room.Net)
	aether.Carry[Course](net)
	// Every zone draws the same creatures, and makes its own.
	for i, random := 0, rand.New(rand.NewPCG(1, 2)); !room.Restored && i < r.entities; i++ {
		if at, angle := anywhere(layout, random), 2*math.Pi*random.Float64(); zone.Holds(components.Vec3{X: at.X, Y: at.Y}) {
			e := net.Spawn(g.spots.ID(), g.brands.ID())
			*g.spots.Get(e), *g.brands.Get(e) = at, Brand{int32(i)}
			aether.Set(net, e, Course{math.Cos(angle), math.Sin(angle)})
		}
	}
	net.OnJoin(func(player *aether.Client) {
		e := player.Spawn(g.spots.ID(), g.brands.ID())
		*g.spots.Get(e), *g.brands.Get(e) = anywhere(layout, rand.New(rand.NewPCG(uint64(player.ID()), 3))), Brand{-int32(player.ID())}
	})
	courses := ecs.ComponentID[Course](room.App.World())
	creatures, state := net.Filter(g.spots.ID(), courses), zoneState{Number: zone.Number(), Run: time.Now().UnixNano()}
	net.OnError(func(error) { state.Faults++ })
	room.App.AddFunc(aether.FixedUpdate, func(w *ecs.World) {
		for query := w.Query(creatures); query.Next(); {
			if at, course := (*Spot)(query.Get(g.spots.ID())), (*Course)(query.Get(courses)); !r.halted.Load() {
				roam(&at.X, &course.X, layout.Columns)
				roam(&at.Y, &course.Y, layout.Rows)
			}
		}
	})
	var toldAt time.Time
	room.App.AddFunc(aether.Update, func(*ecs.World) {
		if time.Since(toldAt) < time.Second/2 {
			return
		}
		told := state
		toldAt, told.Stats, told.Open = time.Now(), zone.Stats(), true
		for other := range r.zones {
			told.Open = told.Open && zone.Up(other)
		}
		if r.counting.Load() {
			g.brands.Each(func(_ ecs.Entity, b *Brand) { told.Brands = append(told.Brands, b.Number) })
		}
		r.tell(event{What: map[bool]string{false: pulse, true: census}[r.counting.Load()], Zone: &told})
	})
	return nil
}

func roam(at, course *float64, zones int) {
	if *at < 0 && *course < 0 || *at > zoneSide*float64(zones) && *course > 0 {
		*course = -*course
	}
	*at += *course * realmSpeed / realmRate
}

// towards returns the stride on one axis that leads to a goal.
func towards(from, to float64) int8 {
	if math.Abs(to-from) < 2 {
		return 0
	}
	return int8(cmp.Compare(to, from))
}
