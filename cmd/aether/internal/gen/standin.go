package gen

import (
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"strings"

	"github.com/mlange-42/arche/ecs"
	"golang.org/x/tools/go/packages"

	"github.com/aethernet-go/aether/internal/schema"
)

// compile returns a type's table. Its errors start with a file and line.
func compile(pkg *packages.Package, name string) (*schema.Type, error) {
	named := plainType(pkg.Types, name)
	if named == nil {
		return nil, fmt.Errorf("package %s declares no type %q, or it is generic or an alias; check --type", pkg.Name, name)
	}
	s := standIns{names: map[reflect.Type]string{}, open: map[*types.Named]bool{}}
	table, err := schema.Compile(s.of(named), schema.Options{Name: name, Names: s.names})
	if refusal, ok := errors.AsType[*schema.FieldError](err); ok {
		at, _ := locate(named, refusal.Path)
		return nil, fmt.Errorf("%s: %w", pkg.Fset.Position(at), refusal)
	} else if err != nil {
		return nil, err
	}
	for _, f := range table.Stored() {
		for _, part := range partsOf(&f) {
			if at, reachable := locate(named, f.Name+part); !reachable {
				return nil, fmt.Errorf("%s: %s: generated code cannot reach an unexported field of another package; leave %s out with --type",
					pkg.Fset.Position(at), table.Path(&f)+part, name)
			}
		}
	}
	return table, nil
}

// partsOf returns what follows a field's path to reach each number that generated code touches.
func partsOf(f *schema.Field) []string {
	switch f.Kind {
	case schema.Blob, schema.Ref:
		return nil
	case schema.Rotation:
		return schema.RotationParts(f.GoType)
	}
	return []string{""}
}

// locate returns the last field on a path that the type's own package declares, and whether that package can name them all.
func locate(root *types.Named, path string) (at token.Pos, reachable bool) {
	at, reachable = root.Obj().Pos(), true
	current := types.Type(root)
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' || r == '[' }) {
		switch t := current.Underlying().(type) {
		case *types.Struct:
			for field := range t.Fields() {
				if field.Name() != step {
					continue
				}
				if current = field.Type(); field.Pkg() == root.Obj().Pkg() {
					at = field.Pos()
				} else if !field.Exported() {
					reachable = false
				}
			}
		case interface{ Elem() types.Type }:
			current = t.Elem()
		}
	}
	return at, reachable
}

// standIns builds run-time types that the schema cannot tell from those in the source.
type standIns struct {
	names map[reflect.Type]string
	open  map[*types.Named]bool
}

type (
	selfCoding struct{ schema.SelfCoding }
	// endless stands for a type inside itself.
	endless []endless
)

var basics = map[types.BasicKind]reflect.Type{
	types.Bool: reflect.TypeFor[bool](), types.String: reflect.TypeFor[string](),
	types.Int: reflect.TypeFor[int64](), types.Int8: reflect.TypeFor[int8](), types.Int16: reflect.TypeFor[int16](),
	types.Int32: reflect.TypeFor[int32](), types.Int64: reflect.TypeFor[int64](),
	types.Uint: reflect.TypeFor[uint64](), types.Uint8: reflect.TypeFor[uint8](), types.Uint16: reflect.TypeFor[uint16](),
	types.Uint32: reflect.TypeFor[uint32](), types.Uint64: reflect.TypeFor[uint64](), types.Uintptr: reflect.TypeFor[uintptr](),
	types.Float32: reflect.TypeFor[float32](), types.Float64: reflect.TypeFor[float64](),
	types.Complex64: reflect.TypeFor[complex64](), types.Complex128: reflect.TypeFor[complex128](),
}

func (s standIns) of(source types.Type) reflect.Type {
	source = types.Unalias(source)
	if isSelfCoding(source) {
		return reflect.TypeFor[selfCoding]()
	}
	switch t := source.(type) {
	case *types.Named:
		return s.named(t)
	case *types.Struct:
		return s.fields(t, "")
	case *types.Array:
		return reflect.ArrayOf(int(t.Len()), s.of(t.Elem()))
	case *types.Slice:
		return reflect.SliceOf(s.of(t.Elem()))
	case *types.Map:
		key, ok := t.Key().Underlying().(*types.Basic)
		if !ok {
			return reflect.TypeFor[map[bool]int]() // refused, as the real one is
		}
		return reflect.MapOf(s.of(key), s.of(t.Elem()))
	case *types.Chan:
		return reflect.TypeFor[chan int]()
	case *types.Signature:
		return reflect.TypeFor[func()]()
	case *types.Interface:
		return reflect.TypeFor[error]()
	case *types.Basic:
		if basic := basics[t.Kind()]; basic != nil {
			return basic
		}
	}
	return reflect.TypeFor[*int]()
}

func (s standIns) named(t *types.Named) reflect.Type {
	name := t.Obj().Name()
	for _, known := range []reflect.Type{reflect.TypeFor[ecs.Entity](), reflect.TypeFor[ecs.Relation]()} {
		if name == known.Name() && t.Obj().Pkg().Path() == known.PkgPath() {
			return known
		}
	}
	if s.open[t] {
		return reflect.TypeFor[endless]()
	}
	s.open[t] = true
	defer delete(s.open, t)
	var standIn reflect.Type
	switch inner := t.Underlying().(type) {
	case *types.Struct:
		standIn = s.fields(inner, name)
	case *types.Array:
		if standIn = s.of(inner); name != "Quat" && name != "Quaternion" {
			return standIn
		}
		// Only a declared array differs from a plain one of the same length.
		switch standIn {
		case reflect.TypeFor[[4]float32]():
			standIn = reflect.TypeFor[quat[float32]]()
		case reflect.TypeFor[[4]float64]():
			standIn = reflect.TypeFor[quat[float64]]()
		default:
			return standIn
		}
	default:
		return s.of(inner)
	}
	s.names[standIn] = name
	return standIn
}

type quat[F float32 | float64] [4]F

// fields puts the struct's name into its tags, so that two structs of one shape stay two types.
func (s standIns) fields(t *types.Struct, name string) reflect.Type {
	fields := make([]reflect.StructField, t.NumFields())
	for i := range fields {
		field := t.Field(i)
		fields[i] = reflect.StructField{Name: field.Name(), Type: s.of(field.Type()), Tag: reflect.StructTag(fmt.Sprintf("in:%q %s", name, t.Tag(i)))}
		if !field.Exported() {
			fields[i].PkgPath = "standin"
		}
	}
	return reflect.StructOf(fields)
}

func isSelfCoding(t types.Type) bool {
	data := types.NewSlice(types.Typ[types.Byte])
	method := func(name string, result types.Type) *types.Func {
		tuple := func(t types.Type) *types.Tuple { return types.NewTuple(types.NewParam(token.NoPos, nil, "", t)) }
		return types.NewFunc(token.NoPos, nil, name, types.NewSignatureType(nil, nil, nil, tuple(data), tuple(result), false))
	}
	codec := types.NewInterfaceType([]*types.Func{method("EncodeNet", data), method("DecodeNet", types.Universe.Lookup("error").Type())}, nil)
	return types.Implements(types.NewPointer(t), codec.Complete())
}
