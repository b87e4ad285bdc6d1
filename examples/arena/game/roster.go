package game

import (
	"errors"
	"slices"
	"strconv"

	"github.com/mlange-42/arche/ecs"
	"github.com/mlange-42/arche/generic"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

// maxDeparted bounds the scores that are kept for players who have left.
const maxDeparted = 64

// Hello is what a player joins with.
type Hello struct {
	Name string `net:"maxlen=64"`
	// Ticket is a secret that the client makes up. Joining with it again, as after a reload, brings the score back.
	Ticket string `net:"maxlen=64"`
}

// roster admits players, and knows one who comes back.
type roster struct {
	*Game
	departed []departure
}

type departure struct {
	ticket string
	pilot  Pilot
}

func (g *Game) serveRoster() {
	r := &roster{Game: g}
	g.Hello.Check(func(_ *aether.Client, hello Hello) error {
		if hello.Name != "" && r.taken(hello.Name, hello.Ticket) {
			return errors.New("another pilot has that name")
		}
		return CheckName(hello.Name)
	})
	g.Net.OnJoin(r.join)
	g.Net.OnLeave(r.leave)
}

func (r *roster) join(player *aether.Client) {
	hello := r.Hello.Of(player)
	before, back := r.recall(player, hello.Ticket)
	name := hello.Name
	if name == "" {
		name = before.Name()
	}
	for n := 1; name == "" || r.taken(name, hello.Ticket); n++ {
		name = "Pilot " + strconv.Itoa(n)
	}
	ship := player.Spawn(r.Pilots.ID(), r.Power.ID())
	r.enlist(ship, name)
	if pilot := r.Pilots.Get(ship); back {
		pilot.Hue, pilot.Score, pilot.Deaths = before.Hue, before.Score, before.Deaths
	}
	r.announce(name + " joined")
}

// recall returns the pilot who last had a ticket. If that one is still here, as when its farewell was lost, it goes.
func (r *roster) recall(player *aether.Client, ticket string) (pilot Pilot, found bool) {
	if i := slices.IndexFunc(r.departed, func(d departure) bool { return d.ticket == ticket }); i >= 0 {
		pilot, found = r.departed[i].pilot, true
		r.departed = slices.Delete(r.departed, i, i+1)
	}
	for other := range r.Net.Clients() {
		if ship := r.shipOf(other); other != player && r.holds(other, ticket) && !ship.IsZero() {
			pilot, found = *r.Pilots.Get(ship), true
			r.App.World().RemoveEntity(ship)
			other.Kick("this pilot has joined from another window")
		}
	}
	return pilot, found
}

func (r *roster) leave(player *aether.Client, _ aether.Reason) {
	pilot := r.Pilots.Get(r.shipOf(player))
	if pilot == nil {
		return
	}
	if ticket := r.Hello.Of(player).Ticket; ticket != "" {
		r.departed = append(r.departed[max(len(r.departed)+1-maxDeparted, 0):], departure{ticket, *pilot})
	}
	r.announce(pilot.Name() + " left")
}

func (r *roster) holds(player *aether.Client, ticket string) bool {
	return ticket != "" && r.Hello.Of(player).Ticket == ticket
}

// taken reports whether a name looks like that of any pilot but the ticket's own.
func (r *roster) taken(name, ticket string) (taken bool) {
	r.Pilots.Each(func(e ecs.Entity, pilot *Pilot) {
		taken = taken || appearance(pilot.Name()) == appearance(name) && !r.holds(r.Net.Owner(e), ticket)
	})
	return taken
}

// shipOf returns a player's ship on the server, or the zero entity.
// It asks the world, because Net.Owner no longer knows a player who is leaving.
func (g *Game) shipOf(player *aether.Client) (ship ecs.Entity) {
	owners := generic.NewMap[components.NetworkOwner](g.App.World())
	g.Pilots.Each(func(e ecs.Entity, _ *Pilot) {
		if owners.Has(e) && owners.Get(e).Client == player.ID() {
			ship = e
		}
	})
	return ship
}
