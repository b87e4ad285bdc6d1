package ledger

import (
	"slices"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/internal/diff"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
)

// Projection follows an entity whose row differs for this client, because it
// names entities, has parts that the client may not see, or is frozen.
type Projection struct {
	from, To *store.Shape
	hidden   uint32
	// lanes and refs are the row as the client should have it, since changed.
	lanes   []int64
	refs    []netid.ID
	changed netid.Tick
	// floor is when the references last changed. Earlier baselines hold other ones.
	floor, checked netid.Tick
	version        uint32
	views          []view
	// still is a frozen entity as it was at checked. The client gets no more, however long it takes to acknowledge that.
	still *store.Row
}

// Personal reports whether no other client gets the same row.
func (p *Projection) Personal() bool { return p.To.HasRefs || p.still != nil }

// AsOf returns the tick of a frozen entity's row.
func (p *Projection) AsOf() netid.Tick { return p.checked }

// Scratch is the memory that one goroutine reuses.
type Scratch struct {
	// Wanted has, for each pace, the slots that are due on the rosters that it has collected.
	Wanted [store.Paces]buffer.Bitmap

	row    RowScratch
	refs   []netid.ID
	finder diff.Finder
}

// RowScratch is memory for one row.
type RowScratch struct {
	row   store.Row
	lanes []int64
}

// Conditions asks the game which conditional components the client may see.
func (l *Ledger) Conditions(visible func(store.Slot, *store.Component) bool) {
	for handle := range l.Handles() {
		slot := l.Slot(handle)
		if slot == 0 {
			continue
		}
		shape, hidden := l.Current(handle).Shape, uint32(0)
		if shape == nil || shape.Conditional == 0 {
			continue
		}
		// The game cannot be asked about a dead entity that a message still holds, so only its earlier consent counts.
		d, alive := &l.details[handle], !l.store.Dead(slot)
		for i := range shape.Parts {
			if c := shape.Parts[i].Component; c.Conditional && (alive && !visible(slot, c) || !alive && d.granted&c.Bit == 0) {
				hidden |= c.Bit
			}
		}
		d.granted = shape.Conditional &^ hidden
		if d.hidden != hidden {
			l.renumber(handle)
			if slices.ContainsFunc(shape.Blobs, func(b store.BlobLane) bool { return b.Component.Bit&d.hidden&^hidden != 0 }) {
				d.anchor = 0
			}
			d.hidden = hidden
		}
	}
}

// Current returns the store's row that the client's is made from.
func (l *Ledger) Current(handle uint32) store.Past {
	return l.store.Current(l.slots[handle], l.entries[handle].flags&private != 0)
}

// Shape returns the shape in which the client gets an entity, or nil if it does not.
func (l *Ledger) Shape(id netid.ID) *store.Shape {
	handle := l.Find(id)
	if handle == None || l.Current(handle).Shape == nil {
		return nil
	}
	return l.narrow(handle, l.Current(handle).Shape)
}

// Projection returns what an update of the variant Narrowed goes through.
func (l *Ledger) Projection(handle uint32) *Projection { return l.details[handle].projection }

// project brings an entry's projection up to date, and returns nil if the client gets the row as it is.
func (l *Ledger) project(scratch *Scratch, handle uint32) *Projection {
	d, row, tick := &l.details[handle], l.Current(handle), l.store.Tick()
	freezing := l.entries[handle].flags&frozen != 0
	if p := d.projection; freezing && p != nil && p.still != nil && p.checked >= d.epoch {
		return p
	}
	if !freezing && !row.Shape.HasRefs && d.hidden&row.Shape.Conditional == 0 && !l.hidesSecrets(handle, row.Shape) {
		if d.projection != nil {
			d.projection = nil
			l.renumber(handle)
		}
		return nil
	}
	if d.projection == nil {
		d.projection = new(Projection)
	}
	p := d.projection
	if freezing || p.from != row.Shape || p.hidden != d.hidden || p.checked < d.epoch {
		p.from, p.To, p.hidden = row.Shape, l.narrow(handle, row.Shape), d.hidden
		p.floor, p.changed, p.still = tick, tick, nil
	} else if row.Since <= p.checked && (p.version == l.version || !row.Shape.HasRefs) {
		return p
	}
	p.checked, p.version = tick, l.version
	seen := l.narrowRow(&scratch.row, p, &row)
	if l.followViews(scratch, p, seen) {
		p.floor, p.changed = tick, tick
	}
	p.showViews(seen)
	if freezing {
		p.still, d.frozenAt = &store.Row{Shape: seen.Shape, Lanes: slices.Clone(seen.Lanes), Blobs: slices.Clone(seen.Blobs)}, tick
	}
	scratch.refs = scratch.refs[:0]
	for _, lane := range p.To.Refs {
		scratch.refs = append(scratch.refs, netid.ID(seen.Lanes[lane]))
	}
	if !slices.Equal(p.refs, scratch.refs) {
		p.refs, p.floor, p.changed = append(p.refs[:0], scratch.refs...), tick, tick
	}
	if !slices.Equal(p.lanes, seen.Lanes) {
		p.lanes, p.changed = append(p.lanes[:0], seen.Lanes...), tick
	}
	return p
}

func (l *Ledger) hidesSecrets(handle uint32, shape *store.Shape) bool {
	return shape.Owner && l.entries[handle].flags&owned == 0
}

func (l *Ledger) narrow(handle uint32, shape *store.Shape) *store.Shape {
	key, secrets := shape.ShapeKey, l.hidesSecrets(handle, shape)
	key.Owner = key.Owner && !secrets
	for i := range shape.Parts {
		if c := shape.Parts[i].Component; c.Bit&l.details[handle].hidden != 0 || c.OwnerOnly && secrets {
			key.Mask.Clear(c.Index)
		}
	}
	return l.store.Schema.Shape(key)
}

// Row returns one of the store's rows as the client may see it.
func (l *Ledger) Row(scratch *RowScratch, p *Projection, from *store.Past) *store.Row {
	if p.still != nil {
		return p.still
	}
	row := l.narrowRow(scratch, p, from)
	p.showViews(row)
	return row
}

// narrowRow is Row but for the references in blobs.
func (l *Ledger) narrowRow(scratch *RowScratch, p *Projection, from *store.Past) *store.Row {
	row := &scratch.row
	scratch.lanes = buffer.Resize(scratch.lanes, p.To.Lanes)
	lanes := scratch.lanes
	clear(lanes)
	for i := range p.To.Parts {
		part := &p.To.Parts[i]
		offset := int32(p.from.Part(part.Component).Lane - part.Lane)
		for _, lane := range p.To.Wire[part.First:part.End] {
			lanes[lane.Index] = from.Lanes[lane.Index+offset]
		}
	}
	for _, lane := range p.To.Refs {
		if l.unseen(netid.ID(lanes[lane])) {
			lanes[lane] = 0
		}
	}
	l.store.Fill(row, p.To, lanes)
	return row
}

func (l *Ledger) unseen(id netid.ID) bool { return id != 0 && !l.Sees(id) }
