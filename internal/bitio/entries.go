package bitio

import (
	"encoding/binary"
	"slices"
	"unsafe"
)

// EntryBits is the most that an entry holds. Its top byte is its width.
const EntryBits = 56

// WriteEntries is Write for many entries.
func (w *Writer) WriteEntries(entries []uint64) {
	buf := slices.Grow(w.buf, 7*len(entries)+16)
	at, pending, filled := uint(len(buf)), w.pending, w.filled
	start := unsafe.Pointer(unsafe.SliceData(buf))
	// Storing a whole word and stepping over its full bytes needs no branch, and leaves under a byte pending.
	put := func(v uint64, width uint) {
		pending |= v << (filled & 63)
		binary.LittleEndian.PutUint64((*[8]byte)(unsafe.Add(start, at))[:], pending)
		filled += width
		at, pending, filled = at+filled>>3, pending>>(filled&56), filled&7
	}
	put(0, 0)
	for _, entry := range entries {
		put(entry&(1<<EntryBits-1), uint(entry>>EntryBits))
	}
	w.buf, w.pending, w.filled = buf[:at], pending, filled
}

// AppendEntries cuts all that was written into entries.
func (w *Writer) AppendEntries(entries []uint64) []uint64 {
	all := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(w.buf, w.pending), 0)
	w.buf = all[:len(w.buf)]
	for left := w.Len(); left > 0; left, all = left-EntryBits, all[EntryBits/8:] {
		entries = append(entries, uint64(min(left, EntryBits))<<EntryBits|binary.LittleEndian.Uint64(all)&(1<<EntryBits-1))
	}
	return entries
}
