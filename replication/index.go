package replication

import "github.com/aethernet-go/aether/netid"

// A moving entity's chain has a row for each tick, and one that is sent every
// eighth tick has baselines some 25 links back, each a cache miss. The index
// finds such a row at once. What it lacks is still found by the chain.

const (
	indexedTicks = 64
	pageSlots    = 256
	// shallow is how many ticks back the chain is as quick.
	shallow = 6
)

// index locates the public rows that were sent at one tick and rewritten at the next capture.
type index struct {
	ticks [indexedTicks]indexedTick
	// A page is made when one of its slots is first rewritten.
	pages []*indexPage
	// wanted is for how many more captures to keep it up.
	wanted int
}

type indexedTick struct {
	sent, until netid.Tick
	start       uint64
}

// indexPage holds one more than each row's position from its tick's start, or zero.
type indexPage [indexedTicks][pageSlots]uint32

func (b basis) deep() bool { return b.age()+b.gap1()+b.gap2() > shallow }

// open starts the index of a capture, which follows the send at sent.
func (x *index) open(sent, until netid.Tick, start uint64) {
	if x.wanted = max(x.wanted-1, 0); x.wanted == 0 {
		x.ticks[sent%indexedTicks] = indexedTick{}
		return
	}
	x.ticks[sent%indexedTicks] = indexedTick{sent, until, start}
	for _, page := range x.pages {
		if page != nil {
			clear(page[sent%indexedTicks][:])
		}
	}
}

func (x *index) note(sent netid.Tick, slot Slot, position uint64) {
	page := int(slot / pageSlots)
	if page >= len(x.pages) || x.pages[page] == nil {
		x.pages = grow(x.pages, page+1)
		x.pages[page] = new(indexPage)
	}
	x.pages[page][sent%indexedTicks][slot%pageSlots] = uint32(position-x.ticks[sent%indexedTicks].start) + 1
}

// indexed returns the logged row that a slot had at a tick, and when it ended, or nil.
func (h *history) indexed(slot Slot, tick netid.Tick) ([]int64, netid.Tick) {
	x, pages, page := &h.index.ticks[tick%indexedTicks], h.index.pages, int(slot/pageSlots)
	if x.sent != tick || page >= len(pages) || pages[page] == nil {
		return nil, 0
	}
	offset := uint64(pages[page][tick%indexedTicks][slot%pageSlots])
	if offset == 0 || x.start+offset <= h.tail {
		return nil, 0
	}
	return h.ring[(x.start+offset-1)&uint64(len(h.ring)-1):], x.until
}

// seek is rewind for a public row, at a tick at which the entity was sent.
func (h *history) seek(p *past, slot Slot, tick netid.Tick) bool {
	if p.since > tick {
		if row, until := h.indexed(slot, tick); row != nil {
			h.read(p, row, until)
		}
	}
	return h.rewind(p, tick)
}

// trail returns the three baselines of an entity that has been changing all along, as seek would find them, or nil.
func (h *history) trail(r *record, slot Slot, tick netid.Tick, b basis) (b0, b1, b2 []int64) {
	if tick -= b.age(); !b.deep() {
		return h.walk(r, tick, b)
	}
	b0, until := h.indexed(slot, tick)
	b1, _ = h.indexed(slot, tick-b.gap1())
	b2, _ = h.indexed(slot, tick-b.gap1()-b.gap2())
	shape, size := int64(r.shape.index-1), logHeader+len(r.lanes)
	if b0 == nil || b1 == nil || b2 == nil {
		return h.walk(r, tick, b)
	}
	if b0[2] != shape || b1[2] != shape || b2[2] != shape || until > tick+1 && (netid.Tick(b0[0]) < tick || b.gap1() == 0) {
		return nil, nil, nil
	}
	return b0[logHeader:size], b1[logHeader:size], b2[logHeader:size]
}

// fetch reads some entities' baselines with no work between, so that the processor waits for their cache misses together.
func (h *history) fetch(slots []Slot, tick netid.Tick, b basis) (sum uint64) {
	for _, gap := range [...]netid.Tick{b.age(), b.gap1(), b.gap2()} {
		tick -= gap
		start, mask := h.index.ticks[tick%indexedTicks].start, uint64(len(h.ring)-1)
		for _, slot := range slots {
			if page := int(slot / pageSlots); page < len(h.index.pages) && h.index.pages[page] != nil {
				at := start + uint64(h.index.pages[page][tick%indexedTicks][slot%pageSlots])
				sum += uint64(h.ring[at&mask] + h.ring[(at+8)&mask])
			}
		}
	}
	return sum
}
