package schema

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/mlange-42/arche/ecs"
)

// Options stand in for struct tags and methods on a type that the game cannot edit.
type Options struct {
	Name   string
	Tags   map[string]string // by field path without indices; "" is the whole type
	Codecs map[reflect.Type]*Codec
	// Names are for the generator, whose stand-ins for a game's types have none of their own.
	Names map[reflect.Type]string
}

// FieldError is a refusal of one field. Path has indices, and is empty for the whole type.
type FieldError struct {
	Type, Path string
	Err        error
}

func (e *FieldError) Error() string { return join(e.Type, e.Path) + ": " + e.Err.Error() }

func (e *FieldError) Unwrap() error { return e.Err }

// SelfCoding is a type that brings its own codec.
type SelfCoding interface {
	EncodeNet(dst []byte) []byte
	DecodeNet(src []byte) error
}

type compiler struct {
	Options
	out       *Type
	unused    map[string]string
	lastGroup string
	// whole takes in the fields that their own tags skip.
	whole bool
}

// place is where the walk stands.
type place struct {
	name, key string // the path with and without indices
	offset    uintptr
	depth     int
}

// Compile builds the table for a type. Its errors name the type and the field.
func Compile(goType reflect.Type, options Options) (*Type, error) {
	if options.Name == "" {
		options.Name = NameOf(goType)
	}
	c := compiler{Options: options, unused: maps.Clone(options.Tags)}
	t, err := c.compile(goType, place{}, "", Tag{})
	if err != nil {
		return nil, fmt.Errorf("aether: %w", err)
	}
	if err := c.checkUsed(); err != nil {
		return nil, err
	}
	if isRelation(goType) {
		t.Relation, t.HasRefs = true, true
		t.Fields = append(t.Fields, Field{Name: "Target", Kind: Ref, Lane: t.Lanes, Group: -1, Vector: -1})
		t.Lanes++
	}
	t.Name = options.Name
	// Options change the table on purpose, and so does the width of int on a 32-bit machine.
	if !t.adoptGenerated() && len(options.Tags)+len(options.Codecs) == 0 && bits.UintSize == 64 {
		return nil, fmt.Errorf("aether: %s: its generated code is stale; run go generate, or aether gen, in %s", t.Name, goType.PkgPath())
	}
	return t, nil
}

func (c *compiler) checkUsed() error {
	if len(c.unused) > 0 {
		return fmt.Errorf("aether: %s: no such field; check the path given to Tag", join(c.Name, slices.Min(slices.Collect(maps.Keys(c.unused)))))
	}
	return nil
}

// NameOf returns a type's name without its package, so that two programs can declare it apart.
func NameOf(goType reflect.Type) string {
	name, _, _ := strings.Cut(goType.Name(), "[")
	if name == "" {
		return goType.String()
	}
	return name
}

func isRelation(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() > 0 &&
		t.Field(0).Type == reflect.TypeFor[ecs.Relation]() && t.Field(0).Name == "Relation"
}

func (c *compiler) compile(goType reflect.Type, at place, text string, outer Tag) (*Type, error) {
	defer c.enter(goType)()
	return c.out, c.tagged(goType, at, text, outer)
}

// enter starts the table of a type, until leave is called.
func (c *compiler) enter(goType reflect.Type) (leave func()) {
	enclosing, group := c.out, c.lastGroup
	c.out = &Type{GoType: goType, Size: goType.Size(), HasPointers: hasPointers(goType)}
	return func() { c.out, c.lastGroup = enclosing, group }
}

// tagged adds a field under its own tag, each option of which must apply to something inside.
func (c *compiler) tagged(goType reflect.Type, at place, text string, outer Tag) error {
	if c.whole && text == "-" {
		text = ""
	}
	if override, ok := c.Tags[at.key]; ok && !strings.HasSuffix(at.name, "]") {
		text = override
		delete(c.unused, at.key)
	}
	tag, err := ParseTag(text)
	if err != nil {
		return c.refuse(at, err)
	}
	if tag.Skip {
		return nil
	}
	first := len(c.out.Fields)
	if err := c.walk(goType, at, tag.over(outer)); err != nil {
		return err
	}
	added := c.out.Fields[first:]
	for _, key := range slices.Sorted(maps.Keys(tag.Options)) {
		if !slices.ContainsFunc(added, func(f Field) bool { return f.takes(key) }) {
			return c.refuse(at, fmt.Errorf("%s does not apply to %s; remove it", key, goType))
		}
	}
	if tag.has("tolerance") {
		for i := range added {
			added[i].Vector = first
		}
	}
	return nil
}

func (c *compiler) refuse(at place, err error) error {
	return &FieldError{c.Name, at.name, err}
}

