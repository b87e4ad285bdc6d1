package protocol

import (
	"errors"

	"github.com/aethernet-go/aether/cluster/internal/task"
)

// claim is a node's hold on one key.
type claim struct {
	node   *Node
	bucket Bucket
	key    string
	stamp  string
	// term and revision are those of the last write that is known to have been stored.
	term     *term
	revision uint64
}

func (c *claim) holder() Holder { return Holder{Format: format, Node: c.node.term.id, Stamp: c.stamp} }

// stale reports whether the key names an earlier lease than the node's, so that anyone could take it.
func (c *claim) stale() bool { return c.term != c.node.term }

// try writes once, over a revision. value is asked at the last moment, and with nil the key is deleted.
func (c *claim) try(t *task.Task, over uint64, value func() []byte) error {
	term, op := c.node.term, Op{Verb: Put, Bucket: c.bucket, Key: c.key, Value: value(), Revision: over}
	if op.Value == nil {
		if op.Verb = Delete; over == 0 {
			return nil
		}
	}
	got := c.node.do(t, op)
	if got.Err == nil {
		c.term, c.revision = term, got.Revision
	}
	return got.Err
}

// write tries until the value is stored, or reports false because another holder has the key.
// With remake, a key that has been deleted is made again.
func (c *claim) write(t *task.Task, remake bool, value func() []byte) bool {
	n := c.node
	for over, warnAt := c.revision, n.loop.Now()+n.config.Lease; ; t.Sleep(retryAfter) {
		err := c.try(t, over, value)
		if err == nil {
			return true
		}
		// While the lease is renewed NATS is there, so this is a fault of the one key's or bucket's.
		if !n.Leased() {
			warnAt = n.loop.Now() + n.config.Lease
		} else if n.loop.Now() > warnAt {
			warnAt = task.Forever
			n.log.Error("aether: NATS does not store a record or a room's entry; check its limits and permissions", "key", c.key, "error", err)
		}
		if !errors.Is(err, ErrConflict) {
			continue
		}
		got := n.do(t, Op{Verb: Get, Bucket: c.bucket, Key: c.key})
		switch {
		case errors.Is(got.Err, ErrAbsent) && (remake || value() == nil):
			over = 0
		case errors.Is(got.Err, ErrAbsent) && c.stale():
			return false // under a live lease nobody else could have deleted it, so that read would be an old one
		case got.Err != nil || got.Revision < c.revision:
		default:
			if stored, _ := decode[Holder](got.Value); stored.Stamp != c.stamp {
				return false
			}
			over, c.revision = got.Revision, got.Revision // a write whose answer was lost
		}
	}
}
