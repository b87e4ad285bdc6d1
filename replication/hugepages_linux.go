package replication

import (
	"syscall"
	"unsafe"
)

// useHugePages spares a large array most of its page faults and address translations.
func useHugePages(words []int64) {
	if size := 8 * len(words); size >= 4<<20 {
		_ = syscall.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), size), syscall.MADV_HUGEPAGE) // it is only advice
	}
}
