package certs

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"slices"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
)

// Trust is what a client accepts from one server.
type Trust struct {
	server   address.Address
	known    []*x509.Certificate
	insecure bool
}

// NewTrust reads the certificates at certPath, which may be empty. insecure
// accepts any certificate, unless the address pins one.
func NewTrust(server address.Address, certPath string, insecure bool) (*Trust, error) {
	t := &Trust{server: server, insecure: insecure}
	if certPath == "" {
		return t, nil
	}
	data, err := os.ReadFile(certPath)
	if err != nil {
		return nil, fmt.Errorf("aether: cannot read CertPath (AETHER_NET_CERT_PATH); name a PEM file of certificates to trust: %w", err)
	}
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if c, err := x509.ParseCertificate(block.Bytes); err == nil {
			t.known = append(t.known, c)
		}
	}
	if len(t.known) == 0 {
		return nil, fmt.Errorf("aether: CertPath (AETHER_NET_CERT_PATH) %q holds no certificate; name a PEM file of certificates to trust", certPath)
	}
	return t, nil
}

// TLSConfig returns a client's config that checks with Verify.
func (t *Trust) TLSConfig(alpn ...string) *tls.Config {
	return &tls.Config{
		ServerName: t.server.Host, NextProtos: alpn, MinVersion: tls.VersionTLS12,
		InsecureSkipVerify:    true, // Verify takes the place of the built-in check.
		VerifyPeerCertificate: func(chain [][]byte, _ [][]*x509.Certificate) error { return t.Verify(chain) },
	}
}

// Verify checks a server's chain, leaf first. Its error is a transport.Reason
// with CauseUntrusted.
func (t *Trust) Verify(chain [][]byte) error {
	if len(chain) == 0 {
		return untrusted("the server sent no certificate")
	}
	if t.server.Pin != nil {
		sum := sha256.Sum256(chain[0])
		return t.server.CheckPin(sum[:])
	}
	if t.insecure {
		return nil
	}
	parsed, err := x509.ParseCertificates(slices.Concat(chain...))
	if err != nil || len(parsed) == 0 {
		return untrusted("the server's certificate is malformed")
	}
	leaf := parsed[0]
	// Whoever names certificates to trust wants them checked, on loopback too.
	if slices.ContainsFunc(t.known, leaf.Equal) || t.known == nil && t.server.Loopback() && selfSigned(leaf) {
		return nil
	}
	options := x509.VerifyOptions{DNSName: t.server.Host, Intermediates: x509.NewCertPool()}
	if options.Roots, err = x509.SystemCertPool(); err != nil {
		options.Roots = x509.NewCertPool()
	}
	for _, c := range t.known {
		options.Roots.AddCert(c)
	}
	for _, c := range parsed[1:] {
		options.Intermediates.AddCert(c)
	}
	if _, err := leaf.Verify(options); err != nil {
		return untrusted(fmt.Sprintf("%v; dial the server's invite address, which ends in #sha256=, or name its CA in CertPath, or set InsecureSkipVerify", err))
	}
	return nil
}

func untrusted(text string) error {
	return transport.Reason{Cause: transport.CauseUntrusted, Text: text}
}
