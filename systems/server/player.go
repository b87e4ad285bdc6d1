package server

import (
	"time"
	"unsafe"

	admission "github.com/aethernet-go/aether/internal/gate"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/replication/ledger"
	"github.com/aethernet-go/aether/replication/link"
	"github.com/aethernet-go/aether/replication/priority"
	"github.com/aethernet-go/aether/replication/session"
	"github.com/aethernet-go/aether/replication/snapshot"
	"github.com/aethernet-go/aether/replication/stream"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/input"
	"github.com/aethernet-go/aether/systems/message"
	"github.com/aethernet-go/aether/systems/player"
	"github.com/aethernet-go/aether/systems/world"
	"github.com/aethernet-go/aether/transport"
)

// heartbeat is how often a client that gets no snapshots hears that the server is there.
const heartbeat = 250 * time.Millisecond

// Player is a server's record of one player, from join to leave, across connections.
type Player struct {
	ID   netid.ClientID
	Info transport.Info
	// Joined is the join payload, if the game has one.
	Joined unsafe.Pointer
	View   *interest.View
	// values are the game's, by their types.
	values map[*schema.Type]unsafe.Pointer

	env *env
	build
	travel
	heritage
	// local is nil but for the host's own player.
	local *ear
	place *admission.Pass

	session                 message.Session
	secret                  wire.Secret
	ending                  *transport.Reason
	lost                    transport.Reason
	lostAt, heardAt, beatAt time.Duration
	level                   uint64
	ready, synced           bool

	link     *link.Link
	stream   *stream.Sender
	ledger   *ledger.Ledger
	priority *priority.Accumulator
	writer   *snapshot.Writer
	// points and followed are where the client looks from. With neither, its own entities are.
	points   []interest.Point
	followed []world.Entity

	limiter               *session.Limiter
	inputs                input.Remote
	sharing               sharing
	writes                writes
	outbox                outbox
	tickets               message.Tickets
	missedInputs, dropped uint64
}

func newPlayer(e *env, info transport.Info) *Player {
	app := e.world.App
	p := &Player{ID: info.Client, Info: info, env: e, inputs: input.Remote{Client: info.Client}, limiter: session.NewLimiter(e.config.MessageRate, app.Now())}
	p.link = link.New(link.Config{Step: app.Step(), Interval: e.interval(), Budget: e.config.Budget})
	p.stream = stream.NewSender(p.link)
	p.ledger = ledger.New(e.store, p.link, p.stream)
	p.View = interest.NewView(p.ID, e.scene, p.ledger)
	p.priority = priority.New(p.ledger, p.View, e.store, p.link.Config())
	p.writer = snapshot.NewWriter(p.ledger, p.link, p.stream, p.priority)
	return p
}

// State is Connected, Reconnecting while the server holds the player's place, or Disconnected.
func (p *Player) State() transport.State {
	switch {
	case p.ending != nil:
		return transport.Disconnected
	case p.session.Conn == nil && !p.IsHost() && !p.standIn:
		return transport.Reconnecting
	}
	return transport.Connected
}

// IsHost reports whether the player is at the server's own keyboard.
func (p *Player) IsHost() bool { return p.local != nil }

// Ready reports whether the client is known to have loaded the level.
func (p *Player) Ready() bool { return p.ready && !p.withheld }

// World returns the world that the player is in.
func (p *Player) World() *world.World { return p.env.world }

// End ends the session before the next tick.
func (p *Player) End(reason transport.Reason) {
	if p.ending == nil {
		p.ending = &reason
	}
}

func (p *Player) hangUp() {
	if conn := p.session.Conn; conn != nil {
		p.releaseMessages()
		p.session.Flush()
		conn.Close(*p.ending)
		p.session.Conn = nil
	}
}

// lose holds the player's place if a new connection can carry on, and otherwise ends the session.
func (p *Player) lose(reason transport.Reason) {
	p.session.Conn, p.lost, p.lostAt = nil, reason, p.env.world.App.Now()
	p.presumed, p.withheld = false, p.withheld || p.presumed
	if p.visiting {
		return
	}
	if !reason.Cause.Retryable() || p.env.config.ReconnectTimeout < 0 {
		p.End(reason)
		return
	}
	p.limiter.Clear()
	p.emit("a lost connection", p.env.events.Away)
}

// forgetClient drops all that was on its way to and from a client that is no more.
func (p *Player) forgetClient() {
	p.outbox.sift(func(m held) bool { return p.unpin(m.payload.Refs) })
	p.tickets.Void()
	p.session.Channel.Abandon(p.View.Unpin)
	p.session.Channel, p.writes = session.Channel{}, writes{}
	p.inputs.Buffer, p.inputs.Tick = session.InputBuffer{}, 0
}

// release lets go of all that the server held for the player.
func (p *Player) release() {
	if p.place != nil {
		p.place.Leave()
	}
	p.adopt(build{version: p.version})
	p.forgetClient()
}

// post sends a message's code and the rest of its body. A reliable one keeps its pins until the client has it.
func (p *Player) post(mode transport.Mode, code uint64, rest []byte, pins []netid.ID) {
	if p.IsHost() {
		p.local.inbox.Push(code, rest)
	} else {
		p.session.Post(mode, p.foreign.code(code), rest, pins)
	}
	if p.IsHost() || !mode.Reliable() {
		p.unpin(pins)
	}
}

// tell sends one of the plugin's own messages.
func (p *Player) tell(code uint64, text string, numbers ...uint64) {
	p.post(transport.ReliableOrdered, code, wire.WriteControl(text, numbers...), nil)
}

// load sends no more state until the client is ready for a level.
func (p *Player) load(name string, level uint64) {
	p.level, p.ready, p.wasReady, p.synced = level, false, false, false
	p.presumed, p.withheld = false, false
	p.ledger.Reset()
	p.View.Reset()
	p.writer.Reset()
	p.unstampMessages()
	p.tell(wire.CodeLevel, name, level, uint64(p.env.store.Tick()))
}

func (p *Player) tellPause(match *player.Match) {
	if match.Paused {
		p.tell(wire.CodePause, "", 1, uint64(match.From))
	} else {
		p.tell(wire.CodePause, "", 0, uint64(match.Until))
	}
}

// flush ends a frame.
func (p *Player) flush() {
	p.releaseMessages()
	if p.ready && !p.visiting && !p.Stranded && !p.behind && !p.synced && (p.ledger.Synced() || p.IsHost() && p.local.complete) {
		p.synced, p.inherited, p.session.InOrder = true, false, false
		p.tell(wire.CodeSynced, "", uint64(p.env.world.App.Tick()))
	}
	if p.session.Conn == nil {
		return
	}
	if now := p.env.world.App.Now(); !p.streaming() && now-p.beatAt >= heartbeat {
		p.beatAt = now
		p.session.Write(transport.Unreliable, []byte{byte(wire.KindHeartbeat)})
	}
	p.session.Flush()
}

func (p *Player) notify(what string, callback func()) {
	defer p.env.world.Contain(what, p.ID)
	callback()
}

func (p *Player) emit(what string, callbacks []func(*Player)) {
	if p.visiting {
		return
	}
	for _, callback := range callbacks {
		p.notify(what, func() { callback(p) })
	}
}
