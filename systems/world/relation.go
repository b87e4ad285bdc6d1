package world

import (
	"reflect"
	"slices"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/systems/registry"
)

// Target returns the living entity that a relation points to. It is zero if there is none, or the component is no relation.
func (w *World) Target(e Entity, c *registry.Component) Entity {
	if c.Relation && w.Get(e, c.ID) != nil {
		return w.Living(w.Relations().GetUnchecked(e, c.ID))
	}
	return Entity{}
}

// Living returns an entity, or the zero entity if it is dead.
func (w *World) Living(e Entity) Entity {
	if w.Alive(e) {
		return e
	}
	return Entity{}
}

// Relate points a component that an entity has at a target, if it is a relation. The entity's components may move.
func (w *World) Relate(e Entity, c *registry.Component, target Entity) {
	if target = w.Living(target); c.Relation && w.Relations().GetUnchecked(e, c.ID) != target {
		w.Relations().Set(e, c.ID, target)
	}
}

// relationOf returns the one relation that a living entity has, registered or not.
func (w *World) relationOf(e Entity) (arche.CompInfo, bool) {
	for _, id := range w.Ids(e) {
		if info, _ := arche.ComponentInfo(w.World, id); info.IsRelation {
			return info, true
		}
	}
	return arche.CompInfo{}, false
}

// MakeRoom takes away an entity's relation if it is about to be given another, since it can hold only one. putBack undoes that.
func (w *World) MakeRoom(e Entity, c *registry.Component) (putBack func()) {
	held, ok := w.relationOf(e)
	if !ok || !c.Relation {
		return func() {}
	}
	value, target := reflect.New(held.Type).Elem(), w.Relations().Get(e, held.ID)
	value.Set(reflect.NewAt(held.Type, w.Get(e, held.ID)).Elem())
	w.Toggle(e, held.ID, false)
	return func() {
		reflect.NewAt(held.Type, w.Ensure(e, held.ID)).Elem().Set(value)
		w.Relations().Set(e, held.ID, w.Living(target))
	}
}

// Children appends the entities whose relation points to a living one.
func (w *World) Children(all []Entity, e Entity, relation *registry.Component) []Entity {
	w.children.mask.Reset()
	w.children.mask.Set(relation.ID, true)
	w.children.RelationFilter = arche.NewRelationFilter(&w.children.mask, e)
	for query := w.Query(&w.children.RelationFilter); query.Next(); {
		all = append(all, query.Entity())
	}
	return all
}

// childFilter spares allocations.
type childFilter struct {
	arche.RelationFilter
	mask arche.Mask
}

// Tree returns an entity and all that a relation puts below it, each after its parent. It is empty for a dead one.
func (w *World) Tree(root Entity, relation *registry.Component) (tree []Entity) {
	if w.Alive(root) {
		tree = append(tree, root)
	}
	for i := 0; i < len(tree); i++ {
		found := len(tree)
		tree = w.Children(tree, tree[i], relation)
		// An entity has one parent, so only the root can come twice.
		if at := slices.Index(tree[found:], root); at >= 0 {
			tree = slices.Delete(tree, found+at, found+at+1)
		}
	}
	return tree
}
