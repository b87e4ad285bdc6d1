package protocol

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/aethernet-go/aether/cluster/internal/task"
	"github.com/aethernet-go/aether/internal/hubapi"
)

const (
	// listEvery bounds how often a room's entry is written.
	listEvery = 100 * time.Millisecond
	// A room that fails within settleTime of its start would do so again, so it waits to be asked for.
	settleTime = 10 * time.Second
)

// Ending is why a world is over.
type Ending uint8

// The endings.
const (
	// Stopped follows World.Stop.
	Stopped Ending = iota + 1
	// Finished is the game's own choice, and is for good.
	Finished
	// Failed leaves what was last stored, as a crash does.
	Failed
)

// Room is a node's side of one room: its entry, its checkpoints and its seats.
type Room struct {
	node  *Node
	kind  Kind
	task  *task.Task
	claim claim
	entry RoomEntry
	seats seating
	world World

	// taken opens when the entry is this node's or there is a failure, and started when there is a world or never will be.
	taken, started task.Latch
	failure        *hubapi.Error
	// dirty says that the entry has changed, and checkpoint is the newest that waits to be stored.
	dirty                 bool
	checkpoint            []byte
	stored                func()
	startedAt, emptySince time.Duration
	closing, rests, lost  bool
	ending                Ending
}

func (n *Node) open(spec hubapi.Room, mayMake bool) *Room {
	r := &Room{node: n, kind: n.config.Kinds[spec.Kind], claim: n.newClaim(Directory, roomKey+spec.ID), entry: RoomEntry{Room: spec}, seats: seating{}}
	n.rooms[spec.ID] = r
	r.task = n.loop.Go(func(t *task.Task) {
		leftover, failure := r.take(t, mayMake)
		r.failure, r.closing = failure, r.closing || failure != nil
		r.startedAt, r.emptySince = n.loop.Now(), n.loop.Now()
		r.taken.Open()
		if failure == nil {
			r.discard(leftover)
			r.start(t)
			r.keep(t)
			r.giveUp(t)
		}
		delete(n.rooms, spec.ID)
		n.settled()
	})
	return r
}

// Info describes the room.
func (r *Room) Info() hubapi.Room { return r.current().Room }

func (r *Room) current() RoomEntry {
	entry := r.entry
	entry.Holder, entry.Players = r.claim.holder(), len(r.seats)
	return entry
}

func (r *Room) value() []byte {
	r.dirty = false
	return encode(r.current())
}

// take makes the entry this node's. It returns the object that the last holder may have left half stored.
func (r *Room) take(t *task.Task, mayMake bool) (leftover string, _ *hubapi.Error) {
	n, id := r.node, r.entry.ID
	var revision uint64
	if !mayMake || !isCode(id) {
		stored, at, err := read[RoomEntry](t, n.Peer, Directory, r.claim.key)
		switch revision = at; {
		case err != nil:
			return "", err
		case at == 0 && !mayMake:
			return "", errNoRoom(id)
		case at == 0:
		case stored.Kind != r.entry.Kind:
			return "", hubapi.Invalid.Errorf("room %q is of the kind %q; choose another name", id, stored.Kind)
		case stored.Node != "" && processOf(stored.Node) != n.config.Name && !n.dead(t, stored.Node):
			return "", errMoving()
		case stored.Lasting:
			leftover, r.entry = stored.nextCheckpoint(), RoomEntry{Room: stored.Room, Checkpoint: stored.Checkpoint}
		}
	}
	// A room that was lasting stays so, or a build that changed its kind would drop what was stored.
	r.entry.Version, r.entry.MaxPlayers, r.entry.Lasting = n.config.Version, r.kind.MaxPlayers, r.kind.Lasting || leftover != ""
	if err := r.claim.try(t, revision, r.value); errors.Is(err, ErrConflict) {
		return "", errMoving()
	} else if err != nil {
		return "", unavailable(err)
	}
	return leftover, nil
}

func (r *Room) discard(object string) {
	if object == "" {
		return
	}
	r.node.loop.Go(func(t *task.Task) {
		for range 20 {
			if err := r.node.do(t, Op{Verb: DeleteObject, Key: object}).Err; err == nil || errors.Is(err, ErrAbsent) {
				return
			}
			t.Sleep(Timeout)
		}
	})
}

func (r *Room) start(t *task.Task) {
	defer r.started.Open()
	var got Result
	for absences := 0; r.entry.Checkpoint != "" && !r.closing; t.Sleep(retryAfter) {
		if got = r.node.do(t, Op{Verb: GetObject, Key: r.entry.Checkpoint}); got.Err == nil {
			break
		}
		if errors.Is(got.Err, ErrAbsent) {
			absences++
		}
		if absences > 10 || r.node.loop.Now()-r.startedAt > time.Minute {
			r.node.log.Error("aether: a room's checkpoint cannot be read", "room", r.entry.ID, "object", r.entry.Checkpoint, "error", got.Err)
			r.End(Failed)
			return
		}
	}
	if r.closing {
		r.End(Stopped)
		return
	}
	r.startedAt = r.node.loop.Now()
	r.world = r.node.config.Start(r, got.Value)
	r.allow()
}

