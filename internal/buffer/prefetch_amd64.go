//go:build !purego

package buffer

import "unsafe"

// Prefetch has the processor start to fetch some memory, and does not wait for it. The pointer may be nil.
//
//go:noescape
func Prefetch(at unsafe.Pointer, size uintptr)
