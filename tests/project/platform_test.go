//go:build !js

package project

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"

	"github.com/aethernet-go/aether/tests/slow"
)

// Checking types from source takes seconds, where compiling for each platform takes minutes.
func TestCodeTypeChecksForOtherPlatformsWithoutCgo(t *testing.T) {
	slow.Test(t)
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	for system, architecture := range map[string]string{"linux": "arm64"} {
		loaded, err := packages.Load(&packages.Config{
			Dir: root, Env: append(os.Environ(), "GOOS="+system, "GOARCH="+architecture, "CGO_ENABLED=0"),
			Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedSyntax | packages.NeedTypes,
			ParseFile: func(files *token.FileSet, name string, text []byte) (*ast.File, error) {
				file, err := parser.ParseFile(files, name, text, parser.SkipObjectResolution)
				for i := 0; err == nil && !strings.HasPrefix(name, root) && i < len(file.Decls); i++ {
					if function, ok := file.Decls[i].(*ast.FuncDecl); ok && function.Body != nil {
						function.Body.List = nil // only a dependency's declarations matter
					}
				}
				return file, err
			},
		}, "./...")
		require.NoError(t, err)
		require.Greater(t, len(loaded), 40)
		for _, p := range loaded {
			assert.Empty(t, p.Errors, "%s on %s/%s", p.PkgPath, system, architecture)
		}
	}
}
