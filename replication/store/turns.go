package store

import (
	"math/bits"
	"slices"

	"github.com/aethernet-go/aether/netid"
)

// Paces is how many paces there are. An entity at one is sent once in 2^pace intervals.
const Paces = 7

// Shift names the entities of one pace that take their turns together. It is never zero.
type Shift uint8

// Shifts is one more than the highest shift.
const Shifts = 1 << Paces

// ShiftOf returns an entity's shift at a pace.
func ShiftOf(slot Slot, pace uint8) Shift { return Shift(1<<pace | slot&(1<<pace-1)) }

// Pace returns the pace of a shift.
func (s Shift) Pace() uint8 { return uint8(bits.Len8(uint8(s)) - 1) }

// Turns are the ticks at which a shift was due lately.
type Turns struct {
	ticks [64]netid.Tick
	count uint
}

// Len returns how many turns are remembered.
func (t *Turns) Len() int { return int(min(t.count, uint(len(t.ticks)))) }

// Back returns the tick of the turn so many before the newest, or zero.
func (t *Turns) Back(n int) netid.Tick { return t.ticks[(t.count-uint(n))%uint(len(t.ticks))] }

// schedule says whose turn each send is. Turns go by ticks, so that a server with long frames keeps the gaps that clients draw for.
type schedule struct {
	// beat is the intervals that had passed at the last send.
	beat  uint64
	turns [Shifts]Turns
	due   []Shift
}

func (s *schedule) advance(tick netid.Tick, interval int) {
	beat := uint64(tick) / uint64(max(interval, 1))
	s.due = s.due[:0]
	for pace := range uint8(Paces) {
		for i := range min(max(beat-s.beat, 1), 1<<pace) {
			shift := ShiftOf(Slot(i-beat), pace)
			t := &s.turns[shift]
			t.count++
			t.ticks[t.count%uint(len(t.ticks))], s.due = tick, append(s.due, shift)
		}
	}
	slices.Sort(s.due)
	s.beat = beat
}

// Due lists the shifts whose turn this send is, in order.
func (s *Store) Due() []Shift { return s.schedule.due }

// Turns returns when a shift was due.
func (s *Store) Turns(shift Shift) *Turns { return &s.schedule.turns[shift] }

// OnPace reports whether this send is an entity's turn at a pace.
func (s *Store) OnPace(slot Slot, pace uint8) bool {
	return s.Turns(ShiftOf(slot, pace)).Back(0) == s.sent
}
