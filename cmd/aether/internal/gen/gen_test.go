//go:build !js

package gen_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/cmd/aether/internal/gen"
)

func TestCommittedCodeIsFresh(t *testing.T) {
	assert.NoError(t, gen.Run(gen.Options{Dir: "sample", Check: true}))
	assert.NoError(t, gen.Run(gen.Options{Dir: "../../../../components", Types: []string{"Transform"}, Check: true}))
}

// game is a module of its own, which uses this checkout as a dependency.
type game struct {
	t   *testing.T
	dir string
}

func newGame(t *testing.T, source string) game {
	g := game{t, t.TempDir()}
	root, err := filepath.Abs("../../../..")
	require.NoError(t, err)
	const module = "github.com/aethernet-go/aether"
	library := game{t, root}
	g.write("go.mod", strings.Replace(library.read("go.mod"), module, "game", 1)+"\nrequire "+module+" v0.0.0\nreplace "+module+` => "`+filepath.ToSlash(root)+"\"\n")
	g.write("go.sum", library.read("go.sum"))
	g.write("game.go", source)
	return g
}

func (g game) write(name, text string) {
	require.NoError(g.t, os.WriteFile(filepath.Join(g.dir, name), []byte(text), 0o644))
}

func (g game) read(name string) string {
	text, err := os.ReadFile(filepath.Join(g.dir, name))
	require.NoError(g.t, err)
	return string(text)
}

func tags(source string) string { return strings.ReplaceAll(source, "'", "`") }

func TestGameInAnotherModuleGeneratesBuildsAndRegenerates(t *testing.T) {
	source := tags(`package main

import "github.com/aethernet-go/aether"

type base struct{ HP int16 }
type ship struct {
	base
	speed float32 'net:"step=0.1"'
	Raw   []byte
}
type Ship struct{ Tag struct{} 'net:"-"' }
type Score int32
type Grid [2][2]float32
type Quaternion struct{ W, X, Y, Z float32 }

func main() {
	net := aether.NewSinglePlayer(aether.Config{})
	aether.Replicate[ship](net)
	aether.Replicate[Ship](net)
	aether.Replicate[Score](net)
	aether.Replicate[Grid](net)
	aether.Replicate[Quaternion](net)
	if err := net.Err(); err != nil {
		print(err.Error())
	}
}
`)
	g := newGame(t, source)
	run := func() string {
		command := exec.Command("go", "run", ".")
		command.Dir = g.dir
		output, err := command.CombinedOutput()
		require.NoError(t, err, string(output))
		return string(output)
	}
	options := gen.Options{Dir: g.dir, Types: []string{"ship", "Ship", "Score", "Grid", "Quaternion"}}
	require.NoError(t, gen.Run(options))
	first := g.read(gen.DefaultOutput)

	g.write("game.go", strings.Replace(source, "step=0.1", "step=0.2", 1))
	stale := run()
	assert.Contains(t, stale, "ship: its generated code is stale")
	assert.Equal(t, 1, strings.Count(stale, "stale"), "the other types are fresh")

	// The old output no longer compiles.
	g.write("game.go", strings.Replace(source, "speed", "pace", 1))
	options.Check = true
	assert.ErrorContains(t, gen.Run(options), "aether_gen.go is stale")
	assert.Equal(t, first, g.read(gen.DefaultOutput))
	options.Check = false
	require.NoError(t, gen.Run(options))
	assert.Contains(t, g.read(gen.DefaultOutput), "v.pace")
}

func TestEveryBadTypeIsReportedWithFileAndLine(t *testing.T) {
	g := newGame(t, tags(`package game

import "time"

type Typo struct {
	X float64 'net:"stepp=1"'
}
type Holder struct {
	A     bool 'net:"press"'
	Parts [2]part
}
type part struct {
	Cargo map[float64]int
}
type Unquoted struct {
	X float64 'net:step=1'
}
type Tree struct {
	Children []Tree 'net:"maxlen=4"'
}
type Foreign struct {
	N    int 'net:"bits=3"'
	Zone struct{ time.Location }
	When time.Time
}
`))
	err := gen.Run(gen.Options{Dir: g.dir})
	for _, want := range []string{
		`game.go:6:2: Typo.X: unknown tag option "stepp"`,
		"game.go:13:2: Holder.Parts[0].Cargo: a map's keys must be",
		"game.go:16:2: Unquoted.X: the tag is malformed",
		"game.go:19:2: Tree.Children[]",
		"game.go:23:",
	} {
		assert.ErrorContains(t, err, want)
	}
	assert.NoFileExists(t, filepath.Join(g.dir, gen.DefaultOutput))
}

func TestMistakesGetAClearErrorAndLoseNothing(t *testing.T) {
	const source = "package game\n\nimport \"math/rand/v2\"\n\ntype Plain struct{ X int }\ntype Dice struct{ State rand.PCG }\n"
	g := newGame(t, source)
	for want, options := range map[string]gen.Options{
		"name the types with --type":          {Dir: g.dir},
		`declares no type "Missing"`:          {Dir: g.dir, Types: []string{"Missing"}},
		"unexported field of another package": {Dir: g.dir, Types: []string{"Dice"}},
		"was not written by aether gen":       {Dir: g.dir, Types: []string{"Plain"}, Output: "game.go"},
		"is not a source file":                {Dir: g.dir, Output: "../out.go"},
		"is not a directory":                  {Dir: filepath.Join(g.dir, "missing")},
		"must be part of a module":            {Dir: t.TempDir()},
	} {
		assert.ErrorContains(t, gen.Run(options), want)
	}
	assert.Equal(t, source, g.read("game.go"))
	g.write("game.go", source+"var broken Unknown\n")
	assert.ErrorContains(t, gen.Run(gen.Options{Dir: g.dir}), "game.go:7:12: undefined: Unknown")
}
