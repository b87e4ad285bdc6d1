package server

import (
	"slices"
	"sync/atomic"

	"github.com/aethernet-go/aether/internal/workers"
	"github.com/aethernet-go/aether/replication/interest"
	"github.com/aethernet-go/aether/replication/snapshot"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/message"
	"github.com/aethernet-go/aether/systems/registry"
	"github.com/aethernet-go/aether/transport"
)

// parallelFrom is the number of visible entities, over all clients, that repays waking another core.
const parallelFrom = 8192

// encodePerWorker is the number of shared updates that does.
const encodePerWorker = 768

// sender takes the players through the steps from a captured tick to their snapshots, on all cores.
type sender struct {
	*env
	pool                *workers.Pool
	scratch             []scratch // by worker
	conditional, warned bool
	own                 *encodings

	// The job in hand: to do step for each of players.
	players []*Player
	step    func(*Player, *scratch)
	job     func(worker int)
	claimed atomic.Int32
	ends    [2]atomic.Int32
}

// scratch is the memory that one worker reuses.
type scratch struct {
	interest interest.Scratch
	worker   int
	own      *snapshot.Worker
}

// writerFor returns the worker's writer for a player's schema.
func (s *scratch) writerFor(p *Player) *snapshot.Worker {
	if p.foreign != nil {
		return p.foreign.writers[s.worker]
	}
	return s.own
}

func newSender(e *env, pool *workers.Pool) *sender {
	s := &sender{env: e, pool: pool, scratch: make([]scratch, pool.Size()), own: newEncodings(e, pool.Size())}
	for i := range s.scratch {
		s.scratch[i].worker, s.scratch[i].own = i, s.own.writers[i]
	}
	s.job, s.conditional = s.work, slices.ContainsFunc(e.world.Types.Replicated, func(c *registry.Component) bool { return c.Conditional })
	return s
}

func (s *sender) interest(players []*Player) {
	s.each(players, (*Player).look)
	// The game's functions run on its own goroutine only.
	for i := 0; s.conditional && i < len(players); i++ {
		if p := players[i]; p.ready && !p.IsHost() {
			p.ledger.Conditions(p.condition)
		}
	}
}

func (s *sender) priority(players []*Player) { s.each(players, (*Player).rank) }

func (s *sender) share(e *encodings) {
	if count := e.shared.Prepare(); count > 0 {
		s.pool.Run(1+count/encodePerWorker, e.encode)
	}
}

func (s *sender) send(players []*Player) {
	s.share(s.own)
	for _, f := range s.schemas.held {
		s.share(f.encodings)
	}
	s.pool.ExpectMore(false)
	s.each(players, (*Player).write)
	if !s.warned && slices.ContainsFunc(players, func(p *Player) bool { return p.synced && p.writer.Capped() }) {
		s.warned = true
		s.world.Log.Warn("aether: more state is due for one client than a send holds, so some of it waits; use Locate, or a lower SendRate", "datagrams", wire.MaxPackets)
	}
}

func (s *sender) each(players []*Player, step func(*Player, *scratch)) {
	s.players, s.step = players, step
	s.claimed.Store(0)
	s.ends[0].Store(0)
	s.ends[1].Store(0)
	load := 0
	for _, p := range players {
		load += p.ledger.Visible() + 64
	}
	s.pool.Run(1+load/parallelFrom, s.job)
}

func (s *sender) work(worker int) {
	// Half the workers start from each end, so that a client tends to stay in one core's cache.
	for s.claimed.Add(1) <= int32(len(s.players)) {
		at := int(s.ends[worker%2].Add(1)) - 1
		if worker%2 == 1 {
			at = len(s.players) - 1 - at
		}
		s.step(s.players[at], &s.scratch[worker])
	}
}

func (p *Player) look(s *scratch) {
	if !p.ready {
		p.View.Tidy()
		return
	}
	p.ledger.Settle()
	if p.env.world.Types.Ranges != nil {
		p.aim()
	}
	p.View.Update(&s.interest)
}

// streaming reports whether the client is sent snapshots.
func (p *Player) streaming() bool { return p.ready && !p.withheld && p.session.Conn != nil }

func (p *Player) rank(s *scratch) {
	if p.streaming() && !p.sitsOut() {
		p.stream.Plan(p.env.store.Tick(), p.env.world.App.Now())
		p.priority.Review()
		p.ledger.Collect(&s.writerFor(p).Ledger)
		p.priority.Update(p.writer.Short())
	} else {
		p.ledger.Idle()
	}
}

func (p *Player) write(s *scratch) {
	if p.streaming() && !p.sitsOut() {
		p.link.SetRoom(p.session.Conn.Stats().Room)
		send := snapshot.Send{Now: p.env.world.App.Now(), MaxDatagram: p.session.Conn.MaxDatagram(),
			InputLead: p.inputs.Buffer.Lead(p.env.store.Tick()), Outlet: outlet{&p.session}}
		if p.visiting {
			send.Outlet = aside{p}
		}
		if p.env.zone != nil {
			send.MaxDatagram-- // for the mark of a visitor, whose stream may repeat a datagram of before
		}
		p.writer.Write(s.writerFor(p), send)
	}
}

// outlet is a session as a snapshot writer sees it.
type outlet struct{ *message.Session }

func (o outlet) Datagram(payload []byte) { o.Write(transport.Unreliable, payload) }

// maxPieceBacklog keeps most of the reliable channel for the game's messages.
const maxPieceBacklog = 128 << 10

func (o outlet) Piece(data []byte, last bool) bool {
	if o.Channel.Bytes() > maxPieceBacklog || !o.Channel.Fits(1, len(data)) {
		return false
	}
	if last {
		o.Post(transport.ReliableOrdered, wire.CodeLastPiece, data, nil)
	} else {
		o.Post(transport.ReliableOrdered, wire.CodePiece, data, nil)
	}
	return true
}
