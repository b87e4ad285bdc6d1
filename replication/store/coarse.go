package store

import (
	"cmp"

	"github.com/aethernet-go/aether/internal/schema"
)

// Coarsens reports whether a field has a step that can be made larger.
func Coarsens(f *schema.Field) bool {
	return !f.Snap && (f.Kind == schema.Fixed || f.Kind == schema.Rotation)
}

// dropped returns the bits that a lane loses. A position has many more to spare than a rotation.
func (l *Lane) dropped(bits uint8) uint8 {
	if l.Turns {
		return bits
	}
	return bits + 1
}

// Coarsen appends a row with some low bits taken off its coarse lanes. It rounds towards zero, so zero stays
// exact, and a row that was refined from fewer bits off gives the same result as the true one.
func (s *Shape) Coarsen(dst, lanes []int64, bits uint8) []int64 {
	dst = append(dst, lanes...)
	for i := range s.Coarse {
		v, bits := &dst[len(dst)-len(lanes)+int(s.Coarse[i].Index)], s.Coarse[i].dropped(bits)
		*v = (*v + *v>>63&(1<<bits-1)) >> bits
	}
	return dst
}

// Refine puts each coarse lane in the middle of the values that it stands for.
func (s *Shape) Refine(lanes []int64, bits uint8) {
	for i := range s.Coarse {
		l := &s.Coarse[i]
		v, bits := lanes[l.Index], l.dropped(bits)
		lanes[l.Index] = min(max(v<<bits+int64(cmp.Compare(v, 0))<<bits>>1, l.Lo), l.Hi)
	}
}
