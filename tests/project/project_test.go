//go:build !js

package project

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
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
