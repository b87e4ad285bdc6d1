package state

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/player"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/server"
	"github.com/aethernet-go/aether/systems/world"
)

// Saved returns the replicated components, and the server's own that say who sees and keeps an entity.
func Saved(w *world.World) []*registry.Component {
	own := func(goType reflect.Type, id arche.ID, tags map[string]string) *registry.Component {
		t := w.Types.Compile(goType, schema.Options{Name: "aether." + goType.Name(), Tags: tags})
		return &registry.Component{Component: store.Component{Type: t}, ID: id}
	}
	owner := w.Types.Owner
	return append(slices.DeleteFunc(slices.Clone(w.Types.Replicated), func(c *registry.Component) bool { return c == owner }),
		own(owner.GoType, owner.ID, map[string]string{"Persistent": ""}),
		own(reflect.TypeFor[components.Relevance](), w.Tags.Relevance, nil),
		own(reflect.TypeFor[components.Strategies](), w.Tags.Strategies, nil))
}

// Export returns the world's state as it is now, at the fine step. With an error the frame lacks only what was over its limit.
func Export(s *server.Server, w *world.World, match *player.Match, viewer netid.ClientID) (*replication.StateFrame, error) {
	w.NoticeReset()
	reader, lost := newSaver(w, Saved(w), s.ID)
	frame := &replication.StateFrame{Whole: true}
	reader.stamp(frame, match, viewer)
	reader.read(frame, new(sample), 0, world.Entity{})
	for _, e := range w.With(nil, w.Tags.Network) {
		reader.read(frame, new(sample), s.ID(e), e)
	}
	return frame, lost()
}

// restoredPart is a component that is ready to be written.
type restoredPart struct {
	*registry.Component
	owner netid.ID
	imported
}

// Import adds a whole frame's entities to the world, and returns them by their old IDs. After an error nothing has changed.
func Import(s *server.Server, w *world.World, match *player.Match, frame *replication.StateFrame) (map[netid.ID]world.Entity, error) {
	switch {
	case frame == nil || !frame.Whole || len(frame.Level) > wire.MaxLevelName:
		return nil, errors.New("aether: that is not the whole state of a world; pass a frame from ExportState")
	case frame.Tick >= wire.MaxTick/2:
		return nil, fmt.Errorf("aether: the state's tick is %d, and a match starts below 2^39; set the frame's Tick lower", frame.Tick)
	case w.IsLocked():
		return nil, errors.New("aether: a world cannot be loaded inside a query; finish the query first")
	case s.HasGuests():
		return nil, errors.New("aether: a world cannot be loaded while clients are in the match; load it right after app.Start")
	}
	made, err := add(w, frame)
	if err != nil {
		return nil, err
	}
	if frame.Tick > w.App.Tick() {
		ecs.ClockOf(w.App).Jump(float64(frame.Tick))
	}
	s.Pause(frame.Paused)
	if frame.Level != match.Level {
		err = s.ChangeLevel(frame.Level)
	}
	return made, err
}

// add makes a frame's entities and resources, all or none.
func add(w *world.World, frame *replication.StateFrame) (map[netid.ID]world.Entity, error) {
	w.NoticeReset()
	parts, kinds, err := prepare(w, frame)
	if err != nil {
		return nil, err
	}
	made := make(map[netid.ID]world.Entity, len(frame.Entities))
	for i := range frame.Entities {
		if id := frame.Entities[i].ID; id != 0 {
			made[id] = w.NewEntity(kinds[id]...)
		}
	}
	decoder := schema.Decoder{Env: &schema.Env{Entity: func(id netid.ID) world.Entity { return made[id] }}}
	for _, part := range parts {
		restore(w, part, made[part.owner], &decoder)
	}
	return made, nil
}

// prepare does all that can fail.
func prepare(w *world.World, frame *replication.StateFrame) (parts []restoredPart, kinds map[netid.ID][]arche.ID, err error) {
	adapter, kinds := newAdapter(Saved(w)), map[netid.ID][]arche.ID{}
	for i := range frame.Entities {
		entity := &frame.Entities[i]
		l, err := adapter.layout(entity.Layout)
		if kinds[entity.ID] != nil {
			err = errors.New("it is listed twice")
		}
		if err != nil {
			return nil, nil, misfit(entity, err)
		}
		kinds[entity.ID] = []arche.ID{w.Tags.Network}
		err = l.each(entity, func(from adaptedPart, values replication.StateValues) error {
			value, err := importValue(from.importer, values)
			parts, kinds[entity.ID] = append(parts, restoredPart{from.component, entity.ID, value}), append(kinds[entity.ID], from.component.ID)
			return err
		})
		if err != nil {
			return nil, nil, misfit(entity, err)
		}
	}
	return parts, kinds, nil
}

func restore(w *world.World, part restoredPart, e world.Entity, decoder *schema.Decoder) {
	if part.Resource {
		w.EnsureResource(part.Component)
	}
	value := w.Value(e, part.Component)
	part.write(w, part.Type, value, decoder)
	w.Keep(e, part.ID, part.Type, value)
	if part.Relation {
		w.Relations().Set(e, part.ID, decoder.Env.Entity(netid.ID(part.lanes[len(part.lanes)-1])))
	}
}
