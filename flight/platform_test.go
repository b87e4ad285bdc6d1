//go:build !js

package flight

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/tests/slow"
)

func runGo(t *testing.T, env []string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Env = append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}

func TestWasmGivesTheSameBitsAsNative(t *testing.T) {
	slow.Test(t)
	if _, err := exec.LookPath("node"); err != nil || runtime.GOOS == "windows" {
		require.NotEqual(t, "true", os.Getenv("CI"), "running wasm needs node and a POSIX shell")
		t.Skip("running wasm needs node and a POSIX shell")
	}
	runner := filepath.Join(strings.TrimSpace(runGo(t, nil, "env", "GOROOT")), "lib", "wasm", "go_js_wasm_exec")
	assert.Equal(t, runGo(t, nil, "run", "./testdata/digest"),
		runGo(t, []string{"GOOS=js", "GOARCH=wasm"}, "run", "-exec", "bash '"+runner+"'", "./testdata/digest"))
}

func TestArm64GivesTheSameBitsAsNative(t *testing.T) {
	slow.Test(t)
	if _, err := exec.LookPath("qemu-aarch64"); err != nil {
		require.NotEqual(t, "true", os.Getenv("CI"), "running arm64 code needs qemu-aarch64")
		t.Skip("running arm64 code needs qemu-aarch64")
	}
	assert.Equal(t, runGo(t, nil, "run", "./testdata/digest"),
		runGo(t, []string{"GOARCH=arm64", "CGO_ENABLED=0"}, "run", "-exec", "qemu-aarch64", "./testdata/digest"))
}

func TestArm64CodeFusesNoMultiplyWithAnAdd(t *testing.T) {
	slow.Test(t)
	listing := runGo(t, []string{"GOOS=linux", "GOARCH=arm64", "CGO_ENABLED=0"}, "build", "-gcflags=-S", ".")
	require.True(t, strings.Contains(listing, "FMULD"), "the compiler printed no listing")
	assert.Empty(t, regexp.MustCompile(`\(\S+\)\s+FN?M(ADD|SUB)D`).FindAllString(listing, -1), "wrap these products in mul")
}
