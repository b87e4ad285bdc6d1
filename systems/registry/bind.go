package registry

import (
	"fmt"
	"reflect"

	arche "github.com/mlange-42/arche/ecs"
)

// maxTypes is how many component types an arche world holds. It panics at more, short of its masks' 256.
const maxTypes = min(arche.MaskTotalBits, 240)

// Bind gives the components, and those that are registered later, their IDs in a world.
func (r *Registry) Bind(w *arche.World) {
	r.world = w
	for _, c := range r.Components {
		r.bind(c)
	}
}

func (r *Registry) bind(c *Component) {
	if !c.Resource {
		c.ID = r.TypeID(c.GoType)
		return
	}
	known := arche.ResourceIDs(r.world)
	if r.fits(c.GoType, "resource", len(known), arche.MaskTotalBits, func(i int) reflect.Type {
		goType, _ := arche.ResourceType(r.world, known[i])
		return goType
	}) {
		c.ResID = arche.ResourceTypeID(r.world, c.GoType)
	}
}

// TypeID returns a component type's ID in the world. It refuses one for which there is no room.
func (r *Registry) TypeID(goType reflect.Type) (id arche.ID) {
	known := arche.ComponentIDs(r.world)
	if r.fits(goType, "component", len(known), maxTypes, func(i int) reflect.Type {
		info, _ := arche.ComponentInfo(r.world, known[i])
		return info.Type
	}) {
		id = arche.TypeID(r.world, goType)
	}
	return id
}

func (r *Registry) fits(goType reflect.Type, kind string, known, limit int, typeAt func(int) reflect.Type) bool {
	for i := range known {
		if known < limit || typeAt(i) == goType {
			return true
		}
	}
	if known >= limit {
		r.Refuse(fmt.Errorf("aether: there is no room for %s: an arche world holds %d %s types, the plugin's own among them; merge some", goType, limit, kind))
	}
	return known < limit
}
