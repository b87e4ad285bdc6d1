//go:build !js

package main

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

const clientPackage = "github.com/aethernet-go/aether/examples/arena/client"

//go:embed web
var web embed.FS

// session tells a page what to do: play Recording, or else join the match on the host that it came from.
type session struct {
	Recording, Fingerprint string
	// Inspector is empty for a page that cannot reach it.
	Inspector string
	// HTTPS says that the page is also served securely, on the same port.
	HTTPS bool
}

// addPage builds the client, and serves it with its page.
func (s *site) addPage(ctx context.Context, sessionFor func(*http.Request) session) error {
	_, thisFile, _, _ := runtime.Caller(0)
	built, err := buildClient(ctx, filepath.Dir(thisFile), ".")
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	static, err := fs.Sub(web, "web")
	if err != nil {
		return err
	}
	s.routes.Handle("/", http.FileServerFS(static))
	for name, content := range built {
		s.addFile(name, content)
	}
	s.routes.HandleFunc("GET /session", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		_ = json.NewEncoder(w).Encode(sessionFor(r)) // It fails only if the browser has gone.
	})
	return nil
}

// buildClient compiles the client in the first directory that has its source,
// and returns it and Go's loader for it, by file name.
func buildClient(ctx context.Context, directories ...string) (map[string][]byte, error) {
	if _, err := exec.LookPath("go"); err != nil {
		return nil, errors.New("the browser's client is built at start, which needs the go command; install Go and put it on PATH")
	}
	for _, directory := range directories {
		if _, err := goWasm(ctx, directory, "list", "-find", clientPackage); err != nil {
			continue
		}
		scratch, err := os.MkdirTemp("", "arena")
		if err != nil {
			return nil, err
		}
		defer func() { _ = os.RemoveAll(scratch) }()
		output := filepath.Join(scratch, "client.wasm")
		if _, err := goWasm(ctx, directory, "build", "-buildvcs=false", "-ldflags=-s -w", "-o", output, clientPackage); err != nil {
			return nil, err
		}
		root, noRoot := goWasm(ctx, directory, "env", "GOROOT")
		loader, noLoader := os.ReadFile(filepath.Join(root, "lib", "wasm", "wasm_exec.js"))
		client, noClient := os.ReadFile(output)
		return map[string][]byte{"client.wasm": client, "wasm_exec.js": loader}, errors.Join(noRoot, noLoader, noClient)
	}
	return nil, errors.New("the browser's client is built at start, which needs Aether's source; run this command inside a checkout of Aether")
}

func goWasm(ctx context.Context, directory string, args ...string) (string, error) {
	var complaints strings.Builder
	command := exec.CommandContext(ctx, "go", args...)
	command.Dir, command.Env, command.Stderr = directory, append(os.Environ(), "GOOS=js", "GOARCH=wasm"), &complaints
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, &complaints)
	}
	return strings.TrimSpace(string(output)), nil
}
