package systems

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/aethernet-go/aether/ecs"
	admission "github.com/aethernet-go/aether/internal/gate"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/transport"
)

// MaxHistoryBytes caps the server's log of past states. Past it the oldest go first.
const MaxHistoryBytes = 128 << 20

// Server is the authoritative side.
type Server struct {
	*Core
	Store *replication.Store
	// Peers are in the order that they joined. Host is among them, if there is one.
	Peers []*Peer
	Host  *Peer
	// AfterCapture is called on each sent tick, while views are being written, with the slots whose public rows changed and the IDs that ended.
	AfterCapture []func(changed []replication.Slot, removed []netid.ID)

	listeners []transport.Listener
	greeting  []greeting
	places    *admission.Gate
	byID      map[netid.ClientID]*Peer
	fromHost  inbox
	hostFrame replication.InputFrame
	tick      atomic.Uint64
	interval  int
	levels    uint64
	closed    bool

	capture  capture
	sender   sender
	crew     crew
	feedback replication.Feedback
	effects  []heldEffect
	rewound  [2]replication.Row
	// from is the peer whose payload is being decoded.
	from *Peer
}

func newServer(c *Core) *Server {
	s := &Server{Core: c, byID: map[netid.ClientID]*Peer{}, levels: 1, interval: 1}
	s.places = admission.New(admission.Limits{Pending: 1, PerAddress: c.Listen.MaxPerAddress})
	if c.SendRate > 0 {
		s.interval = max(1, (c.App.TickRate()+c.SendRate/2)/c.SendRate)
	}
	s.Store = replication.NewStore(replication.StoreConfig{
		Schema: c.Schema, Server: c.ServerID, Interest: c.Interest, Predicts: c.Predicts,
		Horizon: netid.Tick(c.ticks(c.MaxRewind + time.Second/2)), HistoryBytes: MaxHistoryBytes,
	})
	s.crew.init(c.Workers)
	s.capture.init(s)
	s.sender.init(s)
	c.encoder.Env = &schema.Env{ID: s.capture.captureNow, Fault: c.fault}
	c.decoder.Env = &schema.Env{Entity: s.resolve}

	c.system(ecs.EarlyUpdate, first, "receive", s.receive)
	c.system(ecs.FixedUpdate, first, "input", s.takeInputs)
	if c.Predicts {
		// Twice, because the game may also write between ticks.
		c.system(ecs.FixedUpdate, first, "round", s.capture.round)
		c.system(ecs.FixedUpdate, last, "round", s.capture.round)
	}
	c.system(ecs.LateUpdate, last, "capture", s.captureTick)
	c.system(ecs.LateUpdate, last, "send", s.sender.send)
	return s
}

// resolve gives a client's references no more than that client can see.
func (s *Server) resolve(id netid.ID) Entity {
	if s.from != nil && s.from != s.Host && !s.from.View.Sees(id) {
		return Entity{}
	}
	return s.Entity(id)
}

func (s *Server) listen() error {
	config := s.Listen
	config.Tick = func() netid.Tick { return netid.Tick(s.tick.Load()) }
	for _, t := range s.Transports {
		listener, err := t.Listen(config)
		if err != nil {
			s.Shutdown("")
			return err
		}
		s.listeners = append(s.listeners, listener)
	}
	return nil
}

// Addrs returns the address of each listener.
func (s *Server) Addrs() []string {
	addrs := make([]string, len(s.listeners))
	for i, listener := range s.listeners {
		addrs[i] = listener.Addr()
	}
	return addrs
}

// Peer returns the client that has an ID, or nil.
func (s *Server) Peer(id netid.ClientID) *Peer { return s.byID[id] }

// Shutdown tells every client why the match is over, and frees the ports.
func (s *Server) Shutdown(text string) {
	if s.closed {
		return
	}
	s.closed = true
	reason := transport.Reason{Cause: transport.CauseShutdown, Text: text}
	for _, g := range s.greeting {
		g.conn.Close(reason)
	}
	for _, p := range s.Peers {
		p.End(reason)
		p.hangUp()
	}
	for _, listener := range s.listeners {
		if err := listener.Close(); err != nil {
			s.Logger.Warn("aether: a listener did not close cleanly", "error", err)
		}
	}
	s.greeting, s.listeners = nil, nil
}

// ChangeLevel has every client drop its replicated entities and load a level.
func (s *Server) ChangeLevel(name string) error {
	if len(name) > MaxLevelName {
		return fmt.Errorf("aether: the level's name has %d bytes and the limit is %d; shorten it", len(name), MaxLevelName)
	}
	s.level = name
	s.levels++
	for _, p := range s.Peers {
		p.load()
	}
	return nil
}

// Pause stops or restarts the game's fixed systems, here and on every client.
func (s *Server) Pause(on bool) {
	if s.setPaused(on, s.App.Tick()+1) {
		for _, p := range s.Peers {
			p.tellPause()
		}
	}
}

// Broadcast calls send for each client but one, and names those for whom it failed.
func (s *Server) Broadcast(except *Peer, send func(*Peer) error) error {
	var errs []error
	for _, p := range s.Peers {
		if p == except || p.ending != nil {
			continue
		}
		if err := send(p); err != nil {
			errs = append(errs, fmt.Errorf("client %d: %w", p.ID, err))
		}
	}
	return errors.Join(errs...)
}

// dismiss removes the peers whose sessions have ended.
func (s *Server) dismiss() {
	for {
		at := slices.IndexFunc(s.Peers, func(p *Peer) bool { return p.ending != nil })
		if at < 0 {
			return
		}
		p := s.Peers[at]
		p.hangUp()
		// A copy, since the game may be ranging over the old list.
		s.Peers = slices.Concat(s.Peers[:at], s.Peers[at+1:])
		delete(s.byID, p.ID)
		for _, callback := range s.Events.Leave {
			p.notify("a leave", func() { callback(p, *p.ending) })
		}
		p.release()
		if p == s.Host {
			s.setState(transport.Disconnected, *p.ending)
		}
	}
}
