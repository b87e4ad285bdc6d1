package mailbox

import "encoding/binary"

const (
	headerSize = 5 // length, then tag
	// A buffer above keepSize is given back after idleSwaps uses of under a quarter of it.
	keepSize  = 64 << 10
	idleSwaps = 256
)

// Queue is a first-in, first-out list of tagged payloads. Its zero value is
// empty. Writes go to one buffer while reads come from another, so a popped
// payload stays valid until the next Pop, whatever is pushed or dropped.
type Queue struct {
	front, back     []byte
	frontAt, backAt int
	count, bytes    int
	idle            int
}

// Len returns the number of payloads.
func (q *Queue) Len() int { return q.count }

// Bytes returns the sum of the payloads' lengths.
func (q *Queue) Bytes() int { return q.bytes }

// Push adds one payload, a copy of prefix followed by body.
func (q *Queue) Push(tag byte, prefix, body []byte) {
	size := len(prefix) + len(body)
	q.back = append(binary.LittleEndian.AppendUint32(q.back, uint32(size)), tag)
	q.back = append(append(q.back, prefix...), body...)
	q.count++
	q.bytes += size
}

// Pop removes the oldest payload. The queue must not be empty.
func (q *Queue) Pop() (tag byte, payload []byte) {
	if q.frontAt == len(q.front) {
		q.swap()
	}
	return q.take(q.front, &q.frontAt)
}

// Drop discards the oldest payload. The queue must not be empty.
func (q *Queue) Drop() {
	if q.frontAt < len(q.front) {
		q.take(q.front, &q.frontAt)
		return
	}
	q.take(q.back, &q.backAt)
	if q.backAt > len(q.back)/2 {
		q.back, q.backAt = q.back[:copy(q.back, q.back[q.backAt:])], 0
	}
}

func (q *Queue) take(buffer []byte, at *int) (byte, []byte) {
	start := *at + headerSize
	size := int(binary.LittleEndian.Uint32(buffer[*at:]))
	*at = start + size
	q.count--
	q.bytes -= size
	return buffer[start-1], buffer[start:*at:*at]
}

func (q *Queue) swap() {
	spare := q.front[:0]
	if len(q.front) > keepSize/4 && len(q.front) >= cap(q.front)/4 {
		q.idle = 0
	} else if q.idle++; q.idle >= idleSwaps && cap(spare) > keepSize {
		spare = nil
	}
	q.front, q.frontAt = q.back, q.backAt
	q.back, q.backAt = spare, 0
}
