package systems

import (
	"errors"
	"reflect"
	"slices"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
)

// maxRestoredTick keeps ticks exact as floats.
const maxRestoredTick = 1 << 50

// saved returns the replicated components, and the server's own that say who sees and keeps an entity.
func (s *Server) saved() []*Component {
	own := func(goType reflect.Type, id arche.ID, tags map[string]string) *Component {
		t := s.Compile(goType, schema.Options{Name: "aether." + goType.Name(), Tags: tags})
		return &Component{Component: replication.Component{Type: t}, ID: id}
	}
	return append(slices.DeleteFunc(slices.Clone(s.Replicated), func(c *Component) bool { return c == s.owner }),
		own(s.owner.GoType, s.owner.ID, map[string]string{"Persistent": ""}),
		own(reflect.TypeFor[components.Relevance](), s.tags.relevance, nil),
		own(reflect.TypeFor[components.Strategies](), s.tags.strategies, nil))
}

// Export returns the world's state as it is now, at the fine step.
func (s *Server) Export() *replication.StateFrame {
	s.noticeReset()
	reader, frame := newSampler(s.Core, s.saved(), schema.FineBits), &replication.StateFrame{Whole: true}
	reader.stamp(frame)
	reader.read(frame, new(sample), 0, Entity{})
	for _, e := range s.networked(nil) {
		reader.read(frame, new(sample), s.ID(e), e)
	}
	return frame
}

// restoredPart is a component that is ready to be written.
type restoredPart struct {
	*Component
	owner netid.ID
	lanes []int64
	blobs map[*schema.Field]schema.Payload
}

// Import adds a whole frame's entities to the world, and returns them by their old IDs. After an error nothing has changed.
func (s *Server) Import(frame *replication.StateFrame) (map[netid.ID]Entity, error) {
	switch {
	case frame == nil || !frame.Whole || frame.Tick > maxRestoredTick || len(frame.Level) > MaxLevelName:
		return nil, errors.New("aether: that is not the whole state of a world; pass a frame from ExportState")
	case s.World.IsLocked():
		return nil, errors.New("aether: a world cannot be loaded inside a query; finish the query first")
	case slices.ContainsFunc(s.Peers, func(p *Peer) bool { return !p.IsHost() }):
		return nil, errors.New("aether: a world cannot be loaded while clients are in the match; load it right after app.Start")
	}
	s.noticeReset()
	parts, kinds, err := s.prepare(frame)
	if err != nil {
		return nil, err
	}
	made := make(map[netid.ID]Entity, len(frame.Entities))
	for i := range frame.Entities {
		if id := frame.Entities[i].ID; id != 0 {
			made[id] = s.World.NewEntity(kinds[id]...)
		}
	}
	decoder := schema.Decoder{Env: &schema.Env{Entity: func(id netid.ID) Entity { return made[id] }}}
	for _, part := range parts {
		s.restore(part, made[part.owner], &decoder)
	}
	if frame.Tick > s.App.Tick() {
		ecs.ClockOf(s.App).Jump(float64(frame.Tick))
	}
	if s.Pause(frame.Paused); frame.Level != s.level {
		err = s.ChangeLevel(frame.Level)
	}
	return made, err
}

// prepare does all that can fail.
func (s *Server) prepare(frame *replication.StateFrame) (parts []restoredPart, kinds map[netid.ID][]arche.ID, err error) {
	adapter, kinds := newAdapter(s.saved()), map[netid.ID][]arche.ID{}
	for i := range frame.Entities {
		entity := &frame.Entities[i]
		l, err := adapter.layout(entity.Layout)
		if kinds[entity.ID] != nil {
			err = errors.New("it is listed twice")
		}
		if err != nil {
			return nil, nil, misfit(entity, err)
		}
		kinds[entity.ID] = []arche.ID{s.tags.network}
		err = l.each(entity, func(from adaptedPart, values replication.StateValues) error {
			part := restoredPart{Component: from.component, owner: entity.ID, lanes: make([]int64, from.component.Lanes)}
			if from.importer.Lanes(part.lanes, values); part.HasBlobs {
				part.blobs = map[*schema.Field]schema.Payload{}
			}
			parts, kinds[entity.ID] = append(parts, part), append(kinds[entity.ID], part.ID)
			return from.importer.Payloads(values, func(field *schema.Field, payload schema.Payload) { part.blobs[field] = payload })
		})
		if err != nil {
			return nil, nil, misfit(entity, err)
		}
	}
	return parts, kinds, nil
}

func (s *Server) restore(part restoredPart, e Entity, decoder *schema.Decoder) {
	if part.Resource && s.resource(part.Component) == nil {
		if s.World.Resources().Has(part.ResID) {
			s.World.Resources().Remove(part.ResID)
		}
		s.World.Resources().Add(part.ResID, reflect.New(part.GoType).Interface())
	}
	value := s.valueOf(e, part.Component)
	part.Unpack(value, part.lanes, schema.FineBits, decoder.Env)
	for field, payload := range part.blobs {
		decoded, err := decoder.Blob(field, payload)
		if err != nil {
			// The importer has tried the same bytes, so only a codec that is not repeatable gets here.
			s.fault(field)
		}
		field.Assign(value, decoded)
		s.taps.restored = append(s.taps.restored, decoded)
	}
	if part.Relation {
		s.World.Relations().Set(e, part.ID, decoder.Env.Entity(netid.ID(part.lanes[len(part.lanes)-1])))
	}
}
