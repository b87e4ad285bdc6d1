//go:build !js

package punch

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aethernet-go/aether/transport/invite/internal/protocol"
)

const (
	// maxPeers bounds the pairs of one socket.
	maxPeers = 1024
	// firstPatience is how long a pair may take to send its first data.
	firstPatience = 15 * time.Second
)

// Socket is a net.PacketConn that speaks with its peers alone. It must be read all the time, since that also serves their routes.
type Socket struct {
	// PacketConn is embedded as an interface, so that quic-go cannot find a way round ReadFrom and WriteTo.
	net.PacketConn
	udp  *net.UDPConn
	idle time.Duration
	stop chan struct{}

	mu     sync.Mutex
	byID   map[protocol.PairID]*Peer
	byName map[netip.AddrPort]*Peer
	out    []byte
	closed bool
}

// Peer is the other side of a pair.
type Peer struct {
	route   *Route
	name    *net.UDPAddr // its first outside address, by which QUIC knows it
	expires time.Time
	direct  atomic.Bool
}

// Relayed reports whether data goes through the hub. It is safe on any goroutine.
func (p *Peer) Relayed() bool { return !p.direct.Load() }

// NewSocket takes over udp. It forgets a peer that has sent no data for idle.
func NewSocket(udp *net.UDPConn, idle time.Duration) *Socket {
	s := &Socket{PacketConn: udp, udp: udp, idle: idle, stop: make(chan struct{}),
		byID: map[protocol.PairID]*Peer{}, byName: map[netip.AddrPort]*Peer{}}
	go func() {
		ticker := time.NewTicker(Interval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				s.tick(time.Now())
			case <-s.stop:
				return
			}
		}
	}()
	return s
}

// Pair starts to find a peer. It returns nil if the socket takes no more.
func (s *Socket) Pair(ticket protocol.Ticket, hub netip.AddrPort, local []netip.AddrPort) *Peer {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || len(s.byID) >= maxPeers || s.byID[ticket.ID] != nil {
		return nil
	}
	now := time.Now()
	p := &Peer{route: NewRoute(now, ticket, hub, local, s.send), expires: now.Add(firstPatience)}
	s.byID[ticket.ID] = p
	return p
}

// Await reads the socket until the peer has a name, and returns that. QUIC may read it afterwards.
func (s *Socket) Await(ctx context.Context, p *Peer) (net.Addr, error) {
	defer func() { _ = s.SetReadDeadline(time.Time{}) }()
	// Only reading gives a name, so it needs no lock here.
	for b := make([]byte, protocol.MaxPacket); p.name == nil; {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		_ = s.SetReadDeadline(time.Now().Add(Interval))
		if _, _, err := s.read(b); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return nil, err
		}
	}
	return p.name, nil
}

// Named returns the peer that QUIC knows by an address, or nil.
func (s *Socket) Named(addr string) *Peer {
	name, _ := netip.ParseAddrPort(addr)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byName[name]
}

// ReadFrom returns the next data from a peer, by whichever way it came.
func (s *Socket) ReadFrom(b []byte) (int, net.Addr, error) {
	for {
		if n, from, err := s.read(b); err != nil {
			return 0, nil, err
		} else if from != nil {
			return n, from, nil
		}
	}
}

// read takes one packet. The address is nil unless that was data.
func (s *Socket) read(b []byte) (int, *net.UDPAddr, error) {
	n, from, err := s.udp.ReadFromUDPAddrPort(b)
	kind, id, ours := protocol.Header(b[:max(n, 0)])
	if err != nil || !ours {
		return 0, nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p, now := s.byID[id], time.Now()
	switch {
	case p == nil:
	case kind == protocol.Data:
		p.expires = now.Add(s.idle)
		return copy(b, b[protocol.HeaderSize:n]), p.name, nil
	case p.route.Handle(now, b[:n], protocol.Unmapped(from)):
		// Its last data may have taken a slower way.
		p.expires = now.Add(time.Second)
	default:
		p.direct.Store(!p.route.Relayed())
		if outside := p.route.Outside(); p.name == nil && outside.IsValid() {
			p.name, s.byName[outside] = net.UDPAddrFromAddrPort(outside), p
		}
	}
	return 0, nil, nil
}

// WriteTo sends data to the peer of that name. A failure is one more loss.
func (s *Socket) WriteTo(b []byte, to net.Addr) (int, error) {
	name, _ := to.(*net.UDPAddr)
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.byName[protocol.Unmapped(name.AddrPort())]; p != nil {
		s.out = append(protocol.AppendHeader(s.out[:0], protocol.Data, p.route.ticket.ID), b...)
		s.send(s.out, p.route.Next())
	}
	return len(b), nil
}

// SetReadBuffer is for quic-go.
func (s *Socket) SetReadBuffer(bytes int) error { return s.udp.SetReadBuffer(bytes) }

// SetWriteBuffer is for quic-go.
func (s *Socket) SetWriteBuffer(bytes int) error { return s.udp.SetWriteBuffer(bytes) }

// Close leaves every pair, and frees the port.
func (s *Socket) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	close(s.stop)
	for _, p := range s.byID {
		s.forget(p)
	}
	return s.udp.Close()
}

func (s *Socket) tick(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.byID {
		if now.After(p.expires) {
			s.forget(p)
			continue
		}
		p.route.Tick(now)
		p.direct.Store(!p.route.Relayed())
	}
}

func (s *Socket) forget(p *Peer) {
	p.route.Leave()
	delete(s.byID, p.route.ticket.ID)
	if name := p.name.AddrPort(); s.byName[name] == p {
		delete(s.byName, name)
	}
}

func (s *Socket) send(packet []byte, to netip.AddrPort) { _, _ = s.udp.WriteToUDPAddrPort(packet, to) }

// Local returns where the socket is on this machine's private networks.
func (s *Socket) Local() (local []netip.AddrPort) {
	bound := protocol.Unmapped(s.udp.LocalAddr().(*net.UDPAddr).AddrPort())
	if !bound.Addr().IsUnspecified() {
		return []netip.AddrPort{bound}
	}
	addrs, _ := net.InterfaceAddrs() // Without them the way leads through the router or the hub.
	for _, addr := range addrs {
		if prefix, err := netip.ParsePrefix(addr.String()); err == nil && prefix.Addr().Is4() && prefix.Addr().IsPrivate() {
			local = append(local, netip.AddrPortFrom(prefix.Addr(), bound.Port()))
		}
	}
	return local[:min(len(local), protocol.MaxLocal)]
}
