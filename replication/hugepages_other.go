//go:build !linux

package replication

func useHugePages([]int64) {}
