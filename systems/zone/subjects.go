package zone

import (
	"math/bits"
	"unsafe"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/systems/world"
)

// In ticks: a zone that has a player near a ghost asks for it every askEvery, and then gets it on every send for wantedFor.
// One that is new to a zone goes on every send for freshFor, so that the zone has time to ask.
const askEvery, wantedFor, freshFor = 2 * border.CalmFor, 5 * border.CalmFor, 2 * border.CalmFor

// subject is one of the zone's own entities, as other zones are shown it. Its key is its slot.
type subject struct {
	member      *member
	entity      world.Entity
	form        *form
	wantedUntil netid.Tick
	// An urgent one goes on every send unasked. A fast one would go too far between calm updates.
	urgent, fast, jumped bool
	digests              []uint64
	border.Subject
}

// prefetch starts to fetch a subject, if there is one, up to its first few lanes.
func (s *subject) prefetch() {
	if s != nil {
		buffer.Prefetch(unsafe.Pointer(s), unsafe.Sizeof(*s)-64)
	}
}

// subjects samples the entities that other zones have, when they have changed and their turn has come.
type subjects struct {
	*env
	bySlot []*subject
	pool   buffer.Pool[subject]
	// ended are still needed for their last effects.
	ended []*subject
	// A keen one has a turn on every send, and a forced one is sampled in the next whatever else.
	// A moving one needs an update even if the capture has not found it stirred.
	listed, keen, forced, moving buffer.Bitmap
	stirred                      *buffer.Bitmap
	due                          []*subject
	scratch                      border.Body
}

func (ss *subjects) grow(slots store.Slot) {
	ss.bySlot = buffer.Grow(ss.bySlot, int(slots))
	for _, set := range [...]*buffer.Bitmap{&ss.listed, &ss.keen, &ss.forced, &ss.moving, ss.stirred} {
		*set = buffer.Grow(*set, int(slots>>6)+1)
	}
}

// leash returns the furthest that a subject goes with no look. A longer step is a jump.
func (ss *subjects) leash() float64 { return ss.world.Types.Ranges.Low / 8 }

func (ss *subjects) of(m *member) *subject {
	if m.subject == nil {
		s := ss.pool.Get()
		s.member, s.entity = m, m.entity
		s.ID, s.Epoch, s.Key = m.id, m.epoch, ss.store.Slot(m.id)
		ss.grow(s.Key + 1)
		ss.tidy(s.Key)
		m.subject, ss.bySlot[s.Key] = s, s
	}
	return m.subject
}

// list takes what the survey has found of a subject.
func (ss *subjects) list(s *subject, fresh, urgent bool) {
	s.urgent = urgent
	ss.listed.Set(s.Key)
	if fresh || s.Layout == nil {
		s.wantedUntil = max(s.wantedUntil, ss.store.Tick()+freshFor)
		ss.forced.Set(s.Key)
	}
	if fresh || urgent {
		ss.wake(s.Key)
	}
}

func (ss *subjects) wake(slot store.Slot) {
	if !ss.keen.Has(slot) {
		ss.keen.Set(slot)
		ss.forced.Set(slot)
	}
}

// strayed takes a step that was made in some ticks.
func (ss *subjects) strayed(stray interest.Stray, ticks netid.Tick) {
	switch s, step := ss.bySlot[stray.Slot], float64(stray.Step); {
	case s == nil:
	case step == 0:
		ss.forced.Set(stray.Slot) // its rules may have changed
	default:
		s.jumped = s.jumped || !(step < ss.leash())
		s.fast = s.jumped || step*2*border.CalmFor > ss.leash()*float64(ticks)
	}
}

// want takes the keys that a zone has asked for.
func (ss *subjects) want(keys []uint32) {
	for _, slot := range keys {
		if int(slot) < len(ss.bySlot) && ss.bySlot[slot] != nil {
			ss.bySlot[slot].wantedUntil = ss.world.App.Tick() + wantedFor
			ss.wake(slot)
		}
	}
}

// tidy ends a slot's subject if it has met its fate.
func (ss *subjects) tidy(slot store.Slot) {
	if s := ss.bySlot[slot]; s != nil && s.Fate != border.Present {
		ss.border.End(&s.Subject)
		ss.bySlot[slot], ss.ended = nil, append(ss.ended, s)
		ss.listed.Clear(slot)
		ss.keen.Clear(slot)
	}
}

// recycle follows the effects of a send.
func (ss *subjects) recycle() {
	for _, s := range ss.ended {
		ss.pool.Put(s)
	}
	ss.ended = ss.ended[:0]
}

// send updates the subjects that are due. The calm ones take turns by words of the bitmaps.
func (ss *subjects) send(tick, before netid.Tick) {
	period := max(border.CalmFor/max(ss.store.Interval, 1), 1)
	turn, stirred := int(ss.store.Sends()%uint32(period)), *ss.stirred
	ss.due = ss.due[:0]
	for word, listed := range ss.listed {
		due := stirred[word] | ss.moving[word]
		if word == turn {
			turn += period
		} else {
			due &= ss.keen[word]
		}
		due = (due | ss.forced[word]) & listed
		for rest := due; rest != 0; rest &= rest - 1 {
			ss.due = append(ss.due, ss.bySlot[word<<6+bits.TrailingZeros64(rest)])
		}
		stirred[word], ss.moving[word], ss.forced[word] = stirred[word]&^due, ss.moving[word]&^due, 0
	}
	for i, s := range ss.due {
		if i+3*ahead < len(ss.due) {
			ss.due[i+3*ahead].prefetch()
			ss.world.Memory.Prefetch(ss.due[i+2*ahead].entity)
			ss.bodies.prefetch(ss.due[i+ahead].entity, ss.due[i+ahead].form)
		}
		ss.update(s, border.Step{Tick: tick, Before: before})
	}
}

func (ss *subjects) update(s *subject, step border.Step) {
	if step.Calm = !s.urgent && step.Tick >= s.wantedUntil; step.Calm {
		ss.keen.Clear(s.Key)
	}
	if s.Fate == border.Present && ss.world.Alive(s.entity) && ss.sample(s, step) {
		ss.moving.Set(s.Key)
	}
}

// sample reads a subject's entity, and reports whether it has changed.
func (ss *subjects) sample(s *subject, step border.Step) bool {
	b, old, now := ss.bodies, s.form, &ss.scratch
	if mask := ss.world.Mask(s.entity); old == nil || mask.And(&b.shown) != old.mask {
		s.form = b.formFor(mask, false)
	}
	f := s.form
	now.ID, now.Epoch, now.Layout, now.Lanes, now.Blobs = s.ID, s.Epoch, f.Layout, buffer.Resize(now.Lanes, f.Lanes), buffer.Resize(now.Blobs, f.Blobs)
	if f == old {
		copy(now.Lanes, s.Lanes)
		copy(now.Blobs, s.Blobs)
	} else {
		b.rest(now)
		clear(now.Blobs)
		s.digests = make([]uint64, f.Blobs)
	}
	b.pack(now, s.entity, f, s.digests)
	step.Jumped = s.jumped || old != nil &&
		(f.lane(now, f.teleported, 2) != old.lane(&s.Body, old.teleported, 2) || f.lane(now, f.relation, 1) != old.lane(&s.Body, old.relation, 1))
	s.jumped = false
	return ss.border.Update(&s.Subject, now, step)
}
