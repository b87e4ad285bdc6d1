//go:build !js

package main

import (
	"bytes"
	"context"
	"fmt"
	"html/template"
	"net"
	"net/http"
	"path/filepath"
	"runtime"
	"time"

	"github.com/aethernet-go/aether/examples/internal/wasm"
)

const page = `<!doctype html>
<meta charset="utf-8">
<title>Football</title>
<link rel="icon" href="data:,">
<script src="wasm_exec.js"></script>
<script type="module">
const go = new Go();
go.argv = {{.}};
const { instance } = await WebAssembly.instantiateStreaming(fetch("client.wasm"), go.importObject);
await go.run(instance);
</script>
`

// servePage builds this program for the browser, and serves it on a page that runs it with some arguments, until the process ends.
func servePage(addr string, arguments func() []string) (url string, err error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return "", fmt.Errorf("-web %s: %w; give a free address, such as 127.0.0.1:8080", addr, err)
	}
	_, thisFile, _, _ := runtime.Caller(0)
	files, err := wasm.Build(context.Background(), "github.com/aethernet-go/aether/examples/football", filepath.Dir(thisFile), ".")
	if err != nil {
		return "", err
	}
	routes, index, built := http.NewServeMux(), template.Must(template.New("").Parse(page)), time.Now()
	routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { _ = index.Execute(w, arguments()) })
	for name, content := range files {
		routes.HandleFunc("GET /"+name, func(w http.ResponseWriter, r *http.Request) {
			http.ServeContent(w, r, name, built, bytes.NewReader(content))
		})
	}
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	return "http://" + listener.Addr().String(), nil
}
