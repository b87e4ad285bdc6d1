package zone

import (
	"slices"

	"github.com/aethernet-go/aether/internal/buffer"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/border"
	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/replication/store"
	"github.com/aethernet-go/aether/systems/server"
)

// watch finds the ghosts that are near a player, or will be before it looks again.
type watch struct {
	*env
	// holders are by slot. present has the slots of ghosts, and unasked those that have not been found lately.
	holders          []uint32
	present, unasked buffer.Bitmap
	slots, found     []store.Slot
	points           []interest.Point
}

// set gives a slot's holder, or zero, and has it found at the next look.
func (w *watch) set(slot store.Slot, holder uint32) {
	w.grow(slot + 1)
	w.holders[slot] = holder
	w.present.Clear(slot)
	if w.unasked.Clear(slot); holder != 0 {
		w.present.Set(slot)
		w.unasked.Set(slot)
	}
}

func (w *watch) grow(slots store.Slot) {
	w.holders = buffer.Grow(w.holders, int(slots))
	w.present, w.unasked = buffer.Grow(w.present, int(slots>>6)+1), buffer.Grow(w.unasked, int(slots>>6)+1)
}

// look returns the holders of the ghosts that are to be asked for: each once in askEvery.
func (w *watch) look(tick, before netid.Tick) []uint32 {
	w.grow(w.store.Slots())
	for word, present := range w.present {
		if (tick+netid.Tick(word))/askEvery != (before+netid.Tick(word))/askEvery {
			w.unasked[word] = present
		}
	}
	w.found = w.found[:0]
	low := w.world.Types.Ranges.Low
	for _, list := range [...][]*server.Player{w.server.Players(), w.server.Visitors()} {
		for _, p := range list {
			if p.View.Due(tick, border.CalmFor, low/16) && !p.Early() {
				// The rest is for how far the player moves before the next look, and the ghost before and after its last update.
				w.around(p, low*(1+3.0/16))
			}
		}
	}
	return w.found
}

func (w *watch) around(p *server.Player, radius float64) {
	if w.points = append(w.points[:0], p.View.Viewpoints...); len(w.points) == 0 {
		// It has yet to start looking.
		w.capture.Eyes(p.ID, func(id netid.ID) bool {
			if at, placed := w.scene.Position(w.store.Slot(id)); placed {
				w.points = append(w.points, at)
			}
			return false
		})
	}
	w.slots = p.View.Excepted(w.slots[:0])
	slices.Sort(w.slots) // so that a run repeats
	for _, at := range w.points {
		if !w.config.Map.Inner(w.plane(at)) {
			w.slots = p.View.Within(w.slots, w.unasked, at, radius)
		}
	}
	for _, slot := range w.slots {
		if w.unasked.Has(slot) {
			w.unasked.Clear(slot)
			w.found = append(w.found, w.holders[slot])
		}
	}
}
