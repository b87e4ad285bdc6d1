package udprelay

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	maxClients   = 4096
	socketBuffer = 4 << 20
	maxPacket    = 2048
)

// Config describes the network, in each direction. Its zero value is perfect.
type Config struct {
	// Latency is the delay one way. Jitter adds up to that much more, and so reorders.
	Latency, Jitter time.Duration
	// Loss and Duplicate are chances per packet, from 0 to 1.
	Loss, Duplicate float64
	// MaxPayload, if set, is the largest UDP payload that passes. Nothing tells the sender of a larger one.
	MaxPayload int
	// Seed decides the fate of the nth packet of the nth client.
	Seed uint64
}

// Count is the traffic offered in one direction. Bytes are UDP payload, without
// the UDP and IP headers, and include those of dropped packets.
type Count struct{ Packets, Bytes, Dropped uint64 }

// Traffic is a client's count in each direction.
type Traffic struct{ ToServer, ToClient Count }

// Relay forwards between one server and any number of clients.
type Relay struct {
	front   *net.UDPConn
	server  netip.AddrPort
	target  string
	cfg     atomic.Pointer[Config]
	blocked atomic.Bool
	delays  *delayLine
	workers sync.WaitGroup

	mu      sync.Mutex
	clients []*client
	byAddr  map[netip.AddrPort]*client
	closed  bool
}

type client struct {
	addr     netip.AddrPort
	back     atomic.Pointer[net.UDPConn]
	up, down direction
}

type direction struct {
	mu     sync.Mutex
	random *rand.Rand
	count  Count
}

// New starts a relay to a server on loopback. target is ip:port, or a
// listener's address with a scheme and a fingerprint around it.
func New(target string, cfg Config) (*Relay, error) {
	server, err := netip.ParseAddrPort(hostPort(target))
	if err != nil || !server.Addr().IsLoopback() {
		return nil, fmt.Errorf("aether: cannot relay to %q; give a loopback address such as 127.0.0.1:4433", target)
	}
	r := &Relay{server: server, target: target, byAddr: map[netip.AddrPort]*client{}, delays: newDelayLine()}
	if err := r.SetConfig(cfg); err != nil {
		return nil, err
	}
	if r.front, err = r.openSocket(); err != nil {
		return nil, err
	}
	r.workers.Go(r.serveClients)
	r.workers.Go(r.delays.run)
	return r, nil
}

func hostPort(addr string) string {
	if _, rest, found := strings.Cut(addr, "://"); found {
		addr = rest
	}
	if end := strings.IndexAny(addr, "/?#"); end >= 0 {
		return addr[:end]
	}
	return addr
}

// Addr returns the target with the relay's port in place of the server's, for clients to dial.
func (r *Relay) Addr() string {
	return strings.Replace(r.target, hostPort(r.target), r.front.LocalAddr().String(), 1)
}

// SetConfig changes the network from now on.
func (r *Relay) SetConfig(cfg Config) error {
	valid := cfg.Loss >= 0 && cfg.Loss <= 1 && cfg.Duplicate >= 0 && cfg.Duplicate <= 1 && cfg.Latency >= 0 && cfg.Jitter >= 0
	if !valid {
		return fmt.Errorf("aether: the relay's settings %+v are wrong; chances go from 0 to 1, and delays cannot be negative", cfg)
	}
	r.cfg.Store(&cfg)
	return nil
}

// Block drops every packet, or stops doing so.
func (r *Relay) Block(blocked bool) { r.blocked.Store(blocked) }

// Rebind gives every client a new source port, as a NAT that forgot them would.
func (r *Relay) Rebind() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.clients {
		if err := r.bind(c); err != nil {
			return err
		}
	}
	return nil
}

// Clients returns each client's traffic, in the order of their first packets.
func (r *Relay) Clients() []Traffic {
	r.mu.Lock()
	defer r.mu.Unlock()
	all := make([]Traffic, len(r.clients))
	for i, c := range r.clients {
		all[i] = Traffic{c.up.counted(), c.down.counted()}
	}
	return all
}

// Total returns the sum of every client's traffic.
func (r *Relay) Total() (total Traffic) {
	add := func(a, b Count) Count { return Count{a.Packets + b.Packets, a.Bytes + b.Bytes, a.Dropped + b.Dropped} }
	for _, t := range r.Clients() {
		total = Traffic{add(total.ToServer, t.ToServer), add(total.ToClient, t.ToClient)}
	}
	return total
}

// Close stops the relay and waits for its goroutines.
func (r *Relay) Close() error {
	r.mu.Lock()
	var err error
	if !r.closed {
		r.closed, err = true, r.front.Close()
		for _, c := range r.clients {
			err = errors.Join(err, c.back.Load().Close())
		}
		close(r.delays.stop)
	}
	r.mu.Unlock()
	r.workers.Wait()
	return err
}

func (r *Relay) openSocket() (*net.UDPConn, error) {
	socket, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(r.server.Addr(), 0)))
	if err == nil {
		_ = socket.SetReadBuffer(socketBuffer) // The system may grant less.
	}
	return socket, err
}

func (r *Relay) serveClients() {
	readPackets(r.front, func(packet []byte, from netip.AddrPort) {
		if c := r.clientAt(from); c != nil {
			r.forward(&c.up, c.back.Load(), r.server, packet)
		}
	})
}

func (r *Relay) clientAt(addr netip.AddrPort) *client {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.byAddr[addr]; c != nil || len(r.clients) >= maxClients {
		return c
	}
	seed, n := r.cfg.Load().Seed, uint64(len(r.clients))
	c := &client{addr: addr}
	c.up.random, c.down.random = rand.New(rand.NewPCG(seed, 2*n)), rand.New(rand.NewPCG(seed, 2*n+1))
	if r.bind(c) != nil {
		return nil
	}
	r.clients, r.byAddr[addr] = append(r.clients, c), c
	return c
}

func (r *Relay) bind(c *client) error {
	if r.closed {
		return net.ErrClosed
	}
	socket, err := r.openSocket()
	if err != nil {
		return err
	}
	r.workers.Go(func() {
		readPackets(socket, func(packet []byte, _ netip.AddrPort) { r.forward(&c.down, r.front, c.addr, packet) })
	})
	if old := c.back.Swap(socket); old != nil {
		return old.Close()
	}
	return nil
}

func readPackets(socket *net.UDPConn, handle func([]byte, netip.AddrPort)) {
	buffer := make([]byte, maxPacket)
	for {
		n, from, err := socket.ReadFromUDPAddrPort(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err == nil {
			handle(buffer[:n], from)
		}
	}
}

func (r *Relay) forward(d *direction, via *net.UDPConn, to netip.AddrPort, packet []byte) {
	cfg := r.cfg.Load()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.count.Packets++
	d.count.Bytes += uint64(len(packet))
	if r.blocked.Load() || d.random.Float64() < cfg.Loss || cfg.MaxPayload > 0 && len(packet) > cfg.MaxPayload {
		d.count.Dropped++
		return
	}
	copies := 1
	if d.random.Float64() < cfg.Duplicate {
		copies++
	}
	for range copies {
		delay := cfg.Latency + time.Duration(d.random.Int64N(int64(cfg.Jitter)+1))
		if delay == 0 {
			_, _ = via.WriteToUDPAddrPort(packet, to) // A failure is one more loss.
		} else if !r.delays.add(delay, via, to, packet) {
			d.count.Dropped++
		}
	}
}

func (d *direction) counted() Count {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.count
}
