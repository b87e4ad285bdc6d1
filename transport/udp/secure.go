package udp

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"log/slog"
	"time"

	"github.com/pion/dtls/v3"

	"github.com/aethernet-go/aether/transport/internal/certs"
	"github.com/aethernet-go/aether/transport/internal/conduit"
	"github.com/aethernet-go/aether/transport/internal/pionlog"
)

const (
	// handshakeResend does not back off, so that a join on a lossy link fits its timeout.
	handshakeResend = 200 * time.Millisecond
	// handshakeFragment leaves room for DTLS's headers and the envelope.
	handshakeFragment = 1100
	// replayWindow is how late a packet may be, counted in packets.
	replayWindow = 1024
)

// options are what both sides use. O is dtls.ClientOption or dtls.ServerOption.
func options[O any](logger *slog.Logger, own ...O) []O {
	for _, option := range []dtls.Option{
		dtls.WithCipherSuites(dtls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, dtls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256),
		dtls.WithExtendedMasterSecret(dtls.RequireExtendedMasterSecret),
		dtls.WithFlightInterval(handshakeResend),
		dtls.WithDisableRetransmitBackoff(true),
		dtls.WithMTU(handshakeFragment),
		dtls.WithReplayProtectionWindow(replayWindow),
		dtls.WithLoggerFactory(pionlog.Factory(logger)),
	} {
		own = append(own, option.(O))
	}
	return own
}

func secureClient(p *path, host string, trust *certs.Trust, logger *slog.Logger) (*dtls.Conn, error) {
	return dtls.ClientWithOptions(p, p.remote, options[dtls.ClientOption](logger,
		dtls.WithServerName(host),
		dtls.WithInsecureSkipVerify(true), // Verify takes the place of the built-in check.
		dtls.WithVerifyPeerCertificate(func(chain [][]byte, _ [][]*x509.Certificate) error { return trust.Verify(chain) }),
	)...)
}

func secureServer(p *path, source *certs.Source, logger *slog.Logger) (*dtls.Conn, error) {
	// One certificate serves the whole handshake, even if the files change during it.
	certificate := source.Certificate()
	return dtls.ServerWithOptions(p, p.remote, options[dtls.ServerOption](logger,
		dtls.WithGetCertificate(func(*dtls.ClientHelloInfo) (*tls.Certificate, error) { return certificate, nil }),
		dtls.WithInsecureSkipVerifyHello(true), // Our cookie has proved the address. DTLS's own keeps state.
	)...)
}

// establish runs the DTLS handshake, and closes the path if it fails.
func establish(ctx context.Context, p *path, idle time.Duration, side func() (*dtls.Conn, error)) (conduit.Link, error) {
	secure, err := side()
	if err == nil {
		if err = secure.HandshakeContext(ctx); err == nil {
			return newLink(secure, p, idle), nil
		}
		_ = secure.Close()
	}
	_ = p.Close()
	return conduit.Link{}, cmp.Or(context.Cause(ctx), err)
}
