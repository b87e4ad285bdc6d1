package systems

import (
	"time"

	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/transport"
)

// ackDelay is the longest that an acknowledgement waits for an input to travel with.
const ackDelay = 50 * time.Millisecond

// outgoing holds the inputs that the server may not have yet.
type outgoing struct {
	frames       [historyTicks]replication.InputFrame
	sentAt       [historyTicks]time.Duration
	batch        []*replication.InputFrame
	newest, sent netid.Tick
	// arrived is the newest that the server has said it has.
	arrived netid.Tick
	ack     replication.Ack
	at      time.Duration
}

// steers reports whether the client's ticks must run ahead of the server's.
func (c *Core) steers() bool { return c.Predicts || len(c.inputs) > 0 }

func (c *Client) sampleInputs() {
	if c.Reader == nil || !c.steers() {
		return
	}
	o, tick := &c.outgoing, c.App.Tick()
	frame := &o.frames[tick%historyTicks]
	c.sample(frame)
	frame.Behind, o.newest = float64(tick)-c.sync.drawn, tick
}

func (c *Client) send() {
	if c.welcomed {
		c.sendFeedback()
		c.flush()
	} else if c.unflushed && c.conn != nil {
		c.conn.Flush()
		c.unflushed = false
	}
}

func (c *Client) sendFeedback() {
	o, now, ack := &c.outgoing, c.App.Now(), c.Reader.Ack()
	if o.newest == o.sent && (ack == o.ack || c.steers() && now-o.at < ackDelay) {
		return
	}
	o.batch = o.batch[:0]
	for tick := o.newest; tick > o.arrived && len(o.batch) < replication.MaxRedundancy && o.frames[tick%historyTicks].Tick == tick; tick-- {
		if o.batch = append(o.batch, &o.frames[tick%historyTicks]); tick > o.sent {
			o.sentAt[tick%historyTicks] = now
		}
	}
	c.sync.burst = max(float64(min(o.newest-o.sent, 8)), 1)
	o.sent, o.ack, o.at = o.newest, ack, now
	replication.WriteFeedback(&c.out, ack, o.batch, c.conn.MaxDatagram())
	c.write(transport.Unreliable, c.out.Bytes())
}

// sentTime returns when an input first left, or now if it has not.
func (o *outgoing) sentTime(tick netid.Tick, now time.Duration) (time.Duration, bool) {
	if tick > o.sent {
		return now, true
	}
	return o.sentAt[tick%historyTicks], o.frames[tick%historyTicks].Tick == tick
}
