package diff

import (
	"math"
	"math/bits"

	"github.com/aethernet-go/aether/internal/buffer"
)

// Copy says that Length bits at To are those at From in the old string. A list of them is in the order of To, and has no overlaps there.
type Copy struct{ To, From, Length int32 }

func (c Copy) end() int { return int(c.To + c.Length) }

// shift is how much later the bits stood in the old string.
func (c Copy) shift() int { return int(c.From - c.To) }

const (
	// shortest is the least that is cheaper to copy than to spell out, and shiftCost what a change of shift adds.
	shortest, shiftCost = 32, 32
	// stride is the distance between the old string's windows in the index.
	stride = 32
	// patience is how far the search goes on after its first match. It spans a few strides, and the windows that reach back over an edit.
	patience = 192
	// A match of convincing length is not checked against the nearby shifts, of which there are reach each way.
	convincing, reach = 2048, 1024
)

// Finder finds copies. It reuses its memory, and takes time in proportion to the strings.
type Finder struct {
	old, new []byte
	unit     int
	copies   []Copy
	// The bits from at to limit are yet to be matched, and shift is that of the last copy.
	at, limit, shift int
	// sure is the shift of the last convincing copy. A short one from far away must not lose the place.
	sure int
	best Copy
	// index has, by hash, a window's position in strides, plus one.
	index   []int32
	indexed bool
	// effort is how many more bits it may compare in a search for a better match.
	effort int
}

// Find returns the copies, until the next call. They start and end on multiples of unit bits, which is 1, 8 or 64.
func (f *Finder) Find(old, new []byte, unit int) []Copy {
	*f = Finder{old: old, new: new, unit: unit, copies: f.copies[:0], index: f.index, limit: 8 * len(new), effort: 8*window*len(new) + 1<<16}
	if max(len(old), len(new)) > math.MaxInt32/8 {
		f.limit = 0
	}
	tail := f.tail()
	if tail.Length > 0 {
		f.limit = int(tail.To)
	}
	for f.at < f.limit {
		next := f.search()
		f.fill(int(next.To))
		f.add(next)
	}
	f.add(tail)
	f.old, f.new = nil, nil
	return f.copies
}

func (f *Finder) add(c Copy) {
	if f.at = c.end(); c.Length > 0 {
		f.copies, f.shift = append(f.copies, c), c.shift()
	}
	if c.Length >= convincing {
		f.sure = f.shift
	}
}

// tail returns the common end. Packed bits are padded to a whole byte, which hides how much they moved.
func (f *Finder) tail() (best Copy) {
	padding := 7 / f.unit
	for shift := -padding; shift <= padding; shift++ {
		end, from := f.limit-padding, 8*len(f.old)-padding+shift
		n := equalBefore(f.old, from, f.new, end, max(0, min(from, end))) &^ (f.unit - 1)
		if n >= shortest && n > int(best.Length) {
			best = Copy{int32(end - n), int32(from - n), int32(n + equalAfter(f.old, from, f.new, end, min(padding, padding-shift)))}
		}
	}
	return best
}

// fill takes the short matches before a position that keep the last shift.
func (f *Finder) fill(until int) {
	for at, end := f.at, min(until, 8*len(f.old)-f.shift); at+shortest <= end; {
		if differing := (load(f.old, at+f.shift) ^ load(f.new, at)) & (1<<shortest - 1); differing != 0 {
			at = f.up(at + bits.Len64(differing))
			continue
		}
		n := equalAfter(f.old, at+f.shift, f.new, at, end-at) &^ (f.unit - 1)
		f.add(Copy{int32(at), int32(at + f.shift), int32(n)})
		at += n + f.unit
	}
}

func (f *Finder) up(at int) int { return (at + f.unit - 1) &^ (f.unit - 1) }

// search returns the best of the next long matches, or an empty one at the limit. The first is seldom
// the best, since elements have much in common: after an insertion each looks a little like its neighbour.
func (f *Finder) search() Copy {
	f.best = Copy{To: int32(f.limit)}
	for ahead := 0; ahead <= 128; ahead += 64 {
		f.try(f.at+ahead, f.shift)
	}
	if f.limit-f.at-int(f.best.Length) <= patience || f.effort <= 0 && f.best.Length > 0 {
		return f.best
	}
	f.buildIndex()
	// Where nothing matches it hurries, by odd steps so that it still meets the index's windows.
	for at, stop := f.at-min(f.at, 64), f.limit; at < stop; at += f.unit * (max(0, at-f.at)>>9 | 1) {
		f.try(at, f.shift)
		if found := f.index[f.hash(load(f.new, at))]; found != 0 {
			f.try(at, int(found-1)*f.stride()-at)
		}
		if f.best.Length > 0 {
			stop, f.effort = min(stop, max(at, f.at)+patience), f.effort-2*window
			if f.effort <= 0 {
				break
			}
		}
	}
	if f.best.Length < convincing {
		f.tryNearby(f.shift)
	}
	if f.best.Length < convincing && f.sure != f.shift {
		f.try(f.at+128, f.sure)
		f.tryNearby(f.sure)
	}
	return f.best
}

// tryNearby serves elements that vary so little that no window tells where it is from.
func (f *Finder) tryNearby(shift int) {
	at := f.at + 128
	for by := f.unit; by <= min(reach*f.unit, max(f.limit, 8*len(f.old))-at) && f.effort > 0; by += f.unit {
		f.effort -= 2 * window
		f.try(at, shift+by)
		f.try(at+by, shift-by)
	}
}

// try makes the match through a position the best, if it is.
func (f *Finder) try(at, shift int) {
	start, end := max(f.at, -shift), min(f.limit, 8*len(f.old)-shift)
	if at+shift < 0 || at+window > end || load(f.old, at+shift) != load(f.new, at) {
		return
	}
	if b := f.best; b.Length > 0 {
		// Only one that passes the place where the best fails is worth following.
		if past := b.end(); f.effort <= 0 || at < past && (shift == b.shift() || past+window <= end && load(f.old, past+shift) != load(f.new, past)) {
			return
		}
	}
	at = max(at, start)
	from := f.up(at - equalBefore(f.old, at+shift, f.new, at, max(0, at-start)))
	n := (at + equalAfter(f.old, at+shift, f.new, at, max(0, end-at)) - from) &^ (f.unit - 1)
	f.effort -= n
	if match := (Copy{int32(from), int32(from + shift), int32(n)}); n >= window && f.gain(match) > f.gain(f.best) {
		f.best = match
	}
}

func (f *Finder) gain(c Copy) int {
	if c.Length > 0 && c.shift() != f.shift {
		return int(c.Length) - 2*shiftCost
	}
	return int(c.Length)
}

func (f *Finder) stride() int { return max(stride, f.unit) }

func (f *Finder) hash(v uint64) uint64 { return v * 0x9e3779b97f4a7c15 >> 40 & uint64(len(f.index)-1) }

func (f *Finder) buildIndex() {
	if f.indexed {
		return
	}
	windows := 8 * len(f.old) / f.stride()
	f.index, f.indexed = buffer.Resize(f.index, 2<<bits.Len(uint(windows))), true
	clear(f.index)
	for i := windows; i > 0; i-- {
		f.index[f.hash(load(f.old, (i-1)*f.stride()))] = int32(i)
	}
}
