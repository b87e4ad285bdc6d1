package registry

import (
	"slices"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication/compat"
)

// Require keeps out the clients of another schema that lack a type, or any of its fields.
func (r *Registry) Require(t *schema.Type) { r.required = append(r.required, t) }

// Description lists what is registered, for a match between two schemas.
func (r *Registry) Description() *compat.Description {
	d := &compat.Description{Predicts: r.Predicts, Leads: r.Leads()}
	add := func(e compat.Entry) {
		e.Required = slices.Contains(r.required, e.Type)
		d.Entries = append(d.Entries, e)
	}
	for _, c := range r.Replicated {
		if c.Resource {
			add(compat.Entry{Type: c.Type, Class: compat.Resource})
		} else {
			add(compat.Entry{Type: c.Type, Class: compat.Component, Coarse: c.Coarse})
		}
	}
	for _, m := range r.Messages {
		switch {
		case m.Type == nil:
			add(compat.Entry{Type: &schema.Type{Name: m.Name}, Class: compat.Bytes})
		case m.Effect:
			add(compat.Entry{Type: m.Type, Class: compat.Effect})
		default:
			add(compat.Entry{Type: m.Type, Class: compat.Message})
		}
	}
	for _, t := range r.Inputs {
		add(compat.Entry{Type: t, Class: compat.Input})
	}
	if r.Join != nil {
		add(compat.Entry{Type: r.Join, Class: compat.Join})
	}
	return d
}
