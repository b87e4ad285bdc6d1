package ecs

import (
	"cmp"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"

	arche "github.com/mlange-42/arche/ecs"
)

// Phase is a part of a frame.
type Phase uint8

// The phases, in order. FixedUpdate runs once per tick, so any number of times in a frame.
const (
	EarlyUpdate Phase = iota
	FixedUpdate
	Update
	LateUpdate
	phases
)

// String returns the phase's name.
func (p Phase) String() string {
	if p >= phases {
		return fmt.Sprintf("Phase(%d)", uint8(p))
	}
	return [...]string{"EarlyUpdate", "FixedUpdate", "Update", "LateUpdate"}[p]
}

// System has the shape of arche-model's systems.
type System interface {
	Initialize(*arche.World)
	Update(*arche.World)
	Finalize(*arche.World)
}

// SystemFunc is a System with nothing to set up.
type SystemFunc func(*arche.World)

// Initialize does nothing.
func (SystemFunc) Initialize(*arche.World) {}

// Update calls f.
func (f SystemFunc) Update(w *arche.World) { f(w) }

// Finalize does nothing.
func (SystemFunc) Finalize(*arche.World) {}

// SystemInfo names a system to a Hook.
type SystemInfo struct {
	Name      string
	Phase     Phase
	Replaying bool
}

// Hook is called around each system. Either function may be nil.
type Hook struct{ Before, After func(SystemInfo) }

// Order names a system or places it in its phase. Without any, systems run in the order added.
type Order struct{ apply func(*entry) }

// Named replaces the name that a system takes from its type or function.
func Named(name string) Order { return Order{func(e *entry) { e.name = name }} }

// Before runs a system before those of that name.
func Before(name string) Order { return Order{func(e *entry) { e.before = append(e.before, name) }} }

// After runs a system after those of that name.
func After(name string) Order { return Order{func(e *entry) { e.after = append(e.after, name) }} }

// Rank runs a system before those of higher rank, and during a pause too. A game's systems have rank zero.
func Rank(rank int) Order { return Order{func(e *entry) { e.rank = rank }} }

// Replayable lets Replay run a fixed system again, and has around run it outside replays.
func Replayable(around func(name string, system System)) Order {
	return Order{func(e *entry) { e.around = around }}
}

type entry struct {
	system        System
	name          string
	phase         Phase
	rank          int
	before, after []string
	around        func(string, System)
}

func nameOf(system System) string {
	name := strings.TrimPrefix(reflect.TypeOf(system).String(), "*")
	if f, ok := system.(SystemFunc); ok {
		name = strings.TrimSuffix(runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name(), "-fm")
		name = name[strings.LastIndex(name, "/")+1:]
	}
	_, short, _ := strings.Cut(name, ".")
	return cmp.Or(short, name)
}

// arrange orders a phase by rank and then as added, and moves a system earlier only where a constraint needs it.
func arrange(entries []*entry) ([]*entry, error) {
	entries = slices.Clone(entries)
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(a.rank, b.rank) })
	for _, e := range entries {
		for _, name := range slices.Concat(e.before, e.after) {
			if !slices.ContainsFunc(entries, func(o *entry) bool { return o.name == name }) {
				return nil, fmt.Errorf("aether: system %s is ordered against %q, which is not in %s; check the name, or give it with Named", e.name, name, e.phase)
			}
		}
	}
	var sorted []*entry
	var place func(e *entry, path []*entry) error
	place = func(e *entry, path []*entry) error {
		if slices.Contains(path, e) {
			return fmt.Errorf("aether: systems %s and %s must each run before the other; remove a Before or an After", e.name, path[len(path)-1].name)
		}
		if slices.Contains(sorted, e) {
			return nil
		}
		for _, o := range entries {
			if o != e && (slices.Contains(e.after, o.name) || slices.Contains(o.before, e.name)) {
				if err := place(o, append(path, e)); err != nil {
					return err
				}
			}
		}
		sorted = append(sorted, e)
		return nil
	}
	for _, e := range entries {
		if err := place(e, nil); err != nil {
			return nil, err
		}
	}
	return sorted, nil
}
