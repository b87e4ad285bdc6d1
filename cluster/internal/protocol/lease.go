package protocol

import (
	"errors"
	"fmt"
	"time"

	"github.com/aethernet-go/aether/cluster/internal/task"
)

// term is one lease of a node. A node that was taken for dead carries on under another.
type term struct {
	id       string
	revision uint64
	// until is when the node must stop counting on it. Others wait a whole lease from seeing a renewal,
	// and this is four fifths of one from sending it, so no two clocks need agree.
	until time.Duration
}

// renew keeps the node's lease until the node has closed, and then ends it.
func (n *Node) renew(t *task.Task) {
	lease, terms := n.config.Lease, 0
	var next *term
	for !n.finished() {
		if next == nil {
			terms++
			next = &term{id: fmt.Sprintf("%s-%d", n.config.Name, terms)}
		}
		sent, entry := n.loop.Now(), n.entry()
		value := encode(entry)
		got := n.do(t, Op{Verb: Put, Key: nodeKey + next.id, Value: value, Revision: next.revision})
		switch {
		case got.Err == nil:
			if n.loop.Now() > next.until-lease*3/10 {
				n.steadySince = n.loop.Now()
			}
			next.revision, next.until = got.Revision, sent+lease*4/5
			n.View.Observe(nodeKey+next.id, value, got.Revision)
			n.renewed(next)
			if entry.Draining == n.draining && !n.finished() {
				t.Park(lease / 8)
			}
		case next.revision == 0:
			next = nil // it may have been made, or buried, and a key is never made twice
			t.Sleep(retryAfter)
		case errors.Is(got.Err, ErrConflict):
			stored, revision, err := read[NodeEntry](t, n.Peer, Directory, nodeKey+next.id)
			if err == nil && (revision == 0 || stored.Dead) {
				n.log.Warn("aether: the cluster took this node for dead; it joins again", "node", next.id)
				next = nil
			} else if err == nil && revision > next.revision {
				next.revision = revision // a renewal whose answer was lost
			} else {
				t.Sleep(retryAfter)
			}
		default:
			t.Sleep(retryAfter)
		}
	}
	if n.term != nil {
		n.bury(t, n.term.id, n.term.revision)
	}
	n.Closed.Open()
}

func (n *Node) renewed(now *term) {
	changed := n.term != now
	n.term = now
	for _, id := range sorted(n.rooms) {
		r := n.rooms[id]
		r.allow()
		if changed {
			r.task.Wake()
		}
	}
	if changed {
		for _, s := range n.allSeats() {
			s.task.Wake()
		}
	}
}

// Leased reports whether the node can count on its lease now.
func (n *Node) Leased() bool { return n.term != nil && n.loop.Now() < n.term.until }
