//go:build !js

package browsertest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const loader = `<!doctype html>
<meta charset="utf-8">
<link rel="icon" href="data:,">
<script src="/wasm_exec.js"></script>
<script type="module">
const go = new Go();
go.argv = ["main", ...new URLSearchParams(location.search).getAll("arg")];
go.exit = (code) => {
  globalThis.exitCode = code;
  if (code !== 0) console.error("exit status " + code);
};
const { instance } = await WebAssembly.instantiateStreaming(fetch("/main.wasm"), go.importObject);
await go.run(instance);
</script>
`

// BuildWasm compiles a main package, such as "./testdata/client", for js/wasm and returns the file's path.
func BuildWasm(t testing.TB, pkg string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "main.wasm")
	goTool(t, "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, pkg)
	return path
}

// WasmExec returns the path of the Go installation's wasm_exec.js.
func WasmExec(t testing.TB) string {
	t.Helper()
	return filepath.Join(goTool(t, "env", "GOROOT"), "lib", "wasm", "wasm_exec.js")
}

// WasmMux builds a main package and returns a mux whose page at "/" runs it. Each
// "arg" in the page's query is one of os.Args, and globalThis.exitCode is set
// when the program exits. A test may add its own routes.
func WasmMux(t testing.TB, pkg string) *http.ServeMux {
	t.Helper()
	mux := http.NewServeMux()
	for route, path := range map[string]string{"GET /main.wasm": BuildWasm(t, pkg), "GET /wasm_exec.js": WasmExec(t)} {
		mux.HandleFunc(route, func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, path) })
	}
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, loader) })
	return mux
}

// Serve serves handler on loopback until the test ends, and returns its URL with no final slash.
func Serve(t testing.TB, handler http.Handler) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// ServeWasm is [Serve] of [WasmMux].
func ServeWasm(t testing.TB, pkg string) string {
	t.Helper()
	return Serve(t, WasmMux(t, pkg))
}

func goTool(t testing.TB, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm")
	var complaints bytes.Buffer
	command.Stderr = &complaints
	output, err := command.Output()
	require.NoError(t, err, "go %s:\n%s", strings.Join(args, " "), &complaints)
	return strings.TrimSpace(string(output))
}
