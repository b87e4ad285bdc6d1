package webrtc

import (
	"cmp"
	"context"
	"encoding/binary"
	"net"
	"sync"
	"time"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/conduit"
)

// channel is the ID of one of the two data channels, which both sides create.
type channel int

const (
	streamChannel   channel = iota // reliable and ordered
	datagramChannel                // unordered and never resent
	channelCount
)

// The first byte of a message on the stream channel.
const (
	kindData   = 0
	kindCredit = 1 // four bytes: how much more may be sent
	kindClose  = 2 // a cause, then text
)

const (
	maxMessage = 1 + conduit.MaxWrite
	// maxDatagram fits one SCTP packet in every stack.
	maxDatagram = 1100
	// streamWindow is the credit that a sender starts with. A browser cannot
	// refuse a message, so without credit a peer could fill its memory.
	streamWindow = 256 << 10
	// messageCost is charged on top of a message's size, to bound their number too.
	messageCost = 128
	closeLinger = 900 * time.Millisecond
)

// sendLimit is how many bytes may wait in the WebRTC stack before a sender does.
func (c channel) sendLimit() int {
	if c == datagramChannel {
		return 32 << 10
	}
	return streamWindow
}

// channels is the sending side of a peer connection. No method waits on the network.
type channels interface {
	send(channel, []byte) error
	buffered(channel) int
	relayed() bool
	close()
}

// link turns the events of two data channels into a blocking stream and datagrams.
type link struct {
	peer channels

	mu        sync.Mutex
	changed   sync.Cond
	open      int
	err       error
	peerGone  bool
	datagrams [][]byte
	messages  [][]byte
	offset    int // into the first message
	credit    int // what we may still send
	allowance int // what the peer may
	owed      int // read, but not yet credited
}

func newLink() *link {
	l := &link{credit: streamWindow, allowance: streamWindow}
	l.changed.L = &l.mu
	return l
}

func (l *link) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
	l.changed.Broadcast()
}

// await calls try under the lock until it succeeds or the link ends.
func (l *link) await(try func() bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for !try() {
		if l.err != nil {
			return l.err
		}
		l.changed.Wait()
	}
	return nil
}

func (l *link) onOpen()    { l.update(func() { l.open++ }) }
func (l *link) onDrained() { l.update(func() {}) }

func (l *link) onViolation(text string) {
	l.update(func() { l.err = cmp.Or[error](l.err, conduit.Violation(text)) })
}

func (l *link) onEnd(err error) {
	l.update(func() { l.err, l.peerGone = cmp.Or(l.err, err), true })
}

// onMessage keeps the bytes, and never blocks.
func (l *link) onMessage(c channel, message []byte) {
	l.update(func() {
		switch {
		case c == streamChannel:
			l.err = cmp.Or(l.err, l.takeMessage(message))
		case len(message) <= maxDatagram:
			if len(l.datagrams) == transport.MaxQueuedDatagrams {
				pop(&l.datagrams)
			}
			l.datagrams = append(l.datagrams, message)
		}
	})
}

func (l *link) takeMessage(message []byte) error {
	if len(message) < 2 || len(message) > maxMessage {
		return conduit.Violation("a data channel message has the wrong size")
	}
	switch kind, body := message[0], message[1:]; {
	case kind == kindClose:
		l.peerGone = true
		return conduit.ParseReason(body)
	case l.err != nil:
		return l.err
	case kind == kindData && len(body)+messageCost <= l.allowance:
		l.allowance -= len(body) + messageCost
		l.messages = append(l.messages, body)
	case kind == kindCredit && len(body) == 4 && binary.LittleEndian.Uint32(body) <= uint32(streamWindow-l.credit):
		l.credit += int(binary.LittleEndian.Uint32(body))
	default:
		return conduit.Violation("a data channel message is malformed or breaks flow control")
	}
	return nil
}

// established waits for both channels to open, and closes the peer if they do not.
func (l *link) established(ctx context.Context) (conduit.Link, error) {
	defer context.AfterFunc(ctx, func() { l.onEnd(ctx.Err()) })()
	if err := l.await(func() bool { return l.open == int(channelCount) }); err != nil {
		l.peer.close()
		return conduit.Link{}, err
	}
	stats := func() transport.Stats { return transport.Stats{Relayed: l.peer.relayed()} }
	return conduit.Link{Stream: l, Datagrams: l, Close: l.close, Stats: stats}, nil
}

// Read gives all that arrived before it gives the error.
func (l *link) Read(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 && err == nil {
		var grant int
		err = l.await(func() bool {
			n = l.copyOut(p)
			// Credit queues behind our data, which may fill the limit, but never behind a peer that takes nothing.
			if l.err == nil && l.owed >= streamWindow/4 && l.peer.buffered(streamChannel) <= 2*streamWindow {
				grant, l.owed, l.allowance = l.owed, 0, l.allowance+l.owed
			}
			return n > 0 || grant > 0
		})
		if grant > 0 {
			_ = l.peer.send(streamChannel, binary.LittleEndian.AppendUint32([]byte{kindCredit}, uint32(grant)))
		}
	}
	return n, err
}

func (l *link) copyOut(p []byte) int {
	if len(l.messages) == 0 {
		return 0
	}
	n := copy(p, l.messages[0][l.offset:])
	if l.offset += n; l.offset == len(l.messages[0]) {
		l.owed, l.offset = l.owed+len(pop(&l.messages))+messageCost, 0
	}
	return n
}

// Write takes at most conduit.MaxWrite bytes, and at least one.
func (l *link) Write(p []byte) (int, error) {
	err := l.await(func() bool {
		if !l.hasRoom(streamChannel) || l.credit < len(p)+messageCost {
			return false
		}
		l.credit -= len(p) + messageCost
		return true
	})
	if err == nil {
		err = l.peer.send(streamChannel, append([]byte{kindData}, p...))
	}
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

func (l *link) hasRoom(c channel) bool { return l.err == nil && l.peer.buffered(c) <= c.sendLimit() }

func (l *link) SendDatagram(p []byte) error {
	if err := l.await(func() bool { return l.hasRoom(datagramChannel) }); err != nil {
		return err
	}
	return l.peer.send(datagramChannel, p)
}

func (l *link) ReceiveDatagram() (datagram []byte, err error) {
	err = l.await(func() bool {
		if len(l.datagrams) == 0 {
			return false
		}
		datagram = pop(&l.datagrams)
		return true
	})
	return datagram, err
}

func (*link) MaxDatagram() int { return maxDatagram }

// close waits briefly for the peer to answer, since closing drops what is unsent.
func (l *link) close(reason transport.Reason) {
	l.update(func() { l.err = cmp.Or(l.err, net.ErrClosed) })
	err := l.peer.send(streamChannel, conduit.AppendReason([]byte{kindClose}, reason))
	defer time.AfterFunc(closeLinger, func() { l.onEnd(nil) }).Stop()
	l.mu.Lock()
	for err == nil && !l.peerGone {
		l.changed.Wait()
	}
	l.mu.Unlock()
	l.peer.close()
}

func pop(queue *[][]byte) []byte {
	first := (*queue)[0]
	(*queue)[0], *queue = nil, (*queue)[1:]
	return first
}
