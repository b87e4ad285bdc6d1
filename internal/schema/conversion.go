package schema

import (
	"math"
	"slices"
)

// Conversion turns values of one type into those of another that goes by the same name. Fields are matched by name,
// and one without a match of its own sort is zero. Either type may be an outline.
type Conversion struct {
	From, To *Type
	// Faithful says that To holds all that From does, as exactly, and no more. Identical says that the bits are the same too.
	Faithful, Identical bool

	sources []source // by field of To
}

type source struct {
	// from is nil for a field with no match, and index is its place.
	from  *Field
	index int
	// same says that its lanes, or for a blob its payload, can be copied.
	same    bool
	element *Conversion
}

// NewConversion matches two types.
func NewConversion(from, to *Type) *Conversion {
	c := &Conversion{From: from, To: to, Faithful: len(from.Fields) == len(to.Fields), sources: make([]source, len(to.Fields))}
	byName := make(map[string]int, len(from.Fields))
	for i := range from.Stored() {
		byName[from.Fields[i].OwnName()] = i
	}
	c.Identical = c.Faithful
	for i := range to.Fields {
		f, s := &to.Fields[i], &c.sources[i]
		at, named := byName[f.OwnName()]
		if i == len(to.Stored()) {
			at, named = len(from.Fields)-1, from.Relation
		}
		faithful := false
		if named {
			delete(byName, f.OwnName())
			*s, faithful = match(&from.Fields[at], f)
			s.index = at
		}
		c.Faithful, c.Identical = c.Faithful && faithful, c.Identical && s.same && at == i
	}
	return c
}

func match(from, to *Field) (s source, faithful bool) {
	switch numbers := from.Kind <= Fixed && to.Kind <= Fixed; {
	case !numbers && from.Kind != to.Kind:
		return s, false
	case to.Kind != Blob:
		same := from.format() == to.format()
		return source{from: from, same: same}, same
	case max(from.blobSort(), ofText) != max(to.blobSort(), ofText):
		return s, false
	}
	s, faithful = source{from: from, same: from.MaxLen <= to.MaxLen}, from.MaxLen <= to.MaxLen
	if to.Element == nil {
		return s, faithful
	}
	s.element = NewConversion(from.Element, to.Element)
	// Elements with nothing in common would let a few bits stand for a large value.
	if !s.element.Faithful && !slices.ContainsFunc(s.element.sources, func(s source) bool { return s.from != nil }) {
		return source{}, false
	}
	if to.Keyed && !s.element.matchesKeys() {
		return source{}, false
	}
	s.same = s.same && s.element.Identical && to.Element.Size <= from.Element.Size
	return s, faithful && s.element.Faithful
}

// matchesKeys reports whether two types of entry have keys that keep their order when they are converted.
func (c *Conversion) matchesKeys() bool {
	if len(c.sources) == 0 || c.sources[0].from == nil || c.sources[0].index != 0 {
		return false
	}
	return c.sources[0].same || c.From.Fields[0].Kind == Integer && c.To.Fields[0].Kind == Integer
}

// KeepsRefs reports whether a collection of To names the entities of its source in their order, unless it has had to leave some out.
func (c *Conversion) KeepsRefs(field int) bool {
	element, last := c.sources[field].element, -1
	if element == nil {
		return false
	}
	for i, s := range element.sources {
		if f := &element.To.Fields[i]; f.Kind == Ref || f.HoldsRefs() {
			if s.from == nil || s.index < last || f.HoldsRefs() && !element.KeepsRefs(i) {
				return false
			}
			last = s.index
		}
	}
	return true
}

// Source returns the field of From that one of To is made of, and its index. It is nil if there is none.
func (c *Conversion) Source(field int) (*Field, int) {
	return c.sources[field].from, c.sources[field].index
}

// Copies reports whether a field of To has the very lanes, or payload, of its source.
func (c *Conversion) Copies(field int) bool { return c.sources[field].same }

// Unmatched returns how many numbers of To have no source, with those of its elements, and the path of the first.
func (c *Conversion) Unmatched() (lanes int, first string) {
	for i, s := range slices.Backward(c.sources) {
		if f := &c.To.Fields[i]; s.from == nil {
			lanes, first = lanes+f.Lanes(), f.Name
		} else if s.element != nil {
			if more, inner := s.element.Unmatched(); more > 0 {
				lanes, first = lanes+more, inner
			}
		}
	}
	return lanes, first
}

// Lanes converts a value's lanes, which are finer by shift bits. A blob's lane is copied. Without secrets, From's owner-only fields count as absent.
func (c *Conversion) Lanes(dst, src []int64, shift uint, secrets bool) {
	for i := range c.sources {
		switch s, to := &c.sources[i], &c.To.Fields[i]; {
		case s.from == nil || s.from.Owner && !secrets:
			to.zero(dst[to.Lane:], shift)
		case s.same && to.Kind != Rotation:
			dst[to.Lane] = src[s.from.Lane]
		default:
			s.convert(to, dst[to.Lane:], src[s.from.Lane:], shift, shift)
		}
	}
}

// zero writes the lanes that are nearest to the zero value.
func (f *Field) zero(lanes []int64, shift uint) {
	switch f.Kind {
	case Rotation:
		*(*[4]int64)(lanes) = [4]int64{int64(f.Real)}
	case Fixed:
		f.packFixed(&lanes[0], 0, shift)
	default:
		lanes[0] = min(max(0, f.Lo), f.Hi)
	}
}

func (s *source) convert(to *Field, dst, src []int64, toShift, fromShift uint) {
	switch from := s.from; {
	case to.Kind >= Ref || s.same && toShift == fromShift:
		copy(dst[:to.Lanes()], src)
	case to.Kind == Rotation:
		var q [4]float64
		for i, v := range UnpackRotation((*[4]int64)(src), from.Hi<<fromShift) {
			q[(i-from.Real+to.Real)&3] = v
		}
		to.zero(dst, toShift)
		PackRotation((*[4]int64)(dst), &q, to.Hi<<toShift, to.Real)
	case to.Kind <= Integer && from.Kind <= Integer:
		dst[0] = to.fit(src[0], !from.Signed && src[0] < 0)
	default:
		v := from.Float(src[0], fromShift)
		if from.Kind == Integer && !from.Signed {
			v = float64(uint64(src[0]))
		}
		if to.zero(dst, toShift); to.Kind > Integer {
			to.PackFloat(&dst[0], v, toShift)
		} else if !math.IsNaN(v) {
			dst[0] = to.fit(int64(math.Round(min(max(v, -1<<62), 1<<62))), false)
		}
	}
}

// fit returns the lane for an integer, which with huge is an unsigned one past the signed range.
func (f *Field) fit(v int64, huge bool) int64 {
	lo, full := f.Lo, !f.Signed && f.Lo < 0
	switch {
	case huge && full:
		return v
	case f.Enum && (v < 0 || v > f.Hi):
		// The nearest member of an enum means something else.
		return 0
	case huge:
		return f.Hi
	case full:
		lo = 0
	}
	return min(max(v, lo), f.Hi)
}
