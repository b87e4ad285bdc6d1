//go:build !((linux || darwin || windows) && (amd64 || arm64))

package steam

import "errors"

func openLibrary(string) (uintptr, error) {
	return 0, errors.New("it runs only on 64-bit Linux, macOS and Windows; use another transport here")
}

func bind(uintptr, string, any) bool { return false }

func newCallback(func(handle)) uintptr { return 0 }
