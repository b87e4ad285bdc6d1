package systems

import (
	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/transport"
)

// maxReceives bounds the payloads that one frame takes from one client.
const maxReceives = 512

func (s *Server) receive() {
	s.tick.Store(uint64(s.App.Tick()))
	if s.Plays && s.Host == nil {
		s.admitHost()
	}
	if s.Host != nil {
		s.player.inbox.drain(s.hostHears)
		s.fromHost.drain(func(code uint64, rest []byte) { s.Host.handle(code, rest) })
	}
	for _, p := range s.Peers {
		p.receive()
	}
	s.accept()
	s.dismiss()
}

// hostHears is a client's receiving end, for the player who needs no state.
func (s *Server) hostHears(code uint64, rest []byte) {
	s.from = nil
	switch code {
	case CodeLevel:
		if name, numbers, _ := ParseControl(rest, 2); numbers[0] == s.levels {
			s.enterLevel(numbers[0], name)
		}
	case CodePause:
		_, numbers, _ := ParseControl(rest, 2)
		emit(s.Events.Pause, numbers[0] == 1)
	case CodeSynced:
		s.becomeSynced()
	default:
		// What the message names was captured when it was sent, which may be since the last snapshot.
		s.capture.announce()
		s.message(code).deliver(nil, rest)
	}
}

func (p *Peer) receive() {
	s, now := p.Server, p.Server.App.Now()
	if p.conn == nil {
		if !p.IsHost() && now-p.lostAt >= s.ReconnectTimeout {
			p.End(p.lost)
		}
		return
	}
	state := p.conn.Poll(now)
	p.gate.refill(now)
	for payload := p.gate.next(); payload != nil && p.ending == nil; payload = p.gate.next() {
		p.receiveNumbered(payload)
	}
	for i := 0; i < maxReceives && p.ending == nil; i++ {
		payload, _, ok := p.conn.Receive()
		if !ok {
			break
		}
		p.bytesReceived += uint64(len(payload))
		p.sort(payload)
	}
	switch {
	case p.ending != nil:
	case state == transport.Disconnected:
		// What a leaving client said last is still handled, at the usual rate.
		if reason := p.conn.Reason(); reason.Cause.Retryable() || p.gate.backlog.Len() == 0 {
			p.lose(reason)
		}
	case p.channel.Overrun():
		p.End(violation("the client does not take its reliable messages"))
	case p.View.Unanswered(now) > s.Listen.IdleTimeout:
		reason := transport.Reason{Cause: transport.CauseTimeout, Text: "the client acknowledges no state"}
		p.conn.Close(reason)
		p.lose(reason)
	}
}

func (p *Peer) sort(payload []byte) {
	if len(payload) == 0 {
		p.malformed++
		return
	}
	switch replication.Kind(payload[0]) {
	case replication.KindFeedback:
		p.receiveFeedback(payload)
	case replication.KindReceipt:
		if err := p.channel.Receipt(payload, p.View.Unpin); err != nil {
			p.End(violation(err.Error()))
		}
	case replication.KindOrdered, replication.KindUnordered:
		if p.gate.backlog.Len() == 0 && p.gate.admits(payload) {
			p.receiveNumbered(payload)
		} else if !p.gate.hold(payload) {
			p.End(violation("the client sent more reliable messages than it may without receipts"))
		}
	case replication.KindLoose:
		if !p.gate.admits(payload) {
			p.Counts.Dropped++
		} else if code, rest, ok := SplitBody(payload[1:]); !ok || !p.handle(code, rest) {
			p.malformed++
			p.gate.messages.tokens -= malformedCost
		}
	default:
		p.malformed++
	}
}

func (p *Peer) receiveFeedback(payload []byte) {
	s, feedback := p.Server, &p.Server.feedback
	if !p.gate.feedback.take(1) {
		p.Counts.Dropped++
		return
	}
	if feedback.Parse(payload, s.App.Tick()) != nil {
		p.malformed++
		return
	}
	p.View.Acknowledge(feedback.Ack, s.App.Now())
	// Oldest first, so that late presses keep their order.
	for i := len(feedback.Frames) - 1; i >= 0; i-- {
		if !p.inputs.Add(&feedback.Frames[i], s.App.Tick()) {
			p.Counts.RejectedInputs++
		}
	}
}

func (p *Peer) receiveNumbered(payload []byte) {
	body, err := p.channel.Receive(payload)
	if err != nil {
		p.End(violation(err.Error()))
	} else if body == nil {
		return
	} else if code, rest, ok := SplitBody(body); !ok || !p.handle(code, rest) {
		p.End(violation("a reliable message is malformed"))
	}
}

// handle acts on a client's message, and reports whether it was sound.
func (p *Peer) handle(code uint64, rest []byte) bool {
	s := p.Server
	s.noticeReset()
	s.from = p
	switch code {
	case CodeReady:
		_, numbers, ok := ParseControl(rest, 1)
		if ok && numbers[0] == s.levels && !p.ready {
			p.ready = true
			p.emit("a ready client", s.Events.Ready)
		}
		return ok
	case CodePieceAck:
		_, numbers, ok := ParseControl(rest, 2)
		if ok {
			p.View.AckLarge(uint16(numbers[0]), numbers[1] == 1)
		}
		return ok
	case CodeWrite:
		return p.receiveWrite(rest)
	}
	message := s.message(code)
	return message != nil && !message.Effect && message.deliver(p, rest)
}
