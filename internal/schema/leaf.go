package schema

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"reflect"
	"slices"
	"strings"
)

const (
	defaultRotationBits = 10
	// maxSteps bounds a Fixed lane, leaving room for FineBits.
	maxSteps = 1 << 50
)

// takes reports whether a tag option means anything for the field.
func (f *Field) takes(option string) bool {
	inside := func(e Field) bool { return !strings.HasSuffix(e.Name, KeyName) && e.takes(option) }
	if f.Element != nil && option != "press" && option != "tolerance" && slices.ContainsFunc(f.Element.Fields, inside) {
		return true
	}
	options := [...]string{
		Bool:     "press",
		Integer:  "min max bits enum tolerance",
		Exact:    "exact angle tolerance",
		Fixed:    "step min max bits angle tolerance",
		Rotation: "quat bits tolerance",
		Blob:     "maxlen",
	}[f.Kind]
	return slices.Contains(strings.Fields(options+" owner snap"), option)
}

func (f *Field) blob(tag Tag, limit int) {
	f.Kind, f.MaxLen = Blob, limit
	if tag.has("maxlen") {
		f.MaxLen = min(limit, int(tag.Options["maxlen"]))
	}
}

func (f *Field) number(goType reflect.Type, tag Tag) error {
	switch kind := goType.Kind(); {
	case kind == reflect.Bool:
		f.Kind, f.Hi, f.Bits = Bool, 1, 1
		return nil
	case kind >= reflect.Int && kind <= reflect.Uint64:
		f.Kind, f.Signed = Integer, kind <= reflect.Int64
		return f.integer(tag)
	case kind == reflect.Float32 || kind == reflect.Float64:
		return f.float(tag)
	default:
		return fmt.Errorf(`a %s cannot be replicated; hold the value itself, skip it with net:"-", or implement Codec`, kind)
	}
}

func (f *Field) integer(tag Tag) error {
	f.Lo, f.Hi = integerRange(uint(f.Size*8), f.Signed)
	lo, hi := tag.Options["min"], tag.Options["max"]
	switch {
	case tag.has("enum") && (tag.has("min") || tag.has("bits")), tag.has("min") && tag.has("bits"):
		return errors.New("enum, bits and a range each set an integer's size; keep one")
	case tag.has("enum"):
		f.Enum, lo, hi = true, 0, tag.Options["enum"]-1
	case tag.has("bits"):
		width := uint(tag.Options["bits"])
		if width > uint(f.Size*8) {
			return fmt.Errorf("bits=%d is more than %s holds", width, f.GoType)
		}
		f.Lo, f.Hi = integerRange(width, f.Signed)
		f.Bits = width
		return nil
	case !tag.has("min"):
		if f.Size == 1 {
			f.Bits = 8
		}
		return nil
	}
	if lo != math.Trunc(lo) || hi != math.Trunc(hi) || max(-lo, hi) > 1<<53 ||
		int64(lo) < f.Lo || int64(hi) > f.Hi || lo < 0 && !f.Signed {
		return fmt.Errorf("the range %g to %g does not fit %s; use whole numbers that it holds", lo, hi, f.GoType)
	}
	f.bound(int64(lo), int64(hi))
	return nil
}

// integerRange gives a uint64 the range of an int64, since its lane holds the same bits.
func integerRange(width uint, signed bool) (lo, hi int64) {
	if signed || width == 64 {
		return -1 << (width - 1), 1<<(width-1) - 1
	}
	return 0, 1<<width - 1
}

func (f *Field) bound(lo, hi int64) {
	f.Lo, f.Hi, f.Bits = lo, hi, uint(max(1, bits.Len64(uint64(hi-lo))))
}

func (f *Field) float(tag Tag) error {
	f.Kind, f.Min, f.Max = Fixed, tag.Options["min"], tag.Options["max"]
	switch step, ranged, sized := tag.has("step"), tag.has("min"), tag.has("bits"); {
	case tag.has("exact") && (step || ranged || sized):
		return errors.New("exact contradicts step, bits and a range; keep one")
	case step && sized:
		return errors.New("step and bits both set the precision; keep one")
	case ranged && f.Size == 4 && float32(f.Min) == float32(f.Max):
		return errors.New("min and max are the same float32; widen the range, or use float64")
	case step:
		return f.stepped(tag.Options["step"], ranged)
	case ranged && sized:
		return f.divided(uint(tag.Options["bits"]))
	case ranged:
		return errors.New("a float's range needs a precision; add step or bits")
	case sized:
		return errors.New("bits on a float needs a range; add min and max")
	}
	f.Kind, f.Bits = Exact, uint(f.Size*8)
	f.Lo, f.Hi = integerRange(f.Bits, true)
	return nil
}

