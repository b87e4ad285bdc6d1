package protocol

import (
	"time"

	"github.com/aethernet-go/aether/cluster/internal/task"
	"github.com/aethernet-go/aether/internal/hubapi"
	"github.com/aethernet-go/aether/netid"
)

// chaseFor is how long a letter follows a player who is between rooms.
const chaseFor = 3 * time.Second

// Letter is a message for a room, or for the room that a player is in. One with no Type only asks where that is.
type Letter struct {
	Room   string         `json:"room,omitempty"`
	Player netid.ClientID `json:"player,omitempty"`
	Type   string         `json:"type,omitempty"`
	Body   []byte         `json:"body,omitempty"`
}

// Receipt says which room took a letter, and what it replied.
type Receipt struct {
	Room  string
	Body  []byte
	Error *hubapi.Error
}

// ErrNoPlayer is the failure of a letter whose player is not there.
func ErrNoPlayer(id netid.ClientID) *hubapi.Error {
	return hubapi.NotFound.Errorf("player %d is in no room", id)
}

// Send delivers a letter at most once: it tries again only when a node has said that the player is not there.
func (p *Peer) Send(t *task.Task, letter Letter) Receipt {
	if letter.Player == 0 {
		l, err := p.lookUp(t, letter.Room)
		if err == nil && (l == nil || l.Node == "") {
			err = hubapi.NotFound.Errorf("no room %q is running", letter.Room)
		}
		if err != nil {
			return Receipt{Error: err}
		}
		return p.hand(t, l.Node, letter)
	}
	for start := p.loop.Now(); ; t.Sleep(retryAfter / 2) {
		record, _, err := read[Record](t, p, Players, playerKey(letter.Player))
		if err != nil {
			return Receipt{Error: err}
		}
		m := p.View.nodes[record.Node]
		if record.Node == "" && !record.Moving || m != nil && m.Dead || p.loop.Now()-start > chaseFor {
			return Receipt{Error: ErrNoPlayer(letter.Player)}
		}
		if letter.Room = record.Room; record.Node != "" {
			if receipt := p.hand(t, record.Node, letter); receipt.Error == nil || receipt.Error.Code != hubapi.NotFound {
				return receipt
			}
		}
	}
}

func (p *Peer) hand(t *task.Task, node string, letter Letter) Receipt {
	a := p.ask(t, node, question{Letter: &letter})
	if a.Error != nil {
		return Receipt{Error: a.Error}
	}
	return Receipt{Room: letter.Room, Body: a.Body}
}

func (n *Node) deliver(t *task.Task, letter Letter) answer {
	r := n.rooms[letter.Room]
	if r == nil || r.world == nil || r.closing {
		return answer{Error: hubapi.NotFound.Errorf("no room %q is running", letter.Room)}
	}
	receipt := task.Await(t, func(done func(Receipt)) { r.world.Deliver(letter, done) })
	return answer{Error: receipt.Error, Body: receipt.Body}
}
