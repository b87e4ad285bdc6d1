package buffer

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// UseHugePages spares a large array most of its address translations, and takes its page faults off the tick.
// Both are only advice, so an old kernel may refuse them.
func UseHugePages(words []int64) {
	if size := 8 * len(words); size >= 4<<20 {
		memory := unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), size)
		_ = unix.Madvise(memory, unix.MADV_HUGEPAGE)
		go func() { _ = unix.Madvise(memory, unix.MADV_POPULATE_WRITE) }()
	}
}
