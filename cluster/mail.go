//go:build !js

package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/cluster/internal/protocol"
	"github.com/aethernet-go/aether/cluster/internal/task"
	"github.com/aethernet-go/aether/inspect"
	"github.com/aethernet-go/aether/internal/hubapi"
)

const (
	maxMessage = 64 << 10
	// maxLetters bounds the messages that wait to enter a room, and those that wait to leave it.
	maxLetters = 1024
)

// Address names a room by its ID, or else a player, wherever that is.
type Address struct {
	Room   string
	Player aether.ClientID
}

// mail is a room's side of messages between rooms.
type mail struct {
	arriving, leaving atomic.Int64
	// handlers and inspector belong to the room's goroutine, and lines to the driver's.
	handlers  map[string][]func(*aether.Client, []byte) error
	inspector *inspect.Inspector
	// lines holds, for each address, what opens when the last letter to it is done.
	lines map[Address]*task.Latch
}

func nameOf[T any]() string {
	t := reflect.TypeFor[T]()
	return cmp.Or(t.Name(), t.String())
}

func newLetter[T any](to Address, message T) (protocol.Letter, error) {
	body, err := json.Marshal(message)
	switch {
	case (to.Room == "") == (to.Player == 0):
		err = errors.New("its Address must have a Room or a Player, and not both")
	case err == nil && len(body) > maxMessage:
		err = fmt.Errorf("%w: it takes %d bytes as JSON, and the limit is %d", aether.ErrTooLarge, len(body), maxMessage)
	}
	if err != nil {
		err = fmt.Errorf("aether: a %s cannot be sent: %w", nameOf[T](), err)
	}
	return protocol.Letter{Room: to.Room, Player: to.Player, Type: nameOf[T](), Body: body}, err
}

// OnMessage calls f between frames with each T that is sent to the room, or to one of its players, who is otherwise nil.
// Types are matched by name, and travel as JSON.
func OnMessage[T any](room *Room, f func(to *aether.Client, message T)) {
	if f == nil {
		room.App.Stop(errors.New("aether: OnMessage was given nil; pass a function"))
		return
	}
	m := &room.runner.mail
	if m.handlers == nil {
		m.handlers = map[string][]func(*aether.Client, []byte) error{}
	}
	m.handlers[nameOf[T]()] = append(m.handlers[nameOf[T]()], func(to *aether.Client, body []byte) error {
		var message T
		err := json.Unmarshal(body, &message)
		if err == nil {
			f(to, message)
		}
		return err
	})
}

// Send sends a message from a room to any node. It arrives at most once, and in order with the room's others to that address.
// done, which may be nil, is called between frames, with nil if a handler has run.
func Send[T any](from *Room, to Address, message T, done func(error)) {
	done = from.orLog("a message to another room", done)
	letter, err := newLetter(to, message)
	if err != nil {
		from.later(func() { done(err) })
		return
	}
	from.post(letter, func(receipt protocol.Receipt) { done(asError(receipt.Error)) })
}

// Post is Send for code outside a room. It waits for the outcome.
func Post[T any](ctx context.Context, n *Node, to Address, message T) error {
	letter, err := newLetter(to, message)
	if err != nil {
		return err
	}
	receipt, err := await(ctx, n.driver, func(t *task.Task) protocol.Receipt { return n.peer.Send(t, letter) })
	return cmp.Or(err, asError(receipt.Error))
}

func errTooMuchMail() *hubapi.Error {
	return hubapi.Unavailable.Errorf("%d messages between rooms are waiting; send fewer", maxLetters)
}

func (r *Room) post(letter protocol.Letter, done func(protocol.Receipt)) {
	run, m, to := r.runner, &r.runner.mail, Address{letter.Room, letter.Player}
	if m.leaving.Load() >= maxLetters {
		r.later(func() { done(protocol.Receipt{Error: errTooMuchMail()}) })
		return
	}
	m.leaving.Add(1)
	run.driver.spawn(func(t *task.Task) {
		if m.lines == nil {
			m.lines = map[Address]*task.Latch{}
		}
		before, own := m.lines[to], new(task.Latch)
		if m.lines[to] = own; before != nil {
			before.Wait(t)
		}
		receipt := run.peer.Send(t, letter)
		if own.Open(); m.lines[to] == own {
			delete(m.lines, to)
		}
		m.leaving.Add(-1)
		r.later(func() { done(receipt) })
	})
}

func (r *runner) Deliver(letter protocol.Letter, done func(protocol.Receipt)) {
	if r.mail.arriving.Load() >= maxLetters {
		done(protocol.Receipt{Error: errTooMuchMail()})
		return
	}
	r.mail.arriving.Add(1)
	var once sync.Once
	answer := func(receipt protocol.Receipt) { once.Do(func() { r.driver.post(func() { done(receipt) }) }) }
	// The sender's own patience is a little longer, so that it does not blame the node for one slow room.
	timer := time.AfterFunc(protocol.Timeout*3/4, func() {
		answer(protocol.Receipt{Error: hubapi.Unavailable.Errorf("the room has not answered in time, though it may yet take the message")})
	})
	r.tell(func() {
		r.mail.arriving.Add(-1)
		r.receive(letter, func(receipt protocol.Receipt) {
			timer.Stop()
			answer(receipt)
		})
	})
}

func (r *runner) receive(letter protocol.Letter, answer func(protocol.Receipt)) {
	var to *aether.Client
	if g := r.guests.byID[letter.Player]; g != nil && g.client != nil && g.client.State() != aether.Disconnected {
		to = g.client
	}
	var failure *hubapi.Error
	switch handlers := r.mail.handlers[letter.Type]; {
	case r.guests.closed != nil:
		failure = hubapi.NotFound.Errorf("room %q has closed", letter.Room)
	case to == nil && letter.Player != 0:
		failure = protocol.ErrNoPlayer(letter.Player)
	case letter.Type == "":
	case r.paused():
		failure = hubapi.Unavailable.Errorf("the room is paused until its node is back in touch with NATS")
	case letter.Type == inspectLetter:
		r.inspect(letter.Body, answer)
		return
	case handlers == nil:
		failure = hubapi.Invalid.Errorf("room %q has no handler for a %s; call cluster.OnMessage in its Setup", letter.Room, letter.Type)
	default:
		for _, handler := range handlers {
			if err := handler(to, letter.Body); err != nil {
				failure = hubapi.Invalid.Errorf("the room cannot read that as its %s: %v", letter.Type, err)
			}
		}
	}
	answer(protocol.Receipt{Error: failure})
}
