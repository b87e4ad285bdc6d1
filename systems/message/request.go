package message

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/transport"
)

const (
	// MaxRequests bounds one player's requests that have no answer yet, and MaxTimeout how long each may wait.
	MaxRequests = 256
	MaxTimeout  = time.Hour
	// maxRefusal is the maxlen of a Refusal's text.
	maxRefusal = 1024
)

// The errors of a request.
var (
	ErrTimeout = errors.New("aether: the request had no answer within its timeout")
	ErrRefused = errors.New("aether: the server answered the request with an error")
)

// Question is the message that carries a request.
type Question[Q any] struct {
	Serial, Milliseconds uint32
	// Loading says that the player takes no state until it is ready, which it may not be before it has the answer.
	Loading bool
	Value   Q
}

// Answer is the message that carries a reply.
type Answer[R any] struct {
	Serial uint32
	Value  R
}

// Refusal is the message that carries an error, for any type of request.
type Refusal struct {
	Serial uint32
	Text   string `net:"maxlen=1024"`
}

// NewRefusal returns the refusal for an error.
func NewRefusal(serial uint32, err error) Refusal {
	text := err.Error()
	return Refusal{serial, strings.ToValidUTF8(text[:min(len(text), maxRefusal)], "")}
}

// refused is the server's error as a player gets it. Only its text has travelled, so it matches any error that has the same.
type refused string

func (r refused) Error() string { return string(r) }

func (r refused) Is(target error) bool { return target == ErrRefused || target.Error() == string(r) }

// Calls are the local player's requests that have no answer yet.
type Calls struct {
	world *world.World
	// ended counts the player's sessions that are over.
	ended   func() uint64
	serial  uint32
	pending []call
}

type call struct {
	serial   uint32
	answer   *registry.Message
	session  uint64
	deadline time.Duration
	done     func(unsafe.Pointer, error)
}

// NewCalls returns a player's list, which is empty.
func NewCalls(w *world.World, ended func() uint64) *Calls { return &Calls{world: w, ended: ended} }

// Start has send send a request under a serial. Unless that fails, done is called once, with a value of answer's type or an error.
func (c *Calls) Start(answer *registry.Message, timeout time.Duration, send func(serial uint32) error, done func(unsafe.Pointer, error)) error {
	switch {
	case timeout <= 0 || timeout > MaxTimeout:
		return fmt.Errorf("aether: a request has a timeout of %v; give more than zero, and at most %v", timeout, MaxTimeout)
	case len(c.pending) == MaxRequests:
		return fmt.Errorf("%w: %d requests await their answers", transport.ErrQueueFull, MaxRequests)
	}
	c.serial++
	if err := send(c.serial); err != nil {
		return err
	}
	c.pending = append(c.pending, call{c.serial, answer, c.ended(), c.world.App.Now() + timeout, done})
	return nil
}

// Answer ends a request with its reply. One that has timed out is ignored.
func (c *Calls) Answer(serial uint32, answer *registry.Message, value unsafe.Pointer) {
	c.end(func(p call) bool { return p.serial == serial && p.answer == answer }, value, nil)
}

// Refuse ends a request with the server's error.
func (c *Calls) Refuse(r Refusal) {
	c.end(func(p call) bool { return p.serial == r.Serial }, nil, refused(r.Text))
}

// Expire ends the requests whose sessions are over, or whose time is.
func (c *Calls) Expire() {
	if len(c.pending) > 0 {
		session, now := c.ended(), c.world.App.Now()
		c.end(func(p call) bool { return p.session != session }, nil, transport.ErrNotConnected)
		c.end(func(p call) bool { return p.deadline <= now }, nil, ErrTimeout)
	}
}

// Close ends all requests.
func (c *Calls) Close() {
	last := c.serial
	c.end(func(p call) bool { return p.serial <= last }, nil, transport.ErrNotConnected)
}

func (c *Calls) end(over func(call) bool, value unsafe.Pointer, err error) {
	// A callback may start another.
	for i := slices.IndexFunc(c.pending, over); i >= 0; i = slices.IndexFunc(c.pending, over) {
		p := c.pending[i]
		c.pending = slices.Delete(c.pending, i, i+1)
		c.finish(p, value, err)
	}
}

func (c *Calls) finish(p call, value unsafe.Pointer, err error) {
	defer c.world.Contain(p.answer.Name, 0)
	p.done(value, err)
}

// Tickets are one player's requests that a server has yet to answer.
type Tickets struct{ open []*Ticket }

// Ticket is the right to answer one request.
type Ticket struct {
	deadline time.Duration
	used     bool
}

// Issue returns the ticket for a request, or nil if too many are open.
func (ts *Tickets) Issue(now, timeout time.Duration) *Ticket {
	ts.open = slices.DeleteFunc(ts.open, func(t *Ticket) bool { return t.used || t.deadline < now })
	if len(ts.open) == MaxRequests {
		return nil
	}
	t := &Ticket{deadline: now + min(timeout, MaxTimeout)}
	ts.open = append(ts.open, t)
	return t
}

// Void follows the end of the client that asked. Its successor has requests of its own under the same serials.
func (ts *Tickets) Void() {
	for _, t := range ts.open {
		t.deadline = -1
	}
	ts.open = nil
}

// Use reports whether this is the ticket's first use, and whether the player may still be waiting.
func (t *Ticket) Use(now time.Duration) (first, awaited bool) {
	first, t.used = !t.used, true
	return first, now <= t.deadline
}
