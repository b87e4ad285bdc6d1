package inspect

import (
	"slices"
	"strings"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
)

const maxWriters = 64

// writer is a game's system that changed a field of a corrected entity.
type writer struct {
	System, Field string
	// Unpredicted says that other systems have been replayed and this one has not.
	Unpredicted bool

	at time.Duration
}

// suspect reads the entity last corrected around each of the game's systems, to learn which of them change it.
type suspect struct {
	entity   ecs.Entity
	values   []aether.Value
	writers  []writer
	replayed map[string]bool
}

func (s *suspect) before(net *aether.Plugin, system aether.SystemInfo) {
	switch s.values = nil; {
	case system.Replaying:
		if s.replayed == nil {
			s.replayed = map[string]bool{}
		}
		s.replayed[system.Name] = true
	case !strings.HasPrefix(system.Name, "aether.") && alive(net, s.entity):
		s.values = net.Values(s.entity)
	}
}

func (s *suspect) after(net *aether.Plugin, system aether.SystemInfo) {
	before, now := s.values, net.App().Now()
	if s.values = nil; before == nil || !alive(net, s.entity) {
		return
	}
	s.writers = slices.DeleteFunc(s.writers, func(w writer) bool { return now-w.at > recent })
	for i, value := range net.Values(s.entity) {
		if i >= len(before) || before[i].Field != value.Field || before[i].Text == value.Text {
			continue
		}
		if at := slices.IndexFunc(s.writers, func(w writer) bool { return w.System == system.Name && w.Field == value.Field }); at >= 0 {
			s.writers[at].at = now
		} else if len(s.writers) < maxWriters {
			s.writers = append(s.writers, writer{System: system.Name, Field: value.Field, at: now})
		}
	}
}

func (s *suspect) report() []writer {
	writers := slices.Clone(s.writers)
	for i := range writers {
		writers[i].Unpredicted = len(s.replayed) > 0 && !s.replayed[writers[i].System]
	}
	return writers
}
