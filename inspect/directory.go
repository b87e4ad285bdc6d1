package inspect

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/components"
)

// maxName bounds the characters shown of an entity's name.
const maxName = 64

type entitySummary struct {
	ID, Name, Components string
	Owner                aether.ClientID `json:",string"`
}

// directory lists the replicated entities in the order that it first saw them, so that a new one moves no row.
type directory struct {
	net  *aether.Plugin
	name func(ecs.Entity) string
	rows []row
	// listed holds the network ID of each row, by the index of its entity.
	listed []aether.NetworkID
	kinds  map[ecs.Mask]*kind
}

type row struct {
	entity ecs.Entity
	id     aether.NetworkID
}

// kind is what entities with the same components have in common.
type kind struct {
	components, lowerCase string
	// name and owner read an entity of this kind. They are nil if it has none.
	name  func(ecs.Entity) string
	owner func(ecs.Entity) aether.ClientID
}

func (d *directory) refresh() {
	world := d.net.App().World()
	d.rows = slices.DeleteFunc(d.rows, func(r row) bool {
		gone := d.net.Entity(r.id) != r.entity || !alive(d.net, r.entity)
		if gone {
			d.listed[r.entity.ID()] = 0
		}
		return gone
	})
	known := len(d.rows)
	for query := world.Query(ecs.All(ecs.ComponentID[components.NetworkEntity](world))); query.Next(); {
		e := query.Entity()
		d.listed = append(d.listed, make([]aether.NetworkID, max(int(e.ID())+1-len(d.listed), 0))...)
		if d.listed[e.ID()] != 0 {
			continue
		}
		if id := d.net.ID(e); id != 0 {
			d.rows, d.listed[e.ID()] = append(d.rows, row{e, id}), id
		}
	}
	slices.SortFunc(d.rows[known:], func(a, b row) int { return cmp.Compare(a.id, b.id) })
}

// page returns the entities that match a filter, from the first that was asked for.
func (d *directory) page(filter string, first int) list[entitySummary] {
	rows := d.rows
	if filter != "" {
		filter = strings.ToLower(filter)
		rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !d.matches(r, filter) })
	}
	page := pageOf[entitySummary](first, len(rows))
	for _, r := range rows[page.First:min(len(rows), page.First+pageSize)] {
		page.Items = append(page.Items, d.summarize(r.entity))
	}
	return page
}

// matches looks for a lower-case filter in an entity's name and components, at the start of its ID, and as its owner.
func (d *directory) matches(r row, filter string) bool {
	k := d.kindOf(r.entity)
	if strings.Contains(k.lowerCase, filter) || strings.Contains(strings.ToLower(d.nameOf(r.entity, k)), filter) {
		return true
	}
	if filter[0] >= '0' && filter[0] <= '9' && strings.HasPrefix(r.id.String(), filter) {
		return true
	}
	return k.owner != nil && strings.TrimPrefix(filter, "player ") == strconv.FormatUint(uint64(k.owner(r.entity)), 10)
}

func (d *directory) summarize(e ecs.Entity) entitySummary {
	k := d.kindOf(e)
	summary := entitySummary{ID: d.net.ID(e).String(), Name: d.nameOf(e, k), Components: k.components}
	if name := []rune(summary.Name); len(name) > maxName {
		summary.Name = string(name[:maxName]) + "…"
	}
	if k.owner != nil {
		summary.Owner = k.owner(e)
	}
	return summary
}

func (d *directory) nameOf(e ecs.Entity, k *kind) string {
	switch {
	case d.name != nil:
		return d.name(e)
	case k.name != nil:
		return k.name(e)
	}
	return ""
}

func (d *directory) kindOf(e ecs.Entity) *kind {
	world := d.net.App().World()
	if k := d.kinds[world.Mask(e)]; k != nil {
		return k
	}
	k := new(kind)
	var names []string
	for _, id := range world.Ids(e) {
		info, _ := ecs.ComponentInfo(world, id)
		switch info.Type {
		case reflect.TypeFor[components.NetworkEntity]():
		case reflect.TypeFor[components.NetworkOwner]():
			k.owner = func(e ecs.Entity) aether.ClientID { return (*components.NetworkOwner)(world.Get(e, id)).Client }
		default:
			names = append(names, info.Type.Name())
		}
		if field := nameField(info.Type); field >= 0 && k.name == nil {
			k.name = func(e ecs.Entity) string {
				return reflect.NewAt(info.Type, world.Get(e, id)).Elem().Field(field).String()
			}
		}
	}
	k.components = strings.Join(names, ", ")
	k.lowerCase = strings.ToLower(k.components)
	if d.kinds == nil {
		d.kinds = map[ecs.Mask]*kind{}
	}
	d.kinds[world.Mask(e)] = k
	return k
}

// nameField returns the index of a component's own string field called Name, or -1.
func nameField(component reflect.Type) int {
	if component.Kind() != reflect.Struct {
		return -1
	}
	if field, ok := component.FieldByName("Name"); ok && len(field.Index) == 1 && field.Type.Kind() == reflect.String {
		return field.Index[0]
	}
	return -1
}
