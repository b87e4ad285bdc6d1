package systems

import (
	"bytes"
	"unsafe"
)

// shadowBlock is how many rows are compared at once, with the processor's vector instructions, before any one is.
const shadowBlock = 32

// shadow is a copy of a column from the last scan. Comparing bytes is far
// cheaper than quantizing, so entities at rest cost little more than a read.
type shadow []byte

// compare marks the rows that differ from the copy, and brings the copy up to date.
// The caller marks the rows that are new.
func (s *shadow) compare(column unsafe.Pointer, size int, rows []changes, mark changes) {
	if column == nil || size == 0 {
		return
	}
	now := unsafe.Slice((*byte)(column), size*len(rows))
	if len(*s) < len(now) {
		*s = append(*s, now[len(*s):]...)
	}
	old := (*s)[:len(now)]
	for start := 0; start < len(rows); start += shadowBlock {
		block := rows[start:min(start+shadowBlock, len(rows))]
		a, b := now[start*size:][:len(block)*size], old[start*size:][:len(block)*size]
		if bytes.Equal(a, b) {
			continue
		}
		markRows(a, b, size, block, mark)
		copy(b, a)
	}
}

func markRows(a, b []byte, size int, rows []changes, mark changes) {
	if size%8 != 0 {
		for i := range rows {
			if !bytes.Equal(a[i*size:][:size], b[i*size:][:size]) {
				rows[i] |= mark
			}
		}
		return
	}
	x, y := unsafe.Pointer(&a[0]), unsafe.Pointer(&b[0])
	for i := range rows {
		for at := i * size; at < (i+1)*size; at += 8 {
			if *(*[8]byte)(unsafe.Add(x, at)) != *(*[8]byte)(unsafe.Add(y, at)) {
				rows[i] |= mark
				break
			}
		}
	}
}
