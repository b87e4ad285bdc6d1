package certs

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
)

// Lifetimes of a self-signed certificate.
const (
	// Lasting outlives the process, so an invite stays good.
	Lasting = 10 * 365 * 24 * time.Hour
	// ForBrowsers is under the two weeks that WebTransport allows a pinned certificate.
	ForBrowsers = 13 * 24 * time.Hour
)

// Source is a server's certificate. It is safe on any goroutine.
type Source struct {
	certPath, keyPath string
	lifetime          time.Duration
	logger            *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	files   [2]fileStamp
}

type fileStamp struct{ modified, size int64 }

// NewSource loads the PEM files of a config that has its defaults. Without any
// it signs its own certificate, and signs another when that one's lifetime ends.
func NewSource(cfg transport.ListenConfig, lifetime time.Duration) (*Source, error) {
	s := &Source{certPath: cfg.CertPath, keyPath: cfg.KeyPath, lifetime: lifetime, logger: cfg.Logger}
	if err := s.refresh(); err != nil {
		return nil, err
	}
	return s, nil
}

// Certificate returns the certificate to present now. Files that have changed
// are read again; while they are broken or half written, the last good pair serves.
func (s *Source) Certificate() *tls.Certificate {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refresh(); err != nil {
		s.logger.Warn("keeping the previous certificate", "error", err)
	}
	return s.current
}

// Invite returns the address at which a client finds and trusts the socket. It
// carries the fingerprint of a self-signed certificate. One from a CA changes at
// each renewal, so the address gives its name instead.
func (s *Source) Invite(scheme string, socket net.Addr, publicHost string) address.Address {
	leaf := s.Certificate().Leaf
	a := address.Bound(scheme, socket, publicHost)
	if selfSigned(leaf) {
		sum := sha256.Sum256(leaf.Raw)
		a.Pin = sum[:]
	} else if publicHost == "" && leaf.VerifyHostname(a.Host) != nil {
		for _, name := range leaf.DNSNames {
			if !strings.HasPrefix(name, "*") {
				a.Host = name
				break
			}
		}
	}
	return a
}

func (s *Source) refresh() error {
	if s.certPath == "" {
		if s.current != nil && time.Until(s.current.Leaf.NotAfter) > time.Hour {
			return nil
		}
		return s.sign()
	}
	files := [2]fileStamp{stamp(s.certPath), stamp(s.keyPath)}
	if s.current != nil && files == s.files {
		return nil
	}
	s.files = files
	pair, err := tls.LoadX509KeyPair(s.certPath, s.keyPath)
	if err == nil && pair.Leaf == nil {
		pair.Leaf, err = x509.ParseCertificate(pair.Certificate[0])
	}
	if err != nil {
		return fmt.Errorf("aether: cannot load the certificate %q with the key %q; CertPath and KeyPath (AETHER_NET_CERT_PATH, AETHER_NET_KEY_PATH) must name a matching pair of PEM files: %w",
			s.certPath, s.keyPath, err)
	}
	s.current = &pair
	return nil
}

func stamp(path string) fileStamp {
	info, err := os.Stat(path)
	if err != nil {
		return fileStamp{}
	}
	return fileStamp{info.ModTime().UnixNano(), info.Size()}
}

func (s *Source) sign() error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	start := time.Now().Add(-12 * time.Hour) // for clients whose clocks are behind
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "Aether self-signed"},
		NotBefore:   start,
		NotAfter:    start.Add(s.lifetime),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		DNSNames:    []string{"localhost"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		return err
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		return err
	}
	s.current = &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}
	return nil
}

func selfSigned(c *x509.Certificate) bool {
	return bytes.Equal(c.RawIssuer, c.RawSubject) && c.CheckSignature(c.SignatureAlgorithm, c.RawTBSCertificate, c.Signature) == nil
}
