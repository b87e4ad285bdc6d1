package ledger

import (
	"slices"

	"github.com/aethernet-go/aether/internal/diff"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/replication/wire"
)

// largeBlob is the bytes of blobs from which an entity's old state is worth reaching for.
const largeBlob = 256

// lastResort gives an update that can have no baseline for its numbers one for its blobs, so that an outage does not cost whole collections.
func (l *Ledger) lastResort(e *entry, u *Update) wire.Basis {
	anchor, size := max(e.acked, l.details[u.Handle].anchor), 0
	if anchor <= l.details[u.Handle].adrift || e.unacked >= wire.MaxUnanchored {
		return 0
	}
	row := l.Current(u.Handle)
	for _, blob := range row.Shape.Blobs {
		size += l.store.Blob(row.Lanes[blob.Lane]).Size()
	}
	if size < largeBlob {
		return 0
	}
	u.Variant |= StandAlone
	return wire.NewBasis(l.store.Tick()-anchor, 0, 0)
}

// renumber is restart for an entity whose blobs the client still has as the store had them.
func (l *Ledger) renumber(handle uint32) {
	l.unseat(handle)
	e, d := &l.entries[handle], &l.details[handle]
	anchor := max(e.acked, d.anchor)
	if l.restart(handle); e.flags&frozen == 0 {
		d.anchor = anchor
	}
}

// view is a collection that names entities, as one client has it: without those that it does not see.
type view struct {
	field  *schema.Field
	source *store.Blob
	blob   *store.Blob
}

// followViews brings the views up to date with a row that has the store's own blobs.
// It reports whether any changed while its source did not, which the row's lanes do not show.
func (l *Ledger) followViews(scratch *Scratch, p *Projection, row *store.Row) (silently bool) {
	p.views = slices.DeleteFunc(p.views, func(v view) bool {
		return !slices.ContainsFunc(row.Shape.Blobs, func(b store.BlobLane) bool { return b.Field == v.field })
	})
	for i, lane := range row.Shape.Blobs {
		if !lane.Field.HoldsRefs() {
			continue
		}
		source, tick := row.Blobs[i], l.store.Tick()
		seen, v := *source, p.viewOf(lane.Field)
		if scratch.refs = l.censor(scratch.refs[:0], source.Refs); v == nil {
			p.views = append(p.views, view{field: lane.Field})
			v, seen.RefEdits = &p.views[len(p.views)-1], diff.NewLog(tick)
		} else if slices.Equal(scratch.refs, v.blob.Refs) {
			if v.source != source {
				seen.Refs, seen.RefEdits = v.blob.Refs, v.blob.RefEdits
				v.source, v.blob = source, new(seen)
			}
			continue
		} else {
			seen.RefEdits, silently = v.blob.RefEdits, silently || v.source == source
			now := store.RefBytes(scratch.refs)
			seen.RefEdits.Add(tick, scratch.finder.Find(store.RefBytes(v.blob.Refs), now, store.RefBits), len(now))
			seen.RefEdits.Trim(tick - min(tick, l.store.Horizon))
		}
		if !slices.Equal(scratch.refs, source.Refs) {
			seen.Refs = slices.Clone(scratch.refs)
		}
		v.source, v.blob = source, new(seen)
	}
	return silently
}

func (p *Projection) viewOf(field *schema.Field) *view {
	for i := range p.views {
		if p.views[i].field == field {
			return &p.views[i]
		}
	}
	return nil
}

// showViews gives a row the client's own blobs in place of those that name entities. A past row gets them too, where they have not changed since.
func (p *Projection) showViews(row *store.Row) {
	for i := 0; i < len(row.Blobs) && len(p.views) > 0; i++ {
		if v := p.viewOf(row.Shape.Blobs[i].Field); v != nil && v.source == row.Blobs[i] {
			row.Blobs[i] = v.blob
		}
	}
}

func (l *Ledger) censor(seen, refs []netid.ID) []netid.ID {
	for _, id := range refs {
		if l.unseen(id) {
			id = 0
		}
		seen = append(seen, id)
	}
	return seen
}
