package ledger

import (
	"math"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/internal/idmap"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/link"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/stream"
	"github.com/aethernet-go/aether/replication/wire"
)

type flags uint32

const (
	vacant  flags = 1 << iota
	leaving       // the despawn is not yet acknowledged
	unknown       // the spawn is not yet acknowledged
	initial       // it belongs to the state that a joiner waits for
	private       // it reads the private row
	frozen
	waiting  // it was due and did not fit
	inFlight // a large snapshot of it is on its way
	revived  // it was shown again before its despawn was acknowledged
	owned
	grouped
	shelved
	retold      // no update with its present pace is acknowledged
	met         // some update is
	bulky       // its group fits no datagram
	resting     // its last update repeated the row of the send before
	interrupted // it has had no update since the connection was lost
	coarsened   // it has had an update that lacked some bits
	oversized   // its last update was too large to send
)

// entry is what the client has of one entity. Its index is the handle that names the entity on the wire.
type entry struct {
	// chained is the last update that was streamed, since when the client may have dropped its states before kept.
	acked, sent, chained, kept netid.Tick
	// earlier has a bit for acked and for each tick before it, and assumed the same for chained.
	earlier, assumed uint32
	flags            flags
	strategy         wire.Strategy
	pace             uint8 // updates come every 2^pace sends
	lag              uint8 // the pace that the budget allows
	wait             uint8 // the pace that ranking is expected to give it, which is only told
	told             uint8 // one more than the pace last sent
	coarse           uint8 // the coarseness of its last update
	unacked          uint8
	shift            store.Shift // its roster, or zero
}

// rate returns the pace at which it is sent.
func (e *entry) rate() uint8 { return max(e.pace, e.lag) }

// detail is the part of an entry that most ticks never read.
type detail struct {
	id netid.ID
	// epoch is the tick before which acknowledgements are of something else.
	epoch, shown netid.Tick
	// before is the newest tick that was acknowledged of an earlier epoch, even as a despawn.
	before             netid.Tick
	dueSince, frozenAt netid.Tick
	// anchor is an acknowledged tick from before the epoch whose blobs still serve, or zero.
	// None up to adrift does, since the client has had updates after it that the ledger cannot name.
	anchor, adrift netid.Tick
	group          store.Slot
	// hidden and granted are the conditional components that the game last refused and allowed.
	hidden, granted uint32
	delay           wire.Delay
	sparse          sparse
	// woke is the baseline and tick of the last update that ended a rest.
	woke       [2]netid.Tick
	projection *Projection
}

// Ledger is one client's account of a store. Ledgers of one store work in parallel.
type Ledger struct {
	// Coarse are the components that are coarse in the client's schema, if that is not the store's.
	Coarse store.Mask

	store  *store.Store
	link   *link.Link
	stream *stream.Sender

	entries []entry
	details []detail
	slots   []store.Slot
	// awake has the handles that Collect looks at. The others need nothing until the store says that they have changed.
	awake, grouped buffer.Bitmap
	shelf          shelf
	handles        idmap.Handles
	vacant         buffer.Free[uint32]
	// version counts changes to the set of visible entities.
	version          uint32
	visible, awaited int
	started          bool

	due     []Update
	members []member
	// collected is the last send at which the entries were looked through.
	collected uint32
	packets   packets
	chain     chain
	rosters   rosters
}

// New returns the ledger of a client that has nothing.
func New(from *store.Store, over *link.Link, through *stream.Sender) *Ledger {
	return &Ledger{store: from, link: over, stream: through}
}

// Reset forgets what the client has, for one that starts from an empty world.
func (l *Ledger) Reset() {
	*l = Ledger{Coarse: l.Coarse, store: l.store, link: l.link, stream: l.stream, entries: l.entries[:0], details: l.details[:0]}
	l.stream.Break()
	l.link.Abandon()
}

