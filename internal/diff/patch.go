package diff

import (
	"cmp"
	"slices"

	"github.com/aethernet-go/aether/internal/bitio"
)

// Write writes a patch that makes length bits. literal writes those that no copy covers. All numbers are written in units.
func Write(w *bitio.Writer, copies []Copy, length, unit int, literal func(at, length int)) {
	w.Sized(uint64(length / unit))
	at, shift := 0, 0
	for _, c := range copies {
		w.Sized(uint64((int(c.To) - at) / unit))
		literal(at, int(c.To)-at)
		w.Sized(bitio.Zigzag(int64((c.shift() - shift) / unit)))
		if !w.Bool(c.end() == length) {
			w.Sized(uint64(int(c.Length)/unit - 1))
		}
		at, shift = c.end(), c.shift()
	}
	if at < length {
		w.Sized(uint64((length - at) / unit))
		literal(at, length-at)
	}
}

// Read undoes Write, in units, for an old string of one length and a new one of at most another.
// It calls literal and take in the new string's order, and reports bad input by failing the reader.
func Read(r *bitio.Reader, old, most int, literal func(length int), take func(from, length int)) {
	for at, shift, length := 0, int64(0), r.Count(most, 0); at < length; {
		n := r.Count(length-at, 1)
		literal(n)
		if at += n; at == length {
			return
		}
		shift += bitio.Unzigzag(r.Sized())
		if n = length - at; !r.Bool() {
			n = 1 + r.Count(n-1, 0)
		}
		if r.Failed() || shift < int64(-at) || shift > int64(old-at-n) {
			r.Fail()
			return
		}
		take(at+int(shift), n)
		at += n
	}
}

// WriteData is Write for bytes whose literals are their own bits.
func WriteData(w *bitio.Writer, copies []Copy, data []byte, unit int) {
	Write(w, copies, 8*len(data), unit, func(at, length int) { appendBits(w, data, at, length) })
}

// ReadData undoes WriteData for up to most bytes. The result lies in out, which must not hold old.
func ReadData(r *bitio.Reader, out *bitio.Writer, old []byte, most, unit int) []byte {
	out.Reset()
	Read(r, 8*len(old)/unit, 8*most/unit, func(length int) {
		for length *= unit; length > 0 && !r.Failed(); length -= window {
			out.Write(r.Read(uint(min(length, window))), uint(min(length, window)))
		}
	}, func(from, length int) { appendBits(out, old, from*unit, length*unit) })
	if out.Len()%8 != 0 {
		r.Fail()
	}
	return out.Bytes()
}

// Invert appends the copies that make the old string from the new one.
func Invert(dst, copies []Copy) []Copy {
	first := len(dst)
	for _, c := range copies {
		dst = append(dst, Copy{c.From, c.To, c.Length})
	}
	slices.SortFunc(dst[first:], func(a, b Copy) int { return cmp.Compare(a.To, b.To) })
	inverse, end := dst[:first], int32(0)
	for _, c := range dst[first:] {
		if overlap := max(0, end-c.To); overlap < c.Length {
			inverse, end = append(inverse, Copy{c.To + overlap, c.From + overlap, c.Length - overlap}), c.To+c.Length
		}
	}
	return inverse
}
