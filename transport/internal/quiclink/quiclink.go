//go:build !js

package quiclink

import (
	"errors"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/conduit"
)

// Config returns the settings of either side.
func Config(handshake, idle time.Duration, datagrams bool) *quic.Config {
	return &quic.Config{
		HandshakeIdleTimeout: handshake,
		MaxIdleTimeout:       idle,
		KeepAlivePeriod:      idle / 4,
		EnableDatagrams:      datagrams,
		// The least that QUIC allows, which any VPN carries. quic-go never goes
		// below a size that it has used, so a larger one would stall when a path narrows.
		InitialPacketSize:       1200,
		DisablePathMTUDiscovery: true,
		// What a peer can make quic-go buffer.
		InitialStreamReceiveWindow:     256 << 10,
		InitialConnectionReceiveWindow: 384 << 10,
		MaxStreamReceiveWindow:         1 << 20,
		MaxConnectionReceiveWindow:     3 << 19,
		// Aether uses one stream of each kind. The rest are for HTTP/3, as are the last two settings.
		MaxIncomingStreams:               4,
		MaxIncomingUniStreams:            8,
		EnableStreamResetPartialDelivery: true,
		RequireStreamCreditRelease:       true,
	}
}

// Close ends a connection, and carries the reason in its last packet.
func Close(conn *quic.Conn, reason transport.Reason) {
	_ = conn.CloseWithError(quic.ApplicationErrorCode(conduit.CloseCode(reason.Cause)), reason.Text)
}

// Explain turns an error of quic-go into a reason.
func Explain(err error) transport.Reason {
	if reason, ok := errors.AsType[transport.Reason](err); ok {
		return reason
	}
	if closed, ok := errors.AsType[*quic.ApplicationError](err); ok {
		if reason, ok := conduit.FromCloseCode(uint64(closed.ErrorCode), closed.ErrorMessage); ok {
			return reason
		}
	}
	if failed, ok := errors.AsType[*quic.TransportError](err); ok && failed.ErrorCode == quic.ConnectionRefused {
		return transport.Reason{Cause: transport.CauseFull, Text: "the server takes no more handshakes now; try again shortly"}
	}
	_, idle := errors.AsType[*quic.IdleTimeoutError](err)
	if _, slow := errors.AsType[*quic.HandshakeTimeoutError](err); idle || slow {
		return transport.Reason{Cause: transport.CauseTimeout, Text: "nothing arrived in time"}
	}
	return conduit.Tidy(conduit.Explain(err))
}

// Link returns a link over conn that lacks its stream and datagrams.
func Link(conn *quic.Conn) conduit.Link {
	return conduit.Link{
		KeepsAlive: true,
		Explain:    Explain,
		Close:      func(reason transport.Reason) { Close(conn, reason) },
		RemoteAddr: func() string { return conn.RemoteAddr().String() },
		Stats: func() transport.Stats {
			s := conn.ConnectionStats()
			return transport.Stats{RTT: s.SmoothedRTT, BytesSent: s.BytesSent, BytesReceived: s.BytesReceived,
				PacketsSent: s.PacketsSent, PacketsLost: s.PacketsLost}
		},
		Congestion: func() conduit.Congestion {
			s := conn.ConnectionStats()
			return conduit.Congestion{Window: int(s.CongestionWindow), RTT: s.SmoothedRTT, Sent: s.BytesSent}
		},
	}
}

// MaxDatagram asks conn for its limit, which it tells only by refusing a datagram.
func MaxDatagram(conn *quic.Conn) int {
	var tooLarge [2048]byte
	if refusal, ok := errors.AsType[*quic.DatagramTooLargeError](conn.SendDatagram(tooLarge[:])); ok {
		return int(refusal.MaxDatagramPayloadSize)
	}
	return 0
}
