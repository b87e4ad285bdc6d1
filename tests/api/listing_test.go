//go:build !js

package api

import (
	"fmt"
	"go/types"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"
)

const module = "github.com/aethernet-go/aether"

// Of these folders, only the types that a public package aliases or reaches are covered.
var machinery = []string{"ecs", "systems", "replication", "tests", "examples", "cmd"}

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }

func isOurs(p *types.Package) bool { return p != nil && strings.HasPrefix(p.Path()+"/", module+"/") }

// shortPath is a package's path within the module.
func shortPath(path string) string {
	if path == module {
		return "aether"
	}
	return strings.TrimPrefix(path, module+"/")
}

func isPublic(path string) bool {
	top, _, _ := strings.Cut(shortPath(path), "/")
	return !isInternal(path) && !slices.Contains(machinery, top)
}

// load returns the public packages of the module in dir, as built for a target such as "js/wasm".
func load(t *testing.T, dir, target string) (public []*types.Package) {
	system, architecture, _ := strings.Cut(target, "/")
	config := &packages.Config{Dir: dir, Mode: packages.NeedName, Env: append(os.Environ(), "GOOS="+system, "GOARCH="+architecture)}
	all, err := packages.Load(config, "./...")
	require.NoError(t, err)
	var paths []string
	for _, p := range all {
		if isPublic(p.PkgPath) {
			paths = append(paths, p.PkgPath)
		}
	}
	config.Mode |= packages.NeedTypes
	loaded, err := packages.Load(config, paths...)
	require.NoError(t, err)
	for _, p := range loaded {
		if len(p.Errors) > 0 {
			t.Fatalf("%s on %s: %v\n%s", p.PkgPath, target, p.Errors, buildErrors(config, p.PkgPath))
		}
		public = append(public, p.Types)
	}
	return public
}

// buildErrors has the compiler name the cause. When any package that one with cgo imports does not compile, the loader says only "could not import C".
func buildErrors(config *packages.Config, path string) string {
	build := exec.Command("go", "build", path)
	build.Dir, build.Env = config.Dir, config.Env
	output, _ := build.CombinedOutput() // the output says how it failed
	return string(output)
}

// A feature is one thing that a program can rely on.
type feature struct{ pkg, text string }

// lister finds the features of public packages, and of each of the module's types that they reach.
type lister struct {
	features map[feature]bool
	reached  map[*types.TypeName]bool
	// aliases holds the public name of an internal type, whose own path is free to change.
	aliases map[*types.TypeName]*types.TypeName
}

func list(public []*types.Package) map[feature]bool {
	l := lister{map[feature]bool{}, map[*types.TypeName]bool{}, map[*types.TypeName]*types.TypeName{}}
	var exported []types.Object
	for _, p := range public {
		for _, name := range p.Scope().Names() {
			if object := p.Scope().Lookup(name); object.Exported() {
				exported = append(exported, object)
				l.noteAlias(object)
			}
		}
	}
	for _, object := range exported {
		l.declaration(object)
	}
	return l.features
}

func (l *lister) noteAlias(object types.Object) {
	alias, isType := object.(*types.TypeName)
	named, isNamed := types.Unalias(object.Type()).(*types.Named)
	if isType && isNamed && isOurs(named.Obj().Pkg()) && isInternal(named.Obj().Pkg().Path()) && l.aliases[named.Obj()] == nil {
		l.aliases[named.Obj()] = alias
	}
}

func (l *lister) add(pkg, format string, args ...any) {
	l.features[feature{pkg, fmt.Sprintf(format, args...)}] = true
}

func (l *lister) declaration(object types.Object) {
	pkg, name := shortPath(object.Pkg().Path()), object.Name()
	switch object := object.(type) {
	case *types.Const:
		l.add(pkg, "const %s %s = %s", name, l.spell(object.Type()), object.Val().ExactString())
	case *types.Var:
		l.add(pkg, "var %s %s", name, l.spell(object.Type()))
	case *types.Func:
		l.add(pkg, "func %s%s%s", name, l.typeParams(object.Signature().TypeParams()), l.signature(object.Signature()))
	case *types.TypeName:
		meaning := l.spell(object.Type())
		if alias, ok := object.Type().(*types.Alias); ok && meaning != pkg+"."+name {
			l.add(pkg, "type %s%s = %s", name, l.typeParams(alias.TypeParams()), meaning)
		}
	}
}

// reach returns the name of a defined type, and lists its features if it is the module's own.
func (l *lister) reach(object *types.TypeName) string {
	if object.Pkg() == nil {
		return object.Name()
	}
	known := object
	if alias := l.aliases[object]; alias != nil {
		known = alias
	}
	pkg := shortPath(known.Pkg().Path())
	if isOurs(object.Pkg()) && isInternal(known.Pkg().Path()) {
		pkg = "internal"
	}
	if isOurs(object.Pkg()) && !l.reached[object] {
		l.reached[object] = true
		l.definition(pkg, known.Name(), object.Type().(*types.Named))
	}
	return pkg + "." + known.Name()
}

func (l *lister) definition(pkg, name string, named *types.Named) {
	head := "type " + name + l.typeParams(named.TypeParams())
	switch underlying := named.Underlying().(type) {
	case *types.Struct:
		l.add(pkg, "%s struct", head)
		if types.Comparable(named) {
			l.add(pkg, "%s struct, comparable", head)
		}
		for _, field := range fields(named) {
			l.add(pkg, "%s struct, %s %s", head, field.Name(), l.spell(field.Type()))
		}
	case *types.Interface:
		l.add(pkg, "%s %s", head, l.methodNames(underlying))
	default:
		l.add(pkg, "%s %s", head, l.spell(underlying))
	}
	onValue := types.NewMethodSet(named)
	for receiver, methods := range map[string]*types.MethodSet{name: onValue, "*" + name: types.NewMethodSet(types.NewPointer(named))} {
		for method := range methods.Methods() {
			if m := method.Obj(); m.Exported() && (methods == onValue || onValue.Lookup(nil, m.Name()) == nil) {
				l.add(pkg, "method (%s) %s%s", receiver, m.Name(), l.signature(method.Type().(*types.Signature)))
			}
		}
	}
}

// methodNames puts all of an interface's methods on one line, so that a new one changes it.
// A game cannot implement an interface that has unexported methods, which may therefore grow.
func (l *lister) methodNames(i *types.Interface) string {
	if !i.IsMethodSet() {
		return l.spell(i)
	}
	var names []string
	for method := range i.Methods() {
		if !method.Exported() {
			return "interface, unexported methods"
		}
		names = append(names, method.Name())
	}
	return "interface { " + strings.Join(names, ", ") + " }"
}

// fields returns the exported fields that a selector finds in a struct, promoted ones included.
func fields(of types.Type) []*types.Var {
	found, seen := map[string]*types.Var{}, map[*types.Struct]bool{}
	var visit func(types.Type)
	visit = func(t types.Type) {
		if pointer, ok := t.Underlying().(*types.Pointer); ok {
			t = pointer.Elem()
		}
		s, ok := t.Underlying().(*types.Struct)
		if !ok || seen[s] {
			return
		}
		seen[s] = true
		for field := range s.Fields() {
			selected, _, _ := types.LookupFieldOrMethod(of, true, nil, field.Name())
			if selected, ok := selected.(*types.Var); ok && field.Exported() {
				found[field.Name()] = selected
			}
			if field.Embedded() {
				visit(field.Type())
			}
		}
	}
	visit(of)
	return slices.Collect(maps.Values(found))
}