func (c *compiler) walk(goType reflect.Type, at place, tag Tag) error {
	if at.depth > MaxDepth {
		return c.refuse(at, fmt.Errorf("nested more than %d deep; flatten it or implement Codec", MaxDepth))
	}
	field := Field{Offset: at.offset, Size: goType.Size(), GoType: goType}
	var err error
	switch kind := goType.Kind(); {
	case c.codecOf(goType) != nil:
		field.Codec = c.codecOf(goType)
		field.blob(tag, MaxBytes)
	case goType == reflect.TypeFor[ecs.Entity]():
		field.Kind = Ref
	case isRotation(goType, cmp.Or(c.Names[goType], goType.Name()), tag):
		err = field.rotation(goType, tag)
	case kind == reflect.Struct:
		return c.walkStruct(goType, at, tag)
	case kind == reflect.Array:
		return c.walkArray(goType, at, tag)
	case kind == reflect.String, kind == reflect.Slice && goType.Elem().Kind() == reflect.Uint8:
		field.blob(tag, MaxBytes)
	case kind == reflect.Slice, kind == reflect.Map:
		if err := c.collection(&field, at, tag); err != nil {
			return err
		}
	default:
		err = field.number(goType, tag)
	}
	if err != nil {
		return c.refuse(at, err)
	}
	return c.add(field, at, tag)
}

func (c *compiler) walkStruct(goType reflect.Type, at place, tag Tag) error {
	for member := range goType.Fields() {
		if member.Name == "_" {
			continue
		}
		inner := place{join(at.name, member.Name), join(at.key, member.Name), at.offset + member.Offset, at.depth + 1}
		text, ok := member.Tag.Lookup("net")
		if !ok && slices.ContainsFunc(strings.Fields(string(member.Tag)), func(s string) bool { return strings.HasPrefix(s, "net:") }) {
			return c.refuse(inner, errors.New(`the tag is malformed; write it as net:"step=0.001"`))
		}
		if err := c.tagged(member.Type, inner, text, tag); err != nil {
			return err
		}
	}
	return nil
}

func (c *compiler) walkArray(goType reflect.Type, at place, tag Tag) error {
	element, before := goType.Elem(), len(c.out.Fields)
	for i := range min(goType.Len(), MaxLanes+1) {
		inner := place{fmt.Sprintf("%s[%d]", at.name, i), at.key, at.offset + uintptr(i)*element.Size(), at.depth + 1}
		if err := c.walk(element, inner, tag); err != nil || len(c.out.Fields) == before {
			return err
		}
	}
	return nil
}

func (c *compiler) add(f Field, at place, tag Tag) error {
	t := c.out
	if t.Lanes+f.Lanes() > MaxLanes {
		return c.refuse(at, fmt.Errorf("the type holds more than %d numbers; use a slice", MaxLanes))
	}
	f.Name, f.Lane, f.Group, f.Vector = at.name, t.Lanes, len(t.Fields), len(t.Fields)
	if tag.Group != "" && tag.Group == c.lastGroup && len(t.Fields) > 0 {
		f.Group = t.Fields[len(t.Fields)-1].Group
	}
	c.lastGroup = tag.Group
	f.Owner, f.Snap, f.Tolerance = tag.has("owner"), tag.has("snap"), tag.Options["tolerance"]
	f.Press = tag.has("press") && f.Kind == Bool
	f.Angle = tag.has("angle") && (f.Kind == Fixed || f.Kind == Exact)
	t.Fields = append(t.Fields, f)
	t.note(&f)
	return nil
}

// note counts a field that the type has gained.
func (t *Type) note(f *Field) {
	t.Lanes += f.Lanes()
	t.HasOwnerFields = t.HasOwnerFields || f.Owner
	t.HasBlobs = t.HasBlobs || f.Kind == Blob
	t.HasRefs = t.HasRefs || f.Kind == Ref || f.HoldsRefs()
}

func (c *compiler) codecOf(goType reflect.Type) *Codec {
	if codec := c.Codecs[goType]; codec != nil {
		return codec
	}
	if !reflect.PointerTo(goType).Implements(reflect.TypeFor[SelfCoding]()) {
		return nil
	}
	// An interface is a method table and a pointer; swapping the pointer spares reflection on every tick.
	template, _ := reflect.TypeAssert[SelfCoding](reflect.New(goType))
	bind := func(value unsafe.Pointer) SelfCoding {
		bound := template
		(*[2]unsafe.Pointer)(unsafe.Pointer(&bound))[1] = value
		return bound
	}
	return &Codec{
		Encode: func(dst []byte, value unsafe.Pointer) []byte { return bind(value).EncodeNet(dst) },
		Decode: func(value unsafe.Pointer, src []byte) error { return bind(value).DecodeNet(src) },
	}
}

func hasPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Struct:
		for member := range t.Fields() {
			if hasPointers(member.Type) {
				return true
			}
		}
		return false
	case reflect.Array:
		return hasPointers(t.Elem())
	default:
		return t.Kind() > reflect.Array
	}
}
