package server

import (
	"time"

	"github.com/aethernet-go/aether/netid"
)

// Receive takes what the players have sent, admits the new ones and dismisses those who are gone.
func (s *Server) Receive() {
	s.world.Sweep()
	s.door.tick.Store(uint64(s.world.App.Tick()))
	if h := s.host; h != nil {
		if h.player == nil {
			s.admitHost()
		}
		h.receive()
	}
	for _, p := range s.roster.viewers() {
		p.receive(&s.feedback)
	}
	s.door.accept(s.world.App.Now(), s.admit)
	s.release(s.dismiss())
}

// Input gives this tick each player's inputs and writes.
func (s *Server) Input() {
	if !s.world.Types.Leads() {
		return
	}
	tick := s.world.App.Tick()
	if h := s.host; h != nil && h.playing() {
		h.sample(s.inputs, s.store.Tick())
	}
	for _, p := range s.roster.all {
		p.decoding()
		if !s.inputs.Take(&p.inputs, tick) && p.inputs.Tick != 0 && p.session.Conn != nil {
			p.missedInputs++
		}
		p.applyWrites(tick)
	}
}

// Round puts what clients predict on the grid that they are sent.
func (s *Server) Round() {
	if s.world.Types.Predicts {
		s.capture.Round()
	}
}

// Capture reads the world into the store, if a snapshot is due.
func (s *Server) Capture() {
	tick, interval := s.world.App.Tick(), netid.Tick(s.interval())
	if s.captured || tick/interval <= s.store.Tick()/interval {
		return
	}
	s.captured = true
	s.sender.pool.ExpectMore(true)
	s.store.Interval = s.interval()
	s.store.Horizon = netid.Tick(s.world.Ticks(s.config.MaxRewind + time.Second/2))
	for _, p := range s.roster.all {
		p.stampMessages(tick)
	}
	s.capture.Tick(tick)
	if s.OnCapture != nil {
		s.OnCapture(s.store, s.capture)
	}
}

// Interest decides what each player sees of the captured tick.
func (s *Server) Interest() {
	if s.captured {
		s.sender.interest(s.roster.viewers())
	}
}

// Priority finds what is due for each player, and ranks it where the budget is short.
func (s *Server) Priority() {
	if s.captured {
		s.sender.priority(s.roster.viewers())
	}
}

// Send writes each player's snapshots, and then the messages that have waited for them.
func (s *Server) Send() {
	if s.captured {
		s.sender.send(s.roster.viewers())
		s.effects.release()
		for _, p := range s.roster.all {
			p.passBarriers()
			p.catchUp()
		}
		s.capture.Finish()
		s.captured = false
		if s.host != nil {
			s.host.announce()
		}
	}
	s.share()
	for _, p := range s.roster.viewers() {
		p.flush()
	}
}
