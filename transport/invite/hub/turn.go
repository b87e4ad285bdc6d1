//go:build !js

package hub

import (
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/pion/turn/v5"

	"github.com/aethernet-go/aether/transport/internal/pionlog"
	"github.com/aethernet-go/aether/transport/invite/internal/protocol"
)

const (
	realm = "aether"
	// maxAllocations bounds those of a host and its guests together, guestAllocations those of one guest, and maxQueued the packets that wait in one.
	maxAllocations, guestAllocations, maxQueued = 254, 8, 64
	// allocationLifetime is how long one outlives a peer that did not give it back.
	allocationLifetime = 3 * time.Minute
)

var errAllocation = errors.New("the hub relays only UDP, for a few allocations of each party")

// switchboard is behind the TURN server. Its allocations are not sockets: each can reach only those of the parties that the hub has paired
// with its own. So TURN cannot be aimed at any other machine, and needs no ports of its own.
type switchboard struct {
	meters meters
	// base is the first of the made-up addresses of allocations.
	base netip.AddrPort

	mu      sync.Mutex
	parties map[string]*party
}

// party is a host or a guest that has a login.
type party struct {
	key  []byte
	side protocol.Side
	// table holds the allocations of a host and its guests, by the last byte of their addresses.
	table *[maxAllocations + 1]*allocation
	// uses counts its allocations and lines. Without any, it is forgotten once it expires.
	uses    int
	expires time.Time
	meter   meter
	done    func()
}

func newSwitchboard(m meters, bound netip.AddrPort) *switchboard {
	// Peers try these addresses directly too, so they must lead nowhere: to a range that is kept for documentation, or to a port that is ours.
	base := netip.AddrFrom4([4]byte{192, 0, 2, 0})
	if bound.Addr().IsLoopback() {
		base = netip.AddrFrom4([4]byte{127, 0, 2, 0})
	}
	return &switchboard{meters: m, base: netip.AddrPortFrom(base, bound.Port()), parties: map[string]*party{}}
}

func (s *switchboard) serve(socket net.PacketConn, logger *slog.Logger) (*turn.Server, error) {
	return turn.NewServer(turn.ServerConfig{
		Realm: realm, LoggerFactory: pionlog.Factory(logger), AuthHandler: s.login, AllocationLifetime: allocationLifetime, StrictAddressFamily: true,
		PacketConnConfigs: []turn.PacketConnConfig{{
			PacketConn: socket, RelayAddressGenerator: s,
			// Any other permission would be of no use, and cost memory.
			PermissionHandler: func(_ net.Addr, peer net.IP) bool { return s.slotOf(peer) > 0 },
		}},
	})
}

// admitHost keeps a login good until the returned function is called.
func (s *switchboard) admitHost(login protocol.Login) func() {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.parties[login.User]
	if p == nil {
		p = &party{key: keyOf(login), side: protocol.HostSide, table: new([maxAllocations + 1]*allocation), done: func() {}}
		s.parties[login.User] = p
	}
	p.uses++
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		p.uses--
		p.expires = time.Now().Add(grace)
	}
}

// admitGuest returns a login for a guest of a host. done is called when that has ended.
func (s *switchboard) admitGuest(now time.Time, host string, done func()) protocol.Login {
	login := protocol.LoginOf(rand.Text())
	s.mu.Lock()
	defer s.mu.Unlock()
	p := &party{key: keyOf(login), side: protocol.GuestSide, expires: now.Add(patience), meter: s.meters.forGuest(), done: done}
	if h := s.parties[host]; h != nil {
		p.table = h.table
	}
	s.parties[login.User] = p
	return login
}

func keyOf(login protocol.Login) []byte {
	return turn.GenerateAuthKey(login.User, realm, login.Password)
}

func (s *switchboard) login(request *turn.RequestAttributes) (string, []byte, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.parties[request.Username]; p != nil {
		return request.Username, p.key, true
	}
	return "", nil, false
}

func (s *switchboard) sweep(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for user, p := range s.parties {
		if p.uses == 0 && now.After(p.expires) {
			delete(s.parties, user)
			p.done()
		}
	}
}

// slotOf returns the place in a table that an address stands for, or zero.
func (s *switchboard) slotOf(ip net.IP) int {
	if ip, base := ip.To4(), s.base.Addr().As4(); ip != nil && [3]byte(ip) == [3]byte(base[:]) && ip[3] <= maxAllocations {
		return int(ip[3])
	}
	return 0
}

func (*switchboard) Validate() error { return nil }

func (*switchboard) AllocateListener(turn.AllocateListenerConfig) (net.Listener, net.Addr, error) {
	return nil, nil, errAllocation
}

func (*switchboard) AllocateConn(turn.AllocateConnConfig) (net.Conn, error) {
	return nil, errAllocation
}

func (s *switchboard) AllocatePacketConn(request turn.AllocateListenerConfig) (net.PacketConn, net.Addr, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.parties[request.UserID]
	if p == nil || p.table == nil || p.side == protocol.GuestSide && p.uses >= guestAllocations {
		return nil, nil, errAllocation
	}
	slot := 1 + slices.Index(p.table[1:], nil)
	if slot == 0 {
		return nil, nil, errAllocation
	}
	addr := net.UDPAddrFromAddrPort(s.base)
	addr.IP[3] = byte(slot)
	a := &allocation{board: s, party: p, addr: addr, inbox: make(chan parcel, maxQueued)}
	p.table[slot] = a
	p.uses++
	return a, addr, nil
}

// allocation is a net.PacketConn with no deadlines.
type allocation struct {
	board *switchboard
	party *party
	addr  *net.UDPAddr
	inbox chan parcel
}

type parcel struct {
	data []byte
	from net.Addr
}

func (a *allocation) ReadFrom(b []byte) (int, net.Addr, error) {
	p, open := <-a.inbox
	if !open {
		return 0, nil, net.ErrClosed
	}
	return copy(b, p.data), p.from, nil
}

func (a *allocation) WriteTo(b []byte, to net.Addr) (int, error) {
	addr, ok := to.(*net.UDPAddr)
	if !ok {
		return 0, errAllocation
	}
	a.board.mu.Lock()
	defer a.board.mu.Unlock()
	other := a.party.table[a.board.slotOf(addr.IP)]
	if other == nil || other.party.side == a.party.side {
		return len(b), nil
	}
	guest := a.party
	if guest.side == protocol.HostSide {
		guest = other.party
	}
	if len(other.inbox) < maxQueued && guest.meter.allow(time.Now(), a.party.side, len(b)) {
		other.inbox <- parcel{slices.Clone(b), a.addr}
	}
	return len(b), nil
}

func (a *allocation) Close() error {
	a.board.mu.Lock()
	defer a.board.mu.Unlock()
	if slot := &a.party.table[a.addr.IP[3]]; *slot == a {
		*slot = nil
		a.party.uses--
		close(a.inbox)
	}
	return nil
}

func (a *allocation) LocalAddr() net.Addr            { return a.addr }
func (*allocation) SetDeadline(time.Time) error      { return nil }
func (*allocation) SetReadDeadline(time.Time) error  { return nil }
func (*allocation) SetWriteDeadline(time.Time) error { return nil }
