package diff

import (
	"encoding/binary"
	"math/bits"

	"github.com/aethernet-go/aether/internal/bitio"
)

// window is how many bits one load gives, wherever it starts.
const window = 56

// load returns the window at a position. It is zero past the end.
func load(data []byte, at int) uint64 {
	if at>>3+8 <= len(data) {
		return binary.LittleEndian.Uint64(data[at>>3:]) >> (at & 7) & (1<<window - 1)
	}
	var tail [8]byte
	copy(tail[:], data[at>>3:])
	return binary.LittleEndian.Uint64(tail[:]) >> (at & 7) & (1<<window - 1)
}

// equalAfter counts the equal bits from two positions on, up to most.
func equalAfter(a []byte, i int, b []byte, j, most int) int {
	for n := 0; n < most; n += window {
		if x := load(a, i+n) ^ load(b, j+n); x != 0 {
			return min(n+bits.TrailingZeros64(x), most)
		}
	}
	return most
}

// equalBefore counts the equal bits before two positions, up to most.
func equalBefore(a []byte, i int, b []byte, j, most int) int {
	for n := 0; n < most; n += window {
		width := min(window, most-n)
		if x := (load(a, i-n-width) ^ load(b, j-n-width)) << (64 - width); x != 0 {
			return n + bits.LeadingZeros64(x)
		}
	}
	return most
}

func appendBits(w *bitio.Writer, data []byte, at, length int) {
	for ; length >= window; at, length = at+window, length-window {
		w.Write(load(data, at), window)
	}
	w.Write(load(data, at)&(1<<length-1), uint(length))
}
