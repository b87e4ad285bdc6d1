//go:build !js

package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlySoManyPacketsWaitForNATS(t *testing.T) {
	for size, waiting := range map[int]int{1: 4096, 1 << 20: 64} {
		b, packet := &Border{queue: make(chan parcel, maxQueued)}, make([]byte, size)
		for range 5000 {
			b.Send("realm-0", packet)
		}
		assert.Len(t, b.queue, waiting)
	}
}
