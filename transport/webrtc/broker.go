//go:build !js

package webrtc

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/aethernet-go/aether/internal/gate"
	"github.com/aethernet-go/aether/internal/origin"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/conduit"
)

// maxRoomJoins bounds the offers that wait for one host.
const maxRoomJoins = 128

// BrokerConfig sets a broker's limits. Zero fields take their defaults.
type BrokerConfig struct {
	// Origins is as in [Config], for hosts and guests alike.
	Origins []string
	// MaxRooms bounds the hosts (1,024), and MaxPending the joins in progress (1,024).
	MaxRooms, MaxPending int
	// MaxPerAddress bounds each of those for one IP address (64; loopback is exempt unless this is set).
	MaxPerAddress int
}

// Broker is an http.Handler that introduces guests to hosts that cannot open a
// port, such as browser pages. It may be served at any path. No game traffic passes through it.
type Broker struct {
	origins      []string
	hosts, joins *gate.Gate
	ctx          context.Context
	stop         context.CancelFunc

	mu    sync.Mutex
	rooms map[string]*room
}

// NewBroker returns a broker with no rooms.
func NewBroker(cfg BrokerConfig) (*Broker, error) {
	if cfg.MaxRooms < 0 || cfg.MaxPending < 0 || cfg.MaxPerAddress < 0 {
		return nil, errors.New("aether: MaxRooms, MaxPending and MaxPerAddress cannot be negative; use zero for the default")
	}
	if err := origin.Validate(cfg.Origins); err != nil {
		return nil, err
	}
	limited := func(limit int) *gate.Gate {
		return conduit.NewGate(transport.ListenConfig{MaxPending: cmp.Or(limit, 1024), MaxPerAddress: cfg.MaxPerAddress})
	}
	b := &Broker{origins: cfg.Origins, hosts: limited(cfg.MaxRooms), joins: limited(cfg.MaxPending), rooms: map[string]*room{}}
	b.ctx, b.stop = context.WithCancel(context.Background())
	return b, nil
}

// Close hangs up on the hosts, which an http.Server's shutdown does not. Games in progress go on.
func (b *Broker) Close() error {
	b.stop()
	return nil
}

// ServeHTTP takes a host's connection or a guest's offer.
func (b *Broker) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !admitPage(w, r, b.origins) {
		return
	}
	gate, serve := b.joins, b.serveGuest
	if r.Method == http.MethodGet {
		gate, serve = b.hosts, b.serveHost
	}
	pass, err := gate.Enter(r.RemoteAddr)
	if err != nil {
		respond(w, description{}, conduit.Full(err))
		return
	}
	defer pass.Leave()
	defer pass.Settle()
	serve(w, r)
}

func (b *Broker) serveGuest(w http.ResponseWriter, r *http.Request) {
	theirs, ok := readOffer(w, r)
	if !ok {
		return
	}
	b.mu.Lock()
	room := b.rooms[r.URL.Query().Get("room")]
	b.mu.Unlock()
	if room == nil {
		http.Error(w, "no host has that room; ask the host for a new invite", http.StatusNotFound)
		return
	}
	reply := room.ask(r.Context(), r.RemoteAddr, theirs)
	respond(w, reply.answer, reply.err)
}

func (b *Broker) serveHost(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // The origin is checked already.
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(maxNote)
	opening, err := readNote(b.ctx, socket, signalTimeout)
	if err != nil || opening.Key == "" {
		return
	}
	id, current := roomID(opening.Key), &room{socket: socket, waiting: map[uint64]chan outcome{}}
	current.ctx, current.end = context.WithCancel(b.ctx)
	b.mu.Lock()
	if previous := b.rooms[id]; previous != nil {
		previous.end() // The host has come back before we noticed that it left.
	}
	b.rooms[id] = current
	b.mu.Unlock()

	current.serve()

	b.mu.Lock()
	defer b.mu.Unlock()
	if b.rooms[id] == current {
		delete(b.rooms, id)
	}
}

// room is a broker's line to one host.
type room struct {
	socket *websocket.Conn
	ctx    context.Context
	end    context.CancelFunc

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan outcome
}

func (r *room) serve() {
	defer r.end()
	beat := time.AfterFunc(heartbeat, func() { _ = writeNote(r.ctx, r.socket, note{}) })
	defer beat.Stop()
	for {
		n, err := readNote(r.ctx, r.socket, 3*heartbeat)
		if err != nil {
			return
		}
		beat.Reset(heartbeat)
		if replies := r.forget(n.ID); replies != nil {
			replies <- n.outcome()
		}
	}
}

// outcome reads a host's reply to an offer.
func (n note) outcome() outcome {
	if n.Refusal != nil {
		return outcome{err: *n.Refusal}
	}
	answer, err := parseDescription(n.SDP)
	return outcome{answer, err}
}

func (r *room) ask(ctx context.Context, remote string, theirs description) outcome {
	replies := make(chan outcome, 1)
	r.mu.Lock()
	if len(r.waiting) >= maxRoomJoins {
		r.mu.Unlock()
		return outcome{err: transport.Reason{Cause: transport.CauseFull, Text: "too many players are joining at once; try again shortly"}}
	}
	r.lastID++
	id := r.lastID
	r.waiting[id] = replies
	r.mu.Unlock()
	defer r.forget(id)

	// Not the guest's context: ending a write closes the socket.
	if err := writeNote(r.ctx, r.socket, note{ID: id, Remote: remote, SDP: theirs.String()}); err == nil {
		select {
		case reply := <-replies:
			return reply
		case <-time.After(signalTimeout):
		case <-r.ctx.Done():
		case <-ctx.Done():
		}
	}
	return outcome{err: conduit.Lost("the host did not answer")}
}

func (r *room) forget(id uint64) chan outcome {
	r.mu.Lock()
	defer r.mu.Unlock()
	replies := r.waiting[id]
	delete(r.waiting, id)
	return replies
}
