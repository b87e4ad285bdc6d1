package replication

import (
	"slices"

	"github.com/aethernet-go/aether/netid"
)

// projection follows an entity whose row differs for this client, because it
// names entities or has parts that the client may not see.
type projection struct {
	from, to *Shape
	hidden   uint32
	// lanes and refs are the row as the client should have it, since changed.
	lanes   []int64
	refs    []netid.ID
	changed netid.Tick
	// floor is when the references last changed. Earlier baselines hold other ones.
	floor   netid.Tick
	checked netid.Tick
	epoch   uint32
}

// Conditions asks the game which conditional components the client may see. It follows Choose.
func (v *View) Conditions(visible func(Slot, *Component) bool) {
	for handle := range v.pairs {
		p := &v.pairs[handle]
		if p.flags&(vacant|leaving) != 0 {
			continue
		}
		shape, hidden := v.recordOf(p).shape, uint32(0)
		if shape.conditional == 0 {
			continue
		}
		// The game cannot be asked about a dead entity that a message still holds, so only its earlier consent counts.
		d, alive := &v.details[handle], v.store.ID(p.slot) != 0
		for i := range shape.Parts {
			if c := shape.Parts[i].Component; c.Conditional && (alive && !visible(p.slot, c) || !alive && d.granted&c.Bit == 0) {
				hidden |= c.Bit
			}
		}
		if d.granted = shape.conditional &^ hidden; d.hidden != hidden {
			d.hidden = hidden
			v.restart(uint32(handle))
		}
	}
}

func (v *View) recordOf(p *pair) *record { return v.store.record(p.slot, p.flags&personal != 0) }

// project brings a pair's projection up to date, and returns nil if the client gets the record as it is.
func (v *View) project(w *Worker, handle uint32) *projection {
	p, d := &v.pairs[handle], &v.details[handle]
	r, tick := v.recordOf(p), v.store.tick
	secrets := r.shape.Owner && p.flags&owned == 0
	if !r.shape.hasRefs && d.hidden&r.shape.conditional == 0 && !secrets {
		if d.projection != nil {
			d.projection = nil
			v.restart(handle)
		}
		return nil
	}
	if d.projection == nil {
		d.projection = &projection{floor: tick}
	}
	j := d.projection
	stale := j.from != r.shape || j.hidden != d.hidden || j.checked < d.bound
	if stale {
		j.from, j.to, j.hidden = r.shape, v.narrow(r.shape, d.hidden, secrets), d.hidden
		j.floor, j.changed = tick, tick
	} else if r.since <= j.checked && (j.epoch == v.epoch || !r.shape.hasRefs) {
		return j
	}
	j.checked, j.epoch = tick, v.epoch
	row := v.projectRow(w, 0, j, r)
	w.refs = row.AppendRefs(w.refs[:0])
	if !slices.Equal(j.refs, w.refs) {
		j.refs, j.floor, j.changed = append(j.refs[:0], w.refs...), tick, tick
	}
	if !slices.Equal(j.lanes, row.Lanes) {
		j.lanes, j.changed = append(j.lanes[:0], row.Lanes...), tick
	}
	return j
}

func (v *View) narrow(shape *Shape, hidden uint32, secrets bool) *Shape {
	key := shape.ShapeKey
	key.Owner = key.Owner && !secrets
	for i := range shape.Parts {
		if c := shape.Parts[i].Component; c.Bit&hidden != 0 || c.OwnerOnly && secrets {
			key.Mask.Clear(c.Index)
		}
	}
	return v.store.Schema.Shape(key)
}

// projectRow returns a row of the shape j.from as the client may see it, in one of the worker's scratch rows.
func (v *View) projectRow(w *Worker, scratch int, j *projection, r *record) *Row {
	lanes := slices.Grow(w.projected[scratch][:0], j.to.Lanes)[:j.to.Lanes]
	w.projected[scratch] = lanes
	clear(lanes)
	for i := range j.to.Parts {
		part := &j.to.Parts[i]
		offset := int32(j.from.Part(part.Component).Lane - part.Lane)
		for _, l := range j.to.wire[part.first:part.end] {
			lanes[l.index] = r.lanes[l.index+offset]
		}
	}
	for _, lane := range j.to.refs {
		if !v.Sees(netid.ID(lanes[lane])) {
			lanes[lane] = 0
		}
	}
	row := &w.rows[scratch]
	v.store.fill(row, &record{shape: j.to, lanes: lanes})
	for i, blob := range row.Blobs {
		if slices.ContainsFunc(blob.Refs, v.unseen) {
			row.Blobs[i] = v.censor(blob)
		}
	}
	return row
}

func (v *View) unseen(id netid.ID) bool { return id != 0 && !v.Sees(id) }

func (v *View) censor(blob *Blob) *Blob {
	censored := *blob
	censored.Refs = slices.Clone(blob.Refs)
	for i, id := range blob.Refs {
		if v.unseen(id) {
			censored.Refs[i] = 0
		}
	}
	return &censored
}
