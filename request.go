package aether

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"
	"unsafe"

	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/systems/message"
	"github.com/aethernet-go/aether/systems/server"
)

// Errors that end a request, besides ErrNotConnected. Test for them with errors.Is.
var (
	// ErrTimeout is a request that had no answer in time. The server may have acted on it, or may yet.
	ErrTimeout = message.ErrTimeout
	// ErrRefused is any error that the server answered with. That has the server's text, and errors.Is also matches an error with the same text.
	ErrRefused = message.ErrRefused
)

// Requests carries one type of request Q from a player to the server, and its reply R back.
type Requests[Q, R any] struct {
	name      string
	questions *Messages[message.Question[Q]]
	answers   *Messages[message.Answer[R]]
	handler   func(*Client, Q, func(R, error))
}

// Request registers a type of request and its reply. Both travel as ReliableOrdered messages, and a reply is
// handled after the changes that the server made before it. The options Name and Tag are for Q.
func Request[Q, R any](p *Plugin, given ...Option) *Requests[Q, R] {
	r := new(Requests[Q, R])
	wrapped := func(suffix string, tagged bool) []Option {
		return append(given[:len(given):len(given)], Option{func(o *options) {
			r.name = cmp.Or(o.Name, strings.ReplaceAll(schema.NameOf(reflect.TypeFor[Q]()), " ", ""))
			tags := map[string]string{}
			for path, tag := range o.Tags {
				if tagged {
					tags[strings.TrimSuffix("Value."+path, ".")] = tag
				}
			}
			o.Name, o.Tags = r.name+suffix, tags
		}})
	}
	r.questions = Message[message.Question[Q]](p, ReliableOrdered, wrapped(".request", true)...)
	r.answers = Message[message.Answer[R]](p, ReliableOrdered, wrapped(".reply", false)...)
	if p.refusals == nil {
		p.refusals = Message[message.Refusal](p, ReliableOrdered, Name("aether.Refusal"))
		p.refusals.OnClient(p.calls.Refuse)
	}
	r.questions.OnServer(r.serve)
	r.answers.OnClient(func(a message.Answer[R]) { p.calls.Answer(a.Serial, r.answers.registered, unsafe.Pointer(&a.Value)) })
	return r
}

// Send sends a request from the local player, also while connecting or reconnecting. Unless it returns
// an error, done is called exactly once, in a later frame: with the reply, or with the zero value and an error.
func (r *Requests[Q, R]) Send(request Q, timeout time.Duration, done func(reply R, err error)) error {
	if done == nil {
		return errors.New("aether: a request's callback is nil; pass a function, or send a Message")
	}
	p := r.questions.plugin
	return p.calls.Start(r.answers.registered, timeout, func(serial uint32) error {
		return r.questions.Send(message.Question[Q]{Serial: serial, Milliseconds: uint32(timeout.Milliseconds() + 1), Loading: p.player.Loading(), Value: request})
	}, func(reply unsafe.Pointer, err error) {
		done(*cmp.Or((*R)(reply), new(R)), err)
	})
}

// OnServer sets the server's handler. It calls reply once, on the app's goroutine, at once or in a later frame.
// The player gets the value, or the text of an error that is not nil.
func (r *Requests[Q, R]) OnServer(handler func(from *Client, request Q, reply func(R, error))) {
	if handler == nil || r.handler != nil {
		r.questions.plugin.types.Refuse(fmt.Errorf("aether: the request %s needs one handler; call OnServer once, with a function", r.name))
		return
	}
	r.handler = handler
}

func (r *Requests[Q, R]) serve(from *Client, q message.Question[Q]) {
	request := &server.Request{Name: r.name, From: &from.player, Serial: q.Serial, Loading: q.Loading,
		Answer: r.answers.registered, Refusal: r.answers.plugin.refusals.registered}
	var handle func()
	if r.handler != nil {
		handle = func() {
			r.handler(from, q.Value, func(reply R, err error) {
				request.Reply(unsafe.Pointer(&message.Answer[R]{Serial: q.Serial, Value: reply}), err)
			})
		}
	}
	request.Handle(time.Duration(q.Milliseconds)*time.Millisecond, handle)
}
