package zone

import (
	"slices"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/systems/world"
)

// Save gives the host a checkpoint.
func (z *Zone) Save() {
	if z.restored != nil {
		z.save(z.restored)
	} else {
		z.save(z.gather())
	}
}

// saveLast also stores the sessions, which the zone's next start can go on with since nothing follows.
func (z *Zone) saveLast() {
	world := z.gather()
	z.border.Last(world)
	for i := range world.Players {
		world.Players[i].Session = z.server.Depart(z.server.Player(world.Players[i].ID))
	}
	z.save(world)
}

func (z *Zone) save(world *border.Letter) {
	data, stored := z.border.Checkpoint(world)
	z.savedAt = max(z.world.App.Tick(), z.startedAt)
	z.saving++
	serial := z.saving
	z.config.Host.Store(data, func() {
		if stored(); z.saving == serial {
			z.saving = 0
		}
	})
}

func (z *Zone) gather() *border.Letter {
	l := &border.Letter{Bodies: []border.Body{z.bodies.resources()}}
	for _, e := range z.world.With(nil, z.world.Tags.Network) {
		if !z.world.IsGhost(e) {
			z.orphans.anticipate(e)
		}
		switch m := z.members.of(e); {
		case m == nil:
			l.Bodies = append(l.Bodies, z.unsent.whole(e, z.server.ID(e), 0))
		case m.state == owned:
			l.Bodies = append(l.Bodies, z.unsent.whole(e, m.id, m.epoch))
		default:
			z.bodies.whole(e, 0, 0) // for the stubs that it names
			continue
		}
		z.players.noteOwners(l, e)
	}
	for _, p := range z.server.Players() {
		if t := z.players.here[p.ID]; t != nil {
			l.Players = append(l.Players, z.players.profile(t))
		}
	}
	z.members.sweep()
	z.orphans.sweep()
	z.players.sweep()
	return l
}

// restore loads the checkpoint, once it is known what had left.
func (z *Zone) restore() {
	if l := z.restored; l != nil {
		z.restored = nil
		z.takeOver(l, z.config.Number)
		z.listParents()
	}
}

func (z *Zone) listParents() {
	if attachment := z.world.Types.Attachment; attachment != nil {
		for _, e := range z.world.With(nil, attachment.Parent.ID) {
			if parent := z.world.Parent(e); !parent.IsZero() {
				z.unplaced = append(z.unplaced, parent)
			}
		}
	}
	z.placeBy = z.world.App.Tick() + linger/2
}

// awaitParents holds a restored zone back for a moment, since what is attached has no place until its parent's ghost has come.
func (z *Zone) awaitParents(tick netid.Tick) {
	z.unplaced = slices.DeleteFunc(z.unplaced, func(parent world.Entity) bool {
		m := z.members.of(parent)
		return m == nil || m.state != stub || tick > z.placeBy
	})
	if len(z.unplaced) > 0 {
		z.read(tick)
		z.border.Flush(z.config.Host.Send)
	}
}
