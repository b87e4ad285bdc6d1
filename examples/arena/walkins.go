//go:build !js

package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/examples/arena/game"
	"github.com/aethernet-go/aether/internal/hubapi"
	"github.com/aethernet-go/aether/transport"
)

// arriveWithin is how long an unused ticket serves a client's further connections. It is less than its seat is held.
const arriveWithin = 10 * time.Second

// walkIns seats in the main room those who dial the server with no ticket, as -join does, by asking the hub for them.
// A game whose clients all have a lobby needs nothing like it.
type walkIns struct {
	mu  sync.Mutex
	hub http.Handler
	key string
	// seats holds each ticket for as long as its session, since a resume must show the same one.
	seats map[aether.ClientID]*walkIn
}

type walkIn struct {
	ticket []byte
	issued time.Time
	inside bool
}

func (w *walkIns) open(hub http.Handler) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hub, w.key, w.seats = hub, rand.Text(), map[aether.ClientID]*walkIn{}
}

// follow watches the main room's players come and go.
func (w *walkIns) follow(net *aether.Plugin) {
	net.OnJoin(func(player *aether.Client) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if seat := w.seats[player.ID()]; seat != nil {
			seat.inside = true
		}
	})
	net.OnLeave(func(player *aether.Client, _ aether.Reason) {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.seats, player.ID())
	})
}

// ticketFor holds the lock while it asks, so that a client who tries two transports at once gets one seat.
func (w *walkIns) ticketFor(ctx context.Context, claim transport.Credentials) ([]byte, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.hub == nil {
		return nil, errors.New("the server is starting; try again")
	}
	maps.DeleteFunc(w.seats, func(_ aether.ClientID, seat *walkIn) bool {
		return !seat.inside && time.Since(seat.issued) > arriveWithin
	})
	if seat := w.seats[claim.Client]; seat != nil {
		return seat.ticket, nil
	}
	call, _ := json.Marshal(hubapi.Call{Request: hubapi.Request{Room: game.MainRoom}, Client: claim.Client, Key: w.key}) // It cannot fail.
	request, reply := httptest.NewRequestWithContext(ctx, http.MethodPost, "/join", bytes.NewReader(call)), httptest.NewRecorder()
	request.RemoteAddr = claim.RemoteAddr
	w.hub.ServeHTTP(reply, request)
	var answer hubapi.Answer
	switch err := json.Unmarshal(reply.Body.Bytes(), &answer); {
	case err != nil:
		return nil, err
	case answer.Error == nil:
		w.seats[claim.Client] = &walkIn{ticket: answer.Ticket, issued: time.Now()}
		return answer.Ticket, nil
	case answer.Error.Code == hubapi.Full:
		return nil, aether.Reason{Cause: aether.CauseFull, Text: answer.Error.Text}
	}
	return nil, answer.Error
}

// accept returns transports that take walk-ins too.
func (w *walkIns) accept(transports []transport.Transport) []transport.Transport {
	for i, t := range transports {
		transports[i] = walkInTransport{t, w}
	}
	return transports
}

type walkInTransport struct {
	transport.Transport
	walkIns *walkIns
}

func (t walkInTransport) Listen(config transport.ListenConfig) (transport.Listener, error) {
	checkTicket := config.Authenticate
	config.Authenticate = func(ctx context.Context, claim transport.Credentials) (err error) {
		if len(claim.Token) == 0 {
			if claim.Token, err = t.walkIns.ticketFor(ctx, claim); err != nil {
				return err
			}
		}
		return checkTicket(ctx, claim)
	}
	return t.Transport.Listen(config)
}
