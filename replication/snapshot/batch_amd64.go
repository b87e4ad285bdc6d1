//go:build !purego

package snapshot

import "golang.org/x/sys/cpu"

// fillFast is fill with vector instructions. It returns false where they do not serve.
func (b *batch) fillFast(t *trend, now, b0, b1, b2 []int64) bool {
	return cpu.X86.HasAVX2 && t.narrow.reach != 0 && fillAVX2(b, &t.narrow, &now[0], &b0[0], &b1[0], &b2[0], min(len(now), batchLanes))
}

//go:noescape
func fillAVX2(b *batch, t *narrowTrend, now, b0, b1, b2 *int64, lanes int) bool
