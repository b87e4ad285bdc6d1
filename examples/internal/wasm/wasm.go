// Package wasm builds an example's client for the browser when its server starts.
package wasm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Build compiles a main package in the first directory that has its source,
// and returns it and Go's loader for it, by file name.
func Build(ctx context.Context, client string, directories ...string) (map[string][]byte, error) {
	if _, err := exec.LookPath("go"); err != nil {
		return nil, errors.New("the browser's client is built at start, which needs the go command; install Go and put it on PATH")
	}
	for _, directory := range directories {
		if _, err := goWasm(ctx, directory, "list", "-find", client); err != nil {
			continue
		}
		scratch, err := os.MkdirTemp("", "client")
		if err != nil {
			return nil, err
		}
		defer func() { _ = os.RemoveAll(scratch) }()
		output := filepath.Join(scratch, "client.wasm")
		if _, err := goWasm(ctx, directory, "build", "-buildvcs=false", "-ldflags=-s -w", "-o", output, client); err != nil {
			return nil, err
		}
		root, noRoot := goWasm(ctx, directory, "env", "GOROOT")
		loader, noLoader := os.ReadFile(filepath.Join(root, "lib", "wasm", "wasm_exec.js"))
		program, noProgram := os.ReadFile(output)
		return map[string][]byte{"client.wasm": program, "wasm_exec.js": loader}, errors.Join(noRoot, noLoader, noProgram)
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
