package systems

import (
	"slices"
	"time"
	"unsafe"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether/components"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/transport"
)

// Peer is a server's record of one player, from join to leave, across connections.
type Peer struct {
	session
	ID     netid.ClientID
	Server *Server
	View   *replication.View
	Info   transport.Info
	// Joined is the join payload, if the game has one.
	Joined unsafe.Pointer
	// Points and Followed are where the client looks from. With neither, its own entities are.
	Points   []replication.Point
	Followed []Entity
	Counts   PeerCounts

	secret        Secret
	ending        *transport.Reason
	lost          transport.Reason
	lostAt        time.Duration
	ready, synced bool
	leavePlace    func()

	inputs    replication.InputBuffer
	inputTick netid.Tick
	// behind is how many ticks before the current one the world was that the player saw.
	behind  float64
	outbox  outbox
	gate    gate
	written map[writeKey]netid.Tick
}

// PeerCounts counts what a client sent that was of no use.
type PeerCounts struct {
	// MissedInputs are ticks that ran without the client's input. RejectedInputs
	// were too far ahead, or for entities that it does not own.
	MissedInputs, RejectedInputs uint64
	// Dropped are unreliable payloads past the rate limit.
	Dropped uint64
}

func (s *Server) newPeer(id netid.ClientID) *Peer {
	p := &Peer{ID: id, Server: s, leavePlace: func() {}}
	p.View = replication.NewView(s.Store, replication.ViewConfig{Client: id, Step: s.App.Step(), Interval: s.interval, Budget: s.Budget})
	p.gate.init(s.MessageRate, s.App.Now())
	return p
}

// State is Connected, Reconnecting while the server holds the player's place, or Disconnected.
func (p *Peer) State() transport.State {
	switch {
	case p.ending != nil:
		return transport.Disconnected
	case p.conn == nil && !p.IsHost():
		return transport.Reconnecting
	}
	return transport.Connected
}

// IsHost reports whether the player is at the server's own keyboard.
func (p *Peer) IsHost() bool { return p == p.Server.Host }

// Ready reports whether the client has loaded the level.
func (p *Peer) Ready() bool { return p.ready }

// Traffic returns the bytes handed to the transport and taken from it, and the payloads that made no sense.
func (s *session) Traffic() (sent, received, malformed uint64) {
	return s.bytesSent, s.bytesReceived, s.malformed
}

// End ends the session before the next tick.
func (p *Peer) End(reason transport.Reason) {
	if p.ending == nil {
		p.ending = &reason
	}
}

func (p *Peer) hangUp() {
	if p.conn != nil {
		p.outbox.release(p)
		p.flush()
		p.conn.Close(*p.ending)
		p.conn = nil
	}
}

// release lets go of all that the server held for the player.
func (p *Peer) release() {
	s := p.Server
	p.leavePlace()
	p.outbox.abandon(p)
	p.channel.Abandon(p.View.Unpin)
	for _, in := range s.inputs {
		in.forget(p)
	}
	s.App.Defer(func() {
		p.revoke()
		var doomed []Entity
		filter := arche.All(s.owner.ID)
		for query := s.World.Query(&filter); query.Next(); {
			if owner := (*components.NetworkOwner)(query.Get(s.owner.ID)); owner.Client != p.ID {
				continue
			} else if owner.Persistent {
				owner.Client = 0
			} else {
				doomed = append(doomed, query.Entity())
			}
		}
		for _, e := range doomed {
			s.Despawn(e)
		}
	})
}

// tell sends one of the plugin's own messages.
func (p *Peer) tell(code uint64, text string, numbers ...uint64) {
	if p.IsHost() {
		p.Server.player.inbox.push(code, WriteControl(text, numbers...))
	} else {
		p.control(code, text, numbers...)
	}
}

// load sends no more state until the client is ready for the current level.
func (p *Peer) load() {
	s := p.Server
	p.ready, p.synced = false, false
	p.View.Reset()
	p.tell(CodeLevel, s.level, s.levels, uint64(s.Store.Tick()))
}

func (p *Peer) tellPause() {
	if pause := p.Server.pause; pause.on {
		p.tell(CodePause, "", 1, uint64(pause.from))
	} else {
		p.tell(CodePause, "", 0, uint64(pause.until))
	}
}

func (p *Peer) notify(what string, callback func()) {
	defer p.Server.contain(what, p)
	callback()
}

func (p *Peer) emit(what string, callbacks []func(*Peer)) {
	for _, callback := range callbacks {
		p.notify(what, func() { callback(p) })
	}
}

// Sees reports whether the client is being sent an entity's changes.
func (p *Peer) Sees(e Entity) bool { return p.View.Follows(p.Server.ids.ID(e)) }

// SetVisibility overrides the rules for one entity.
func (p *Peer) SetVisibility(e Entity, visibility replication.Visibility) {
	if id := p.Server.ID(e); id != 0 {
		p.View.SetVisibility(id, visibility)
	}
}

// SetStrategy overrides how the client shows one entity.
func (p *Peer) SetStrategy(e Entity, strategy components.Strategy) {
	id := p.Server.ID(e)
	if id == 0 || strategy > components.Direct {
		return
	}
	if strategy == components.Predict {
		p.Server.capture.force(id)
	}
	p.View.SetStrategy(id, replication.Strategy(strategy))
}

// MaxViewpoints bounds the places that one client looks from.
const MaxViewpoints = 16

// aim sets the view's viewpoints for this tick.
func (p *Peer) aim() {
	s, points := p.Server, append(p.View.Viewpoints[:0], p.Points...)
	add := func(id netid.ID) {
		if at, ok := s.Store.Position(id.Index()); ok && id != 0 && len(points) < MaxViewpoints && !slices.Contains(points, at) {
			points = append(points, at)
		}
	}
	for _, e := range p.Followed {
		add(s.ids.ID(e))
	}
	if len(p.Points)+len(p.Followed) == 0 {
		eyes := s.capture.eyes[p.ID]
		for _, id := range eyes[:min(len(eyes), MaxViewpoints)] {
			add(id)
		}
	}
	p.View.Viewpoints = points
}
