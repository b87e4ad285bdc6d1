// Package bot is a light client for benchmarks and tests. It joins, and
// acknowledges all that it is sent without decoding it, so thousands fit beside a server.
package bot

import (
	"encoding/binary"
	"time"

	"github.com/aethernet-go/aether/internal/bitio"
	"github.com/aethernet-go/aether/netid"
	"github.com/aethernet-go/aether/replication"
	"github.com/aethernet-go/aether/systems"
	"github.com/aethernet-go/aether/transport"
)

// Bot is one light client.
type Bot struct {
	Conn    transport.Conn
	Hello   systems.Hello
	Welcome systems.Welcome
	// Mute keeps it from acknowledging state.
	Mute bool
	// Input, if set, is sent as its input for a tick a little ahead of each snapshot's.
	Input []byte

	Welcomed, Synced bool
	// Tick is that of the newest snapshot.
	Tick netid.Tick
	// Snapshots counts those that arrived, and Ticks the ticks that they were of.
	Snapshots, Ticks uint64

	greeted   bool
	channel   replication.Channel
	ack, told replication.Ack
	serial    []byte
	frame     replication.InputFrame
	out       bitio.Writer
}

// New returns a bot that will join over conn with a schema's hash.
func New(conn transport.Conn, hash uint64) *Bot {
	return &Bot{Conn: conn, Hello: systems.Hello{Hash: hash}}
}

// Update runs one frame, and returns the state of the connection.
func (b *Bot) Update(now time.Duration) transport.State {
	state := b.Conn.Poll(now)
	if state == transport.Connected && !b.greeted {
		b.greeted = b.send(replication.KindHello, b.Hello.Write(&b.out))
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

func (b *Bot) send(_ replication.Kind, payload []byte) bool {
	return b.Conn.Send(transport.ReliableOrdered, payload) == nil
}

// inputLead is how many ticks ahead a bot stamps its input.
const inputLead = 4

func (b *Bot) acknowledge() {
	if b.ack == b.told || b.Mute {
		return
	}
	var frames []*replication.InputFrame
	if b.told, b.frame = b.ack, (replication.InputFrame{Tick: b.Tick + inputLead, Data: b.Input}); b.Input != nil {
		frames = append(frames, &b.frame)
	}
	replication.WriteFeedback(&b.out, b.ack, frames, transport.MinDatagram)
	_ = b.Conn.Send(transport.Unreliable, b.out.Bytes()) // the next one repeats it
}

func (b *Bot) receive(payload []byte) {
	switch replication.Kind(payload[0]) {
	case replication.KindWelcome:
		b.Welcomed = b.Welcome.Parse(payload) && b.Welcome.Manifest == nil
		b.Tick = b.Welcome.Tick
	case replication.KindState:
		header := replication.ParseHeader(payload, b.Tick)
		if b.Snapshots++; header.Tick > b.Tick {
			b.Tick, b.Ticks = header.Tick, b.Ticks+1
		}
		if ahead := int16(header.Sequence - b.ack.Newest); ahead > 0 || b.ack.Earlier == 0 {
			b.ack = replication.Ack{Newest: header.Sequence, Earlier: b.ack.Earlier<<uint16(ahead) | 1}
		} else {
			b.ack.Earlier |= 1 << uint16(-ahead)
		}
	case replication.KindReceipt:
		_ = b.channel.Receipt(payload, nil)
	case replication.KindOrdered, replication.KindUnordered:
		if body, _ := b.channel.Receive(payload); body != nil {
			code, rest, _ := systems.SplitBody(body)
			b.obey(code, rest)
		}
	}
}

func (b *Bot) obey(code uint64, rest []byte) {
	switch code {
	case systems.CodeLevel:
		_, numbers, _ := systems.ParseControl(rest, 2)
		b.Post(systems.CodeReady, systems.WriteControl("", numbers[0]))
	case systems.CodeSynced:
		b.Synced = true
	case systems.CodePiece, systems.CodeLastPiece:
		if b.serial = append(b.serial, rest[:min(len(rest), 3)]...); code == systems.CodeLastPiece {
			b.Post(systems.CodePieceAck, systems.WriteControl("", uint64(replication.ParseHeader(b.serial, b.Tick).Sequence), 1))
			b.serial = nil
		}
	}
}

// Post queues a reliable message, whatever the limits.
func (b *Bot) Post(code uint64, rest []byte) {
	b.channel.Send(replication.KindOrdered, append(binary.AppendUvarint(nil, code), rest...), nil)
}
