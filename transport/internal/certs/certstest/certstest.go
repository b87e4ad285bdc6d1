// Package certstest writes certificates and their keys as PEM files, for tests.
package certstest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Spec describes a certificate. The zero value is self-signed, and can issue others.
type Spec struct {
	Issuer  *Pair
	Names   []string
	RSA     bool
	Expired bool
}

// Pair is a certificate and its key.
type Pair struct {
	CertPath, KeyPath string
	Certificate       *x509.Certificate
	key               crypto.Signer
}

// New writes a pair into a folder that lasts as long as the test.
func New(t testing.TB, spec Spec) *Pair {
	t.Helper()
	dir := t.TempDir()
	p := &Pair{CertPath: filepath.Join(dir, "cert.pem"), KeyPath: filepath.Join(dir, "key.pem")}
	var err error
	if spec.RSA {
		p.key, err = rsa.GenerateKey(rand.Reader, 2048)
	} else {
		p.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	}
	require.NoError(t, err)
	p.Certificate = &x509.Certificate{
		Subject: pkix.Name{CommonName: rand.Text()}, DNSNames: spec.Names,
		NotBefore: time.Now().Add(-2 * time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: spec.Issuer == nil, BasicConstraintsValid: true,
	}
	if spec.Expired {
		p.Certificate.NotAfter = time.Now().Add(-time.Hour)
	}
	if spec.Issuer == nil {
		spec.Issuer = p
	}
	der, err := x509.CreateCertificate(rand.Reader, p.Certificate, spec.Issuer.Certificate, p.key.Public(), spec.Issuer.key)
	require.NoError(t, err)
	p.Certificate, err = x509.ParseCertificate(der)
	require.NoError(t, err)
	p.Write(t, p.CertPath, p.KeyPath)
	return p
}

// Write puts the pair at other paths, as a renewal would.
func (p *Pair) Write(t testing.TB, certPath, keyPath string) {
	t.Helper()
	key, err := x509.MarshalPKCS8PrivateKey(p.key)
	require.NoError(t, err)
	for path, block := range map[string]*pem.Block{certPath: {Type: "CERTIFICATE", Bytes: p.Certificate.Raw}, keyPath: {Type: "PRIVATE KEY", Bytes: key}} {
		require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(block), 0o600))
		// The file system's own clock may be too coarse to tell two quick writes apart.
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now()))
	}
}