// Terms are how a client gets an entity.
type Terms struct {
	Strategy wire.Strategy
	Pace     uint8
	// Private reads the private row. Frozen keeps the entity as it is, with no more updates.
	Owned, Private, Frozen bool
	// Group is the root of the entities that are updated together with it, or zero.
	Group store.Slot
}

// None is the handle of an entity that the client is not sent.
const None = math.MaxUint32

// Find returns the handle of an entity that the client is being sent, or None.
func (l *Ledger) Find(id netid.ID) uint32 {
	if handle, ok := l.handles.Get(id); ok && l.entries[handle].flags&leaving == 0 {
		return handle
	}
	return None
}

// Handles returns one more than the highest handle in use.
func (l *Ledger) Handles() uint32 { return uint32(len(l.entries)) }

// Slot returns the entity that a handle names, or zero if it is vacant or leaving.
func (l *Ledger) Slot(handle uint32) store.Slot { return l.slots[handle] }

// Terms returns how the client gets an entity.
func (l *Ledger) Terms(handle uint32) Terms {
	e := &l.entries[handle]
	t := Terms{Strategy: e.strategy, Pace: e.pace, Owned: e.flags&owned != 0, Private: e.flags&private != 0, Frozen: e.flags&frozen != 0}
	if e.flags&grouped != 0 {
		t.Group = l.details[handle].group
	}
	return t
}

// Add starts to send an entity, whose terms must follow. One whose despawn is still on
// its way keeps its handle. It returns None if the client holds all that it may.
func (l *Ledger) Add(slot store.Slot) uint32 {
	id, tick, state := l.store.ID(slot), l.store.Tick(), unknown
	handle, ok := l.handles.Get(id)
	if ok {
		state |= revived
	} else {
		handle, ok = l.vacant.Take()
	}
	if !ok {
		handle = l.Handles()
		if handle == wire.MaxVisible {
			return None
		}
		if len(l.details) == cap(l.details) {
			// By a quarter, since a server has these for every client.
			room := len(l.details)*5/4 + 16
			l.entries, l.details = append(make([]entry, 0, room), l.entries...), append(make([]detail, 0, room), l.details...)
		}
		l.entries, l.details, l.slots = append(l.entries, entry{}), append(l.details, detail{}), append(l.slots, 0)
		l.awake, l.rosters.seated = buffer.Grow(l.awake, int(handle>>6)+1), buffer.Grow(l.rosters.seated, int(handle>>6)+1)
		l.grouped = buffer.Grow(l.grouped, len(l.awake))
	}
	if !l.started {
		state |= initial
		l.awaited++
	}
	l.handles.Put(id, handle)
	l.entries[handle] = entry{flags: state, chained: l.entries[handle].chained}
	l.details[handle], l.slots[handle] = detail{id: id, epoch: tick, shown: tick, before: l.details[handle].before}, slot
	l.version++
	l.visible++
	return handle
}

// SetTerms changes how the client gets an entity.
func (l *Ledger) SetTerms(handle uint32, t Terms) {
	e, d, old := &l.entries[handle], &l.details[handle], l.Terms(handle)
	if old == t && e.shift != 0 {
		return
	}
	l.unseat(handle)
	if old.Frozen && !t.Frozen || old.Owned != t.Owned || old.Private != t.Private {
		l.restart(handle)
	} else if old.Strategy != t.Strategy {
		l.renumber(handle)
	}
	if e.flags&shelved != 0 && (old.Owned != t.Owned || old.Strategy != t.Strategy) || old.Group != t.Group && (e.flags&shelved != 0 || l.shelf.groups[t.Group]) {
		l.unshelve(math.MaxInt)
	}
	e.flags = e.flags&^(owned|private|frozen|grouped|bulky.when(t.Group != old.Group)) | owned.when(t.Owned) | private.when(t.Private) | frozen.when(t.Frozen) | grouped.when(t.Group != 0)
	e.strategy, e.pace, d.group = t.Strategy, t.Pace, t.Group
	if l.sharpen(handle, e.rate()); t.Frozen {
		l.sharpen(handle, 0)
	}
	if l.awake.Set(handle); t.Group != 0 {
		l.grouped.Set(handle)
	} else {
		l.grouped.Clear(handle)
	}
}

