package replication

import (
	"math"
	"slices"

	"github.com/aethernet-go/aether/netid"
)

// Interest holds the outer distance of each bucket. Past Low an entity is dormant.
type Interest struct {
	Critical, High, Medium, Low float64
	// Hysteresis is the fraction by which an entity must pass an edge outwards to change bucket.
	Hysteresis float64
	// KeepDormant leaves dormant entities frozen on the client instead of removing them.
	KeepDormant bool
}

// Dormant is the bucket past Low. The buckets before it are paces.
const Dormant = 4

// edges holds the squared distances that an entity must cross inwards and outwards.
type edges struct{ in, out [Dormant]float64 }

func (i *Interest) edges() (e edges) {
	for bucket, distance := range [...]float64{i.Critical, i.High, i.Medium, i.Low} {
		outer := distance * (1 + i.Hysteresis)
		e.in[bucket], e.out[bucket] = distance*distance, outer*outer
	}
	return e
}

func (e *edges) bucket(squared float64, was uint8) uint8 {
	for was > 0 && squared <= e.in[was-1] {
		was--
	}
	for was < Dormant && !(squared <= e.out[was]) {
		was++
	}
	return was
}

// Choose brings the set of entities that the client sees up to date with the committed store.
func (v *View) Choose(w *Worker) {
	s := v.store
	// First, since going through the pairs in order brings them into the cache for the rest.
	v.applyAcks()
	if v.rescan {
		v.rescan = false
		for slot := range s.Slots() {
			if flags := s.summaries[slot].flags; flags&dead == 0 && (s.Interest == nil || flags&ruled != 0) {
				v.consider(slot)
			}
		}
		for id := range v.exceptions {
			v.pending = append(v.pending, id)
		}
		slices.Sort(v.pending)
	}
	for _, id := range v.pending {
		if s.holds(id) {
			v.consider(id.Index())
		}
	}
	v.pending = v.pending[:0]
	for _, slot := range s.motion.unplaced {
		v.consider(slot)
	}
	if s.Interest != nil {
		v.lookAround(w)
	}
	v.Tidy()
	v.started = true
}

