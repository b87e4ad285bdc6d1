package state

import (
	"errors"
	"slices"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/server"
	"github.com/aethernet-go/aether/systems/world"
)

// ExportEntity returns an entity and all below it, in a frame that holds nothing of the match around them.
func ExportEntity(s *server.Server, w *world.World, root world.Entity) (*replication.StateFrame, error) {
	if s.ID(root) == 0 {
		return nil, errors.New("aether: the entity is dead or does not replicate; save it before it is despawned, as in OnLeave")
	}
	members, inside := family(w, root)
	// The two that are left out count what happened in this match.
	held := slices.DeleteFunc(Saved(w), func(c *registry.Component) bool {
		return c.Resource || c == w.Types.SpawnKey || c == w.Types.Teleported ||
			!slices.ContainsFunc(members, func(e world.Entity) bool { return w.Has(e, c.ID) })
	})
	reader, lost := newSaver(w, held, func(e world.Entity) netid.ID {
		if inside[e] {
			return s.ID(e)
		}
		return 0
	})
	reader.value = func(e world.Entity, c *registry.Component) unsafe.Pointer {
		if !w.Types.Attached(c) || inside[w.Parent(e)] {
			return w.Value(e, c)
		}
		// What it rides on stays behind.
		place := c.New()
		w.Places().Place(place, e)
		return place
	}
	frame := &replication.StateFrame{Whole: true, Tick: 1, TickRate: w.App.TickRate(), Types: reader.types}
	for _, e := range members {
		reader.read(frame, new(sample), s.ID(e), e)
	}
	if err := lost(); err != nil {
		return nil, err
	}
	return frame, nil
}

// family lists an entity and those that go with it, parents first. It stops at what another player owns, such as a passenger.
func family(w *world.World, root world.Entity) (members []world.Entity, inside map[world.Entity]bool) {
	with, ruled := map[world.Entity][]world.Entity{}, arche.All(w.Tags.Network, w.Tags.Relevance)
	for query := w.Query(&ruled); query.Next(); {
		if anchor := (*components.Relevance)(query.Get(w.Tags.Relevance)).With; !anchor.IsZero() {
			with[anchor] = append(with[anchor], query.Entity())
		}
	}
	members, inside = []world.Entity{root}, map[world.Entity]bool{root: true}
	add := func(e world.Entity) {
		if owner := w.OwnerOf(e); !inside[e] && (owner == 0 || owner == w.OwnerOf(root)) {
			members, inside[e] = append(members, e), true
		}
	}
	for i := 0; i < len(members); i++ {
		for _, c := range w.Types.Replicated {
			if !c.Relation || c.Resource || c.Independent {
				continue
			}
			children := arche.NewRelationFilter(arche.All(w.Tags.Network, c.ID), members[i])
			for query := w.Query(&children); query.Next(); {
				add(query.Entity())
			}
		}
		for _, e := range with[members[i]] {
			add(e)
		}
	}
	return members, inside
}

// ImportEntity adds what ExportEntity returned to the world, for an owner, and returns the first entity. After an error nothing has changed.
func ImportEntity(w *world.World, frame *replication.StateFrame, owner netid.ClientID) (world.Entity, error) {
	switch {
	case frame == nil || !frame.Whole || len(frame.Entities) == 0 ||
		slices.ContainsFunc(frame.Entities, func(e replication.EntityState) bool { return e.ID == 0 }):
		return world.Entity{}, errors.New("aether: that is not the state of an entity; pass a frame from ExportEntity")
	case w.IsLocked():
		return world.Entity{}, errors.New("aether: an entity cannot be loaded inside a query; call it through app.Defer")
	}
	made, err := add(w, frame)
	if err != nil {
		return world.Entity{}, err
	}
	root := made[frame.Entities[0].ID]
	before := w.OwnerOf(root)
	for i := range frame.Entities {
		e := made[frame.Entities[i].ID]
		if granted := (*components.Authority)(w.Get(e, w.Types.Authority.ID)); granted != nil && before != 0 && granted.Client == before {
			granted.Client = owner
		} else if granted != nil {
			granted.Client = 0
		}
		if e == root && owner != 0 || w.OwnerOf(e) != 0 {
			(*components.NetworkOwner)(w.Ensure(e, w.Types.Owner.ID)).Client = owner
		}
	}
	return root, nil
}