func (f flags) when(set bool) flags {
	if set {
		return f
	}
	return 0
}

// SetPace changes an entity's pace alone.
func (l *Ledger) SetPace(handle uint32, pace uint8) { l.setRate(handle, pace, l.entries[handle].lag) }

func (l *Ledger) setRate(handle uint32, pace, lag uint8) {
	e := &l.entries[handle]
	if max(pace, lag) != e.rate() {
		l.unseat(handle)
		l.awake.Set(handle)
	}
	e.pace, e.lag = pace, lag
	l.sharpen(handle, e.rate())
}

// Remove stops sending an entity, and has the client despawn it.
func (l *Ledger) Remove(handle uint32) {
	e := &l.entries[handle]
	l.unseat(handle)
	l.stopAwaiting(e)
	l.version++
	l.visible--
	l.slots[handle] = 0
	if e.told == 0 && e.flags&revived == 0 {
		// The client has never heard of it.
		l.free(handle)
		return
	}
	*e, l.details[handle].epoch = entry{flags: leaving, chained: e.chained}, l.store.Tick()
	l.awake.Set(handle)
}

func (l *Ledger) stopAwaiting(e *entry) {
	if e.flags&initial != 0 {
		l.awaited--
		e.flags &^= initial
	}
}

func (l *Ledger) free(handle uint32) {
	l.handles.Remove(l.details[handle].id)
	l.entries[handle], l.details[handle] = entry{flags: vacant}, detail{}
	l.vacant.Put(handle)
	l.awake.Clear(handle)
}

// restart makes the next update stand alone, because earlier ones held something else.
func (l *Ledger) restart(handle uint32) {
	e := &l.entries[handle]
	l.unseat(handle)
	l.details[handle].before = max(l.details[handle].before, e.acked)
	l.details[handle].sparse.extend(e, e.acked+1) // the client keeps the states that it had
	e.acked, e.sent, e.earlier, e.coarse, l.details[handle].epoch = 0, 0, 0, 0, l.store.Tick()
	e.flags, l.details[handle].anchor = e.flags&^coarsened, 0
	l.awake.Set(handle)
}

// sharpen starts an entity afresh if the client's baselines lack bits that a pace calls for.
func (l *Ledger) sharpen(handle uint32, pace uint8) {
	if e := &l.entries[handle]; e.coarse > pace && e.flags&coarsened != 0 {
		l.renumber(handle)
	}
}

// Visible returns how many entities the client is being sent.
func (l *Ledger) Visible() int { return l.visible }

// Synced reports whether the client has all that it saw when it joined.
func (l *Ledger) Synced() bool { return l.started && l.awaited == 0 }

// Resync has Synced wait for what the client sees at the next send too.
func (l *Ledger) Resync() { l.started = false }

// Sees reports whether the client is being sent an entity.
func (l *Ledger) Sees(id netid.ID) bool { return l.Find(id) != None }

// Follows is Sees, but false for an entity that the client keeps frozen.
func (l *Ledger) Follows(id netid.ID) bool { return l.lacks(id, frozen) }

// Knows reports whether the client has acknowledged an entity that it sees.
func (l *Ledger) Knows(id netid.ID) bool { return l.lacks(id, unknown) }

func (l *Ledger) lacks(id netid.ID, flag flags) bool {
	handle := l.Find(id)
	return handle != None && l.entries[handle].flags&flag == 0
}

// Acked returns the newest tick of an entity that the client has acknowledged, or zero.
func (l *Ledger) Acked(handle uint32) netid.Tick {
	l.catchUp(handle)
	return l.entries[handle].acked
}

// Spawning reports whether the client has yet to acknowledge an entity.
func (l *Ledger) Spawning(handle uint32) bool { return l.entries[handle].flags&unknown != 0 }
