package wholegame

import (
	"encoding/binary"
	"fmt"
	"strconv"
)

// Text is a string and a slice whose contents follow from its number. The string begins with a mark that shows on the wire.
type Text struct {
	Number uint16
	Words  string
	Cells  []uint16
}

const (
	mark = "<~#@"
	// tail makes the string too long for the allocator to pack it with others, which would keep it alive.
	tail      = " is a text"
	digits    = 4
	cellCount = 9
)

// texts makes each text afresh on the heap.
type texts struct {
	// keep holds them all, for runs that do not check whether the library does.
	keep bool
	kept []Text
}

func (ts *texts) make(number uint16) Text {
	t := Text{number, fmt.Sprintf("%s%0*d%s", mark, digits, number, tail), make([]uint16, cellCount)}
	for i := range t.Cells {
		t.Cells[i] = number + uint16(i)
	}
	if ts.keep {
		ts.kept = append(ts.kept, t)
	}
	return t
}

func (t *Text) intact() bool {
	if len(t.Words) != len(mark)+digits+len(tail) || len(t.Cells) != cellCount {
		return false
	}
	for i, cell := range t.Cells {
		if cell != t.Number+uint16(i) {
			return false
		}
	}
	number, err := strconv.Atoi(t.Words[len(mark):][:digits])
	return err == nil && number == int(t.Number) && t.Words[:len(mark)] == mark && t.Words[len(mark)+digits:] == tail
}

// eachMark finds the numbers of the texts in a payload, at any bit. It misses one that was sent as a change of another.
func eachMark(payload []byte, found func(number uint16)) {
	want := binary.LittleEndian.Uint32([]byte(mark))
	for i := 0; i+9 <= len(payload); i++ {
		word := binary.LittleEndian.Uint64(payload[i:])
		for shift := range 8 {
			if uint32(word>>shift) != want {
				continue
			}
			rest := binary.LittleEndian.AppendUint32(nil, uint32((word>>32|uint64(payload[i+8])<<32)>>shift))
			if number, err := strconv.Atoi(string(rest)); err == nil {
				found(uint16(number))
			}
		}
	}
}
