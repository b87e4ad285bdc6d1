package protocol

import (
	"container/heap"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/aethernet-go/aether/cluster/internal/task"
)

// network stands in for NATS and for time. Its store keeps the promises that JetStream does, and breaks all others.
type network struct {
	random *rand.Rand
	now    time.Duration
	events events
	serial int

	// flaky is the share of operations that are lost, late, stale or unanswered. While down, none gets through.
	flaky float64
	down  bool

	revision  uint64
	keys      [2]map[string][]version
	changes   []change
	objects   map[string][]byte
	processes []*process
	// onWrite is told of each write before it takes effect.
	onWrite func(op Op, old []byte)
}

type version struct {
	value    []byte
	revision uint64
}

type change struct {
	key string
	version
}

type event struct {
	at     time.Duration
	serial int
	do     func()
}

type events []event

func (h events) Len() int      { return len(h) }
func (h events) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *events) Push(e any)   { *h = append(*h, e.(event)) }

func (h events) Less(i, j int) bool {
	return h[i].at < h[j].at || h[i].at == h[j].at && h[i].serial < h[j].serial
}

func (h *events) Pop() any {
	e := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return e
}

func newNetwork(seed uint64) *network {
	return &network{random: rand.New(rand.NewPCG(seed, 0)), keys: [2]map[string][]version{{}, {}}, objects: map[string][]byte{}, onWrite: func(Op, []byte) {}}
}

func (n *network) after(d time.Duration, do func()) {
	n.serial++
	heap.Push(&n.events, event{n.now + d, n.serial, do})
}

func (n *network) run(d time.Duration) {
	end := n.now + d
	for len(n.events) > 0 && n.events[0].at <= end {
		e := heap.Pop(&n.events).(event)
		n.now = e.at
		e.do()
	}
	n.now = end
}

func (n *network) upTo(d time.Duration) time.Duration {
	return 1 + time.Duration(n.random.Int64N(int64(d)))
}
func (n *network) chance(p float64) bool { return n.random.Float64() < p }

func (n *network) close() {
	for _, p := range n.processes {
		p.loop.Close()
	}
}

// process has a clock of its own, which is up to 5% fast or slow.
type process struct {
	*Peer
	net  *network
	name string
	node *Node
	loop task.Loop
	born time.Duration
	rate float64

	dead, paused, cut bool
	held              []func()
	alarm             time.Duration
	// seen counts the changes that it has been told of.
	seen      int
	following bool
}

func (n *network) spawn() *process {
	p := &process{net: n, name: fmt.Sprintf("P%03d", len(n.processes)), born: n.now, rate: 0.95 + n.random.Float64()/10, alarm: task.Forever}
	p.Peer = NewPeer(&p.loop, p.backend, n.random, slog.New(slog.DiscardHandler))
	n.processes = append(n.processes, p)
	p.follow()
	return p
}

func (p *process) clock() time.Duration { return time.Duration(float64(p.net.now-p.born) * p.rate) }

// post runs an event on the process's loop, as soon as that can.
func (p *process) post(event func()) {
	switch {
	case p.dead:
	case p.paused:
		p.held = append(p.held, event)
	default:
		next := p.loop.Run(p.clock(), event)
		if at := p.born + time.Duration(float64(min(next, 100*time.Hour))/p.rate) + 2; at < p.alarm {
			p.alarm = at
			p.net.after(at-p.net.now, func() {
				if p.alarm == at {
					p.alarm = task.Forever
					p.post(nil)
				}
			})
		}
	}
}

func (p *process) start(body func(*task.Task)) { p.post(func() { p.loop.Go(body) }) }

func (p *process) resume() {
	held := p.held
	p.paused, p.held = false, nil
	for _, event := range held {
		p.post(event)
	}
}

func (p *process) linked() bool { return !p.cut && !p.net.down }

// follow tells the process of changes in order, and like a bucket skips those that have been overwritten.
func (p *process) follow() {
	n := p.net
	if p.following || p.dead || p.seen == len(n.changes) {
		return
	}
	p.following = true
	delay := n.upTo(3 * time.Millisecond)
	if !p.linked() || n.chance(n.flaky) {
		delay = n.upTo(2 * time.Second)
	}
	n.after(delay, func() {
		for ; p.linked() && p.seen < len(n.changes); p.seen++ {
			if c := n.changes[p.seen]; n.latest(Directory, c.key).revision == c.revision {
				p.post(func() { p.View.Observe(c.key, c.value, c.revision) })
			}
		}
		p.following = false
		p.follow()
	})
}

var errTimeout = errors.New("timeout")

func (p *process) backend(op Op, done func(Result)) {
	n, sent, answered := p.net, p.net.now, false
	timeOut := func() {
		n.after(max(sent+Timeout-n.now, 0), func() {
			if !answered {
				answered = true
				p.post(func() { done(Result{Err: errTimeout}) })
			}
		})
	}
	reply := func(result Result) {
		if !p.linked() || n.chance(n.flaky) {
			timeOut()
			return
		}
		n.after(n.upTo(3*time.Millisecond), func() {
			if !answered {
				answered = true
				p.post(func() { done(result) })
			}
		})
	}
	delay := n.upTo(3 * time.Millisecond)
	if n.chance(n.flaky) {
		delay = n.upTo(20 * time.Second)
	}
	if lost := !p.linked() || n.chance(n.flaky); lost || delay > Timeout || op.Verb == Ask {
		if timeOut(); lost {
			return
		}
	}
	n.after(delay, func() {
		if op.Verb != Ask {
			reply(n.apply(op))
			return
		}
		to := n.processes[slices.IndexFunc(n.processes, func(p *process) bool { return p.name == op.Key })]
		if to.dead {
			reply(Result{Err: errTimeout})
		} else if to.linked() {
			to.post(func() {
				to.node.Serve(op.Value, func(answer []byte) {
					if to.linked() {
						reply(Result{Value: answer})
					}
				})
			})
		}
	})
}

func (n *network) latest(bucket Bucket, key string) version {
	if versions := n.keys[bucket][key]; len(versions) > 0 {
		return versions[len(versions)-1]
	}
	return version{}
}

func (n *network) apply(op Op) Result {
	current := n.latest(op.Bucket, op.Key)
	switch op.Verb {
	case Get:
		if versions := n.keys[op.Bucket][op.Key]; n.chance(2 * n.flaky) {
			current = version{}
			if back := len(versions) - 2 - n.random.IntN(3); back >= 0 {
				current = versions[back]
			}
		}
		if current.value == nil {
			return Result{Err: ErrAbsent}
		}
		return Result{Value: current.value, Revision: current.revision}
	case Put, Delete:
		if op.Revision != current.revision && (op.Revision != 0 || current.value != nil) {
			return Result{Err: ErrConflict}
		}
		n.onWrite(op, current.value)
		n.revision++
		current = version{op.Value, n.revision}
		n.keys[op.Bucket][op.Key] = append(n.keys[op.Bucket][op.Key], current)
		if op.Bucket == Directory {
			n.changes = append(n.changes, change{op.Key, current})
			for _, p := range n.processes {
				p.follow()
			}
		}
		return Result{Revision: n.revision}
	case GetObject:
		if n.objects[op.Key] == nil || n.chance(n.flaky) {
			return Result{Err: ErrAbsent}
		}
		return Result{Value: n.objects[op.Key]}
	case PutObject:
		n.objects[op.Key] = op.Value
	case DeleteObject:
		n.onWrite(op, nil)
		delete(n.objects, op.Key)
	}
	return Result{}
}
