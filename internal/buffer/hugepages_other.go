//go:build !linux

package buffer

// UseHugePages does nothing here.
func UseHugePages([]int64) {}
