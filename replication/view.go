package replication

import (
	"time"

	"github.com/aethernet-go/aether/netid"
)

// MaxVisible bounds the entities that one client holds.
const MaxVisible = 1 << 20

type pairFlags uint16

const (
	vacant   pairFlags = 1 << iota
	leaving            // the despawn is not yet acknowledged
	unknown            // the spawn is not yet acknowledged
	initial            // it belongs to the state that a joiner waits for
	personal           // it reads the private record
	excepted           // this client has a rule or a pin for it
	frozen
	waiting  // it was due and did not fit
	inFlight // a large snapshot of it is on its way
	revived  // it was shown again before its despawn was acknowledged
	owned
	inGroup
	alert   // its distance is checked at the next send
	resting // it was up to date at the last send
	leads   // it stands for its convoy

	// ordinary are the flags that do not change how a pair is sent.
	ordinary = revived | excepted | alert | resting
)

// pair is what one client has of one entity. Its index is the handle that names the entity on the wire.
type pair struct {
	acked, sent netid.Tick
	standing
	slot    Slot
	flags   pairFlags
	unacked uint8
}

// standing is what the updates of one run share, besides their newest baseline. It fills one word.
type standing struct {
	earlier  uint32 // a bit for acked and for each tick before it
	strategy Strategy
	pace     uint8 // updates come every 2^pace sends
	lag      uint8 // the pace that the budget has allowed lately
	told     uint8 // one more than the pace last sent
}

// detail is the part of a pair that most ticks never read.
type detail struct {
	id netid.ID
	// bound is the visibility epoch: acknowledgements of earlier ticks are of something else.
	bound       netid.Tick
	shown       netid.Tick
	dueSince    netid.Tick
	frozenAt    netid.Tick
	accumulator float32
	// hidden and granted are the conditional components that the game last refused and allowed.
	hidden, granted uint32
	delay           Delay
	projection      *projection
}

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
	strategy   Strategy
	pins       int
}

// ViewConfig sets up a View.
type ViewConfig struct {
	Client netid.ClientID
	// Step is the length of a tick, and Interval the ticks between sends.
	Step     time.Duration
	Interval int
	// Budget is in bytes a second. A negative one is no limit.
	Budget int
}

// View is one client's side of a Store: what it sees, what it has
// acknowledged, and what it is sent next. Views of one store work in parallel.
type View struct {
	ViewConfig
	store *Store

	// Viewpoints are where the client looks from.
	Viewpoints []Point
	rooms      map[uint32]bool
	exceptions map[netid.ID]exception
	pending    []netid.ID // to consider at the next choice
	rescan     bool
	started    bool

	pairs   []pair
	details []detail
	convoys []convoy
	handles handleMap
	vacant  []uint32
	// epoch counts changes to the set of visible entities.
	epoch    uint32
	visible  int
	awaited  int
	overhead int // bits of run headers per update, when the budget last bound

	// collected is the last send at which the pairs were looked through. pressed says that not all fitted, and special is the bits that were not streamed.
	collected uint32
	pressed   bool
	special   int
	// threshold is the priority that an update has lately needed to be sent.
	threshold float32

	lookout lookout
	flight  flight
	link    link
	large   largeQueue
	stats   ViewStats
	tally   []uint64
}

// ViewStats is what a view has measured.
type ViewStats struct {
	RTT, Queueing time.Duration
	Loss          float64
	// Rate is the bytes a second that the link is allowed now, or zero for no limit.
	Rate              int
	Visible, Deferred int
	StateBytes        uint64
	// TalliedBytes is the part of StateBytes that was sent while fields were counted.
	TalliedBytes uint64
	// Oversized counts updates above MaxLarge, which were not sent.
	Oversized uint64
}

// NewView returns a view that sees nothing until its first Choose.
func NewView(store *Store, config ViewConfig) *View {
	v := &View{ViewConfig: config, store: store, overhead: 12}
	v.link.init(config)
	v.Reset()
	return v
}

// Reset forgets what the client has, for one that starts from an empty world.
func (v *View) Reset() {
	v.handles = handleMap{}
	v.pairs, v.details, v.vacant = v.pairs[:0], v.details[:0], v.vacant[:0]
	v.rescan, v.started, v.awaited, v.visible = true, false, 0, 0
	v.large = largeQueue{serial: v.large.serial}
	v.flight.abandon()
	// What was on its way will never be answered, and nothing follows it while the client loads.
	v.link.unansweredSince = 0
	v.lookout.from = v.lookout.from[:0]
	v.lookout.surveyed = 0
}

// Stats returns the current figures.
func (v *View) Stats() ViewStats {
	stats := v.stats
	stats.RTT, stats.Queueing, stats.Loss, stats.Visible = v.link.rtt, v.link.queueing, v.link.loss, v.visible
	if v.Budget > 0 {
		stats.Rate = int(v.link.rate)
	}
	return stats
}

// CountFields starts or stops counting bits by field, which costs a second encoding of each update.
func (v *View) CountFields(on bool) {
	if !on {
		v.tally, v.stats.TalliedBytes = nil, 0
	} else if v.tally == nil {
		v.tally = make([]uint64, v.store.Schema.Fields)
	}
}

// FieldBits returns the bits counted, by Component.Stat.
func (v *View) FieldBits() []uint64 { return v.tally }

// Visible returns how many entities the client is being sent.
func (v *View) Visible() int { return v.visible }

// Unanswered returns for how long the client has acknowledged nothing that it was sent.
func (v *View) Unanswered(now time.Duration) time.Duration {
	if v.link.unansweredSince == 0 {
		return 0
	}
	return now - v.link.unansweredSince
}

// Shape returns the shape in which the client gets an entity, or nil if it does not.
func (v *View) Shape(id netid.ID) *Shape {
	handle, p := v.find(id)
	if p == nil || v.recordOf(p) == nil {
		return nil
	}
	shape := v.recordOf(p).shape
	return v.narrow(shape, v.details[handle].hidden, shape.Owner && p.flags&owned == 0)
}

// Synced reports whether the client has all that it saw when it joined.
func (v *View) Synced() bool { return v.started && v.awaited == 0 }

// Sees reports whether the client is being sent an entity.
func (v *View) Sees(id netid.ID) bool {
	_, p := v.find(id)
	return p != nil
}

// Follows is Sees, but false for an entity that the client keeps frozen.
func (v *View) Follows(id netid.ID) bool {
	_, p := v.find(id)
	return p != nil && p.flags&frozen == 0
}

// Knows reports whether the client has acknowledged an entity that it sees.
func (v *View) Knows(id netid.ID) bool {
	_, p := v.find(id)
	return p != nil && p.flags&unknown == 0
}
