package wholegame

import (
	"math"
	"reflect"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

// seats is a set of players, by client ID.
type seats uint8

func seatOf(id aether.ClientID) seats { return 1 << id }

func (s seats) has(id aether.ClientID) bool { return s&seatOf(id) != 0 }

// maybe is a component that an entity may lack.
type maybe[T comparable] struct {
	Has   bool
	Value T
}

func maybeOf[T comparable](p *T) maybe[T] { return maybe[T]{p != nil, valueOf(p)} }

// dangling is the key of a reference to a dead entity, which no client should hold.
const dangling key = -1

// state is an entity as one world has it, in terms that are the same on every side. Texts are their numbers.
type state struct {
	Body Body
	// Predicted code writes these.
	Drift  maybe[Drift]
	Pilot  maybe[Pilot]
	Fuse   maybe[Fuse]
	Shield maybe[Shield]
	Wear   maybe[Wear]
	Bag    uint16
	Hoard  uint64
	// Only the server writes these.
	Label, Secret    uint16
	Cloak            maybe[Cloak]
	Badge            bool
	Target, Parent   maybe[key]
	Owner, Authority aether.ClientID
}

func (g *game) read(e ecs.Entity) state {
	s := state{
		Body: valueOf(g.body.Get(e)), Drift: maybeOf(g.drift.Get(e)), Pilot: maybeOf(g.pilot.Get(e)),
		Fuse: maybeOf(g.fuse.Get(e)), Shield: maybeOf(g.shield.Get(e)), Wear: maybeOf(g.wear.Get(e)),
		Cloak: maybeOf(g.cloak.Get(e)), Badge: g.world.Has(e, g.badge.ID()), Owner: g.ownerOf(e), Authority: g.driverOf(e),
	}
	s.Hoard = g.hoard.Get(e).sum()
	if bag := g.bag.Get(e); bag != nil {
		s.Bag = bag.Text.Number
	}
	if label := g.label.Get(e); label != nil {
		s.Label = label.Text.Number
	}
	if secret := g.secret.Get(e); secret != nil {
		s.Secret = secret.Text.Number
	}
	if target := g.target.Get(e); target != nil {
		s.Target = maybe[key]{true, g.follow(target.Entity)}
	}
	if g.world.Has(e, g.childOf.ID()) {
		s.Parent = maybe[key]{true, g.follow(g.world.Relations().Get(e, g.childOf.ID()))}
	}
	return s
}

// follow returns the key that a reference names. The server's own dead references stand for none.
func (g *game) follow(e ecs.Entity) key {
	if !e.IsZero() && !g.alive(e) && !g.net.IsServer() {
		return dangling
	}
	return g.keyOf(e)
}

// sentTo leaves out the components that a player is not sent.
func (s state) sentTo(id aether.ClientID) state {
	if s.Owner != id {
		s.Secret = 0
	}
	if !s.Cloak.Value.For.has(id) {
		s.Cloak = maybe[Cloak]{}
	}
	return s
}

func (b Body) near(o Body) bool { return math.Abs(b.X-o.X) <= quantum && math.Abs(b.Y-o.Y) <= quantum }

// differs names the first field in which two states differ by more than quantization, or is empty.
func (s state) differs(o state) string {
	if !s.Body.near(o.Body) {
		return "Body"
	}
	s.Body = o.Body
	if s == o {
		return ""
	}
	return firstField(s, o)
}

func firstField(s, o state) string {
	a, b := reflect.ValueOf(s), reflect.ValueOf(o)
	for i := range a.NumField() {
		if !a.Field(i).Equal(b.Field(i)) {
			return a.Type().Field(i).Name
		}
	}
	return ""
}
