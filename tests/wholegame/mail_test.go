package wholegame

import (
	"fmt"
	"slices"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

// Mail reaches an entity once, in whichever zone owns it. It is also how a pilot grabs or pokes a ghost.

type (
	Parcel struct {
		Verb   verb
		Number uint16
	}
	// Inbox is carried, and lists the parcels that an entity has had.
	Inbox struct{ Numbers []uint16 }
)

type postman struct {
	parcels            *aether.Mailbox[Parcel]
	inbox, memo, ghost ecs.ID
}

// post is the parcels that were sent.
type post struct{ sent []sending }

type sending struct {
	number uint16
	to     *record
	// crashes is how many there had been.
	crashes int
	calm    bool
}

func (g *game) registerMail(s settings) {
	if s.Zones > 0 {
		aether.Carry[Inbox](g.net)
		aether.Carry[Memo](g.net)
		g.postman = postman{aether.Mail[Parcel](g.net), ecs.ComponentID[Inbox](g.world), ecs.ComponentID[Memo](g.world), ecs.ComponentID[components.Ghost](g.world)}
	}
}

func (g *game) isGhost(e ecs.Entity) bool { return g.parcels != nil && g.has(e, g.ghost) }

func (g *game) grab(e ecs.Entity) {
	if g.isGhost(e) {
		_ = g.parcels.Send(e, Parcel{Verb: grab}) // a ghost has a zone
	} else {
		g.net.Despawn(e)
	}
}

func (g *game) poke(e ecs.Entity) {
	if g.isGhost(e) {
		_ = g.parcels.Send(e, Parcel{Verb: poke}) // a ghost has a zone
	} else if w := g.wear.Get(e); w != nil {
		*w = Wear{w.Hits + 1, uint32(g.app.Tick())}
	}
}

func (g *game) numbersOf(e ecs.Entity) []uint16 {
	return valueOf((*Inbox)(g.world.Get(e, g.inbox))).Numbers
}

func mail(m *move) string {
	z := m.realm
	if err := m.server.parcels.Send(m.e, Parcel{Number: m.next()}); err != nil {
		z.fail("mail is refused", "%v: %v", m, err)
	}
	z.sent = append(z.sent, sending{m.serial, m.what, z.crashes, !z.troubled()})
	return fmt.Sprintf("parcel %d to %v", m.serial, m)
}

func (run *zone) receiveMail() {
	z := run.realm
	run.parcels.OnReceive(func(to ecs.Entity, p Parcel) {
		switch numbers := run.numbersOf(to); {
		case run.isGhost(to):
			z.fail("mail is delivered to a ghost", "%+v in %v", p, run.node)
		case p.Verb == grab:
			run.grab(to)
		case p.Verb == poke:
			run.poke(to)
		case slices.Contains(numbers, p.Number):
			z.fail("mail is doubled", "%+v to entity %d in %v", p, run.keyOf(to), run.node)
		default:
			aether.Set(run.net, to, Inbox{append(slices.Clone(numbers), p.Number)})
		}
	})
}

// undelivered is unrest until each living entity has had its parcels. A crash may take one with its sender, or with a zone on its way.
func (z *realm) undelivered() *fault {
	for _, s := range z.sent {
		if r := s.to; r.died == 0 && !r.away && (z.crashes == 0 || s.calm && s.crashes == z.crashes) && !slices.Contains(r.home.numbersOf(r.entity), s.number) {
			return z.fault("mail is lost", "parcel %d to entity %d", s.number, r.key)
		}
	}
	return nil
}
