//go:build !js

package udp_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/internal/rig"
	"github.com/aethernet-go/aether/internal/udprelay"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/transporttest"
	"github.com/aethernet-go/aether/transport/udp"
)

func TestConformance(t *testing.T) {
	transporttest.Run(t, transporttest.Subject{UDP: true, New: func(*testing.T) (server, client transport.Transport) {
		return udp.New(udp.Config{}), udp.New(udp.Config{})
	}})
}

func TestClientJoinsAndTalksAtThirtyPercentLoss(t *testing.T) {
	t.Parallel()
	over := udp.New(udp.Config{})
	r := rig.New(t, false).Listen(over, transport.ListenConfig{HandshakeTimeout: time.Minute})
	relay, err := udprelay.New(r.Addr, udprelay.Config{Latency: time.Millisecond, Jitter: 2 * time.Millisecond, Loss: 0.3, Duplicate: 0.1, Seed: 2})
	require.NoError(t, err)
	defer func() { require.NoError(t, relay.Close()) }()
	client, server := r.Connect(over, transport.DialConfig{Addr: relay.Addr(), Client: 1, ConnectTimeout: time.Minute})
	r.Deliver(server, client, transport.ReliableOrdered, rig.Payload(1, 100_000))
	assert.Positive(t, server.Stats().PacketsLost)
	assert.GreaterOrEqual(t, server.Stats().RTT, time.Millisecond)
}

func TestInvitePinsTheCertificate(t *testing.T) {
	over := udp.New(udp.Config{InsecureSkipVerify: true})
	r := rig.New(t, false).Listen(over, transport.ListenConfig{})
	require.Regexp(t, `^udp://127\.0\.0\.1:\d+#sha256=[0-9a-f]{64}$`, r.Addr)
	bare, _, _ := strings.Cut(r.Addr, "#")

	reason := r.Ended(r.Dial(over, transport.DialConfig{Addr: bare + "#sha256=" + strings.Repeat("0", 64)}))
	assert.Equal(t, transport.CauseUntrusted, reason.Cause)
	assert.Contains(t, reason.Text, "new invite")
	assert.Empty(t, r.Accepted)
	r.Connect(udp.New(udp.Config{}), transport.DialConfig{Addr: strings.Replace(bare, "127.0.0.1", "localhost", 1)})
}

// writeCertificate makes an RSA certificate that takes several packets.
func writeCertificate(t *testing.T, certPath, keyPath string, names int) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), DNSNames: strings.Fields(strings.Repeat("game.example ", names))}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(certPath, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600))
	require.NoError(t, os.WriteFile(keyPath, pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), 0o600))
}

func TestCertificateFilesAreTrustedByNameAndReloaded(t *testing.T) {
	t.Parallel()
	over, dir := udp.New(udp.Config{}), t.TempDir()
	cert, key, trusted := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem"), filepath.Join(dir, "trusted.pem")
	writeCertificate(t, cert, key, 200)
	require.NoError(t, os.Rename(cert, trusted))
	require.NoError(t, os.Link(trusted, cert))
	r := rig.New(t, false).Listen(over, transport.ListenConfig{CertPath: cert, KeyPath: key})
	bare, _, _ := strings.Cut(r.Addr, "#")
	client, server := r.Connect(over, transport.DialConfig{Addr: bare, CertPath: trusted})

	require.NoError(t, os.Remove(cert))
	writeCertificate(t, cert, key, 300)
	assert.Equal(t, transport.CauseUntrusted, r.Ended(r.Dial(over, transport.DialConfig{Addr: bare, CertPath: trusted})).Cause)
	r.Connect(over, transport.DialConfig{Addr: bare, CertPath: cert})
	r.Deliver(client, server, transport.ReliableOrdered, []byte("still here"))
}

func TestFullServerSaysSo(t *testing.T) {
	over := udp.New(udp.Config{})
	r := rig.New(t, false).Listen(over, transport.ListenConfig{MaxPerAddress: 1})
	r.Connect(over, transport.DialConfig{})
	assert.Equal(t, transport.CauseFull, r.Ended(r.Dial(over, transport.DialConfig{})).Cause)
}

func TestBusyPortAndWrongSchemeSayWhatToDo(t *testing.T) {
	r := rig.New(t, false).Listen(udp.New(udp.Config{}), transport.ListenConfig{})
	taken, _, _ := strings.Cut(strings.TrimPrefix(r.Addr, "udp://"), "#")
	_, err := udp.New(udp.Config{Addr: taken}).Listen(transport.ListenConfig{})
	assert.ErrorContains(t, err, "in use")
	_, err = udp.New(udp.Config{}).Dial(transport.DialConfig{Addr: "quic://" + taken})
	assert.ErrorContains(t, err, "udp://host:port")
}
