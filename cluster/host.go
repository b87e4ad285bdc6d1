//go:build !js

package cluster

import (
	"time"

	"github.com/aethernet-go/aether/cluster/internal/engine"
	"github.com/aethernet-go/aether/cluster/internal/protocol"
	"github.com/aethernet-go/aether/cluster/internal/task"
)

// host starts the rooms that the protocol asks for, and gives up on those that hang. It belongs to the driver's goroutine.
type host struct {
	node    *protocol.Node
	runners map[*runner]*pulse
	// unfitUntil follows a zone that could not start. It is tried again each second, and the world has a hole meanwhile.
	unfitUntil time.Duration
}

const unfitFor = 5 * time.Second

// pulse is the count of a runner's turns that was last seen, and how many looks have found it so.
type pulse struct {
	turns uint64
	still int
}

// hungLooks is how many looks, a tenth of a lease apart, may find a room in one frame.
// Looks are counted and not time, since a process that was suspended has no hung rooms.
const hungLooks = 20

// services are what a room needs of its node.
type services struct {
	driver  *driver
	peer    *protocol.Peer
	metrics *metrics
	version string
	addr    func() string
	engine  *engine.Engine
	tickets protocol.Tickets
}

func newHost(name string, config *Config, d *driver, e *engine.Engine, peer *protocol.Peer, door *door, m *metrics) *host {
	h, kinds := &host{runners: map[*runner]*pulse{}}, map[string]protocol.Kind{}
	for name, k := range config.Kinds {
		kind := protocol.Kind{MaxPlayers: k.MaxPlayers, MaxRooms: k.MaxRooms, Lasting: k.Lasting, EmptyFor: k.EmptyFor}
		if k.Zones != nil {
			kind.Zones = k.Zones.Count()
		}
		kinds[name] = kind
	}
	shared := &services{d, peer, m, config.Version, door.addr, e, door.tickets}
	h.node = protocol.NewNode(peer, protocol.Config{Name: name, Version: config.Version, Kinds: kinds, MaxRooms: config.MaxRooms,
		Lease: config.Lease, Tickets: door.tickets, Addr: door.addr,
		Start: func(room *protocol.Room, checkpoint []byte) protocol.World {
			r := newRunner(shared, config.Kinds[room.Info().Kind], room)
			h.runners[r] = &pulse{}
			if r.kind.Zones != nil {
				door.zones[protocol.ZoneKey(r.info.ID)] = r
			}
			go func() {
				ending := r.run(checkpoint)
				r.report(func() {
					if room.End(ending); ending == protocol.Failed && r.kind.Zones != nil && r.turns.Load() == 0 {
						h.unfitUntil = d.now() + unfitFor
					}
					delete(h.runners, r)
					if key := protocol.ZoneKey(r.info.ID); door.zones[key] == r {
						delete(door.zones, key)
					}
				})
			}()
			return r
		}})
	d.loop.Go(func(t *task.Task) { door.run(t, h.node) })
	d.loop.Go(func(t *task.Task) {
		for ; ; t.Sleep(config.Lease / 10) {
			h.watch(config.Lease / 10)
		}
	})
	return h
}

// watch frees the players of a room that is stuck. Its goroutine cannot be ended, only forgotten.
func (h *host) watch(every time.Duration) {
	for r, p := range h.runners {
		if turns := r.turns.Load(); turns != p.turns {
			*p = pulse{turns: turns}
		} else if p.still++; p.still == hungLooks {
			r.log.Error("aether: a room is stuck in one frame or in its Setup, and is given up", "for", hungLooks*every)
			r.abandon()
			delete(h.runners, r)
		}
	}
}

func (h *host) count() (rooms, players int) {
	for r := range h.runners {
		players += int(r.players.Load())
	}
	return len(h.runners), players
}
