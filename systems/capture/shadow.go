package capture

import (
	"bytes"
	"unsafe"
)

// block is how many rows are compared at once, with the processor's vector instructions, before any one is.
const block = 32

// shadow is a copy of a column from the last scan. Comparing bytes is far
// cheaper than quantizing, so entities at rest cost little more than a read.
type shadow struct {
	now, old []byte
	size     int
}

// follow points the shadow at where its column lies now, if the table has it.
func (s *shadow) follow(column unsafe.Pointer, size, rows int) {
	if column == nil {
		return
	}
	s.now, s.size = unsafe.Slice((*byte)(column), size*rows), size
	if len(s.old) < len(s.now) {
		s.old = append(s.old, s.now[len(s.old):]...)
	}
}

// compare marks the rows from first on that differ from the copy, and brings the copy up to date.
// The caller marks the rows that are new.
func (s *shadow) compare(first int, rows []changes, mark changes) {
	size := s.size
	if size == 0 {
		return
	}
	now, old := s.now[first*size:][:len(rows)*size], s.old[first*size:][:len(rows)*size]
	if bytes.Equal(now, old) {
		return
	}
	for start := 0; start < len(rows); start += block {
		some := rows[start:min(start+block, len(rows))]
		a, b := now[start*size:][:len(some)*size], old[start*size:][:len(some)*size]
		if bytes.Equal(a, b) {
			continue
		}
		markRows(a, b, size, some, mark)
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
