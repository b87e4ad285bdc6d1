//go:build !js

package webrtc

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/interceptor"
	pion "github.com/pion/webrtc/v4"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/certs"
	"github.com/aethernet-go/aether/transport/internal/pionlog"
)

// socketBuffer is asked for; the system may grant less.
const socketBuffer = 4 << 20

// stack makes the peer connections of one listener or one dial.
type stack struct {
	api    *pion.API
	base   pion.Configuration
	source *certs.Source // nil for a client
	mux    ice.UDPMux    // likewise
	// passive says that clients can reach this host unaided, so it need not send to addresses that they name.
	passive bool
}

func (t *Transport) clientStack(cfg transport.DialConfig, server address.Address) (*stack, error) {
	bind := t.cfg.UDPAddr
	if bind == "" && server.Loopback() && len(t.cfg.ICEServers) == 0 {
		bind = "127.0.0.1:0"
	}
	local, err := net.ResolveUDPAddr("udp", cmp.Or(bind, ":0"))
	if err != nil {
		return nil, fmt.Errorf("aether: UDPAddr is %q; write it as host:port: %w", bind, err)
	}
	s := &stack{}
	s.configure(t, local.IP, max(cfg.IdleTimeout, cfg.ConnectTimeout), cfg.Logger)
	return s, nil
}

func (t *Transport) hostStack(cfg transport.ListenConfig) (*stack, error) {
	source, err := certs.NewSource(cfg, certs.Lasting)
	if err != nil {
		return nil, err
	}
	host, _, err := net.SplitHostPort(cfg.Addr)
	if err != nil {
		return nil, address.ListenError("TCP", cfg.Addr, err)
	}
	bind := cmp.Or(t.cfg.UDPAddr, net.JoinHostPort(host, "0"))
	local, err := net.ResolveUDPAddr("udp", bind)
	if err != nil {
		return nil, address.ListenError("UDP", bind, err)
	}
	mux, err := ice.NewMultiUDPMuxFromPort(local.Port,
		ice.UDPMuxFromPortWithLoopback(), ice.UDPMuxFromPortWithIPFilter(coveredBy(local.IP)),
		ice.UDPMuxFromPortWithReadBufferSize(socketBuffer), ice.UDPMuxFromPortWithWriteBufferSize(socketBuffer),
		ice.UDPMuxFromPortWithLogger(pionlog.Factory(cfg.Logger).NewLogger("mux")))
	if err == nil && len(mux.GetListenAddresses()) == 0 {
		err = errors.New("no interface has that address")
	}
	if err != nil {
		return nil, address.ListenError("UDP", bind, err)
	}
	s := &stack{source: source, mux: mux, passive: len(t.cfg.ICEServers) == 0 && t.cfg.BrokerURL == ""}
	s.configure(t, local.IP, max(cfg.IdleTimeout, cfg.HandshakeTimeout), cfg.Logger)
	return s, nil
}

// coveredBy reports whether a socket bound to the address would serve an interface's.
func coveredBy(bound net.IP) func(net.IP) bool {
	return func(ip net.IP) bool {
		return ip.Equal(bound) || (bound == nil || bound.IsUnspecified()) && !ip.IsLinkLocalUnicast()
	}
}

func (s *stack) configure(t *Transport, local net.IP, timeout time.Duration, logger *slog.Logger) {
	settings := pion.SettingEngine{LoggerFactory: pionlog.Factory(logger)}
	settings.SetNetworkTypes([]pion.NetworkType{pion.NetworkTypeUDP4, pion.NetworkTypeUDP6})
	settings.SetIncludeLoopbackCandidate(true)
	settings.SetIPFilter(coveredBy(local))
	if local.IsLoopback() {
		settings.SetRemoteIPFilter(net.IP.IsLoopback)
	}
	settings.SetICEUDPMux(s.mux)
	// A browser behind an mDNS name shows its address when it sends to us.
	settings.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	// The connection's own timeouts decide when to give up.
	settings.SetICETimeouts(2*timeout, time.Second, 2*time.Second)
	settings.SetICEMaxBindingRequests(50)
	settings.SetPrflxAcceptanceMinWait(0)
	// A better path that works at all answers within these.
	settings.SetSrflxAcceptanceMinWait(100 * time.Millisecond)
	settings.SetRelayAcceptanceMinWait(700 * time.Millisecond)
	if t.cfg.RelayOnly {
		settings.SetRelayAcceptanceMinWait(0)
	}
	// The defaults suit file transfer. A game cannot wait seconds for a resend.
	settings.SetDTLSRetransmissionInterval(100 * time.Millisecond)
	settings.SetSCTPRTOMax(500 * time.Millisecond)
	settings.SetSCTPMinCwnd(8 * transport.MaxDatagram)
	settings.SetSCTPMaxMessageSize(maxMessage)
	settings.SetSCTPMaxReceiveBufferSize(2 * streamWindow)
	s.api = pion.NewAPI(pion.WithSettingEngine(settings),
		pion.WithMediaEngine(&pion.MediaEngine{}), pion.WithInterceptorRegistry(&interceptor.Registry{}))

	for _, server := range t.cfg.ICEServers {
		s.base.ICEServers = append(s.base.ICEServers, pion.ICEServer{URLs: server.URLs, Username: server.Username, Credential: server.Credential})
	}
	if t.cfg.RelayOnly {
		s.base.ICETransportPolicy = pion.ICETransportPolicyRelay
	}
}

func (s *stack) configuration() pion.Configuration {
	configuration := s.base
	if s.source != nil {
		pair := s.source.Certificate()
		configuration.Certificates = []pion.Certificate{pion.CertificateFromX509(pair.PrivateKey, pair.Leaf)}
	}
	return configuration
}

func (s *stack) fingerprint() []byte {
	sum := sha256.Sum256(s.source.Certificate().Leaf.Raw)
	return sum[:]
}

func (s *stack) close() { _ = s.mux.Close() }
