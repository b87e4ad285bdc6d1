package inspect

import (
	"slices"
	"strings"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

const (
	// maxSuspects bounds the predicted entities that are read around each system.
	maxSuspects = 8
	maxWrites   = 64
)

// writer is a game's system that changed a field of a predicted entity outside prediction.
type writer struct{ System, Field string }

// write is a writer's changes to one entity, from the first tick to the last.
type write struct {
	writer
	entity      ecs.Entity
	phase       aether.Phase
	first, last aether.Tick
}

// suspects reads predicted entities around each of the game's systems, to learn which of them change one outside prediction.
type suspects struct {
	// corrected is the entity last corrected, which is always among those that are read.
	corrected ecs.Entity
	entities  []ecs.Entity
	values    [][]aether.Value
	writes    []write
	// replayed holds the systems that are known to be predicted.
	replayed map[string]bool
}

// choose picks the entities for the next frame, and forgets writes that no correction followed.
func (s *suspects) choose(net *aether.Plugin) {
	app := net.App()
	s.writes = slices.DeleteFunc(s.writes, func(w write) bool { return w.last+aether.Tick(2*app.TickRate()) < app.Tick() })
	s.entities = s.entities[:0]
	if alive(net, s.corrected) {
		s.entities = append(s.entities, s.corrected)
	}
	for query := app.World().Query(ecs.All(ecs.ComponentID[components.Predicted](app.World()))); query.Next(); {
		if len(s.entities) == maxSuspects {
			query.Close()
			break
		}
		if query.Entity() != s.corrected {
			s.entities = append(s.entities, query.Entity())
		}
	}
}

func (s *suspects) predicted(name string, phase aether.Phase) bool {
	return phase == aether.FixedUpdate && s.replayed[name]
}

func (s *suspects) before(net *aether.Plugin, system aether.SystemInfo) {
	s.values = s.values[:0]
	if system.Replaying {
		if s.replayed == nil {
			s.replayed = map[string]bool{}
		}
		s.replayed[system.Name] = true
	}
	if s.predicted(system.Name, system.Phase) || strings.HasPrefix(system.Name, "aether.") {
		return
	}
	for _, e := range s.entities {
		s.values = append(s.values, valuesOf(net, e))
	}
}

func (s *suspects) after(net *aether.Plugin, system aether.SystemInfo) {
	for i, before := range s.values {
		for j, value := range valuesOf(net, s.entities[i]) {
			if j < len(before) && before[j].Field == value.Field && before[j].Text != value.Text {
				s.note(write{writer{system.Name, value.Field}, s.entities[i], system.Phase, net.App().Tick(), net.App().Tick()})
			}
		}
	}
	s.values = s.values[:0]
}

func (s *suspects) note(w write) {
	if at := slices.IndexFunc(s.writes, func(known write) bool { return known.writer == w.writer && known.entity == w.entity }); at >= 0 {
		s.writes[at].last = w.last
	} else if len(s.writes) < maxWrites {
		s.writes = append(s.writes, w)
	}
}

// blame returns the systems that changed an entity before the tick that was corrected, each with the corrected
// field if it changed that. The replay has undone all writes to the entity, so none counts towards a later correction.
func (s *suspects) blame(c aether.Correction) (writers []writer) {
	s.corrected = c.Entity
	// Until a replay has been seen, any fixed system may be a predicted one.
	s.writes = slices.DeleteFunc(s.writes, func(w write) bool { return s.predicted(w.System, w.phase) })
	for _, w := range s.writes {
		if w.entity != c.Entity || w.first > c.Tick || w.phase == aether.FixedUpdate && len(s.replayed) == 0 {
			continue
		}
		if at := slices.IndexFunc(writers, func(known writer) bool { return known.System == w.System }); at < 0 {
			writers = append(writers, w.writer)
		} else if w.Field == c.Field {
			writers[at] = w.writer
		}
	}
	s.writes = slices.DeleteFunc(s.writes, func(w write) bool { return w.entity == c.Entity })
	return writers
}

func valuesOf(net *aether.Plugin, e ecs.Entity) []aether.Value {
	if !alive(net, e) {
		return nil
	}
	return net.Values(e)
}
