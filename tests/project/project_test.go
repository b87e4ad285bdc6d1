//go:build !js

package project

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/aethernet-go/aether"

var repository = os.DirFS("../..")

// files returns the text of each file that has a suffix, by path.
func files(t *testing.T, suffix string) map[string]string {
	found := map[string]string{}
	require.NoError(t, fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".git") {
			return fs.SkipDir
		}
		if err == nil && strings.HasSuffix(name, suffix) {
			var text []byte
			text, err = fs.ReadFile(repository, name)
			found[name] = strings.ReplaceAll(string(text), "\r\n", "\n")
		}
		return err
	}))
	require.NotEmpty(t, found)
	return found
}

// layers reads the table in the manual: for each top-level folder, those that it may import. The root package is "aether".
func layers(t *testing.T) map[string][]string {
	allowed, names := map[string][]string{}, regexp.MustCompile("`([a-z]+)/?`")
	_, table, _ := strings.Cut(files(t, ".md")["docs/architecture.md"], "| May import |")
	table, _, _ = strings.Cut(table, "\n\n")
	for _, row := range strings.Split(table, "\n")[2:] {
		cells := strings.Split(row, "|")
		for _, folder := range names.FindAllStringSubmatch(cells[1], -1) {
			allowed[folder[1]] = []string{folder[1]}
			for _, other := range names.FindAllStringSubmatch(cells[3], -1) {
				allowed[folder[1]] = append(allowed[folder[1]], other[1])
			}
			if strings.Contains(cells[3], "anything") {
				allowed[folder[1]] = append(allowed[folder[1]], "*")
			}
		}
	}
	return allowed
}

func TestImportsPointDownTheManualsTable(t *testing.T) {
	allowed := layers(t)
	for name, text := range files(t, ".go") {
		if strings.HasSuffix(name, "_test.go") || strings.Contains(name, "testdata/") {
			continue
		}
		from, _, nested := strings.Cut(name, "/")
		if !nested {
			from = "aether"
		}
		require.Contains(t, allowed, from, "docs/architecture.md does not list it")
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
		require.NoError(t, err)
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if rest, ours := strings.CutPrefix(imported, module); ours && !slices.Contains(allowed[from], "*") {
				to, _, _ := strings.Cut(strings.TrimPrefix(rest, "/"), "/")
				if to == "" {
					to = "aether"
				}
				assert.Contains(t, allowed[from], to, "%s imports %s", name, imported)
			}
		}
	}
}

func lines(text string) (all []string) {
	for line := range strings.Lines(text) {
		if line = strings.Join(strings.Fields(line), " "); line != "" {
			all = append(all, line)
		}
	}
	return all
}

func TestGoInTheManualIsAnExcerptOfCompiledCode(t *testing.T) {
	var sources [][]string
	for _, text := range files(t, ".go") {
		sources = append(sources, lines(text))
	}
	blocks := 0
	for page, text := range files(t, ".md") {
		for _, block := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(text, -1) {
			blocks++
			assert.True(t, slices.ContainsFunc(sources, func(source []string) bool {
				wanted := lines(block[1])
				for _, line := range source {
					if len(wanted) > 0 && line == wanted[0] {
						wanted = wanted[1:]
					}
				}
				return len(wanted) == 0
			}), "no Go file has these lines of %s:\n%s", page, block[1])
		}
	}
	assert.Greater(t, blocks, 20)
}

func TestManualsLinksAndTestNamesExist(t *testing.T) {
	var tests strings.Builder
	for _, text := range files(t, "_test.go") {
		tests.WriteString(text)
	}
	for page, text := range files(t, ".md") {
		prose := regexp.MustCompile("(?s)```.*?```|`[^`]*`").ReplaceAllString(text, "")
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[)#]`).FindAllStringSubmatch(prose, -1) {
			_, err := fs.Stat(repository, path.Join(path.Dir(page), link[1]))
			assert.NoError(t, err, "a link in %s", page)
		}
		for _, name := range regexp.MustCompile("`((?:Test|Fuzz|Benchmark)[A-Z]\\w+)`").FindAllStringSubmatch(text, -1) {
			assert.True(t, strings.Contains(tests.String(), "func "+name[1]+"("), "%s names %s", page, name[1])
		}
	}
}
