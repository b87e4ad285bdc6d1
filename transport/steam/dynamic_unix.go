//go:build (linux || darwin) && (amd64 || arm64)

package steam

import "github.com/ebitengine/purego"

func openLibrary(path string) (uintptr, error) {
	return purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
}

func findSymbol(file uintptr, name string) (uintptr, error) { return purego.Dlsym(file, name) }
