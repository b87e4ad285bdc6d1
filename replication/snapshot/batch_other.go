//go:build !amd64 || purego

package snapshot

func (b *batch) fillFast(*trend, []int64, []int64, []int64, []int64) bool { return false }
