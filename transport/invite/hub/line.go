//go:build !js

package hub

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"github.com/aethernet-go/aether/internal/gate"
	"github.com/aethernet-go/aether/internal/origin"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/conduit"
	"github.com/aethernet-go/aether/transport/invite/internal/protocol"
)

const (
	// A guest waits for a host that is on its way to the hub: absentTries times absentPause.
	absentTries, absentPause = 40, 25 * time.Millisecond
	// maxQueuedNotes bounds the notes that wait for one host.
	maxQueuedNotes = 256
	// noteRate bounds the notes that a host sends in a second, and noteBurst at once.
	noteRate, noteBurst = 2, 32
)

var errTooFast = conduit.Full(errors.New("too many calls have come from here; wait a few seconds"))

// serveLine refuses over the WebSocket, since a page cannot read why one did not open.
func (h *Hub) serveLine(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // The origin is checked below.
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(protocol.MaxNote)
	if err := h.converse(r, socket); err != nil && h.ctx.Err() == nil {
		_ = protocol.Write(h.ctx, socket, protocol.Note{Refusal: new(conduit.Tidy(conduit.Explain(err)))})
	}
}

func (h *Hub) converse(r *http.Request, socket *websocket.Conn) error {
	if !origin.Allowed(r, h.cfg.Origins) {
		return transport.Reason{Cause: transport.CauseRejected, Text: "this page's origin is not allowed; add it to the hub's Origins"}
	}
	if !h.charge(r.RemoteAddr) {
		return errTooFast
	}
	pass, err := h.callers.Enter(r.RemoteAddr)
	if err != nil {
		return conduit.Full(err)
	}
	defer release(pass)
	_ = protocol.Write(h.ctx, socket, protocol.Note{Greeting: &h.greeting}) // A broken line fails the read.
	switch n, err := protocol.Read(h.ctx, socket); {
	case err == nil && n.Call != nil:
		pairing, err := h.answer(*n.Call, r.RemoteAddr)
		if err != nil {
			return err
		}
		return protocol.Write(h.ctx, socket, protocol.Note{Pairing: &pairing})
	case err == nil && n.Host != nil:
		ctx, cancel := context.WithTimeout(h.ctx, protocol.Patience)
		defer cancel()
		claim := transport.Credentials{Client: n.Host.Client, Token: n.Host.Token, RemoteAddr: r.RemoteAddr}
		if refusal, ok := conduit.Authenticate(ctx, h.listen, claim); !ok {
			return refusal
		}
		release(pass)
		return h.serveHost(socket, *n.Host, r.RemoteAddr)
	}
	return conduit.Violation(protocol.ErrMalformed.Error())
}

// charge spends an address's rate. Loopback is exempt, as it is from MaxPerAddress.
func (h *Hub) charge(remote string) bool {
	from, _ := gate.Subscriber(remote)
	return from.IsLoopback() || h.calls.Allow(from, 1, time.Now())
}

func release(pass gate.Pass) {
	pass.Settle()
	pass.Leave()
}

func (h *Hub) answer(call protocol.Call, remote string) (protocol.Pairing, error) {
	from, _ := gate.Subscriber(remote)
	found, err := h.codes.guess(time.Now(), call.Code, from)
	if err != nil {
		return protocol.Pairing{}, err
	}
	for try := 0; found.host == nil && (!call.Peek || found.epoch == 0) && try < absentTries && h.ctx.Err() == nil; try++ {
		time.Sleep(absentPause)
		found = h.codes.find(call.Code)
	}
	switch {
	case found.epoch == 0:
		return protocol.Pairing{}, transport.Reason{Cause: transport.CauseRejected, Text: "no game has that code; check it, or ask the host for a new one"}
	case call.Peek:
		return protocol.Pairing{}, nil
	case found.host == nil:
		return protocol.Pairing{}, conduit.Lost("the host of that code has quit, or cannot reach the hub; ask whether the match is still on")
	}
	return h.pair(call, found.host, remote)
}

func (h *Hub) pair(call protocol.Call, host *host, remote string) (protocol.Pairing, error) {
	quic := call.QUIC && len(host.ways.Pin) > 0
	if !quic && host.ways.Room == "" {
		return protocol.Pairing{}, transport.Reason{Cause: transport.CauseRejected, Text: "that host cannot take browsers; join from a desktop"}
	}
	pass, err := h.guests.Enter(remote)
	if err != nil {
		return protocol.Pairing{}, conduit.Full(err)
	}
	done := func() { release(pass) }
	if !quic {
		return protocol.Pairing{Login: h.turn.admitGuest(time.Now(), host.id, done), Ways: protocol.Ways{Room: host.ways.Room}}, nil
	}
	tickets := h.relay.pair(time.Now(), done)
	if !host.tell(protocol.Note{Pairing: &protocol.Pairing{Ticket: &tickets[protocol.HostSide], Ways: protocol.Ways{Local: call.Local}}}) {
		return protocol.Pairing{}, conduit.Full(errors.New("too many players are joining at once; try again shortly"))
	}
	return protocol.Pairing{Ticket: &tickets[protocol.GuestSide], Ways: host.ways}, nil
}

func (h *Hub) serveHost(socket *websocket.Conn, self protocol.Host, remote string) error {
	pass, err := h.hosts.Enter(remote)
	if err != nil {
		return conduit.Full(errors.New("the hub takes no more hosts, in all or from this address; try again later"))
	}
	defer release(pass)
	ctx, cancel := context.WithCancel(h.ctx)
	defer cancel()
	login := protocol.LoginOf(self.Key)
	host := &host{id: login.User, ways: self.Ways, notes: make(chan protocol.Note, maxQueuedNotes)}
	defer h.turn.admitHost(login)()
	defer func() { h.codes.leave(time.Now(), host) }()
	go host.write(ctx, socket)
	from, _ := gate.Subscriber(remote)
	for notes := rate.NewLimiter(noteRate, noteBurst); ; {
		n, err := protocol.Read(ctx, socket)
		switch {
		case err != nil:
			return err
		case !notes.Allow():
			return errTooFast
		case n.Claim != nil && !host.tell(protocol.Note{Verdict: new(h.codes.claim(time.Now(), host, *n.Claim, from))}):
			return errTooFast
		}
	}
}

// host is a listener's line.
type host struct {
	id    string // the same on each of its lines
	ways  protocol.Ways
	notes chan protocol.Note
}

// tell queues a note, unless too many wait.
func (h *host) tell(n protocol.Note) bool {
	select {
	case h.notes <- n:
		return true
	default:
		return false
	}
}

func (h *host) write(ctx context.Context, socket *websocket.Conn) {
	beat := time.NewTicker(protocol.Heartbeat)
	defer beat.Stop()
	for {
		var n protocol.Note
		select {
		case n = <-h.notes:
		case <-beat.C:
		case <-ctx.Done():
			return
		}
		if protocol.Write(ctx, socket, n) != nil {
			return
		}
	}
}
