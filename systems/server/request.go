package server

import (
	"errors"
	"fmt"
	"time"
	"unsafe"

	"github.com/aethernet-go/aether/systems/message"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/transport"
)

// What a player is told when the fault is not in the request.
var (
	errBusy      = errors.New("aether: the server has too many of this player's requests to answer; wait for some")
	errNoHandler = errors.New("aether: the server has no handler for this request")
	errFailed    = errors.New("aether: the server failed to answer the request")
)

// Request is one request of a player's, on its way to an answer.
type Request struct {
	Name   string
	From   *Player
	Serial uint32
	// Loading is message.Question's.
	Loading bool
	// Answer and Refusal are the messages that can end it.
	Answer, Refusal *registry.Message

	ticket *message.Ticket
}

// Handle gives the request to the game's handler, which may be nil, and sees that the player is told if that fails.
func (r *Request) Handle(timeout time.Duration, handler func()) {
	w := r.From.env.world
	if r.ticket = r.From.tickets.Issue(w.App.Now(), timeout); r.ticket == nil {
		r.refuse(errBusy)
		return
	}
	failure := errNoHandler
	defer func() {
		if failure == nil {
			return
		}
		if first, _ := r.ticket.Use(w.App.Now()); first {
			r.refuse(failure)
		}
	}()
	if handler == nil {
		w.Log.WarnOnce("no handler "+r.Name, "aether: a request has arrived and has no handler; call its OnServer", "request", r.Name)
		return
	}
	failure = errFailed // if it panics
	handler()
	failure = nil
}

// Reply ends the request with a value of its Answer's type, or with an error.
func (r *Request) Reply(answer unsafe.Pointer, refusal error) {
	w := r.From.env.world
	switch first, awaited := r.ticket.Use(w.App.Now()); {
	case !first:
		w.Log.ReportOnce("twice "+r.Name, fmt.Errorf("aether: a request %s was answered twice, and the player gets the first; call reply once", r.Name))
	case !awaited:
	case refusal != nil:
		r.refuse(refusal)
	default:
		if err := r.send(r.Answer, answer); err != nil && !errors.Is(err, transport.ErrNotConnected) {
			w.Log.ReportOnce("reply "+r.Name, fmt.Errorf("aether: the reply to %s is not sent: %w", r.Name, err))
			r.refuse(errFailed)
		}
	}
}

func (r *Request) refuse(err error) {
	refusal := message.NewRefusal(r.Serial, err)
	_ = r.send(r.Refusal, unsafe.Pointer(&refusal)) // with a full queue, the request times out
}

func (r *Request) send(m *registry.Message, value unsafe.Pointer) error {
	payload, err := r.From.env.codec.Encode(m, value)
	if err != nil {
		return err
	}
	return r.From.send(m, payload, !r.Loading || r.From.ready)
}
