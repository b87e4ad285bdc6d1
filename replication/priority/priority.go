package priority

import (
	"cmp"
	"time"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/replication/ledger"
	"github.com/aethernet-go/aether/replication/link"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

const (
	// ownedPriority multiplies the base priority of what a client owns or predicts.
	ownedPriority = 100
	// patience is how long an update waits before it goes ahead of higher priorities.
	patience = time.Second
	// While an update has waited for starvation, the client's own go first only after ownPatience.
	starvation  = 10 * time.Second
	ownPatience = 100 * time.Millisecond
)

// Accumulator raises the priority of one client's updates for as long as they wait.
type Accumulator struct {
	ledger *ledger.Ledger
	view   *interest.View
	store  *store.Store
	config link.Config

	// gains is by handle.
	gains  []gain
	units  []unit
	ranked bool
	// refused is the highest priority that this send has left waiting, of an entity that the client has.
	refused float32
	pacing  pacing
}

// gain is the priority that an entity has built up in the wait that began at since.
type gain struct {
	since    netid.Tick
	priority float32
}

// unit is the updates that travel together: one, or a group.
type unit struct {
	first, length int32
	priority      float32
	waited        time.Duration
	urgent, taken bool
}

// New returns the accumulator for a client's ledger and view.
func New(of *ledger.Ledger, view *interest.View, from *store.Store, config link.Config) *Accumulator {
	return &Accumulator{ledger: of, view: view, store: from, config: config}
}

// Priority returns what an entity has built up since it was last sent.
func (a *Accumulator) Priority(handle uint32) float32 {
	if int(handle) < len(a.gains) && a.gains[handle].since == a.ledger.Waiting(handle) {
		return a.gains[handle].priority
	}
	return 0
}

// Update follows the ledger's Collect. Where all fitted last time it
// probably will again, so ranking is left until Choose finds otherwise.
func (a *Accumulator) Update(short bool) {
	if a.ranked = false; short {
		a.rank()
	}
}

// Invalidate follows a change to what is due.
func (a *Accumulator) Invalidate() { a.ranked = false }

// rank raises the priority of all that is due, and defers it until it is sent.
func (a *Accumulator) rank() {
	due := a.ledger.Due()
	a.units, a.gains, a.ranked = a.units[:0], buffer.Grow(a.gains, int(a.ledger.Handles())), true
	for first := 0; first < len(due); {
		u := unit{first: int32(first), length: int32(ledger.Together(due[first:]))}
		for _, update := range due[first : first+int(u.length)] {
			worth, urgent := a.worth(a.ledger.Slot(update.Handle), a.ledger.Terms(update.Handle))
			g := gain{priority: a.Priority(update.Handle) + worth}
			g.since = a.ledger.Defer(update.Handle)
			a.gains[update.Handle], u.urgent = g, u.urgent || urgent
			u.priority, u.waited = max(u.priority, g.priority), max(u.waited, time.Duration(a.store.Tick()-g.since)*a.config.Step)
		}
		a.units, first = append(a.units, u), first+int(u.length)
	}
}

// worth returns what an entity gains at each send, and whether it is the client's own.
func (a *Accumulator) worth(slot store.Slot, terms ledger.Terms) (float32, bool) {
	base, distance := a.view.Weight(slot)
	urgent := terms.Owned || terms.Strategy == wire.Predict
	base = cmp.Or(base, 1)
	if urgent {
		base *= ownedPriority
	}
	return base / float32(1+0.1*distance), urgent
}
