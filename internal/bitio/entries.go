package bitio

import (
	"encoding/binary"
	"slices"
)

// WriteEntries is Write for many values of up to 58 bits, each with its width in the top six.
func (w *Writer) WriteEntries(entries []uint64) {
	at := len(w.buf)
	if cap(w.buf) < at+8*len(entries)+8 {
		w.buf = slices.Grow(w.buf, 8*len(entries)+8)
	}
	buf, pending, filled := w.buf[:cap(w.buf)], w.pending, w.filled
	for _, entry := range entries {
		v, width := entry&(1<<58-1), uint(entry>>58)
		pending |= v << (filled & 63)
		binary.LittleEndian.PutUint64(buf[at:], pending)
		// Conditional moves, since a branch on a full word would be guessed wrong every few entries.
		carry := v >> ((64 - filled) & 63)
		if filled += width; filled >= 64 {
			pending = carry
		}
		at, filled = at+int(filled>>6<<3), filled&63
	}
	w.buf, w.pending, w.filled = w.buf[:at], pending, filled
}
