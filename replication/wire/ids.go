package wire

import (
	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
)

// WriteID writes an ID, which is shortest if the given server issued it.
func WriteID(w *bitio.Writer, id netid.ID, server uint16) {
	w.Sized(uint64(id.Index()))
	if id == 0 {
		return
	}
	w.Sized(uint64(id.Generation()))
	if w.Bool(id.Server() != server) {
		w.Write(uint64(id.Server()), 16)
	}
}

// ReadID undoes WriteID.
func ReadID(r *bitio.Reader, server uint16) netid.ID {
	index := r.Sized()
	if index == 0 {
		return 0
	}
	generation := r.Sized()
	if r.Bool() {
		server = uint16(r.Read(16))
	}
	if index > netid.MaxIndex || generation > netid.MaxGeneration {
		r.Fail()
		return 0
	}
	return netid.New(server, uint32(generation), uint32(index))
}

// WriteIDs writes a list of IDs.
func WriteIDs(w *bitio.Writer, ids []netid.ID, server uint16) {
	w.Sized(uint64(len(ids)))
	for _, id := range ids {
		WriteID(w, id, server)
	}
}

// ReadIDs appends what WriteIDs wrote.
func ReadIDs(r *bitio.Reader, ids []netid.ID, server uint16) []netid.ID {
	for range r.Count(schema.MaxElements, 1) {
		ids = append(ids, ReadID(r, server))
	}
	return ids
}

// WritePayload writes an encoded value with the entities that it names.
func WritePayload(w *bitio.Writer, p schema.Payload, server uint16) {
	WriteIDs(w, p.Refs, server)
	w.Block(p.Data)
}

// ReadPayload undoes WritePayload, into the memory of p where that is enough.
func ReadPayload(r *bitio.Reader, p *schema.Payload, server uint16) {
	p.Refs = ReadIDs(r, p.Refs[:0], server)
	p.Data = r.Block(p.Data, schema.MaxBytes)
}
