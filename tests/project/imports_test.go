//go:build !js

package project

import (
	"cmp"
	"go/parser"
	"go/token"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// rows reads one of the manual's tables of folders: the row of each, from the top.
func rows(t *testing.T, heading string) map[string]int {
	_, table, found := strings.Cut(files(t, ".md")["docs/architecture.md"], "\n| "+heading+" |")
	require.True(t, found, heading)
	table, _, _ = strings.Cut(table, "\n\n")
	row := map[string]int{}
	for i, line := range strings.Split(table, "\n")[2:] {
		for _, name := range regexp.MustCompile("`([a-z]+)/?`").FindAllStringSubmatch(strings.Split(line, "|")[1], -1) {
			row[name[1]] = i
		}
	}
	return row
}

// imports yields each of the project's source files with each of the project's packages that it imports. The root is "aether".
func imports(t *testing.T) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for name, text := range files(t, ".go") {
			if strings.HasSuffix(name, "_test.go") || strings.Contains(name, "testdata/") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
			require.NoError(t, err)
			if !strings.Contains(name, "/") {
				name = "aether/" + name
			}
			for _, spec := range file.Imports {
				imported, _ := strconv.Unquote(spec.Path.Value)
				if rest, ours := strings.CutPrefix(imported, module); ours && !yield(name, cmp.Or(strings.TrimPrefix(rest, "/"), "aether")) {
					return
				}
			}
		}
	}
}

func top(name string) string {
	first, _, _ := strings.Cut(name, "/")
	return first
}

func TestImportsPointDownTheManualsTables(t *testing.T) {
	for prefix, heading := range map[string]string{"": "Folder", "systems/": "In `systems/`", "replication/": "In `replication/`"} {
		row, checked := rows(t, heading), 0
		for file, imported := range imports(t) {
			from, inside := strings.CutPrefix(file, prefix)
			to, within := strings.CutPrefix(imported, prefix)
			if !inside || !within || top(from) == top(to) || !strings.Contains(from, "/") {
				continue
			}
			checked++
			require.Contains(t, row, top(from), "docs/architecture.md does not list it")
			require.Contains(t, row, top(to), "docs/architecture.md does not list it")
			assert.Less(t, row[top(from)], row[top(to)], "%s imports %s", file, imported)
		}
		assert.Greater(t, checked, 20, heading)
	}
}

func TestOnlyTheRootReachesTheSystems(t *testing.T) {
	row := rows(t, "Folder")
	for file, imported := range imports(t) {
		if at := row[top(file)]; at > row["tests"] && at < row["aether"] {
			hidden := []string{"systems", "replication", "ecs", "internal"}
			if top(file) == "cluster" || top(file) == "lobby" {
				hidden = hidden[:3] // they share the hub's protocol, and the transports' checks
			}
			assert.NotContains(t, hidden, top(imported), "the kit's file %s must use the public API alone", file)
		}
		if top(file) == "replication" {
			assert.Contains(t, []string{"replication", "internal", "netid"}, top(imported), "%s must know no connection, clock or world", file)
		}
	}
}
