//go:build !js

package project

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func goList(t *testing.T, args ...string) []string {
	command := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
	command.Dir = "../.."
	var complaints strings.Builder
	command.Stderr = &complaints
	output, err := command.Output()
	require.NoError(t, err, complaints.String())
	return slices.Compact(slices.Sorted(strings.FieldsSeq(string(output))))
}

// "go mod tidy" in a game sums the modules of each package that the game links, and of that package's tests.
func TestAGameOnQUICSumsNoOtherTransportsModules(t *testing.T) {
	linked := goList(t, "-deps", "-f", "{{if and .Module .Module.Main}}{{.ImportPath}}{{end}}", ".", "./aethertest", "./transport/quic")
	summed := goList(t, append([]string{"-deps", "-test", "-f", "{{with .Module}}{{.Path}}{{end}}"}, linked...)...)
	assert.Contains(t, summed, "github.com/quic-go/quic-go")
	assert.Subset(t, []string{
		module, "github.com/mlange-42/arche", "github.com/quic-go/quic-go", "github.com/stretchr/testify",
		"go.yaml.in/yaml/v3", "golang.org/x/crypto", "golang.org/x/net", "golang.org/x/sys",
	}, summed, "move the test that imports it to a package that no game links, such as transport/internal/integration")
}

func TestAGameThatJoinsByCodeLinksNoNATS(t *testing.T) {
	linked := strings.Join(goList(t, "-deps", "./transport/invite", "./transport/invite/hub", "./transport/nearby"), " ")
	assert.Contains(t, linked, "pion/turn")
	assert.NotContains(t, linked, "nats")
}
