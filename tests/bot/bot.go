// Package bot is a light client for benchmarks and tests. It joins, and
// acknowledges all that it is sent without decoding it, so thousands fit beside a server.
package bot

import (
	"encoding/binary"
	"time"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/internal/schema"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication/session"
	"github.com/aethernet-go/aether/replication/stream"
	"github.com/aethernet-go/aether/replication/wire"
	"github.com/aethernet-go/aether/transport"
)

// Bot is one light client.
type Bot struct {
	Conn    transport.Conn
	Hello   wire.Hello
	Welcome wire.Welcome
	// Mute keeps it from acknowledging state.
	Mute bool
	// Input, if set, is sent as its input for a tick a little ahead of each snapshot's.
	Input []byte

	Welcomed, Synced bool
	// Tick is that of the newest snapshot.
	Tick netid.Tick
	// Snapshots counts those that arrived, and Ticks the ticks that they were of.
	Snapshots, Ticks uint64

	greeted  bool
	channel  session.Channel
	arrivals wire.Arrivals
	told     wire.Ack
	stream   stream.Receiver
	serial   []byte
	frame    wire.InputFrame
	out      bitio.Writer
}

// New returns a bot that will join over conn with a schema's hash.
func New(conn transport.Conn, hash uint64) *Bot {
	return &Bot{Conn: conn, Hello: wire.Hello{Hash: hash}}
}

// Update runs one frame, and returns the state of the connection.
func (b *Bot) Update(now time.Duration) transport.State {
	state := b.Conn.Poll(now)
	if state == transport.Connected && !b.greeted {
		b.greeted = b.send(wire.KindHello, b.Hello.Write(&b.out))
	}
	for payload, _, ok := b.Conn.Receive(); ok; payload, _, ok = b.Conn.Receive() {
		if len(payload) > 0 {
			b.receive(payload)
		}
	}
	if b.Welcomed {
		b.channel.Flush(b.send)
		b.acknowledge()
	}
	b.Conn.Flush()
	return state
}

func (b *Bot) send(_ wire.Kind, payload []byte) bool {
	return b.Conn.Send(transport.ReliableOrdered, payload) == nil
}

// SetInput makes Input an encoded value of the game's one type of input, as a client would send it.
func (b *Bot) SetInput(value []byte) {
	b.out.Reset()
	b.out.Bool(true)
	wire.WriteID(&b.out, 0, 0)
	wire.WritePayload(&b.out, schema.Payload{Data: value}, 0)
	b.out.Bool(false)
	b.Input = append(b.Input[:0], b.out.Bytes()...)
}

// inputLead is how many ticks ahead a bot stamps its input.
const inputLead = 4

func (b *Bot) acknowledge() {
	if b.arrivals.Ack == b.told || b.Mute {
		return
	}
	var frames []*wire.InputFrame
	if b.told, b.frame = b.arrivals.Ack, (wire.InputFrame{Tick: b.Tick + inputLead, Data: b.Input}); b.Input != nil {
		frames = append(frames, &b.frame)
	}
	wire.WriteFeedback(&b.out, b.told, 0, frames, transport.MinDatagram)
	_ = b.Conn.Send(transport.Unreliable, b.out.Bytes()) // the next one repeats it
}

func (b *Bot) receive(payload []byte) {
	switch wire.Kind(payload[0]) {
	case wire.KindWelcome:
		b.Welcome = wire.Welcome{}
		b.Welcomed = b.Welcome.Parse(payload) && b.Welcome.Manifest == nil
		// A server that takes older schemas may ask for the hello again.
		b.greeted = len(b.Welcome.Manifest) != 1
		b.Tick, b.arrivals.Tick = b.Welcome.Tick, b.Welcome.Tick
		// That of a client with the default delay.
		b.arrivals.Slack = uint8(max((b.Welcome.TickRate+5)/10-b.Welcome.Interval, b.Welcome.Interval))
	case wire.KindState, wire.KindStream:
		b.receiveState(payload)
	case wire.KindReceipt:
		_ = b.channel.Receipt(payload, nil)
	case wire.KindOrdered, wire.KindUnordered:
		if body, _ := b.channel.Receive(payload); body != nil {
			code, rest, _ := wire.SplitBody(body)
			b.obey(code, rest)
		}
	}
}

func (b *Bot) receiveState(payload []byte) {
	header, _, segment, ok := wire.SplitSnapshot(payload, b.Tick)
	if b.Snapshots++; !ok || b.arrivals.Stale(header) {
		return
	}
	if b.arrivals.Add(header); header.Tick > b.Tick {
		b.Tick, b.Ticks = header.Tick, b.Ticks+1
	}
	if len(segment) > 0 && b.stream.Add(segment, func([]byte) bool { return true }) == nil {
		b.arrivals.Stream = b.stream.Ack()
	}
}

func (b *Bot) obey(code uint64, rest []byte) {
	switch code {
	case wire.CodeLevel:
		_, numbers, _ := wire.ParseControl(rest, 2)
		b.Post(wire.CodeReady, wire.WriteControl("", numbers[0]))
	case wire.CodeSynced:
		b.Synced = true
	case wire.CodePiece, wire.CodeLastPiece:
		if b.serial = append(b.serial, rest[:min(len(rest), 3)]...); code == wire.CodeLastPiece {
			b.Post(wire.CodePieceAck, wire.WriteControl("", uint64(binary.LittleEndian.Uint16(b.serial[1:])), 1))
			b.serial = nil
		}
	}
}

// Post queues a reliable message, whatever the limits.
func (b *Bot) Post(code uint64, rest []byte) {
	b.channel.Send(wire.KindOrdered, append(binary.AppendUvarint(nil, code), rest...), nil)
}
