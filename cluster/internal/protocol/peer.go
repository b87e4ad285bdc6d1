package protocol

import (
	"encoding/json"
	"errors"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/aethernet-go/aether/cluster/internal/task"
	"github.com/aethernet-go/aether/internal/hubapi"
	"github.com/aethernet-go/aether/netid"
)

// retryAfter is the pause before NATS is tried again.
const retryAfter = 200 * time.Millisecond

// Peer is what every process has, a hub's as well as a node's: a view of the directory, and the means to ask.
type Peer struct {
	View *View

	loop    *task.Loop
	backend Backend
	random  *rand.Rand
	log     *slog.Logger
}

// NewPeer returns a peer whose view is empty.
func NewPeer(loop *task.Loop, backend Backend, random *rand.Rand, log *slog.Logger) *Peer {
	return &Peer{View: newView(loop.Now, log), loop: loop, backend: backend, random: random, log: log}
}

func (p *Peer) do(t *task.Task, op Op) Result {
	return task.Await(t, func(done func(Result)) { p.backend(op, done) })
}

func unavailable(err error) *hubapi.Error {
	return hubapi.Unavailable.Errorf("the cluster's NATS does not answer; try again shortly (%v)", err)
}

// read returns a key's value and revision, which are zero if it is absent.
func read[T interface{ version() int }](t *task.Task, p *Peer, bucket Bucket, key string) (value T, revision uint64, _ *hubapi.Error) {
	got := p.do(t, Op{Verb: Get, Bucket: bucket, Key: key})
	if errors.Is(got.Err, ErrAbsent) {
		return value, 0, nil
	} else if got.Err != nil {
		return value, 0, unavailable(got.Err)
	}
	value, err := decode[T](got.Value)
	if err != nil {
		return value, 0, hubapi.Version.Errorf("what the cluster has stored for %s cannot be read: %v", key, err)
	}
	return value, got.Revision, nil
}

// question is what one process asks of a node. Builds of two versions exchange it, so fields may only be added.
type question struct {
	Reserve *reservation `json:"reserve,omitempty"`
	Yield   *yield       `json:"yield,omitempty"`
	Letter  *Letter      `json:"letter,omitempty"`
}

// yield asks whether a node still holds a player's record, and with Evict that it give it up.
type yield struct {
	Player netid.ClientID `json:"player"`
	Stamp  string         `json:"stamp"`
	Evict  bool           `json:"evict"`
}

type answer struct {
	Error *hubapi.Error `json:"error,omitempty"`
	// Entry and Revision are the room's, as the node has them now.
	Entry    RoomEntry `json:"entry,omitzero"`
	Revision uint64    `json:"revision,omitempty"`
	Addr     string    `json:"addr,omitempty"`
	Ticket   []byte    `json:"ticket,omitempty"`
	Held     bool      `json:"held,omitempty"`
	Body     []byte    `json:"body,omitempty"`
}

func (p *Peer) ask(t *task.Task, node string, q question) (a answer) {
	got := p.do(t, Op{Verb: Ask, Key: processOf(node), Value: encode(q)})
	if got.Err == nil {
		got.Err = json.Unmarshal(got.Value, &a)
	}
	if got.Err != nil {
		p.View.suspect(node)
		return answer{Error: hubapi.Unavailable.Errorf("the room's server does not answer, or NATS is down; try again shortly (%v)", got.Err)}
	}
	return a
}

// bury ends a lease that is at a revision, and reports whether it did.
func (p *Peer) bury(t *task.Task, node string, revision uint64) bool {
	tombstone := encode(NodeEntry{Format: format, Dead: true})
	got := p.do(t, Op{Verb: Put, Key: nodeKey + node, Value: tombstone, Revision: revision})
	if got.Err == nil {
		p.View.Observe(nodeKey+node, tombstone, got.Revision)
	}
	return got.Err == nil
}

// dead reports whether a lease is certainly over. A read cannot prove one absent, but making its tombstone can.
func (p *Peer) dead(t *task.Task, node string) bool {
	if m := p.View.nodes[node]; m != nil && m.revision != 0 {
		return m.Dead
	}
	return p.bury(t, node, 0)
}
