package interest

import (
	"cmp"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/ledger"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// consider decides for an entity, with its whole group.
func (v *View) consider(slot store.Slot) {
	slot = v.scene.root(slot)
	v.decide(slot, v.handle(slot))
}

func (v *View) handle(slot store.Slot) uint32 { return v.ledger.Find(v.store.ID(slot)) }

// decide shows, updates or hides an entity. A group's root decides for its members.
func (v *View) decide(slot store.Slot, handle uint32) {
	if root := v.scene.group(slot); root != 0 && (root != slot || !v.scratch.decided.Add(slot)) {
		return
	}
	verdict, bucket := v.judge(slot, handle)
	v.apply(slot, handle, verdict, bucket)
	// shut says, by rank, that the rules hide a member or one above it.
	shut := append(v.scratch.shut[:0], false)
	for _, m := range v.scene.members(slot) {
		own := v.rule(m.slot)
		shut = append(shut, shut[m.above] || own > Far)
		v.apply(m.slot, v.handle(m.slot), own.inGroup(verdict, shut[m.above]), bucket)
	}
	v.scratch.shut = shut
}

// judge rules on an entity that stands alone or is a root.
func (v *View) judge(slot store.Slot, handle uint32) (verdict Verdict, bucket uint8) {
	s := v.scene
	verdict = v.rule(slot)
	if verdict > Far {
		return verdict, Dormant
	}
	critical := verdict == Owned || s.traits[slot].Critical
	if p := &s.places[slot]; p.flags&placed != 0 {
		bucket = Dormant
		if handle != ledger.None && !v.ledger.Terms(handle).Frozen {
			bucket = v.ledger.Terms(handle).Pace
		}
		bucket = s.motion.edges.bucket(v.groupDistance(slot), bucket)
	} else if verdict == Near || verdict == Held {
		verdict = Everywhere
	}
	for _, m := range s.members(slot) {
		if own := v.rule(m.slot); own < Far {
			critical = critical || own == Owned || s.traits[m.slot].Critical
			if own == Held && verdict == Near {
				verdict = Held
			} else if own != Near && own != Held && (verdict == Near || verdict == Held) {
				verdict = WithGroup
			}
		}
	}
	if verdict == Held && bucket < Dormant {
		verdict = Near
	}
	switch {
	case s.traits[slot].Anchor != 0 && !verdict.overridesGroup() && v.screened(slot, s.findRoot(slot)):
		return GroupHidden, Dormant
	case bucket == Dormant && verdict == Near:
		return Far, Dormant
	case critical:
		return verdict, 0
	}
	return verdict, min(bucket, Dormant-1)
}

// screened reports whether the rules hide an entity on the way from one to its root. A root has such a way only in a cycle.
func (v *View) screened(slot, root store.Slot) bool {
	for at := v.scene.anchorOf(slot); at != 0 && at != root; at = v.scene.anchorOf(at) {
		if v.rule(at) > Far {
			return true
		}
	}
	return false
}

// inGroup turns a member's own verdict into the one that stands.
func (v Verdict) inGroup(ofRoot Verdict, screened bool) Verdict {
	switch {
	case v.overridesGroup():
		return v
	case ofRoot > Far || screened:
		return GroupHidden
	case ofRoot == Far || ofRoot == Held:
		return ofRoot
	}
	return WithGroup
}

// rule applies all but distance, and returns Near if only that is left to decide.
func (v *View) rule(slot store.Slot) Verdict {
	traits, exception := &v.scene.traits[slot], v.exceptions[v.store.ID(slot)]
	switch {
	case v.store.Dead(slot) && (exception.pins == 0 || v.store.Current(slot, false).Shape == nil):
		return Dead
	case exception.visibility == Hidden:
		return HiddenByGame
	case traits.Owner == v.client:
		return Owned
	case exception.visibility == Shown:
		return ShownByGame
	case traits.OwnerOnly:
		return OwnersOnly
	case !v.InRoom(traits.Room):
		return OtherRoom
	case traits.Anchor != 0 && v.inheritance(slot, exception) >= veiled:
		return GroupHidden
	case traits.Always && v.lacksResource(slot):
		return UnknownResource
	case traits.Always:
		return AlwaysRelevant
	case v.instance != 0 && v.leftBehind(slot):
		return OpenWorld
	case exception.named:
		return NamedInMessage
	case exception.pins > 0:
		return Held
	}
	return Near
}

func (v *View) lacksResource(slot store.Slot) bool {
	shape := v.store.Current(slot, false).Shape
	return shape != nil && shape.Resource() != nil && shape.Mask.Meets(&v.Unknown)
}

// lacksParent reports whether an entity's place is relative to one that the client does not have.
func (v *View) lacksParent(slot store.Slot) bool {
	parent := v.scene.anchorOf(slot)
	return v.scene.Attached && parent != 0 && v.handle(parent) == ledger.None
}

// apply tells the ledger of a verdict.
func (v *View) apply(slot store.Slot, handle uint32, verdict Verdict, bucket uint8) {
	ranged, seen := v.scene.ranges != nil, handle != ledger.None
	frozen := verdict == Held || verdict == Far && seen && v.scene.ranges.KeepDormant && !v.lacksParent(slot)
	switch {
	case verdict < Far && !seen && v.store.Current(slot, false).Shape != nil:
		handle = v.ledger.Add(slot)
		v.rescan = v.rescan || handle == ledger.None
	case verdict >= Far && seen && !frozen:
		v.ledger.Remove(handle)
		handle = ledger.None
		if ranged {
			v.watches.add(slot, handle)
		}
	}
	if handle == ledger.None {
		return
	}
	v.ledger.SetTerms(handle, v.terms(slot, bucket, frozen))
	if ranged {
		v.watches.alert(slot, handle, !seen)
	}
}

func (v *View) terms(slot store.Slot, bucket uint8, frozen bool) ledger.Terms {
	traits, hasPrivate := &v.scene.traits[slot], v.store.HasPrivate(slot)
	t := ledger.Terms{Strategy: traits.ForOthers, Owned: traits.Owner == v.client, Frozen: frozen, Group: v.scene.group(slot)}
	if t.Owned {
		t.Strategy = traits.ForOwner
		if t.Strategy == wire.Automatic && v.scene.predicts {
			t.Strategy = wire.Predict
		}
	}
	t.Strategy = cmp.Or(v.exceptions[v.store.ID(slot)].strategy, t.Strategy)
	if t.Strategy == wire.Automatic || t.Strategy == wire.Predict && (!hasPrivate || frozen || v.store.Current(slot, true).Shape.Mask.Meets(&v.Unpredictable)) {
		t.Strategy = wire.Interpolate
	}
	if t.Owned || t.Strategy == wire.Predict {
		t.Private = hasPrivate
	} else {
		t.Pace = min(bucket, Dormant-1)
	}
	return t
}

// Allowed reports whether the rules, leaving distance aside, let the client see an entity.
func (v *View) Allowed(id netid.ID) bool {
	if !v.store.Holds(id) {
		return false
	}
	slot := v.store.Slot(id)
	if own := v.rule(slot); own.overridesGroup() || v.scene.anchorOf(slot) == 0 {
		return own < Far
	}
	root := v.scene.findRoot(slot)
	ofRoot := v.rule(root)
	return ofRoot < Far && !v.screened(slot, root) && (ofRoot.overridesGroup() || !v.screened(root, root))
}

// Explain returns why the client does or does not see a living entity, and its bucket.
func (v *View) Explain(slot store.Slot) (Verdict, uint8) {
	root := v.scene.root(slot)
	verdict, bucket := v.judge(root, v.handle(root))
	if root != slot {
		// Anchors may have changed since the groups were made.
		verdict = v.rule(slot).inGroup(verdict, v.screened(slot, v.scene.findRoot(slot)))
	}
	if handle := v.handle(slot); handle != ledger.None && !v.ledger.Terms(handle).Frozen {
		bucket = v.ledger.Terms(handle).Pace
	}
	return verdict, bucket
}
