//go:build !js

package api

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const listingPath = "../../api/aether.txt"

var (
	record  = flag.Bool("record", false, "add the features that the listing lacks")
	source  = flag.String("source", "../..", "the checkout to read the API from")
	targets = []string{"linux/amd64", "js/wasm"}
)

// listing is a set of lines. A line names its target, unless it holds on all.
type listing map[string]bool

func (f feature) line() string { return fmt.Sprintf("pkg %s, %s", f.pkg, f.text) }

func (f feature) lineOn(target string) string {
	return fmt.Sprintf("pkg %s (%s), %s", f.pkg, target, f.text)
}

// survey returns the lines to record for the module in dir, and every line that is true of it.
func survey(t *testing.T, dir string) (shortest, holds listing) {
	shortest, holds = listing{}, listing{}
	on := map[feature][]string{}
	for _, target := range targets {
		for f := range list(load(t, dir, target)) {
			on[f] = append(on[f], target)
			holds[f.lineOn(target)] = true
		}
	}
	for f, where := range on {
		line := f.line()
		if len(where) < len(targets) {
			line = f.lineOn(where[0])
		}
		shortest[line], holds[line] = true, true
	}
	return shortest, holds
}

func (l listing) sorted() []string { return slices.Sorted(maps.Keys(l)) }

func (l listing) missingFrom(holds listing) []string {
	return slices.DeleteFunc(l.sorted(), func(line string) bool { return holds[line] })
}

func TestEveryRecordedFeatureStillHolds(t *testing.T) {
	text, err := os.ReadFile(listingPath)
	require.NoError(t, err)
	recorded := listing{}
	for line := range strings.Lines(string(text)) {
		recorded[strings.TrimSpace(line)] = true
	}
	today, holds := survey(t, *source)
	if broken := recorded.missingFrom(holds); len(broken) > 0 {
		t.Fatalf("These are gone or have changed, which breaks programs. Keep the old form, and add the new one beside it.\n%s", strings.Join(broken, "\n"))
	}
	if *record {
		recorded = today // which holds all that was recorded
		require.NoError(t, os.WriteFile(listingPath, []byte(strings.Join(recorded.sorted(), "\n")+"\n"), 0o644))
	}
	assert.Contains(t, recorded, "pkg ecs, type Plugin interface { Build }")
}

func TestABreakIsCaughtAndAnAdditionIsNot(t *testing.T) {
	sample := map[string]string{
		"go.mod": "module " + module + "\ngo 1.26",
		"root.go": `package aether
			import ("MODULE/ecs"; "MODULE/internal/bits")
			type App = ecs.App
			type Writer = bits.Writer
			type Config struct { Rate int; shared }
			type shared struct { Name string }
			type Option interface { apply() }
			const Limit = 8
			func Get[T any](key string) (v T) { return }`,
		"page_js.go":          "package aether\nfunc Page() {}",
		"ecs/ecs.go":          "package ecs\ntype App struct{}\ntype Plugin interface{ Build(*App) }\nfunc (*App) Add(Plugin) {}\nfunc Helper() {}",
		"internal/bits/it.go": "package bits\ntype Writer struct{}\nfunc (Writer) Flush() {}\nfunc Spare() {}",
	}
	edited := func(pairs ...string) (shortest, holds listing) {
		dir, edit := t.TempDir(), strings.NewReplacer(append(pairs, "MODULE", module)...)
		for name, text := range sample {
			path := filepath.Join(dir, edit.Replace(name))
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
			require.NoError(t, os.WriteFile(path, []byte(edit.Replace(text)), 0o644))
		}
		return survey(t, dir)
	}
	recorded, _ := edited()

	_, holds := edited("Build(*App)", "Build(*App); Stop()", "Rate int", "Rate uint; hooks []int", "Name string", "", "= 8", "= 9",
		"T any", "T comparable", "func Page() {}", "", "Flush()", "Flush(int)")
	assert.Equal(t, []string{
		"pkg aether (js/wasm), func Page()",
		"pkg aether, const Limit untyped int = 8",
		"pkg aether, func Get[$0 any](string) $0",
		"pkg aether, method (Writer) Flush()",
		"pkg aether, type Config struct, Name string",
		"pkg aether, type Config struct, Rate int",
		"pkg aether, type Config struct, comparable",
		"pkg ecs, type Plugin interface { Build }",
	}, recorded.missingFrom(holds))

	grown, holds := edited("Rate int", "Rate, Burst int", "apply()", "apply(); Name()", "key string", "name string", "page_js", "page",
		"Helper", "Other", "Spare", "Other", "internal/bits", "internal/wire/bits")
	assert.Empty(t, recorded.missingFrom(holds))
	assert.Equal(t, []string{
		"pkg aether, func Page()", "pkg aether, method (Option) Name()", "pkg aether, type Config struct, Burst int",
	}, grown.missingFrom(recorded))
}