// Tidy forgets the rules for entities that died in this tick. A view that does not Choose needs only this.
func (v *View) Tidy() {
	if len(v.exceptions) == 0 {
		return
	}
	for _, slot := range v.store.graves {
		if id := v.store.entities[slot].id; v.exceptions[id].pins == 0 {
			delete(v.exceptions, id)
		}
	}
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

// consider decides for an entity, with its whole group.
func (v *View) consider(slot Slot) {
	slot = v.store.root(slot)
	handle, p := v.find(v.store.entities[slot].id)
	v.decide(slot, handle, p)
}

// decide binds, updates or unbinds one pair. A group's root decides for its members.
func (v *View) decide(slot Slot, handle uint32, p *pair) {
	s := v.store
	if s.root(slot) != slot {
		return
	}
	verdict, bucket, gaps := v.judge(slot, p)
	v.apply(slot, handle, p, verdict, bucket)
	for _, member := range s.members(slot) {
		handle, p := v.find(s.entities[member].id)
		v.apply(member, handle, p, v.judgeMember(member, verdict, gaps && v.screened(member, slot)), bucket)
	}
}

// judge rules on an entity that stands alone or is a root. gaps says that the rules hide some of its members.
func (v *View) judge(slot Slot, p *pair) (verdict Verdict, bucket uint8, gaps bool) {
	s := v.store
	if verdict = v.rule(slot, &s.entities[slot].traits); verdict > Far {
		return verdict, Dormant, false
	}
	bucket, critical := uint8(0), verdict == Owned || s.entities[slot].traits.Critical
	if summary := &s.summaries[slot]; summary.flags&placed != 0 {
		if bucket = Dormant; p != nil && p.flags&frozen == 0 {
			bucket = p.pace
		}
		bucket = s.motion.edges.bucket(v.squaredDistance(&summary.position), bucket)
	} else if verdict == Near {
		verdict = Everywhere
	}
	for _, member := range s.members(slot) {
		traits := &s.entities[member].traits
		if own := v.rule(member, traits); own < Far {
			critical = critical || own == Owned || traits.Critical
			if own != Near && verdict == Near {
				verdict = WithGroup
			}
		} else {
			gaps = true
		}
	}
	switch {
	case gaps && !verdict.overridesGroup() && v.screened(slot, findRoot(s, slot)):
		return GroupHidden, Dormant, gaps
	case bucket == Dormant && verdict == Near:
		return Far, Dormant, gaps
	case critical:
		return verdict, 0, gaps
	}
	return verdict, min(bucket, Dormant-1), gaps
}

// overridesGroup reports whether an entity's own verdict stands, whatever is decided for what it goes with.
func (v Verdict) overridesGroup() bool { return v > Far || v == Owned || v == ShownByGame }

// screened reports whether the rules hide an entity on the way from one to its root. A root has such a way only in a cycle.
func (v *View) screened(slot, root Slot) bool {
	s := v.store
	for at := s.anchorOf(slot); at != 0 && at != root; at = s.anchorOf(at) {
		if v.rule(at, &s.entities[at].traits) > Far {
			return true
		}
	}
	return false
}

func (v *View) judgeMember(slot Slot, ofRoot Verdict, screened bool) Verdict {
	switch own := v.rule(slot, &v.store.entities[slot].traits); {
	case own.overridesGroup():
		return own
	case ofRoot > Far || screened:
		return GroupHidden
	case ofRoot == Far:
		return Far
	}
	return WithGroup
}

// rule applies all but distance, and returns Near if only that is left to decide.
func (v *View) rule(slot Slot, traits *Traits) Verdict {
	var exception exception
	if len(v.exceptions) > 0 {
		exception = v.exceptions[v.store.entities[slot].id]
	}
	switch mine := traits.Owner == v.Client; {
	case v.store.summaries[slot].flags&dead != 0 && (exception.pins == 0 || v.store.entities[slot].public.shape == nil):
		return Dead
	case exception.visibility == Hidden:
		return HiddenByGame
	case mine:
		return Owned
	case exception.visibility == Shown:
		return ShownByGame
	case traits.OwnerOnly:
		return OwnersOnly
	case !v.InRoom(traits.Room):
		return OtherRoom
	case traits.Always:
		return AlwaysRelevant
	case exception.pins > 0:
		return NamedInMessage
	}
	return Near
}

func (v *View) apply(slot Slot, handle uint32, p *pair, verdict Verdict, bucket uint8) {
	s := v.store
	keep := verdict == Far && p != nil && s.Interest.KeepDormant
	if verdict >= Far && !keep {
		if p != nil {
			v.unbind(handle)
		}
		return
	}
	if p == nil {
		if handle, p = v.bind(slot); p == nil {
			return
		}
	}
	e, flags := &s.entities[slot], p.flags&^(personal|excepted|frozen|owned|inGroup|resting)
	strategy := e.traits.ForOthers
	if e.traits.Owner == v.Client {
		flags, strategy, bucket = flags|owned, e.traits.ForOwner, 0
		if strategy == Automatic && s.Predicts {
			strategy = Predict
		}
	}
	if exception, ok := v.exceptions[e.id]; ok {
		if flags |= excepted; exception.strategy != Automatic {
			strategy = exception.strategy
		}
	}
	if strategy == Automatic || strategy == Predict && (e.private == nil || keep) {
		strategy = Interpolate
	}
	if e.private != nil && (flags&owned != 0 || strategy == Predict) {
		flags |= personal
	}
	if keep {
		if flags |= frozen; p.flags&frozen == 0 {
			v.details[handle].frozenAt = s.tick
		}
	} else if p.flags&frozen != 0 {
		v.restart(handle)
	}
	if strategy == Predict {
		bucket = 0
	}
	if (flags^p.flags)&(personal|owned) != 0 || strategy != p.strategy {
		v.restart(handle)
	}
	if s.summaries[slot].flags&grouped != 0 {
		flags |= inGroup
	}
	if s.Interest != nil && flags&alert == 0 {
		flags |= alert
		v.lookout.add(slot, handle)
	}
	p.flags, p.strategy, p.pace = flags, strategy, min(bucket, Dormant-1)
}

// Allowed reports whether the rules, leaving distance aside, let the client see an entity.
func (v *View) Allowed(id netid.ID) bool {
	s := v.store
	if !s.holds(id) {
		return false
	}
	slot := id.Index()
	if own := v.rule(slot, &s.entities[slot].traits); own.overridesGroup() || s.anchorOf(slot) == 0 {
		return own < Far
	}
	root := findRoot(s, slot)
	ofRoot := v.rule(root, &s.entities[root].traits)
	return ofRoot < Far && !v.screened(slot, root) && (ofRoot.overridesGroup() || !v.screened(root, root))
}

// distance is zero for an entity that is nowhere, and for a client that looks from nowhere.
func (v *View) distance(slot Slot) float64 {
	summary := &v.store.summaries[slot]
	if summary.flags&placed == 0 || len(v.Viewpoints) == 0 {
		return 0
	}
	return math.Sqrt(v.squaredDistance(&summary.position))
}
