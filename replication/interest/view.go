package interest

import (
	"maps"
	"math"
	"slices"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/ledger"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// Visibility overrides the rules for one client and entity.
type Visibility uint8

// The overrides.
const (
	ByRules Visibility = iota
	Shown
	Hidden
)

type exception struct {
	visibility Visibility
	strategy   wire.Strategy
	pins       int
	// named says that it was pinned since the last update.
	named bool
	// inherited holds for as long as its anchor is from.
	inherited standing
	from      netid.ID
}

// View keeps one client's ledger to the entities that it should see. Views of one scene work in parallel.
type View struct {
	// Viewpoints are where the client looks from.
	Viewpoints []Point
	// Unknown are the components that the client's schema lacks, and Unpredictable those that it does not have in full.
	Unknown, Unpredictable store.Mask

	client  netid.ClientID
	lookout lookout
	store   *store.Store
	scene   *Scene
	ledger  *ledger.Ledger

	rooms      map[uint32]bool
	exceptions map[netid.ID]exception
	pending    []netid.ID // to consider at the next update
	crossed    []uint32   // the rooms that it has entered or left since the last
	instance   uint32
	// moved says that the instance has changed since the last update.
	moved, rescan bool
	scratch       *Scratch
	watches       watches
}

// NewView returns a view that sees nothing until its first Update.
func NewView(client netid.ClientID, scene *Scene, into *ledger.Ledger) *View {
	return &View{client: client, store: scene.store, scene: scene, ledger: into, rescan: true,
		rooms: map[uint32]bool{}, exceptions: map[netid.ID]exception{}}
}

// Reset starts afresh, with a ledger that has done the same. The client's rooms and exceptions stay.
func (v *View) Reset() { v.rescan, v.watches, v.Viewpoints = true, watches{}, v.Viewpoints[:0] }

// Update brings the set of entities that the client sees up to date with the committed scene.
func (v *View) Update(scratch *Scratch) {
	s := v.scene
	v.scratch = scratch
	scratch.decided.Reset(len(s.places))
	v.inherit()
	if v.moved {
		v.arrive()
	}
	if v.rescan {
		v.rescan = false
		for slot := range v.store.Slots() {
			if !v.store.Dead(slot) && (s.ranges == nil || s.places[slot].flags&ruled != 0) {
				v.consider(slot)
			}
		}
		v.pending = slices.AppendSeq(v.pending, maps.Keys(v.exceptions))
		slices.Sort(v.pending)
	}
	for _, room := range v.crossed {
		for _, slot := range s.rooms.occupants[room] {
			v.consider(slot)
		}
	}
	if len(v.crossed) > 0 {
		for _, slot := range slices.Sorted(maps.Keys(s.veils)) {
			v.consider(slot)
		}
	}
	for _, id := range v.pending {
		if v.store.Holds(id) {
			v.consider(v.store.Slot(id))
		}
	}
	for _, slot := range s.motion.anywhere {
		v.consider(slot)
	}
	if s.ranges != nil {
		v.lookAround(scratch)
	}
	v.forget()
}

// Tidy is all that a view needs on a tick in which it is not updated.
func (v *View) Tidy() {
	v.inherit()
	v.forget()
}

// forget drops what was to be considered, and the rules for entities that died in this tick.
func (v *View) forget() {
	for _, id := range v.pending {
		if e := v.exceptions[id]; e.named {
			e.named = false
			v.exceptions[id] = e
		}
	}
	v.pending, v.crossed = v.pending[:0], v.crossed[:0]
	if len(v.exceptions) == 0 {
		return
	}
	for _, slot := range v.store.Graves() {
		if id := v.store.ID(slot); v.exceptions[id].pins == 0 {
			delete(v.exceptions, id)
		}
	}
}

// SetRoom puts the client in a room or takes it out.
func (v *View) SetRoom(room uint32, in bool) {
	if v.rooms[room] == in {
		return
	}
	v.rooms[room], v.crossed = true, append(v.crossed, room)
	if !in {
		delete(v.rooms, room)
	}
	v.Refresh(room)
}

// InRoom reports whether the client is in a room. Everyone is in room zero.
func (v *View) InRoom(room uint32) bool { return room == 0 || v.rooms[room] }

// SetVisibility overrides the rules for one entity.
func (v *View) SetVisibility(id netid.ID, visibility Visibility) {
	v.except(id, func(e *exception) { e.visibility = visibility })
	if visibility == Shown {
		v.lookout.travel = math.Inf(1)
	}
}

// SetStrategy overrides how the client shows one entity.
func (v *View) SetStrategy(id netid.ID, strategy wire.Strategy) {
	v.except(id, func(e *exception) { e.strategy = strategy })
}

// Pin keeps an entity on the client, however far away and even once dead, until as many calls of Unpin.
// One that is out of range is sent once and then frozen, so a client gains nothing by withholding its answer.
func (v *View) Pin(id netid.ID) {
	v.except(id, func(e *exception) { e.pins, e.named = e.pins+1, true })
}

// Unpin undoes a Pin.
func (v *View) Unpin(id netid.ID) {
	v.except(id, func(e *exception) { e.pins, e.named = e.pins-1, e.named && e.pins > 1 })
}

func (v *View) except(id netid.ID, change func(*exception)) {
	old := v.exceptions[id]
	e := old
	change(&e)
	if id == 0 || e == old {
		return
	}
	v.store.Pin(v.store.Slot(id), e.pins-old.pins)
	v.exceptions[id] = e
	if e == (exception{}) || e.pins == 0 && !v.store.Alive(id) {
		delete(v.exceptions, id)
	}
	v.pending = append(v.pending, id)
}

func (v *View) squaredDistance(p *Point) float64 {
	nearest := math.Inf(1)
	for i := range v.Viewpoints {
		if d := p.squaredDistance(&v.Viewpoints[i]); d < nearest {
			nearest = d
		}
	}
	return nearest
}

// Weight returns an entity's base priority, or zero, and its group's distance from the nearest viewpoint.
// That is zero for an entity that is nowhere, and for a client that looks from nowhere.
func (v *View) Weight(slot store.Slot) (priority float32, distance float64) {
	s := v.scene
	if s.places[slot].flags&ruled != 0 {
		priority = s.traits[slot].Priority
	}
	if p := &s.places[s.root(slot)]; p.flags&placed != 0 && len(v.Viewpoints) > 0 {
		distance = math.Sqrt(v.squaredDistance(&p.position))
	}
	return priority, distance
}
