package world

import (
	"log/slog"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/systems/registry"
)

// Log tells the game of trouble that no call could return.
type Log struct {
	*slog.Logger
	OnError []func(error)
	// Explain, if set, adds to each error that is reported.
	Explain func(error) error
	// Faults lists the fields that have been clamped or held.
	Faults []*Fault

	byField  map[*schema.Field]*Fault
	reported map[string]bool
}

// Fault counts how often a field was clamped, or held at its last value.
type Fault struct {
	Field string
	Count uint64
}

// Start learns the names of all fields, once registration has closed.
func (l *Log) Start(types *registry.Registry) {
	l.byField, l.reported = map[*schema.Field]*Fault{}, map[string]bool{}
	for _, c := range types.Replicated {
		l.name(c.Type, c.Type)
		if f := c.OwnerInElement(); f != nil && !c.OwnerOnly {
			l.Warn("aether: a field inside a collection is tagged owner, but all who get the collection get it; tag the collection itself", "field", c.Path(f))
		}
	}
	for _, m := range types.Messages {
		l.name(m.Type, m.Type)
	}
	for _, t := range types.Inputs {
		l.name(t, t)
	}
	l.name(types.Join, types.Join)
}

func (l *Log) name(root, t *schema.Type) {
	for i := 0; t != nil && i < len(t.Fields); i++ {
		l.byField[&t.Fields[i]] = &Fault{Field: root.Path(&t.Fields[i])}
		l.name(root, t.Fields[i].Element)
	}
}

// Fault counts a value that could not be sent as it was.
func (l *Log) Fault(field *schema.Field) {
	fault := l.byField[field]
	fault.Count++
	if fault.Count == 1 {
		l.Faults = append(l.Faults, fault)
		l.Warn("aether: a field is NaN, infinite, out of range or too long, so it is clamped or held; fix the value or widen its tag", "field", fault.Field)
	}
}

// Report logs an error, and gives it to the game.
func (l *Log) Report(err error) {
	if l.Explain != nil {
		err = l.Explain(err)
	}
	l.Error("aether: error", "error", err)
	Emit(l.OnError, err)
}

// WarnOnce is for a mistake that does no harm to the match.
func (l *Log) WarnOnce(key, text string, args ...any) {
	if !l.reported[key] {
		l.reported[key] = true
		l.Warn(text, args...)
	}
}

// ReportOnce is for an error that would come again on every tick.
func (l *Log) ReportOnce(key string, err error) {
	if !l.reported[key] {
		l.reported[key] = true
		l.Report(err)
	}
}
