package systems

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/aethernet-go/aether/ecs"
	"github.com/aethernet-go/aether/netid"
)

// Divergence is a predicted system that gave two results from the same state.
type Divergence struct {
	Tick   netid.Tick
	System string
	// Entity is zero for a resource.
	Entity Entity
	Field  string
}

// runTwice rehearses a system, rewinds, runs it in earnest, and reports where the two differ.
func (pr *predictor) runTwice(name string, system ecs.System) {
	tick := pr.App.Tick()
	cast := slices.DeleteFunc(slices.Clone(pr.predicted), func(m *mirror) bool { return !pr.live(m) })
	each := func(visit func(*mirror)) {
		for _, m := range cast {
			if pr.live(m) && !pr.World.IsLocked() {
				visit(m)
			}
		}
	}
	each(func(m *mirror) { pr.save(m, beforeSlot, false) })
	pr.saveShared(beforeSlot, tick)

	pr.rehearsing = true
	ecs.Rehearse(pr.App, system)
	pr.rehearsing = false
	each(func(m *mirror) {
		pr.save(m, rehearsedSlot, false)
		pr.restore(m, beforeSlot)
	})
	for _, t := range pr.shared.resources {
		t.save(rehearsedSlot, pr.resource(t.Component))
	}
	pr.restoreShared(beforeSlot, tick)

	system.Update(pr.World)
	ecs.Settle(pr.App)
	each(func(m *mirror) {
		pr.save(m, beforeSlot, false)
		pr.diverge(name, m.entity, m.prediction.tracks)
	})
	for _, t := range pr.shared.resources {
		t.save(beforeSlot, pr.resource(t.Component))
	}
	pr.diverge(name, Entity{}, pr.shared.resources)
}

func (pr *predictor) diverge(system string, e Entity, tracks []*track) {
	for _, t := range tracks {
		field := ""
		if t.present[beforeSlot] != t.present[rehearsedSlot] {
			field = t.Name
		} else if t.present[beforeSlot] {
			field = firstDifference(t.Component, t.at(beforeSlot), t.at(rehearsedSlot))
		}
		if field != "" {
			pr.reportOnce(system+" "+field, fmt.Errorf("aether: system %s gave two results for %s from the same state; it reads something that is not rolled back, so register that with Rollback", system, field))
			emit(pr.Events.Divergence, Divergence{pr.App.Tick(), system, e, field})
		}
	}
}

// firstDifference returns the path of the first field on which two values differ, or "".
func firstDifference(component *Component, a, b unsafe.Pointer) string {
	return differenceAt(component.Name, reflect.NewAt(component.GoType, a).Elem(), reflect.NewAt(component.GoType, b).Elem())
}

func differenceAt(path string, a, b reflect.Value) string {
	if a.Kind() == reflect.Struct && a.Type() != reflect.TypeFor[Entity]() {
		for i := range a.NumField() {
			if found := differenceAt(path+"."+a.Type().Field(i).Name, a.Field(i), b.Field(i)); found != "" {
				return found
			}
		}
		return ""
	}
	// By address, so that unexported fields are compared too. Equal bytes let NaN equal itself.
	x, y, size := a.Addr().UnsafePointer(), b.Addr().UnsafePointer(), a.Type().Size()
	if unsafe.String((*byte)(x), size) == unsafe.String((*byte)(y), size) ||
		reflect.DeepEqual(reflect.NewAt(a.Type(), x).Interface(), reflect.NewAt(a.Type(), y).Interface()) {
		return ""
	}
	return path
}
