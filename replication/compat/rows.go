package compat

import (
	"slices"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/store"
)

// Rows converts a server's rows for the clients of one schema, on one goroutine.
type Rows struct {
	mapping *Mapping
	// spare is the place, in a tally by the server's fields, of those that it lacks.
	spare     int
	layouts   map[*store.Shape]*Layout
	last      *Layout
	converter schema.Converter
	absent    store.Blob
}

// Layout is one of the server's shapes as the client has it.
type Layout struct {
	From, To *store.Shape
	parts    []part
	blobs    []blobSource // as To.Blobs lists them
}

type part struct {
	*schema.Conversion
	from, to *store.Part
}

type blobSource struct {
	*schema.Conversion
	// field is in the conversion's To, and at the place of its source among From.Blobs, or -1.
	field, at int
	keepsRefs bool
}

// NewRows returns the converter from a server's schema.
func NewRows(from *store.Schema, by *Mapping) *Rows {
	return &Rows{mapping: by, spare: from.Fields, layouts: map[*store.Shape]*Layout{}}
}

// Layout returns how the client has a shape.
func (r *Rows) Layout(from *store.Shape) *Layout {
	if r.last == nil || r.last.From != from {
		if r.layouts[from] == nil {
			r.layouts[from] = r.lay(from)
		}
		r.last = r.layouts[from]
	}
	return r.last
}

func (r *Rows) lay(from *store.Shape) *Layout {
	l := &Layout{From: from, To: r.mapping.schema.Build(r.mapping.Key(from))}
	for i := range l.To.Parts {
		to := &l.To.Parts[i]
		pair := r.mapping.Components.byClient[to.Index]
		at := slices.IndexFunc(from.Parts, func(p store.Part) bool { return p.Index == pair.Server })
		p := part{pair.Out, &from.Parts[at], to}
		for j := to.First; j < to.End; j++ {
			lane := &l.To.Wire[j]
			field := int(lane.Stat) - to.Stat
			source, index := p.Source(field)
			if lane.Stat = int32(r.spare); source != nil {
				lane.Stat = int32(p.from.Stat + index)
			}
			if lane.Class == store.Opaque {
				l.blobs = append(l.blobs, blobSource{p.Conversion, field, from.BlobOf(p.from.Component, source), p.KeepsRefs(field)})
			}
		}
		l.parts = append(l.parts, p)
	}
	return l
}

// Lanes converts a row's lanes, into dst's memory if that is enough.
func (l *Layout) Lanes(dst, lanes []int64) []int64 {
	dst = buffer.Resize(dst, l.To.Lanes)
	for _, p := range l.parts {
		p.Lanes(p.to.In(dst), p.from.In(lanes), l.From.Shift, l.From.Owner)
	}
	return dst
}

// Blob converts one of a row's blobs, by its place in To, and also that of a baseline if there is one. One that cannot be is the zero value.
// since is the tick of the newest state that the client has.
func (r *Rows) Blob(l *Layout, row, base *store.Row, index int, since netid.Tick) (now, before *store.Blob) {
	now, sameRefs := r.blob(l, row, index)
	hadSameRefs := now.Since <= since
	if base != nil {
		before, hadSameRefs = r.blob(l, base, index)
	}
	// The record of how the references have changed holds for the client only if it has had all of them.
	if source := l.blobs[index]; sameRefs && hadSameRefs && source.at >= 0 && !source.Copies(source.field) {
		now.RefEdits = row.Blobs[source.at].RefEdits
	}
	return now, before
}

func (r *Rows) blob(l *Layout, row *store.Row, index int) (_ *store.Blob, sameRefs bool) {
	source := l.blobs[index]
	blob := &r.absent
	if source.at >= 0 {
		blob = row.Blobs[source.at]
	}
	if source.Copies(source.field) {
		return blob, true
	}
	value := blob.Value()
	payload, _ := r.converter.Blob(source.Conversion, source.field, value)
	return &store.Blob{Payload: payload.Clone(), Since: blob.Since}, source.keepsRefs && len(payload.Refs) == len(value.Refs)
}