// keep stores each change until the world has ended.
func (r *Room) keep(t *task.Task) {
	for {
		switch {
		case !r.lost && r.checkpoint != nil && r.ending != Finished:
			r.storeCheckpoint(t)
		case r.ending != 0:
			return
		case !r.lost && (r.dirty || r.claim.stale()):
			r.store(t, r.value)
			t.Sleep(listEvery)
		default:
			t.Park(task.Forever)
		}
	}
}

func (r *Room) store(t *task.Task, value func() []byte) bool {
	if !r.claim.write(t, !r.entry.Lasting, value) {
		r.lost = true
		if r.ending == 0 {
			r.node.log.Warn("aether: a room has started on another node, and stops here", "room", r.entry.ID)
			r.stop()
		}
	}
	r.allow()
	return !r.lost
}

// storeCheckpoint writes the object first, so that the entry never names one that is not whole.
func (r *Room) storeCheckpoint(t *task.Task) {
	old, op := r.entry.Checkpoint, Op{Verb: PutObject, Key: (&RoomEntry{Holder: r.claim.holder(), Room: r.entry.Room, Saves: r.entry.Saves}).nextCheckpoint()}
	stored := r.stored
	op.Value, r.checkpoint, r.stored = r.checkpoint, nil, nil
	for warned := false; ; t.Sleep(retryAfter) {
		err := r.node.do(t, op).Err
		if err == nil {
			break
		} else if !warned {
			warned = true
			r.node.log.Warn("aether: a room's checkpoint is not stored yet", "room", r.entry.ID, "error", err)
		}
		if r.claim.stale() && !r.store(t, r.value) {
			return
		}
	}
	r.entry.Checkpoint = op.Key
	r.entry.Saves++
	if r.store(t, r.value) {
		if r.discard(old); stored != nil {
			stored()
		}
	}
}

// giveUp deletes the entry, or leaves a lasting room for another node.
func (r *Room) giveUp(t *task.Task) {
	switch {
	case r.lost:
	case !r.entry.Lasting || r.ending == Finished:
		if r.store(t, func() []byte { return nil }) {
			r.discard(r.entry.Checkpoint)
		}
	default:
		entry := r.current()
		entry.Node, entry.Players = "", 0
		entry.Broken = r.ending == Failed && (r.world == nil || r.node.loop.Now()-r.startedAt < settleTime)
		entry.Asleep = r.rests || entry.Broken
		r.store(t, func() []byte { return encode(entry) })
	}
}

// allow lets a lasting room run for as long as nobody else can take it, or any of its players.
func (r *Room) allow() {
	if r.world == nil || r.ending != 0 {
		return
	}
	until := task.Forever
	if r.entry.Lasting {
		until = r.claim.term.until
		for _, place := range r.seats {
			for _, s := range place {
				if s.inside {
					until = min(until, s.claim.term.until)
				}
			}
		}
	}
	r.world.RunUntil(until)
}

func (r *Room) tidy() {
	n, now := r.node, r.node.loop.Now()
	r.expireSeats()
	if len(r.seats) > 0 || r.claim.term == nil {
		r.emptySince = now
	}
	switch {
	case r.closing:
	case n.closing || n.draining && (r.entry.Lasting || len(r.seats) == 0):
		r.stop()
	case r.kind.EmptyFor >= 0 && now-r.emptySince > r.kind.EmptyFor:
		r.rests = true
		r.stop()
	}
}

func (r *Room) stop() {
	if !r.closing && r.world != nil {
		r.world.Stop()
	}
	r.closing = true
}

func (r *Room) changed() {
	r.dirty = true
	r.task.Wake()
}

// Describe changes what matchmaking knows of the room.
func (r *Room) Describe(properties map[string]string, locked bool) {
	r.entry.Properties, r.entry.Locked = properties, locked
	r.changed()
}

// Checkpoint stores a lasting room's world, unless a newer one comes first.
func (r *Room) Checkpoint(data []byte) {
	if r.ending == 0 {
		r.checkpoint = data
		r.task.Wake()
	}
}

// End says that the world is over. Players who have not left do so with what was last saved.
func (r *Room) End(ending Ending) {
	if r.ending != 0 {
		return
	}
	r.ending, r.closing = ending, true
	for _, id := range slices.Sorted(maps.Keys(r.seats)) {
		for _, s := range slices.Clone(r.seats[id]) {
			if s.task == nil {
				s.free()
			}
			s.Leave(r.entry.ID, false)
		}
	}
	r.task.Wake()
}
