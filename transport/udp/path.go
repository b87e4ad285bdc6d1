package udp

import (
	"bytes"
	"net"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pion/transport/v5/deadline"
)

// maxArrivals bounds the packets that wait to be decrypted. More are lost.
const maxArrivals = 256

// path is one peer's share of a socket, as the net.PacketConn that DTLS runs on.
type path struct {
	cookie        cookie
	local, remote net.Addr
	send          func([]byte)
	release       func()

	arrivals       chan []byte
	readDeadline   *deadline.Deadline
	closed         chan struct{}
	closeOnce      sync.Once
	sent, received atomic.Uint64
}

func newPath(c cookie, local net.Addr, remote netip.AddrPort, send func([]byte)) *path {
	return &path{
		cookie: c, local: local, remote: net.UDPAddrFromAddrPort(remote), send: send,
		arrivals: make(chan []byte, maxArrivals), readDeadline: deadline.New(), closed: make(chan struct{}),
	}
}

// deliver takes a packet from the socket and reports whether it was for this path. It never blocks.
func (p *path) deliver(packet []byte) bool {
	records := packet
	if !isData(packet) {
		e, ok := parseEnvelope(packet)
		if !ok || e.kind != kindHandshake || !e.cookie.equal(p.cookie) {
			return false
		}
		records = e.body
	}
	select {
	case p.arrivals <- bytes.Clone(records):
		p.received.Add(uint64(len(packet)))
	default:
	}
	return true
}

func (p *path) ReadFrom(b []byte) (int, net.Addr, error) {
	select {
	case records := <-p.arrivals:
		return copy(b, records), p.remote, nil
	case <-p.readDeadline.Done():
		return 0, nil, os.ErrDeadlineExceeded
	case <-p.closed:
		return 0, nil, net.ErrClosed
	}
}

// WriteTo never fails: what the socket refuses is one more lost packet.
func (p *path) WriteTo(records []byte, _ net.Addr) (int, error) {
	packet := records
	if !isData(records) {
		packet = envelope{kindHandshake, p.cookie, records}.bytes()
	}
	select {
	case <-p.closed: // The address may be another client's by now.
	default:
		p.send(packet)
		p.sent.Add(uint64(len(packet)))
	}
	return len(records), nil
}

func (p *path) Close() error {
	p.closeOnce.Do(func() {
		close(p.closed)
		p.release()
	})
	return nil
}

func (p *path) LocalAddr() net.Addr              { return p.local }
func (p *path) SetDeadline(t time.Time) error    { return p.SetReadDeadline(t) }
func (p *path) SetWriteDeadline(time.Time) error { return nil }

func (p *path) SetReadDeadline(t time.Time) error {
	p.readDeadline.Set(t)
	return nil
}
