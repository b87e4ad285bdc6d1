//go:build !js

package main

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"net"
	"sync"
	"time"
)

// alsoTLS has a listener take HTTPS beside HTTP, because browsers give the microphone to secure pages only.
// It closes the listener if it fails.
func alsoTLS(listener net.Listener, host string) (net.Listener, error) {
	certificate, err := selfSigned(host)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return eitherListener{listener, &tls.Config{Certificates: []tls.Certificate{certificate}}}, nil
}

func selfSigned(ip string) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	start := time.Now().Add(-time.Hour)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Aether Arena"}, NotBefore: start, NotAfter: start.AddDate(1, 0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		IPAddresses: []net.IP{net.ParseIP(ip)},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

type eitherListener struct {
	net.Listener
	config *tls.Config
}

// Accept leaves the choice to the first read, so that a silent peer holds up nobody else.
func (l eitherListener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &eitherConn{socket, sync.OnceValue(func() net.Conn {
		const tlsHandshake = 0x16
		plain := peekedConn{socket, bufio.NewReader(socket)}
		if first, err := plain.reader.Peek(1); err == nil && first[0] == tlsHandshake {
			return tls.Server(plain, l.config)
		}
		return plain
	})}, nil
}

type eitherConn struct {
	net.Conn
	chosen func() net.Conn
}

func (c *eitherConn) Read(p []byte) (int, error)  { return c.chosen().Read(p) }
func (c *eitherConn) Write(p []byte) (int, error) { return c.chosen().Write(p) }

type peekedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c peekedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
