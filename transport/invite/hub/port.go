//go:build !js

package hub

import (
	"errors"
	"net"
	"net/netip"
	"time"

	"github.com/aethernet-go/aether/internal/gate"
	"github.com/aethernet-go/aether/internal/ratelimit"
	"github.com/aethernet-go/aether/transport/invite/internal/protocol"
)

const (
	// requestRate bounds the STUN and TURN requests a second from one address, whose answers are larger than they are.
	requestRate = 100
	// socketBuffer is asked for; the system may grant less.
	socketBuffer = 4 << 20
)

// port is the hub's UDP socket as the TURN server sees it. Reading it also serves the relay.
type port struct {
	*net.UDPConn
	relay    *relay
	requests *ratelimit.Limiter[netip.Addr]
}

func newPort(socket *net.UDPConn, r *relay) port {
	_, _ = socket.SetReadBuffer(socketBuffer), socket.SetWriteBuffer(socketBuffer)
	return port{socket, r, newRequestLimiter()}
}

func newRequestLimiter() *ratelimit.Limiter[netip.Addr] {
	return ratelimit.New[netip.Addr](requestRate, 2*time.Second)
}

func (p port) ReadFrom(b []byte) (int, net.Addr, error) {
	for {
		n, from, err := p.ReadFromUDPAddrPort(b)
		if errors.Is(err, net.ErrClosed) {
			return 0, nil, err
		}
		// Windows reports a packet that is too large as an error, which must not end the hub.
		if err != nil || n == 0 || n > protocol.MaxPacket {
			continue
		}
		now, from := time.Now(), protocol.Unmapped(from)
		if !p.relay.handle(now, b[:n], from) && (!isRequest(b[:n]) || p.charge(now, from)) {
			return n, net.UDPAddrFromAddrPort(from), nil
		}
	}
}

// isRequest is true of a STUN message whose class bits are clear. TURN's data gets no answer.
func isRequest(packet []byte) bool {
	return len(packet) >= 2 && packet[0]&0xc1 == 0 && packet[1]&0x10 == 0
}

func (p port) charge(now time.Time, from netip.AddrPort) bool {
	subscriber, _ := gate.Subscriber(from.String())
	return p.requests.Allow(subscriber, 1, now)
}
