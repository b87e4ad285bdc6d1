package wire

import (
	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/buffer"
)

// xorGap is how many equal bytes end a run of differing ones; fewer cost less than a new run.
const xorGap = 3

func byteAt(data []byte, i int) byte {
	if i < len(data) {
		return data[i]
	}
	return 0
}

// WriteXOR writes data as runs of bytes that equal old's and runs that are XORed with them.
func WriteXOR(w *bitio.Writer, data, old []byte) {
	w.Sized(uint64(len(data)))
	for at := 0; at < len(data); {
		start := at
		for at < len(data) && data[at] == byteAt(old, at) {
			at++
		}
		w.Sized(uint64(at - start))
		if at == len(data) {
			return
		}
		end := at + 1
		for i := end; i < len(data) && i < end+xorGap; i++ {
			if data[i] != byteAt(old, i) {
				end = i + 1
			}
		}
		for w.Sized(uint64(end - at - 1)); at < end; at++ {
			w.Write(uint64(data[at]^byteAt(old, at)), 8)
		}
	}
}

// ReadXOR undoes WriteXOR, into the memory of data where that is enough.
func ReadXOR(r *bitio.Reader, data, old []byte, limit int) []byte {
	data = buffer.Grow(data[:0], r.Count(limit, 0))
	copy(data, old)
	for at := 0; at < len(data) && !r.Failed(); {
		at += r.Count(len(data)-at, 0)
		if at == len(data) {
			break
		}
		for end := at + 1 + r.Count(len(data)-at-1, 8); at < end; at++ {
			data[at] ^= byte(r.Read(8))
		}
	}
	return data
}
