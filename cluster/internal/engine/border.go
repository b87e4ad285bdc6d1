//go:build !js

package engine

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"sync/atomic"

	"github.com/nats-io/nats.go"
)

const (
	zoneSubject = "aether.zone."
	// A packet goes in pieces, each behind its sender, its offset and the packet's length.
	maxPiece, pieceHeader = 256 << 10, 12
	// maxQueued and maxQueuedBytes bound what waits for NATS, and so a packet too. Past them packets are lost.
	maxQueued, maxQueuedBytes = 4096, 64 << 20
)

// Border carries one zone's packets over core NATS, at most once.
type Border struct {
	conn         *nats.Conn
	subscription *nats.Subscription
	sender       uint32
	queue        chan parcel
	queued       atomic.Int64
}

type parcel struct {
	room   string
	packet []byte
}

// Border hands receive the packets for a room, on another goroutine.
func (e *Engine) Border(room string, receive func(packet []byte)) (_ *Border, err error) {
	b, partial := &Border{conn: e.conn, sender: rand.Uint32(), queue: make(chan parcel, maxQueued)}, map[uint32][]byte{}
	b.subscription, err = e.conn.Subscribe(zoneSubject+room, func(m *nats.Msg) {
		if len(m.Data) <= pieceHeader {
			return
		}
		number := func(at int) uint32 { return binary.LittleEndian.Uint32(m.Data[4*at:]) }
		sender, offset, length, packet := number(0), int(number(1)), int(number(2)), m.Data[pieceHeader:]
		if offset > 0 {
			packet = append(partial[sender], packet...)
		}
		switch delete(partial, sender); {
		case len(packet) != offset+len(m.Data)-pieceHeader || length > maxQueuedBytes:
		case len(packet) == length:
			receive(packet)
		default:
			partial[sender] = packet
		}
	})
	if err != nil {
		return nil, err
	}
	go b.publish()
	return b, nil
}

// Send never waits.
func (b *Border) Send(room string, packet []byte) {
	if len(b.queue) < cap(b.queue) && b.queued.Load()+int64(len(packet)) <= maxQueuedBytes {
		b.queued.Add(int64(len(packet)))
		b.queue <- parcel{room, bytes.Clone(packet)}
	}
}

func (b *Border) publish() {
	var piece []byte
	for p := range b.queue {
		for offset := 0; offset < len(p.packet); offset += maxPiece {
			piece = piece[:0]
			for _, number := range [...]uint32{b.sender, uint32(offset), uint32(len(p.packet))} {
				piece = binary.LittleEndian.AppendUint32(piece, number)
			}
			piece = append(piece, p.packet[offset:min(offset+maxPiece, len(p.packet))]...)
			_ = b.conn.Publish(zoneSubject+p.room, piece) // the zones repeat what must arrive
		}
		b.queued.Add(-int64(len(p.packet)))
	}
}

// Close must not run at the same time as Send.
func (b *Border) Close() {
	_ = b.subscription.Unsubscribe() // it fails only if the connection has closed
	close(b.queue)
}
