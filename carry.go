package aether

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/systems/registry"
)

// Carry has what is not replicated of a component move with its entity to another zone, and be in a zone's checkpoints.
// Of a replicated one that is the fields tagged `net:"-"`, and of any other all but those. Tag with "-" leaves a field behind.
// Clients and ghosts are not sent it. Outside a zone it changes nothing.
func Carry[T any](p *Plugin, given ...Option) {
	goType := reflect.TypeFor[T]()
	if !p.types.Open(schema.NameOf(goType)) {
		return
	}
	// Replicate may come later.
	p.sealing = append(p.sealing, func() {
		at := slices.IndexFunc(p.types.Components, func(c *registry.Component) bool { return c.GoType == goType && !c.Resource && !c.Local })
		switch {
		case slices.ContainsFunc(slices.Concat(p.zoned.Carried, p.zoned.Unsent), func(t *schema.Type) bool { return t.GoType == goType }):
			p.types.Refuse(fmt.Errorf("aether: %s is carried twice; call Carry once", schema.NameOf(goType)))
		case at < 0:
			t, _ := compile[T](p, given, false)
			p.zoned.Carried = append(p.zoned.Carried, t)
		default:
			p.carryUnsent(p.types.Components[at].Type, given)
		}
	})
}

func (p *Plugin) carryUnsent(replicated *schema.Type, given []Option) {
	switch t, err := schema.CompileGaps(replicated, applied(given).Options); {
	case len(replicated.Gaps()) == 0:
		p.types.Refuse(fmt.Errorf("aether: all of %s is replicated, and so moves between zones already; remove its Carry", replicated.Name))
	case err != nil:
		p.types.Refuse(err)
	default:
		p.zoned.Unsent = append(p.zoned.Unsent, t)
	}
}
