package protocol

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/cluster/internal/task"
	"github.com/aethernet-go/aether/internal/hubapi"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/tests/slow"
)

var (
	seeds   = flag.Int("seeds", slow.Pick(15, 100), "how many clusters to simulate")
	oneSeed = flag.Int("seed", 0, "simulate only this one")
)

const lease = 15 * time.Second

// story is one seed: three nodes, two hubs and some players, through a minute of faults and then a calm.
type story struct {
	*network
	truth
	nodes, hubs []*process
	players     []*player
	calm        bool
}

func (s *story) newNode() *process {
	p := s.spawn()
	p.post(func() {
		p.node = NewNode(p.Peer, Config{Name: p.name, MaxRooms: 100, Lease: lease, Addr: func() string { return p.name },
			Kinds: map[string]Kind{
				"match": {MaxPlayers: 2, MaxRooms: 100, EmptyFor: 3 * time.Second},
				"cave":  {MaxPlayers: 3, MaxRooms: 100, EmptyFor: 2 * time.Second, Lasting: true},
				"town":  {MaxPlayers: 3, MaxRooms: 100, EmptyFor: -1, Lasting: true},
			},
			Start: func(room *Room, checkpoint []byte) World { return s.start(p, room, checkpoint) }})
	})
	return p
}

func pick[T any](n *network, from ...T) T { return from[n.random.IntN(len(from))] }

// fault does one bad thing, which ends within 40 s.
func (s *story) fault() {
	slot, lasts := s.random.IntN(len(s.nodes)), s.upTo(pick(s.network, 2*time.Second, 14*time.Second, 30*time.Second))
	p := s.nodes[slot]
	replace := func() {
		p.dead = true
		s.after(lasts, func() { s.nodes[slot] = s.newNode() })
	}
	switch kind := pick(s.network, "crashes", "pauses", "partitions", "partitions", "outages", "drains", "panics", "hub partitions"); {
	case p.dead || p.paused || p.cut || s.down:
		return
	case kind == "crashes":
		replace()
	case kind == "pauses":
		p.paused = true
		s.after(lasts, p.resume)
	case kind == "outages":
		s.down = true
		s.after(lasts, func() { s.down = false })
	case kind == "drains":
		p.start(func(t *task.Task) {
			p.node.Drain()
			t.Sleep(lasts / 4)
			p.node.Close()
			p.node.Closed.Wait(t)
			if !p.dead {
				replace()
			}
		})
	case kind == "panics":
		if live := s.live(); len(live) > 0 {
			w := pick(s.network, live...)
			w.later(func() { w.end(Failed) })
		}
	default:
		if kind == "hub partitions" {
			p = pick(s.network, s.hubs...)
		}
		p.cut = true
		s.after(lasts, func() { p.cut = false })
	}
}

func (s *story) live() []*world {
	s.worlds = slices.DeleteFunc(s.worlds, func(w *world) bool { return w.ended || w.process.dead })
	return s.worlds
}

func (s *story) request() hubapi.Request {
	return pick(s.network, hubapi.Request{Kind: "match"}, hubapi.Request{Kind: "match"}, hubapi.Request{Kind: "cave"},
		hubapi.Request{Kind: "town", Room: "north"}, hubapi.Request{Kind: "town", Room: "south"}, hubapi.Request{Kind: "match", Room: "ring"})
}

type player struct {
	*story
	id netid.ClientID
	// world and seat are where it last got in, and next the room that it was told to ask for.
	world     *world
	seat      *Seat
	next      string
	busyUntil time.Duration
}

func (p *player) inside() bool {
	return p.world != nil && !p.world.process.dead && p.world.guests[p.seat] != nil
}

func (p *player) act() {
	p.after(p.upTo(time.Second), p.act)
	w, seat := p.world, p.seat
	switch {
	case p.now < p.busyUntil:
	case !p.inside() || !w.running() && p.chance(0.5) || !p.calm && p.chance(0.03): // the last is a second login
		p.join()
	case !p.calm && p.chance(0.25):
		q := Query{Request: p.request(), Player: p.id, Trusted: true}
		w.process.start(func(t *task.Task) {
			if a := w.process.Find(t, q); a.Error == nil {
				w.later(func() {
					p.counts["transfers"]++
					w.leave(seat, a.Room.ID)
					p.next = a.Room.ID
				})
			}
		})
	case !p.calm && p.chance(0.05):
		w.later(func() { w.leave(seat, "") })
	default:
		w.play(w.guests[seat])
	}
}

