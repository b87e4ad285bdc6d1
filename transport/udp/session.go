package udp

import (
	"bytes"
	"cmp"
	"net"
	"sync"
	"time"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/conduit"
	"github.com/aethernet-go/aether/transport/udp/internal/reliable"
)

// session runs a reliable.Endpoint on the real clock over an encrypted path.
// Whoever changes the endpoint sends what is due, so no goroutine stands between.
type session struct {
	secure    net.Conn
	path      *path
	idle      time.Duration
	born      time.Time
	datagrams chan []byte

	mu       sync.Mutex
	changed  sync.Cond
	endpoint *reliable.Endpoint
	timer    *time.Timer
	err      error
	buffer   [reliable.MaxPacket]byte

	// The tick reads these, so they are apart from the lock that is held across socket writes.
	statsMu  sync.Mutex
	measured reliable.Stats
}

func newLink(secure net.Conn, p *path, idle time.Duration) conduit.Link {
	s := &session{
		secure: secure, path: p, idle: idle, born: time.Now(),
		datagrams: make(chan []byte, 16), endpoint: reliable.New(0, idle),
	}
	s.changed.L, s.measured = &s.mu, s.endpoint.Stats()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer = time.AfterFunc(s.endpoint.Deadline(), func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.pump()
	})
	go s.receive()
	return conduit.Link{Stream: s, Datagrams: s, Close: s.close, Stats: s.stats, Congestion: s.congestion, KeepsAlive: true}
}

func (s *session) now() time.Duration { return time.Since(s.born) }

// pump sends what is due and sets the timer. The caller holds the lock.
func (s *session) pump() {
	defer s.changed.Broadcast()
	now := s.now()
	if s.err == nil && s.endpoint.TimedOut(now) {
		s.err = transport.Reason{Cause: transport.CauseTimeout, Text: "nothing arrived for " + s.idle.String()}
	}
	if s.err != nil && !s.endpoint.Closed() || s.endpoint.Finished() {
		s.timer.Stop()
		return
	}
	for packet := s.endpoint.Next(now, s.buffer[:]); packet != nil; packet = s.endpoint.Next(now, s.buffer[:]) {
		_, _ = s.secure.Write(packet) // It fails only once closed, which receive reports.
	}
	s.timer.Reset(s.endpoint.Deadline() - now)
	s.statsMu.Lock()
	defer s.statsMu.Unlock()
	s.measured = s.endpoint.Stats()
}

func (s *session) receive() {
	defer close(s.datagrams)
	buffer := make([]byte, maxPacket)
	for {
		n, err := s.secure.Read(buffer)
		if datagram := s.handle(buffer[:n], err); datagram != nil {
			select {
			case s.datagrams <- bytes.Clone(datagram):
			case <-s.path.closed:
			}
		}
		if err != nil {
			return
		}
	}
}

func (s *session) handle(packet []byte, readErr error) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.pump()
	if readErr != nil {
		s.err = cmp.Or(s.err, readErr)
		return nil
	}
	datagram, err := s.endpoint.Receive(s.now(), packet)
	if err != nil {
		s.err = cmp.Or[error](s.err, conduit.Violation(err.Error()))
	} else if note := s.endpoint.PeerNote(); note != nil {
		s.err = cmp.Or[error](s.err, conduit.ParseReason(note))
	}
	return datagram
}

// await calls try until it succeeds or the session ends.
func (s *session) await(try func() bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for !try() {
		if s.err != nil {
			return s.err
		}
		s.changed.Wait()
	}
	s.pump()
	return nil
}

// Read gives all that arrived before it gives the error.
func (s *session) Read(p []byte) (n int, err error) {
	err = s.await(func() bool {
		n = s.endpoint.Read(p)
		return n > 0 || len(p) == 0
	})
	return n, err
}

func (s *session) Write(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		err = s.await(func() bool {
			if s.err != nil {
				return false
			}
			taken := s.endpoint.Write(p[n:])
			n += taken
			return taken > 0
		})
	}
	return n, err
}

func (s *session) SendDatagram(p []byte) error {
	if len(p) > reliable.MaxDatagram {
		return transport.ErrTooLarge
	}
	return s.await(func() bool { return s.err == nil && s.endpoint.SendDatagram(p) })
}

func (s *session) ReceiveDatagram() ([]byte, error) {
	if datagram, ok := <-s.datagrams; ok {
		return datagram, nil
	}
	return nil, net.ErrClosed
}

func (*session) MaxDatagram() int { return reliable.MaxDatagram }

func (s *session) close(reason transport.Reason) {
	s.mu.Lock()
	s.err = cmp.Or(s.err, net.ErrClosed)
	s.endpoint.Close(s.now(), conduit.AppendReason(nil, reason))
	for s.pump(); !s.endpoint.Finished(); {
		s.changed.Wait()
	}
	s.mu.Unlock()
	_ = s.secure.Close()
}

func (s *session) stats() transport.Stats {
	s.statsMu.Lock()
	defer s.statsMu.Unlock()
	return transport.Stats{
		RTT: s.measured.RTT, PacketsSent: s.measured.PacketsSent, PacketsLost: s.measured.PacketsLost,
		BytesSent: s.path.sent.Load(), BytesReceived: s.path.received.Load(),
	}
}

func (s *session) congestion() conduit.Congestion {
	s.statsMu.Lock()
	defer s.statsMu.Unlock()
	return conduit.Congestion{Window: s.measured.Window, RTT: s.measured.RTT, Sent: s.path.sent.Load()}
}
