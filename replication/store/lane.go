package store

import "github.com/aethernet-go/aether/internal/schema"

// Class says how a lane is predicted and written.
type Class uint8

// The classes.
const (
	Discrete Class = iota // bools and enums
	Counter               // other integers
	Smooth                // floats
	Dropped               // which component a rotation leaves out; three smooth lanes follow
	Reference
	Opaque
)

// Lane describes one number of a row that goes on the wire.
type Lane struct {
	Index int32
	Class Class
	Width uint8
	// Turns says that the lane is one of a rotation's three, and Akin that the lane before it is in the same unit.
	Turns, Akin       bool
	exact             bool
	Lo, Hi            int64
	Group, Stat, Blob int32
	Field             *schema.Field
}

// Holds reports whether a number is one that the lane can have.
func (l *Lane) Holds(v int64) bool { return v >= l.Lo && v <= l.Hi && (!l.exact || l.Field.Finite(v)) }

func (s *Shape) addField(c *Component, i int) {
	f := &c.Fields[i]
	lo, hi, width := f.Bounds(s.Shift)
	l := Lane{Index: int32(s.Lanes + f.Lane), Class: Smooth, Width: uint8(width), Lo: lo, Hi: hi,
		Group: int32(f.Group), Stat: int32(c.Stat + i), Field: f, exact: f.Kind == schema.Exact}
	switch {
	case f.Kind == schema.Bool || f.Enum:
		l.Class = Discrete
	case f.Kind == schema.Integer:
		l.Class = Counter
	case f.Kind == schema.Ref:
		l.Class, s.HasRefs = Reference, true
		s.Refs = append(s.Refs, int(l.Index))
	case f.Kind == schema.Blob:
		l.Class, l.Blob = Opaque, int32(len(s.Blobs))
		s.Blobs = append(s.Blobs, BlobLane{c, f, int(l.Index)})
		s.HasRefs = s.HasRefs || f.HoldsRefs()
	case f.Kind == schema.Rotation:
		which := l
		which.Class, which.Width, which.Lo, which.Hi = Dropped, 2, 0, 3
		s.Wire = append(s.Wire, which)
		for i := range 3 {
			l.Index, l.Turns, l.Akin = l.Index+1, true, i > 0
			s.Wire = append(s.Wire, l)
		}
		return
	}
	if i > 0 && s.Sends(&c.Fields[i-1]) {
		before := &c.Fields[i-1]
		l.Akin = f.Kind == schema.Fixed && before.Kind == schema.Fixed && before.Scale == f.Scale
	}
	s.Wire = append(s.Wire, l)
}

// MaskLanes is the widest row that LaneMasks describes.
const MaskLanes = 64

// LaneMasks sorts a shape's lanes by class, with a bit for each lane of a row.
type LaneMasks struct {
	Sent, Smooth, Counter, Dropped uint64
	// Family is the same for lanes that follow each other and are akin.
	Family [MaskLanes]uint8
	// Wire is each lane's place in Shape.Wire.
	Wire [MaskLanes]uint8
}

func (m *LaneMasks) set(wire []Lane) {
	family := uint8(0)
	for i, l := range wire {
		if l.Index >= MaskLanes {
			return
		}
		if !l.Akin {
			family++
		}
		bit := uint64(1) << l.Index
		m.Sent, m.Family[l.Index], m.Wire[l.Index] = m.Sent|bit, family, uint8(i)
		switch {
		case l.Turns:
		case l.Class == Smooth:
			m.Smooth |= bit
		case l.Class == Counter:
			m.Counter |= bit
		case l.Class == Dropped:
			m.Dropped |= bit
		}
	}
}
