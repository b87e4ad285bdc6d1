//go:build (linux || darwin || windows) && (amd64 || arm64)

package steam

import "github.com/ebitengine/purego"

// bind points a Go function variable at a library's function, and reports whether there is one.
func bind(file uintptr, name string, function any) bool {
	address, err := findSymbol(file, name)
	if err != nil || address == 0 {
		return false
	}
	purego.RegisterFunc(function, address)
	return true
}

// newCallback returns a C function that takes a status change. Only the connection is read,
// which comes first: what follows is packed differently on Windows.
func newCallback(changed func(handle)) uintptr {
	return purego.NewCallback(func(connection *handle) uintptr {
		changed(*connection)
		return 0
	})
}
