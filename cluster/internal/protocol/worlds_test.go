package protocol

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aethernet-go/aether/netid"
)

// state is the content of a character or of a lasting world. Each change makes a new one, whose parent is the last.
type state int

func (s state) bytes() []byte { return strconv.AppendInt(nil, int64(s), 10) }

func stateOf(data []byte) state {
	s, _ := strconv.Atoi(string(data))
	return state(s)
}

// replica is a character or a world as it stands in one process's memory.
type replica struct {
	world *world
	state state
	// gone says that it is no longer played. excused says that its node's lease ended or its room failed, so that it may lose what it had not stored.
	gone, excused bool
}

// truth holds the checks. It watches the store and the worlds, and knows nothing of how the protocol works.
type truth struct {
	net     *network
	faults  []string
	parents []state
	// newest is the replica that was last loaded, by the key of its record or entry.
	newest map[string]*replica
	worlds []*world
	counts map[string]int
}

func (t *truth) check(ok bool, format string, args ...any) {
	if !ok {
		t.faults = append(t.faults, fmt.Sprintf("at %v: ", t.net.now)+fmt.Sprintf(format, args...))
	}
}

func (t *truth) change(r *replica) {
	t.parents = append(t.parents, r.state)
	r.state = state(len(t.parents))
}

func (t *truth) descends(s, from state) bool {
	for s > from {
		s = t.parents[s-1]
	}
	return s == from
}

func (t *truth) leaseEnded(node string) bool {
	entry, err := decode[NodeEntry](t.net.latest(Directory, nodeKey+node).value)
	return err != nil || entry.Dead
}

// stored returns the holder and the state in a record or a room's entry.
func (t *truth) stored(key string, value []byte) (Holder, state) {
	if strings.HasPrefix(key, roomKey) {
		entry, _ := decode[RoomEntry](value)
		t.check(entry.Checkpoint == "" || t.net.objects[entry.Checkpoint] != nil, "lost: %s names an object that is not there", key)
		return entry.Holder, stateOf(t.net.objects[entry.Checkpoint])
	}
	record, _ := decode[Record](value)
	return record.Holder, stateOf(record.Character)
}

func (t *truth) onWrite(op Op, old []byte) {
	if op.Verb == DeleteObject {
		room, _, _ := strings.Cut(op.Key, "/")
		entry, _ := decode[RoomEntry](t.net.latest(Directory, roomKey+room).value)
		t.check(entry.Checkpoint != op.Key, "lost: the checkpoint of %s was deleted", room)
		return
	} else if strings.HasPrefix(op.Key, nodeKey) {
		return
	}
	holder, before := t.stored(op.Key, old)
	next, after := t.stored(op.Key, op.Value)
	t.check(t.descends(after, before), "lost: %s went from state %d to %d, which does not come from it", op.Key, before, after)
	if r := t.newest[op.Key]; r != nil && holder.Stamp != next.Stamp && holder.Node != "" && t.leaseEnded(holder.Node) && processOf(holder.Node) == r.world.process.name {
		r.excused = true
		t.counts["takeovers"]++
		t.check(r.gone || !r.world.lasting || !r.world.running(), "duplicated: %s was taken from a lasting room that still runs", op.Key)
	}
}

// load notes a new replica, and holds it to the last one.
func (t *truth) load(key string, w *world, data []byte) *replica {
	r := &replica{world: w, state: stateOf(data)}
	// A process that was suspended may act on an answer that is long out of date. That replica is then the stale one.
	holder, _ := t.stored(key, t.net.latest(map[bool]Bucket{true: Directory, false: Players}[strings.HasPrefix(key, roomKey)], key).value)
	if processOf(holder.Node) != w.process.name {
		r.excused = true
		t.check(t.leaseEnded(w.process.name+"-1"), "duplicated: %s was loaded by a node that does not hold it", key)
		return r
	}
	if last := t.newest[key]; last != nil && !last.excused {
		t.check(last.gone, "duplicated: %s is in %s and in %s", key, last.world.id, w.id)
		t.check(last.state == r.state, "lost: %s left %s in state %d, and entered %s in state %d", key, last.world.id, last.state, w.id, r.state)
	}
	t.newest[key] = r
	return r
}

// world is a room with no game in it. Like a real one, it takes each call a little later, and in order.
type world struct {
	truth   *truth
	process *process
	room    *Room
	id      string
	lasting bool
	self    *replica
	guests  map[*Seat]*replica
	until   time.Duration
	inbox   []func()
	ended   bool
}

func (t *truth) start(p *process, room *Room, checkpoint []byte) *world {
	info := room.Info()
	w := &world{truth: t, process: p, room: room, id: info.ID, lasting: info.Lasting, guests: map[*Seat]*replica{}}
	if w.self = (&replica{world: w}); w.lasting {
		w.self = t.load(roomKey+w.id, w, checkpoint)
	}
	t.worlds = append(t.worlds, w)
	return w
}

func (w *world) running() bool {
	return !w.ended && !w.process.dead && !w.process.paused && w.process.clock() < w.until
}

func (w *world) later(f func()) {
	w.inbox = append(w.inbox, f)
	w.truth.net.after(w.truth.net.upTo(30*time.Millisecond), func() {
		w.process.post(func() {
			next := w.inbox[0]
			if w.inbox = w.inbox[1:]; !w.ended {
				next()
			}
		})
	})
}

func (w *world) RunUntil(until time.Duration)         { w.until = until }
func (w *world) Evict(s *Seat)                        { w.later(func() { w.leave(s, "") }) }
func (w *world) Deliver(_ Letter, done func(Receipt)) { done(Receipt{}) }

func (w *world) Admit(s *Seat) {
	w.guests[s] = w.truth.load(playerKey(s.Player), w, s.Character())
	players := map[netid.ClientID]bool{}
	for seat := range w.guests {
		players[seat.Player] = true
	}
	w.truth.check(len(players) <= w.room.Info().MaxPlayers, "overfilled: %s has %d players", w.id, len(players))
}

func (w *world) Stop() {
	w.later(func() {
		for _, s := range w.seats() {
			w.leave(s, w.id)
		}
		w.save()
		w.end(Stopped)
	})
}

func (w *world) seats() []*Seat {
	return slices.SortedFunc(maps.Keys(w.guests), func(a, b *Seat) int { return int(a.serial) - int(b.serial) })
}

// play changes a replica, which only a room that runs can.
func (w *world) play(r *replica) {
	if w.running() {
		w.truth.check(!w.lasting || !r.excused, "duplicated: %s plays on with what another node has taken", w.id)
		w.truth.change(r)
	}
}

func (w *world) save() {
	for _, s := range w.seats() {
		w.saveGuest(s)
	}
	if w.lasting {
		w.room.Checkpoint(w.self.state.bytes())
	}
}

func (w *world) saveGuest(s *Seat) {
	if state := w.guests[s].state; state != 0 {
		s.Save(state.bytes())
	}
}

func (w *world) leave(s *Seat, next string) {
	if r := w.guests[s]; r != nil {
		w.saveGuest(s)
		r.gone = true
		delete(w.guests, s)
		s.Leave(next, next != "")
	}
}

func (w *world) end(ending Ending) {
	for _, r := range append(slices.Collect(maps.Values(w.guests)), w.self) {
		r.gone, r.excused = true, r.excused || ending == Failed
	}
	w.ended, w.guests = true, nil
	w.room.End(ending)
}
