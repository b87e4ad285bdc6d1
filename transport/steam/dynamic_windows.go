//go:build amd64 || arm64

package steam

import "syscall"

func openLibrary(path string) (uintptr, error) {
	file, err := syscall.LoadLibrary(path)
	return uintptr(file), err
}

func findSymbol(file uintptr, name string) (uintptr, error) {
	return syscall.GetProcAddress(syscall.Handle(file), name)
}
