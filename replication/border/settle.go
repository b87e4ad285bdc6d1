package border

import (
	"math"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/deque"
	"github.com/aethernet-go/aether/netid"
)

// A zone that starts from a checkpoint may hold entities that have since left it. So before it runs, it asks every other
// zone what that has received lately. The question names the incarnation of each zone, and from then on the one who is
// asked takes nothing from an earlier one. It answers once a stored checkpoint has all that it took before, because
// the asker will drop its own copies. An asker that hears of a new incarnation asks everyone again.

// MaxSkew is the most ticks by which the clocks of two zones may differ.
const MaxSkew = 120

// receipt says that an entity or a player came to this zone at an epoch. To any copy with a lower one, it is a tombstone.
type receipt struct {
	Key
	epoch uint64
}

// tombstone is the latest receipt that any zone has told of.
type tombstone struct {
	epoch uint64
	zone  int
}

// receipts are kept until no checkpoint and no letter anywhere can hold an earlier copy.
type receipts struct {
	list deque.Deque[receipt]
	// dropped counts those that are gone, and stored those that a stored checkpoint has or had.
	dropped, stored int
}

func (r *receipts) count() int { return r.dropped + r.list.Len() }

func (r *receipts) expire(horizon netid.Tick) {
	for r.dropped < r.stored && r.list.At(0).epoch+2*MaxSkew < uint64(horizon) {
		r.list.Pop()
		r.dropped++
	}
}

func (r *receipts) write(w *bitio.Writer, upTo int) {
	w.Sized(uint64(upTo - r.dropped))
	for i := range upTo - r.dropped {
		each := r.list.At(i)
		w.Bool(each.Player)
		writeNumbers(w, each.ID, each.epoch)
	}
}

func readReceipts(in *bitio.Reader, take func(receipt)) {
	for range in.Count(math.MaxInt32, 3) {
		if r := (receipt{Key{in.Bool(), in.Sized()}, in.Sized()}); !in.Failed() {
			take(r)
		}
	}
}

// question is what another zone has asked of this one.
type question struct {
	round uint64
	// needs is how many receipts must be stored for an answer, and open says that one is awaited.
	needs int
	open  bool
}

// askAgain starts a round, in which no earlier answer counts.
func (z *Zone) askAgain() {
	if z.phase == settling {
		z.round, z.tombstones = z.round+1, map[Key]tombstone{}
		for i := range z.peers {
			z.peers[i].answered, z.peers[i].askedAt = i == z.Self, 0
		}
	}
}

func (z *Zone) asks(p *peer) bool {
	return z.phase == settling && !p.answered && z.tick >= p.askedAt+2*resendAfter
}

func (z *Zone) answers(p *peer) bool { return p.question.open && z.receipts.stored >= p.question.needs }

func (z *Zone) writeSettling(w *bitio.Writer, p *peer) {
	if w.Bool(z.asks(p)) {
		p.askedAt = z.tick
		w.Sized(z.round)
		for i := range z.peers {
			w.Sized(z.peers[i].incarnation)
		}
	}
	if w.Bool(z.answers(p)) {
		p.question.open = false
		writeNumbers(w, p.question.round, p.post.last)
		z.receipts.write(w, z.receipts.stored)
	}
}

// readSettling takes a question and an answer. current says that the packet was written for this incarnation.
func (z *Zone) readSettling(in *bitio.Reader, from int, current bool) {
	p := &z.peers[from]
	if in.Bool() {
		round := in.Sized()
		for i := range z.peers {
			if incarnation := in.Sized(); !in.Failed() && i != z.Self {
				z.meet(&z.peers[i], incarnation)
			}
		}
		if round > p.question.round {
			p.question = question{round: round, needs: z.receipts.count()}
		}
		p.question.open = true
	}
	if !in.Bool() {
		return
	}
	counts := in.Sized() == z.round && current && z.phase == settling
	if last := in.Sized(); counts {
		p.post.expected = last
	}
	readReceipts(in, func(r receipt) {
		if counts && r.epoch > z.tombstones[r.Key].epoch {
			z.tombstones[r.Key] = tombstone{r.epoch, from}
		}
	})
	p.answered = p.answered || counts && !in.Failed()
}

// Stale reports whether a copy of an entity or a player had moved on before this zone started again.
func (z *Zone) Stale(key Key, epoch uint64) bool { return epoch < z.tombstones[key].epoch }

// Went returns the zone to which an entity had last moved before this one started again, if that is known.
func (z *Zone) Went(id netid.ID) (zone int, epoch uint64, ok bool) {
	t, ok := z.tombstones[Key{ID: uint64(id)}]
	return t.zone, t.epoch, ok
}

// Recovering reports whether letters from before the zone started again are still to come. It stops waiting after a few seconds.
func (z *Zone) Recovering() bool {
	for i := 0; i < len(z.peers) && z.tick < z.runningSince+10*silence; i++ {
		if p := &z.peers[i].post; p.received < p.expected {
			return true
		}
	}
	return false
}

// Awaited lists the zones that must answer before this one can run.
func (z *Zone) Awaited() (zones []int) {
	for i := range z.peers {
		if z.phase == settling && !z.peers[i].answered {
			zones = append(zones, i)
		}
	}
	return zones
}

// clear returns the tick from before which this zone can bring back nothing.
func (z *Zone) clear() netid.Tick {
	tick := z.storedTick
	for i := range z.peers {
		if kept := &z.peers[i].post.kept; kept.Len() > 0 {
			tick = min(tick, kept.At(0).tick)
		}
	}
	return tick
}

func (z *Zone) expire() {
	z.peers[z.Self].clear = z.clear()
	horizon := z.tick
	for i := range z.peers {
		horizon = min(horizon, z.peers[i].clear)
	}
	if z.receipts.expire(horizon); z.phase == running && horizon > z.runningSince+2*MaxSkew {
		z.tombstones = nil
	}
}
