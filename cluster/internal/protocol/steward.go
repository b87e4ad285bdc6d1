package protocol

import (
	"errors"
	"time"

	"github.com/aethernet-go/aether/cluster/internal/task"
)

// keepTombstones is how long an ended lease stays in the directory.
const keepTombstones = 5 * time.Minute

// steward ends the leases of silent nodes, and clears up after them. Any number may act at once, since each write names a revision.
type steward struct {
	node *Node
	// busy holds the keys that a task is working on.
	busy map[string]bool
}

func (s *steward) run(t *task.Task) {
	for n := s.node; ; t.Sleep(n.config.Lease / 30) {
		if n.Leased() && !n.closing {
			s.sweep()
		}
	}
}

func (s *steward) sweep() {
	n, v := s.node, s.node.View
	ids, now, first := sorted(v.nodes), n.loop.Now(), ""
	for _, id := range ids {
		if m := v.nodes[id]; first == "" && v.answers(m) {
			first = id
		}
	}
	v.judgeAll()
	for _, id := range ids {
		m := v.nodes[id]
		revision := m.revision
		switch alive := revision != 0 && !m.Dead; {
		case id == n.term.id:
			s.mend(m)
		case alive:
			// After an outage the others get the time to renew too.
			if now-m.heard > m.Lease && now-n.steadySince > m.Lease/3 {
				s.start(nodeKey+id, func(t *task.Task) {
					if n.bury(t, id, revision) {
						n.log.Warn("aether: a node has gone silent, and its lease has ended", "node", id)
					}
				})
			}
		case first != n.term.id:
		case len(m.rooms) > 0 && revision == 0 && id != "":
			s.start(nodeKey+id, func(t *task.Task) { n.dead(t, id) })
		case len(m.rooms) > 0:
			for _, room := range sorted(m.rooms) {
				s.rescue(m.rooms[room])
			}
		case now-m.heard > keepTombstones && revision != 0:
			s.start(nodeKey+id, func(t *task.Task) { n.do(t, Op{Verb: Delete, Key: nodeKey + id, Revision: revision}) })
		}
	}
}

// mend deals with entries that name this node, and that it does not run: writes that landed after it gave up on them.
func (s *steward) mend(self *member) {
	n := s.node
	for _, id := range sorted(self.rooms) {
		l := self.rooms[id]
		if _, known := n.config.Kinds[l.Kind]; n.rooms[id] != nil || l.revision == 0 || !known {
			continue
		}
		if !l.Lasting {
			s.rescue(l)
		} else {
			s.start(roomKey+id, func(*task.Task) {
				if n.rooms[id] == nil && !n.closing {
					n.open(l.Room, false)
				}
			})
		}
	}
}

// rescue starts a lasting room again, and strikes out a passing one.
func (s *steward) rescue(l *listing) {
	n, revision := s.node, l.revision
	if revision == 0 {
		return
	}
	s.start(roomKey+l.ID, func(t *task.Task) {
		if l.Lasting {
			n.wake(t, l, reservation{Pass: true}, l.Version)
		} else if got := n.do(t, Op{Verb: Delete, Key: roomKey + l.ID, Revision: revision}); errors.Is(got.Err, ErrConflict) && l.revision == revision {
			n.View.remove(l) // if it is still there, its next change lists it again
		}
	})
}

// start runs one job at a time for a key, with a pause in which the view can learn the outcome.
func (s *steward) start(key string, job func(*task.Task)) {
	if s.busy[key] {
		return
	}
	s.busy[key] = true
	s.node.loop.Go(func(t *task.Task) {
		job(t)
		t.Sleep(s.node.config.Lease / 15)
		delete(s.busy, key)
	})
}
