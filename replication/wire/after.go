package wire

import (
	"encoding/binary"

	"github.com/aethernet-go/aether/netid"
)

// After is the state that a message waits for: the changes up to Tick, which the client has in states no newer than Until.
type After struct{ Tick, Until netid.Tick }

// Append returns the rest of the body of a CodeAfter, for a message that waits.
func (a After) Append(dst []byte, code uint64, rest []byte) []byte {
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(a.Tick)), uint64(a.Until-a.Tick))
	return append(binary.AppendUvarint(dst, code), rest...)
}

// SplitAfter undoes After.Append.
func SplitAfter(body []byte) (a After, code uint64, rest []byte, ok bool) {
	var numbers [3]uint64
	for i := range numbers {
		if numbers[i], body, ok = SplitBody(body); !ok {
			return a, 0, nil, false
		}
	}
	a = After{netid.Tick(numbers[0]), netid.Tick(numbers[0] + numbers[1])}
	return a, numbers[2], body, a.Until >= a.Tick
}
