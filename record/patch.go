package record

import (
	"encoding/binary"

	"github.com/aethernet-go/aether"
)

// How a change gives a blob.
const (
	blobSame = iota
	blobWhole
	blobPatched
)

// smallBlob is the size up to which a blob is written whole.
const smallBlob = 32

// appendValues appends lanes and blobs as a file holds them.
func appendValues(out []byte, l *layout, lanes []int64, blobs []aether.StateBlob) []byte {
	for _, lane := range lanes[:l.lanes] {
		out = binary.AppendVarint(out, lane)
	}
	for i, field := range l.blobs {
		out = appendBlob(out, field, &blobs[i])
	}
	return out
}

func appendBlob(out []byte, field blobField, blob *aether.StateBlob) []byte {
	l := field.element
	if l == nil {
		return append(out, blob.Bytes...)
	}
	for i := 0; i*l.lanes < len(blob.Elements.Lanes); i++ {
		out = appendValues(out, l, blob.Elements.Lanes[i*l.lanes:], blob.Elements.Blobs[i*len(l.blobs):])
	}
	return out
}

// changedBlob writes a blob as a patch to the bytes that the old one is written as, unless it is shorter whole.
func (e *encoder) changedBlob(field blobField, old, blob *aether.StateBlob) {
	from := len(e.out)
	if e.after = appendBlob(e.after[:0], field, blob); len(e.after) > smallBlob {
		e.before = appendBlob(e.before[:0], field, old)
		e.count(blobPatched)
		done, shift := 0, 0
		literal := func(until int) {
			e.count(until - done)
			e.out = append(e.out, e.after[done:until]...)
		}
		aether.StateBlob{Bytes: e.after}.Common(aether.StateBlob{Bytes: e.before}, func(at, source, length int) {
			literal(at)
			e.count(length)
			e.signed(int64(source - at - shift))
			done, shift = at+length, source-at
		})
		literal(len(e.after))
		if e.count(0); len(e.out)-from < len(e.after) {
			return
		}
	}
	e.out = append(append(e.out[:from], blobWhole), e.after...)
}

// patch applies one to a blob's bytes, and leaves it to settle to read them. A seek may pass many patches to one large blob.
func (d *decoder) patch(en *entry, index int) {
	if en.patched == nil {
		en.patched = make([][]byte, len(en.blobs))
	}
	old := en.patched[index]
	if old == nil {
		old = appendBlob([]byte{}, en.layout.blobs[index], &en.blobs[index])
	}
	made := d.made[:0]
	for shift := int64(0); d.err == nil; {
		made = append(made, d.bytes(int64(d.count(len(d.in))))...)
		length := d.count(min(len(old), maxPatched-len(made)))
		if length == 0 {
			break
		}
		shift += d.signed()
		if shift < int64(-len(made)) || shift > int64(len(old)-length-len(made)) {
			d.fail(errMalformed)
			break
		}
		made = append(made, old[len(made)+int(shift):][:length]...)
	}
	d.dropPatched(en, index)
	if d.made = made; d.spend(int64(len(made))) {
		en.patched[index], en.memory = append(old[:0], made...), en.memory+int32(len(made))
	}
}

func (d *decoder) dropPatched(en *entry, index int) {
	if en.patched != nil {
		size := len(en.patched[index])
		d.memory, en.memory, en.patched[index] = d.memory-size, en.memory-int32(size), nil
	}
}

// settle reads the blobs of an entity that have been patched.
func (d *decoder) settle(en *entry) {
	if en.patched == nil {
		return
	}
	rest := d.in
	for i, data := range en.patched {
		if data == nil {
			continue
		}
		d.in = data
		if d.replaceBlob(en, i); len(d.in) > 0 {
			d.fail(errMalformed)
		}
	}
	if en.patched = nil; d.err == nil {
		d.in = rest
	}
}

// replaceBlob reads a whole blob in place of one that an entity has.
func (d *decoder) replaceBlob(en *entry, index int) {
	d.dropPatched(en, index)
	field, before := en.layout.blobs[index], d.memory
	d.memory -= int(en.costs[index])
	from := d.memory
	en.blobs[index] = d.blob(field, en.lanes[field.lane])
	en.costs[index], en.memory = int32(d.memory-from), en.memory+int32(d.memory-before)
}
