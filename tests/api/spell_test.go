//go:build !js

package api

import (
	"fmt"
	"go/types"
	"iter"
	"strings"
)

func join[T any](items iter.Seq[T], separator string, spell func(T) string) string {
	var parts []string
	for item := range items {
		parts = append(parts, spell(item))
	}
	return strings.Join(parts, separator)
}

// spell writes a type without what a caller cannot see: aliases, and the names of parameters and type parameters.
func (l *lister) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		return types.Typ[t.Kind()].String() // byte is uint8
	case *types.Named:
		if t.TypeArgs().Len() == 0 {
			return l.reach(t.Obj())
		}
		return l.reach(t.Obj()) + "[" + join(t.TypeArgs().Types(), ", ", l.spell) + "]"
	case *types.TypeParam:
		return fmt.Sprintf("$%d", t.Index())
	case *types.Pointer:
		return "*" + l.spell(t.Elem())
	case *types.Slice:
		return "[]" + l.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), l.spell(t.Elem()))
	case *types.Map:
		return "map[" + l.spell(t.Key()) + "]" + l.spell(t.Elem())
	case *types.Chan:
		return [...]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] + l.spell(t.Elem())
	case *types.Signature:
		return "func" + l.signature(t)
	case *types.Struct:
		return "struct{" + join(t.Fields(), "; ", func(f *types.Var) string { return f.Name() + " " + l.spell(f.Type()) }) + "}"
	case *types.Union:
		return join(t.Terms(), " | ", func(term *types.Term) string {
			if term.Tilde() {
				return "~" + l.spell(term.Type())
			}
			return l.spell(term.Type())
		})
	case *types.Interface:
		if t.Empty() {
			return "any"
		}
		embedded := join(t.EmbeddedTypes(), "; ", l.spell)
		methods := join(t.ExplicitMethods(), "; ", func(m *types.Func) string { return m.Name() + l.signature(m.Signature()) })
		return "interface{" + strings.Trim(embedded+"; "+methods, "; ") + "}"
	default:
		panic(fmt.Sprintf("cannot spell a %T", t))
	}
}

func (l *lister) signature(s *types.Signature) string {
	last := s.Params().Len() - 1
	text := "(" + join(s.Params().Variables(), ", ", func(v *types.Var) string {
		if s.Variadic() && v == s.Params().At(last) {
			return "..." + strings.TrimPrefix(l.spell(v.Type()), "[]")
		}
		return l.spell(v.Type())
	}) + ")"
	results := join(s.Results().Variables(), ", ", func(v *types.Var) string { return l.spell(v.Type()) })
	if s.Results().Len() > 1 {
		results = "(" + results + ")"
	}
	return strings.TrimSpace(text + " " + results)
}

func (l *lister) typeParams(params *types.TypeParamList) string {
	if params.Len() == 0 {
		return ""
	}
	return "[" + join(params.TypeParams(), ", ", func(p *types.TypeParam) string { return l.spell(p) + " " + l.spell(p.Constraint()) }) + "]"
}
