package systems

import (
	"sync/atomic"

	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/transport"
)

// parallelFrom is the number of visible entities, over all clients, that repays waking another core.
const parallelFrom = 8192

// sender gives each client its share of a captured tick, on all cores.
type sender struct {
	*Server
	workers []*replication.Worker
	job     func(worker int)
	due     bool

	choose, write, conditional   bool
	chunks                       int32
	nextChunk, prepared, claimed atomic.Int32
	ends                         [2]atomic.Int32
}

func (s *sender) init(server *Server) {
	s.Server = server
	for range server.Workers {
		s.workers = append(s.workers, replication.NewWorker(server.Store))
	}
	s.job = s.work
	for _, c := range server.Replicated {
		s.conditional = s.conditional || c.Conditional
	}
}

func (s *sender) send() {
	if s.due {
		s.sendState()
		// First, so that what the host's callbacks name in messages is captured.
		s.due = false
		s.capture.announce()
		s.capture.announced = true
	}
	for _, p := range s.Peers {
		if len(p.outbox.held) > 0 {
			p.outbox.release(p)
		}
		if p.ready && !p.synced && (p.View.Synced() || p.IsHost() && s.capture.announced) {
			p.synced = true
			p.tell(CodeSynced, "")
		}
		if p.conn != nil {
			p.flush()
		}
	}
}

func (s *sender) sendState() {
	if s.conditional {
		// The game's functions run on its own goroutine only.
		s.spread(true, false)
		for _, p := range s.Peers {
			if p.ready && !p.IsHost() {
				p.View.Conditions(p.condition)
			}
		}
		s.spread(false, true)
	} else {
		s.spread(true, true)
	}
	s.crew.expectMore(false)
	s.releaseEffects()
	s.Store.Finish()
}

func (p *Peer) condition(slot replication.Slot, c *replication.Component) bool {
	s := p.Server
	e := s.capture.slots[slot].entity
	return (c.Resource || s.Memory.Alive(e)) && s.Replicated[c.Index].Visible(p, e)
}

func (s *sender) spread(choose, write bool) {
	s.choose, s.write, s.chunks = choose, write, 0
	if write {
		s.chunks = int32(s.Store.Chunks())
	}
	s.claimed.Store(0)
	s.ends[0].Store(0)
	s.ends[1].Store(0)
	s.nextChunk.Store(0)
	s.prepared.Store(0)
	load := 0
	for _, p := range s.Peers {
		load += p.View.Visible() + 64
	}
	s.crew.run(1+load/parallelFrom, s.job)
}

func (s *sender) work(worker int) {
	w := s.workers[worker]
	if worker == 0 && s.choose {
		s.capture.publish()
	}
	for chunk := s.nextChunk.Add(1) - 1; chunk < s.chunks; chunk = s.nextChunk.Add(1) - 1 {
		w.Prepare(int(chunk))
		s.prepared.Add(1)
	}
	for wait := patience(0); s.prepared.Load() < s.chunks; {
		wait.pause()
	}
	// Half the workers start from each end, so that a client tends to stay in one core's cache.
	for s.claimed.Add(1) <= int32(len(s.Peers)) {
		at := int(s.ends[worker%2].Add(1)) - 1
		if worker%2 == 1 {
			at = len(s.Peers) - 1 - at
		}
		p := s.Peers[at]
		switch {
		case !s.choose:
		case !p.ready:
			p.View.Tidy()
		default:
			if s.Interest != nil {
				p.aim()
			}
			p.View.Choose(w)
		}
		if s.write && p.ready && p.conn != nil {
			frame := replication.Frame{Now: s.App.Now(), MaxDatagram: p.conn.MaxDatagram(), InputLead: p.inputs.Lead(s.Store.Tick())}
			p.View.Write(w, frame, (*outlet)(p))
		}
	}
}

// outlet is a peer as its view sees it.
type outlet Peer

func (o *outlet) Datagram(payload []byte) { o.write(transport.Unreliable, payload) }

// maxPieceBacklog keeps most of the reliable channel for the game's messages.
const maxPieceBacklog = 128 << 10

func (o *outlet) Piece(data []byte, last bool) bool {
	if o.channel.Bytes() > maxPieceBacklog || !o.channel.Fits(1, len(data)) {
		return false
	}
	if last {
		o.post(transport.ReliableOrdered, CodeLastPiece, data, nil)
	} else {
		o.post(transport.ReliableOrdered, CodePiece, data, nil)
	}
	return true
}
