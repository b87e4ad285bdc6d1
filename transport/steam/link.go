package steam

import (
	"bytes"
	"context"
	"encoding/binary"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/conduit"
	"github.com/aethernet-go/aether/transport/internal/mailbox"
)

// The first byte of each of the library's messages.
const (
	kindDatagram = iota
	kindStream
	kindCredit // how many more bytes of the stream have been read, in 4 bytes
)

const (
	// window bounds the stream's unread bytes. The library does not push back on a sender whose peer stops reading.
	window = 256 << 10
	// maxDatagram keeps a datagram within one of the library's packets, relayed or not.
	maxDatagram = 1100
	// maxPending bounds the datagrams' bytes that wait in the library, where they cannot be dropped.
	maxPending = 16 << 10
)

// link makes a stream and datagrams of one connection's messages.
type link struct {
	lib        *library
	connection handle

	// Each of these belongs to the one goroutine that uses it.
	writing, sending, received []byte

	mu      sync.Mutex
	changed sync.Cond
	info    *connectionInfo // nil until it is connected
	err     error
	stream  bytes.Buffer
	// unsettled is the bytes that the peer has sent and has no credit for, and unread those that we have.
	unsettled, unread int
	datagrams         mailbox.Mailbox
}

func newLink(lib *library, connection handle) *link {
	l := &link{lib: lib, connection: connection}
	l.changed.L = &l.mu
	return l
}

// establish waits for the connection. After an error it is closed.
func (l *link) establish(ctx context.Context) (conduit.Link, error) {
	defer context.AfterFunc(ctx, func() { l.fail(ctx.Err()) })()
	l.mu.Lock()
	for l.info == nil && l.err == nil {
		l.changed.Wait()
	}
	info, err := l.info, l.err
	l.mu.Unlock()
	if info == nil {
		l.close(conduit.Explain(err))
		return conduit.Link{}, err
	}
	name := info.name()
	return conduit.Link{Stream: l, Datagrams: l, Close: l.close, Stats: l.stats, RemoteAddr: func() string { return name }}, nil
}

// name is the peer's Steam ID if that has been checked, and otherwise its address.
func (info *connectionInfo) name() string {
	if info.peer.kind == identitySteamID && info.flags&flagUnauthenticated == 0 {
		return vouched + strconv.FormatUint(info.peer.steamID, 10)
	}
	return info.remote.addrPort().String()
}

func (l *link) connected(info *connectionInfo) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.info == nil {
		l.info = info
	}
	l.changed.Broadcast()
}

func (l *link) fail(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		l.err = err
	}
	l.changed.Broadcast()
}

func (l *link) failure() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

func (l *link) close(reason transport.Reason) {
	l.fail(reason)
	l.lib.refuse(l.connection, reason)
	l.lib.forget(0, l.connection)
}

// refuse closes a connection with a reason that explain can read.
func (lib *library) refuse(connection handle, reason transport.Reason) {
	words := conduit.Clip(strings.ReplaceAll(reason.Text, "\x00", ""), maxEndText)
	lib.closeConnection(lib.self, connection, endGame+int32(reason.Cause), words, false)
}

func explain(info *connectionInfo) transport.Reason {
	reason := conduit.Lost(text(info.endText[:]))
	switch end := info.end; {
	case end > endGame && end <= endGame+0xff:
		reason.Cause = transport.Cause(end - endGame)
	case end == endTimeout || end == endRemoteTimeout:
		reason.Cause = transport.CauseTimeout
	case end == endBadCert || end == endBadCrypt:
		reason.Cause = transport.CauseUntrusted
	}
	return reason
}

// take copies one of the library's messages.
func (l *link) take(m []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.err != nil:
	case len(m) == 0 || m[0] == kindDatagram && len(m) > 1+maxDatagram:
	case m[0] == kindDatagram:
		l.datagrams.Put(transport.Unreliable, m[1:])
	case m[0] == kindStream && l.unsettled+len(m)-1 <= window:
		l.unsettled += len(m) - 1
		l.stream.Write(m[1:])
	case m[0] == kindCredit && len(m) == 5 && int64(binary.LittleEndian.Uint32(m[1:])) <= int64(l.unread):
		l.unread -= int(binary.LittleEndian.Uint32(m[1:]))
	default:
		l.err = conduit.Violation("a Steam message is malformed, or past the stream's window")
	}
	l.changed.Broadcast()
}

func (l *link) Read(p []byte) (int, error) {
	l.mu.Lock()
	for l.stream.Len() == 0 && l.err == nil {
		l.changed.Wait()
	}
	if l.stream.Len() == 0 {
		defer l.mu.Unlock()
		return 0, l.err
	}
	n, _ := l.stream.Read(p)
	credit := l.unsettled - l.stream.Len()
	due := credit >= window/4
	if due {
		l.unsettled -= credit
	}
	l.mu.Unlock()
	if due {
		_ = l.send(binary.LittleEndian.AppendUint32([]byte{kindCredit}, uint32(credit)), sendReliable) // the next read has the cause
	}
	return n, nil
}

func (l *link) Write(p []byte) (int, error) {
	l.mu.Lock()
	for l.unread+len(p) > window && l.err == nil {
		l.changed.Wait()
	}
	l.unread += len(p)
	l.mu.Unlock()
	l.writing = append(append(l.writing[:0], kindStream), p...)
	if err := l.send(l.writing, sendReliable); err != nil {
		return 0, err
	}
	return len(p), nil
}

// send waits while the library's buffer is full.
func (l *link) send(m []byte, flags int32) error {
	for ; l.failure() == nil; time.Sleep(pollEvery) {
		switch result := l.lib.send(l.lib.self, l.connection, &m[0], uint32(len(m)), flags|sendNow, nil); result {
		case resultOK:
			return nil
		case resultLimitExceeded:
		default:
			return conduit.Lost("the Steam library took no more, with result " + strconv.Itoa(int(result)))
		}
	}
	return l.failure()
}

func (l *link) SendDatagram(d []byte) error {
	for l.status().pendingUnreliable > maxPending && l.failure() == nil {
		time.Sleep(pollEvery)
	}
	l.sending = append(append(l.sending[:0], kindDatagram), d...)
	return l.send(l.sending, 0)
}

func (l *link) ReceiveDatagram() ([]byte, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.datagrams.Len() == 0 && l.err == nil {
		l.changed.Wait()
	}
	d, _, ok := l.datagrams.Take()
	if !ok {
		return nil, l.err
	}
	l.received = append(l.received[:0], d...)
	return l.received, nil
}

func (*link) MaxDatagram() int { return maxDatagram }

func (l *link) status() (now status) {
	if l.lib.status(l.lib.self, l.connection, &now, 0, 0) != resultOK {
		return status{}
	}
	return now
}

func (l *link) stats() transport.Stats {
	rtt := time.Duration(max(l.status().pingMilliseconds, 0)) * time.Millisecond
	l.mu.Lock()
	defer l.mu.Unlock()
	return transport.Stats{RTT: rtt, Dropped: l.datagrams.Dropped}
}
