package protocol

import (
	"hash/fnv"
	"time"

	"github.com/aethernet-go/aether/cluster/internal/task"
	"github.com/aethernet-go/aether/internal/hubapi"
	"github.com/aethernet-go/aether/netid"
)

// A zone is a lasting room with a name that its kind and number give. One that has just started is not moved for zoneRest.
const zoneEvery, zoneRest = time.Second, 3 * time.Second

// keepZones starts the zones of a kind that run nowhere, and lets one go when another node has less to do.
func (n *Node) keepZones(t *task.Task, kind string) {
	for !n.closing {
		if !n.Leased() || n.draining {
			t.Sleep(retryAfter)
			continue
		}
		for number := range n.config.Kinds[kind].Zones {
			id := hubapi.ZoneRoom(kind, number)
			if l := n.View.rooms[id]; (l == nil || l.Node == "") && !n.draining {
				n.Find(t, Query{Request: hubapi.Request{Kind: kind, Room: id}, Version: n.config.Version, Trusted: true})
			}
		}
		n.shedZone(kind)
		t.Sleep(zoneEvery)
	}
}

func (n *Node) shedZone(kind string) {
	if !n.Leased() || n.draining {
		return
	}
	n.View.judgeAll()
	self := n.View.nodes[n.term.id]
	other, _ := n.View.place(kind, &n.config.Version)
	if self == nil || other == nil || other == self || (len(other.rooms)+other.players+1)*self.MaxRooms > (len(self.rooms)-1)*other.MaxRooms {
		return
	}
	var going *Room
	for number := range n.config.Kinds[kind].Zones {
		id := hubapi.ZoneRoom(kind, number)
		r := n.rooms[id]
		// One at a time in the whole world.
		if l := n.View.rooms[id]; l == nil || l.Node == "" || r != nil && r.closing {
			return
		}
		if r != nil && r.world != nil && n.loop.Now()-r.startedAt > zoneRest {
			going = r
		}
	}
	if going != nil {
		going.stop()
	}
}

// CheckpointThen is Checkpoint, and calls stored if that one comes to be the room's.
func (r *Room) CheckpointThen(data []byte, stored func()) {
	r.Checkpoint(data)
	r.stored = stored
}

// ZoneKey names a zone in a pass.
func ZoneKey(room string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(room))
	return h.Sum64() >> 1
}

// Pass returns a player's ticket to one of the node's zones. It lasts as long as the process, and holds no seat.
func (key Tickets) Pass(zone uint64, player netid.ClientID) []byte {
	return key.sign(zone|passBit, player)
}

// passBit sets a pass apart from the ticket for a seat.
const passBit = 1 << 63

// ZoneOf returns the zone that a ticket's serial names, if it is a pass.
func ZoneOf(serial uint64) (zone uint64, ok bool) { return serial &^ passBit, serial&passBit != 0 }
