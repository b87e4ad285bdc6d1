package schema

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"unsafe"
)

// Gap is a part of a type that its table leaves out, or a collection of whose elements it leaves something out.
type Gap struct {
	place
	goType reflect.Type
	// inside are the gaps of a collection's elements. Those of a map count from the start of its value.
	inside []Gap
}

// Path names the gap within its type.
func (g *Gap) Path() string { return g.name }

// Gaps lists what a type's table leaves out.
func (t *Type) Gaps() []Gap { return t.gaps(nil, t.GoType, place{}) }

func (t *Type) gaps(all []Gap, goType reflect.Type, at place) []Gap {
	first := slices.IndexFunc(t.Stored(), func(f Field) bool { return f.Offset >= at.offset && f.Offset < at.offset+goType.Size() })
	switch {
	case goType.Size() == 0:
	case first < 0:
		all = append(all, Gap{place: at, goType: goType})
	case t.Fields[first].GoType == goType:
		if inside := t.Fields[first].elementGaps(); inside != nil {
			all = append(all, Gap{at, goType, inside})
		}
	case goType.Kind() == reflect.Struct:
		for member := range goType.Fields() {
			if member.Name != "_" {
				all = t.gaps(all, member.Type, place{join(at.name, member.Name), join(at.key, member.Name), at.offset + member.Offset, at.depth + 1})
			}
		}
	case goType.Kind() == reflect.Array:
		for i := range goType.Len() {
			all = t.gaps(all, goType.Elem(), place{fmt.Sprintf("%s[%d]", at.name, i), at.key, at.offset + uintptr(i)*goType.Elem().Size(), at.depth + 1})
		}
	}
	return all
}

func (f *Field) elementGaps() []Gap {
	if f.Element == nil {
		return nil
	}
	gaps := f.Element.Gaps()
	for i := 0; f.Keyed && i < len(gaps); i++ {
		gaps[i].offset -= f.Element.GoType.Field(1).Offset
	}
	return gaps
}

// Holds reports whether a value of the gap's type has anything there but zero.
func (g *Gap) Holds(value unsafe.Pointer) bool {
	v := reflect.NewAt(g.goType, unsafe.Add(value, g.offset)).Elem()
	if g.inside == nil {
		return !v.IsZero()
	}
	element := reflect.New(g.goType.Elem())
	for _, each := range v.Seq2() {
		element.Elem().Set(each)
		if slices.ContainsFunc(g.inside, func(inner Gap) bool { return inner.Holds(element.UnsafePointer()) }) {
			return true
		}
	}
	return false
}

// CompileGaps builds a table of just what another leaves out. Only the options can leave something out of this one.
func CompileGaps(of *Type, options Options) (*Type, error) {
	options.Name = of.Name
	c := compiler{Options: options, unused: maps.Clone(options.Tags), whole: true}
	c.enter(of.GoType)
	for _, gap := range of.Gaps() {
		if err := c.tagged(gap.goType, gap.place, "", Tag{}); err != nil {
			return nil, fmt.Errorf(`aether: %w; to leave it behind, give Carry aether.Tag(%q, "-")`, err, gap.key)
		}
	}
	c.out.Name = of.Name
	return c.out, c.checkUsed()
}