func (p *player) join() {
	q := Query{Player: p.id, Proof: Vouched, Request: hubapi.Request{Room: p.next}}
	if p.next == "" && p.chance(0.5) {
		q.Request = p.request()
	}
	if old, seat := p.world, p.seat; old != nil && old.guests[seat] == nil {
		old.process.start(func(t *task.Task) {
			again, _ := old.process.node.Present(t, seat.serial)
			p.check(again == nil, "a ticket admitted twice")
		})
	}
	hub := pick(p.network, p.hubs...)
	p.next, p.busyUntil = "", p.now+10*time.Second
	hub.start(func(t *task.Task) {
		a := hub.Find(t, q)
		if a.Error != nil {
			p.busyUntil = 0
			return
		}
		node := p.processes[slices.IndexFunc(p.processes, func(p *process) bool { return p.name == a.Addr })]
		serial, ok := Tickets{}.Check(a.Ticket, p.id)
		p.check(ok, "a ticket is not sound")
		p.after(p.upTo(100*time.Millisecond), func() {
			node.start(func(t *task.Task) {
				if seat, _ := node.node.Present(t, serial); seat != nil {
					p.counts["joins"]++
					p.world, p.seat = seat.World().(*world), seat
				}
				p.busyUntil = 0
			})
		})
	})
}

// tick plays each world, and now and then saves it.
func (s *story) tick() {
	s.after(s.upTo(time.Second), s.tick)
	for _, w := range s.live() {
		if w.lasting {
			w.play(w.self)
		}
		if w.running() && s.chance(0.15) {
			w.later(w.save)
		}
	}
}

func tell(seed int) *story {
	s := &story{network: newNetwork(uint64(seed))}
	defer s.close()
	s.truth = truth{net: s.network, newest: map[string]*replica{}, counts: map[string]int{}}
	s.network.onWrite = s.truth.onWrite
	s.nodes, s.hubs = []*process{s.newNode(), s.newNode(), s.newNode()}, []*process{s.spawn(), s.spawn()}
	for id := range netid.ClientID(6) {
		s.players = append(s.players, &player{story: s, id: id + 1})
		s.after(time.Second, s.players[id].act)
	}
	s.tick()
	s.flaky = pick(s.network, 0, 0.005, 0.05)
	for range 3 + s.random.IntN(8) {
		s.after(s.upTo(time.Minute), s.fault)
	}
	s.run(time.Minute)
	s.flaky, s.calm = 0, true
	s.run(40 * time.Second)
	for range 90 {
		if s.unsettled() == "" {
			break
		}
		s.run(time.Second)
	}
	s.check(s.unsettled() == "", "after the faults, %s", s.unsettled())
	s.shutDown()
	return s
}

// unsettled names a player or a room that is not in exactly one place.
func (s *story) unsettled() string {
	places := map[string]int{}
	for _, w := range s.live() {
		if !w.running() {
			return w.id + " does not run"
		}
		places[roomKey+w.id]++
		for seat := range w.guests {
			places[playerKey(seat.Player)]++
		}
	}
	for _, p := range s.players {
		if places[playerKey(p.id)] != 1 {
			return fmt.Sprintf("player %d is in %d places", p.id, places[playerKey(p.id)])
		}
	}
	for _, key := range sorted(s.keys[Directory]) {
		entry, err := decode[RoomEntry](s.latest(Directory, key).value)
		want := 0
		if err == nil && !entry.Asleep {
			want = 1
		}
		if strings.HasPrefix(key, roomKey) && places[key] != want {
			return fmt.Sprintf("%s runs %d times, not %d", key, places[key], want)
		}
	}
	return ""
}

// shutDown closes every node, after which the store must hold the last state of everything.
func (s *story) shutDown() {
	for _, p := range s.nodes {
		p.post(p.node.Close)
	}
	s.run(3 * time.Second)
	for _, p := range s.nodes {
		s.check(p.dead || p.node.finished(), "%s does not close", p.name)
	}
	for _, key := range sorted(s.newest) {
		bucket := Players
		if strings.HasPrefix(key, roomKey) {
			bucket = Directory
		}
		r := s.newest[key]
		_, stored := s.stored(key, s.latest(bucket, key).value)
		s.check(r.excused || r.world.process.dead && !r.world.process.node.finished() || stored == r.state, "lost: %s ended in state %d, and %d is stored", key, r.state, stored)
	}
	s.counts["objects"] = len(s.objects)
	for key := range s.keys[Directory] {
		if entry, _ := decode[RoomEntry](s.latest(Directory, key).value); entry.Checkpoint != "" {
			s.counts["checkpoints"]++
		}
	}
}

func TestCrashesPausesAndPartitionsLoseAndDuplicateNothing(t *testing.T) {
	first, last, counts := 1, *seeds, map[string]int{}
	if *oneSeed != 0 {
		first, last = *oneSeed, *oneSeed
	}
	for seed := first; seed <= last; seed++ {
		s := tell(seed)
		if len(s.faults) > 0 {
			t.Errorf("%s\nto replay: go test ./cluster/internal/protocol -run Crashes -seed %d", s.faults[0], seed)
		}
		for name, count := range s.counts {
			counts[name] += count
		}
	}
	t.Log(counts)
	if *oneSeed == 0 {
		assert.Greater(t, counts["transfers"], 20*last, "the stories must have something to check")
		assert.Greater(t, counts["takeovers"], last)
		assert.Less(t, counts["objects"], counts["checkpoints"]*5/4, "old checkpoints are deleted")
	}
}

func TestSeedRepeats(t *testing.T) {
	a, b := tell(7), tell(7)
	require.Equal(t, a.counts, b.counts)
	require.Equal(t, a.changes, b.changes)
}
