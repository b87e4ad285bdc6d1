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

// Verdict says why a client does or does not see an entity.
type Verdict uint8

// The verdicts. From Far on, the client is not sent the entity.
const (
	Everywhere Verdict = iota // it has no position, or distance does not matter
	Near
	Owned
	AlwaysRelevant
	ShownByGame
	NamedInMessage
	WithGroup
	Far
	Dead
	OtherRoom
	OwnersOnly
	HiddenByGame
	GroupHidden
)

// Choose brings the set of entities that the client sees up to date with the committed store.
func (v *View) Choose(w *Worker) {
	s := v.store
	if s.Interest != nil {
		w.edges = s.Interest.edges()
	}
	if v.rescan {
		v.rescan = false
		for slot := range s.Slots() {
			if flags := s.summaries[slot].flags; flags&dead == 0 && (s.Interest == nil || flags&ruled != 0) {
				v.consider(w, slot)
			}
		}
		for id := range v.exceptions {
			v.pending = append(v.pending, id)
		}
		slices.Sort(v.pending)
	}
	for _, id := range v.pending {
		if s.holds(id) {
			v.consider(w, id.Index())
		}
	}
	v.pending = v.pending[:0]
	for _, slot := range s.touched {
		// The sweep finds the rest by distance.
		if flags := s.summaries[slot].flags; s.Interest == nil || flags&(ruled|dead) == ruled {
			v.consider(w, slot)
		}
	}
	if s.Interest != nil {
		v.sweep(w)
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

// sweep checks the distance of all that the client sees, then looks around for more.
func (v *View) sweep(w *Worker) {
	s := v.store
	marks, stamp := w.freshMarks()
	for handle := range v.pairs {
		p := &v.pairs[handle]
		if p.flags&(vacant|leaving) != 0 {
			continue
		}
		slot := p.slot
		summary := &s.summaries[slot]
		marks[slot] = stamp
		if summary.flags&(dead|ruled) == 0 && p.flags&(excepted|frozen|personal) == 0 {
			if bucket := w.edges.bucket(v.squaredDistance(&summary.position), p.pace); bucket < Dormant {
				p.pace = bucket
				continue
			}
		}
		v.decide(w, slot, uint32(handle), p)
	}
	reach := w.edges.in[Dormant-1]
	for _, from := range v.Viewpoints {
		w.cells = s.grid.around(w.cells[:0], from, s.Interest.Low)
		for _, c := range w.cells {
			for i := range c.occupants {
				// One rarely taken branch, where two would each be hard to guess.
				if o := &c.occupants[i]; within(o.position.squaredDistance(&from), reach)&differs(marks[o.slot], stamp) != 0 {
					marks[o.slot] = stamp
					v.consider(w, o.slot)
				}
			}
		}
	}
}

func within(squared, reach float64) (yes uint8) {
	if squared <= reach {
		yes = 1
	}
	return yes
}

func differs(a, b uint32) (yes uint8) {
	if a != b {
		yes = 1
	}
	return yes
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
func (v *View) consider(w *Worker, slot Slot) {
	slot = v.store.root(slot)
	handle, p := v.find(v.store.entities[slot].id)
	v.decide(w, slot, handle, p)
}

// decide binds, updates or unbinds one pair. A group's root decides for its members.
func (v *View) decide(w *Worker, slot Slot, handle uint32, p *pair) {
	s := v.store
	if s.root(slot) != slot {
		return
	}
	verdict, bucket := v.judge(&w.edges, slot, p)
	v.apply(slot, handle, p, verdict, bucket)
	for _, member := range s.members(slot) {
		handle, p := v.find(s.entities[member].id)
		v.apply(member, handle, p, v.judgeMember(member, verdict), bucket)
	}
}

// judge rules on an entity that stands alone or is a root.
func (v *View) judge(edges *edges, slot Slot, p *pair) (Verdict, uint8) {
	s := v.store
	verdict := v.rule(slot, &s.entities[slot].traits)
	if verdict > Far {
		return verdict, Dormant
	}
	bucket, critical := uint8(0), verdict == Owned || s.entities[slot].traits.Critical
	if summary := &s.summaries[slot]; summary.flags&placed != 0 {
		if bucket = Dormant; p != nil && p.flags&frozen == 0 {
			bucket = p.pace
		}
		bucket = edges.bucket(v.squaredDistance(&summary.position), bucket)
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
		}
	}
	switch {
	case bucket == Dormant && verdict == Near:
		return Far, Dormant
	case critical:
		return verdict, 0
	}
	return verdict, min(bucket, Dormant-1)
}

func (v *View) judgeMember(slot Slot, ofRoot Verdict) Verdict {
	switch own := v.rule(slot, &v.store.entities[slot].traits); {
	case own > Far, own == Owned:
		return own
	case ofRoot > Far:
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
	case v.store.summaries[slot].flags&dead != 0 && exception.pins == 0:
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
	e, flags := &s.entities[slot], p.flags&^(personal|excepted|frozen|owned)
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
		v.restart(p)
	}
	if strategy == Predict {
		bucket = 0
	}
	if (flags^p.flags)&(personal|owned) != 0 || strategy != p.strategy {
		v.restart(p)
	}
	p.flags, p.strategy, p.pace = flags, strategy, min(bucket, Dormant-1)
}

// Allowed reports whether the rules, leaving distance aside, let the client see an entity.
func (v *View) Allowed(id netid.ID) bool {
	s := v.store
	if !s.holds(id) {
		return false
	}
	own := v.rule(id.Index(), &s.entities[id.Index()].traits)
	if root := findRoot(s, id.Index()); root != id.Index() && own != Owned {
		return own < Far && v.rule(root, &s.entities[root].traits) < Far
	}
	return own < Far
}

// Sight is how one client stands to one entity.
type Sight struct {
	Verdict     Verdict
	Visible     bool
	Bucket      uint8
	Strategy    Strategy
	Distance    float64
	Accumulator float64
	Acked       netid.Tick
}

// Explain reports how the client stands to a living entity.
func (v *View) Explain(id netid.ID) Sight {
	s, slot := v.store, id.Index()
	var edges edges
	if s.Interest != nil {
		edges = s.Interest.edges()
	}
	root := s.root(slot)
	_, ofRoot := v.find(s.entities[root].id)
	sight := Sight{Distance: v.distance(root)}
	if sight.Verdict, sight.Bucket = v.judge(&edges, root, ofRoot); root != slot {
		sight.Verdict = v.judgeMember(slot, sight.Verdict)
	}
	if handle, p := v.find(id); p != nil {
		sight.Visible, sight.Strategy, sight.Acked = true, p.strategy, p.acked
		sight.Accumulator = float64(v.details[handle].accumulator)
		if p.flags&frozen == 0 {
			sight.Bucket = p.pace
		}
	}
	return sight
}

// distance is zero for an entity that is nowhere, and for a client that looks from nowhere.
func (v *View) distance(slot Slot) float64 {
	summary := &v.store.summaries[slot]
	if summary.flags&placed == 0 || len(v.Viewpoints) == 0 {
		return 0
	}
	return math.Sqrt(v.squaredDistance(&summary.position))
}

func (v Verdict) String() string {
	return [...]string{
		Everywhere:     "distance does not matter for it",
		Near:           "it is in range",
		Owned:          "the client owns it",
		AlwaysRelevant: "it is always relevant",
		ShownByGame:    "the game shows it to this client",
		NamedInMessage: "a message names it",
		WithGroup:      "it goes with a visible entity",
		Far:            "it is out of range",
		Dead:           "it was despawned",
		OtherRoom:      "it is in another room",
		OwnersOnly:     "only its owner may see it",
		HiddenByGame:   "the game hides it from this client",
		GroupHidden:    "it goes with a hidden entity",
	}[v]
}