func (f *Field) stepped(step float64, ranged bool) error {
	f.Scale, f.NegativeScale = 1/step, 1/step
	if !ranged {
		f.Lo, f.Hi, f.Min, f.Max = -maxSteps, maxSteps, -maxSteps/f.Scale, maxSteps/f.Scale
		return nil
	}
	// An end that lies between steps gets a lane value of its own.
	const slack = 1e-6
	lo, hi := math.Floor(float64(f.Min*f.Scale)+slack), math.Ceil(float64(f.Max*f.Scale)-slack)
	if max(-lo, hi) > maxSteps || lo >= hi {
		return fmt.Errorf("the range %g to %g does not suit step=%g; it must span from one to 2^50 steps", f.Min, f.Max, step)
	}
	f.bound(int64(lo), int64(hi))
	return nil
}

// divided spreads 2^width values over the range, with one of them on zero if the range crosses it.
func (f *Field) divided(width uint) error {
	if width < 2 || width > 32 || max(-f.Min, f.Max) > 1e30 || f.Max-f.Min < 1e-12 {
		return errors.New("a float takes bits from 2 to 32, over a range from 1e-12 to 1e30 wide")
	}
	steps := int64(1)<<width - 1
	if f.Min >= 0 || f.Max <= 0 {
		f.Origin, f.Scale = f.Min, float64(steps)/(f.Max-f.Min)
		f.NegativeScale = f.Scale
		f.bound(0, steps)
		return nil
	}
	steps--
	below := min(steps-1, max(1, int64(math.Round(float64(steps)*-f.Min/(f.Max-f.Min)))))
	f.Scale, f.NegativeScale = float64(steps-below)/f.Max, float64(below)/-f.Min
	f.bound(-below, steps-below)
	return nil
}

func isRotation(t reflect.Type, name string, tag Tag) bool {
	name, _, _ = strings.Cut(name, "[")
	return (name == "Quat" || name == "Quaternion" || tag.has("quat")) && RotationParts(t) != nil
}

// RotationParts returns the paths of a type's floats, such as ".X" or "[0]", if it is four of one size and nothing else.
func RotationParts(t reflect.Type) []string {
	if t.Size() != 16 && t.Size() != 32 {
		return nil
	}
	if parts, ok := floatsOf(t, "", t.Size()/4); ok && len(parts) == 4 {
		return parts
	}
	return nil
}

func floatsOf(t reflect.Type, path string, size uintptr) (parts []string, ok bool) {
	add := func(member reflect.Type, step string) bool {
		more, ok := floatsOf(member, path+step, size)
		parts = append(parts, more...)
		return ok && len(more) > 0 && step != "._"
	}
	switch ok = true; t.Kind() {
	case reflect.Array:
		for i := 0; ok && i < t.Len(); i++ {
			ok = add(t.Elem(), fmt.Sprintf("[%d]", i))
		}
	case reflect.Struct:
		for member := range t.Fields() {
			ok = ok && add(member.Type, "."+member.Name)
		}
	default:
		return []string{path}, t.Size() == size && (t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64)
	}
	return parts, ok
}

func (f *Field) rotation(goType reflect.Type, tag Tag) error {
	f.Kind, f.Size, f.Bits, f.Real = Rotation, goType.Size()/4, defaultRotationBits, 3
	if w := slices.IndexFunc(RotationParts(goType), func(path string) bool { return strings.HasSuffix(path, ".W") }); w >= 0 {
		f.Real = w
	}
	if tag.has("bits") && !tag.has("min") {
		f.Bits = uint(tag.Options["bits"])
	}
	if f.Bits < 4 || f.Bits > 16 {
		return fmt.Errorf("bits=%d is out of range for a rotation; use 4 to 16", f.Bits)
	}
	f.Hi = 1<<(f.Bits-1) - 1
	f.Lo = -f.Hi
	return nil
}
