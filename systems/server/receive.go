package server

import (
	"errors"

	"github.com/aethernet-go/aether/replication/session"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/systems/message"
	"github.com/aethernet-go/aether/transport"
)

// maxReceives bounds the payloads that one frame takes from one client.
const maxReceives = 512

// receive takes what the client has sent, and notices a connection that has ended.
// Only the transport times a client out: a hidden tab runs no frames, and yet is there.
func (p *Player) receive(scratch *wire.Feedback) {
	config, now, conn := p.env.config, p.env.world.App.Now(), p.session.Conn
	if conn == nil {
		if !p.IsHost() && !p.visiting && now-p.lostAt >= config.ReconnectTimeout {
			p.End(p.lost)
		}
		return
	}
	state := conn.Poll(now)
	p.limiter.Refill(now)
	for payload := p.limiter.Next(); payload != nil && p.ending == nil; payload = p.limiter.Next() {
		p.receiveNumbered(payload)
	}
	for i := 0; i < maxReceives && p.ending == nil; i++ {
		payload, _, ok := conn.Receive()
		if !ok {
			break
		}
		p.session.Received, p.heardAt = p.session.Received+uint64(len(payload)), now
		p.sort(payload, scratch)
	}
	switch {
	case p.ending != nil:
	case state == transport.Disconnected:
		// What a leaving client said last is still handled, at the usual rate.
		if reason := conn.Reason(); reason.Cause.Retryable() || !p.limiter.Waiting() {
			p.lose(reason)
		}
	case p.session.Channel.Overrun():
		p.End(message.Violation("the client does not take its reliable messages"))
	}
}

func (p *Player) sort(payload []byte, scratch *wire.Feedback) {
	if len(payload) == 0 {
		p.session.Malformed++
		return
	}
	if p.visiting && wire.Kind(payload[0]) != wire.KindFeedback && !p.overhears(payload) {
		return // the client sends what is reliable again, to its new home
	}
	switch wire.Kind(payload[0]) {
	case wire.KindFeedback:
		p.receiveFeedback(payload, scratch)
	case wire.KindReceipt:
		if err := p.session.Channel.Receipt(payload, p.View.Unpin); err != nil {
			p.End(message.Violation(err.Error()))
		}
	case wire.KindOrdered, wire.KindUnordered:
		if !p.limiter.Waiting() && p.limiter.Admits(payload) {
			p.receiveNumbered(payload)
		} else if !p.limiter.Hold(payload) {
			p.End(message.Violation("the client sent more reliable messages than it may without receipts"))
		}
	case wire.KindHandover:
		if hear := p.env.OnNote; hear != nil && !hear(p, payload) {
			p.penalize()
		}
	case wire.KindLoose:
		if !p.limiter.Admits(payload) {
			p.dropped++
		} else if code, rest, ok := wire.SplitBody(payload[1:]); !ok || !p.handle(code, rest) {
			p.penalize()
		}
	default:
		p.session.Malformed++
	}
}

func (p *Player) penalize() {
	p.session.Malformed++
	p.limiter.Penalize()
}

func (p *Player) receiveFeedback(payload []byte, feedback *wire.Feedback) {
	app := p.env.world.App
	if !p.limiter.AdmitsFeedback() {
		p.dropped++
		return
	}
	if feedback.Parse(payload, app.Tick()) != nil {
		p.session.Malformed++
		return
	}
	p.link.Acknowledge(&feedback.Ack, app.Now())
	p.stream.Acknowledge(&feedback.Ack, app.Now())
	if !p.inputs.Buffer.Follow(feedback.Epoch) {
		return
	}
	p.writes.follow(feedback.Epoch)
	// Oldest first, so that late presses keep their order.
	for i := len(feedback.Frames) - 1; i >= 0; i-- {
		if !p.inputs.Buffer.Add(&feedback.Frames[i], app.Tick()) {
			p.inputs.Rejected++
		}
	}
}

func (p *Player) receiveNumbered(payload []byte) {
	body, err := p.session.Channel.Receive(payload)
	// A session that was away for a moment has a gap, until the client hears of that.
	if err != nil && (!p.moved || !errors.Is(err, session.ErrOutOfOrder)) {
		p.End(message.Violation(err.Error()))
	}
	if body == nil {
		return
	}
	if code, rest, ok := wire.SplitBody(body); !ok || !p.handle(code, rest) {
		p.End(message.Violation("a reliable message is malformed"))
	}
}

// decoding must come before anything of the player's is decoded.
func (p *Player) decoding() {
	p.env.sight, p.env.recall = p.ledger, nil
	if p.inherited {
		p.env.recall = p.View
	}
	if p.IsHost() {
		p.env.sight = nil
	}
}

// handle acts on a client's message, and reports whether it was sound.
func (p *Player) handle(code uint64, rest []byte) bool {
	p.env.world.NoticeReset()
	p.decoding()
	switch code {
	case wire.CodeReady:
		_, numbers, ok := wire.ParseControl(rest, 1)
		if ok && numbers[0] == p.level {
			p.presumed, p.withheld = false, false
		}
		if ok && numbers[0] == p.level && !p.ready {
			if p.ready = true; !p.wasReady {
				p.emit("a ready client", p.env.events.Ready)
			}
		}
		return ok
	case wire.CodeInherited:
		return p.env.config.Term != 0 && p.past.Unwrap(rest, p.handle)
	case wire.CodePieceAck:
		_, numbers, ok := wire.ParseControl(rest, 2)
		if ok {
			p.writer.AckLarge(uint16(numbers[0]), numbers[1] == 1)
		}
		return ok
	case wire.CodeWrite:
		return p.receiveWrite(rest)
	}
	if p.foreign != nil {
		return p.foreign.deliver(p, code, rest)
	}
	m := p.env.world.Types.Message(code)
	return m != nil && !m.Effect && p.env.codec.Deliver(m, p.ID, rest)
}
