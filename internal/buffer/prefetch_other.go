//go:build !amd64 || purego

package buffer

import "unsafe"

// Prefetch does nothing on this processor.
func Prefetch(unsafe.Pointer, uintptr) {}
