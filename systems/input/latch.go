package input

import (
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/replication/wire"
)

// maxLatched bounds the presses of one button that wait for a tick. That many can arrive at once after a stall.
const maxLatched = wire.MaxRedundancy

// latch counts the presses of an input's buttons, and lets each tick have one.
type latch struct {
	waiting []uint8
	down    []bool
}

// note counts the buttons that are pressed in value. With held, one that was down at the last call and still waits is the same press.
func (l *latch) note(buttons []*schema.Field, value unsafe.Pointer, held bool) {
	if l.waiting == nil {
		l.waiting, l.down = make([]uint8, len(buttons)), make([]bool, len(buttons))
	}
	for i, button := range buttons {
		pressed := *(*bool)(button.In(value))
		if pressed && (!held || !l.down[i] || l.waiting[i] == 0) {
			l.waiting[i] = min(l.waiting[i]+1, maxLatched)
		}
		l.down[i] = pressed
	}
}

// take sets the buttons of value for one tick.
func (l *latch) take(buttons []*schema.Field, value unsafe.Pointer) {
	for i, button := range buttons {
		pressed := l.waiting[i] > 0
		*(*bool)(button.In(value)) = pressed
		if pressed {
			l.waiting[i]--
		}
	}
}
