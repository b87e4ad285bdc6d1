package certs_test

import (
	"log/slog"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/certs"
	"github.com/aethernet-go/aether/transport/internal/certs/certstest"
)

func TestServerIsTrustedOnlyByTheRules(t *testing.T) {
	ca, own := certstest.New(t, certstest.Spec{}), certstest.New(t, certstest.Spec{})
	issued := certstest.New(t, certstest.Spec{Issuer: ca, Names: []string{"game.example"}})
	expired := certstest.New(t, certstest.Spec{Issuer: ca, Names: []string{"game.example"}, Expired: true})
	for name, c := range map[string]struct {
		host, certPath    string
		server            *certstest.Pair
		insecure, trusted bool
	}{
		"self-signed on loopback":            {host: "127.0.0.1", server: own, trusted: true},
		"self-signed elsewhere":              {host: "game.example", server: own},
		"self-signed with the opt-out":       {host: "game.example", server: own, insecure: true, trusted: true},
		"self-signed and named":              {host: "game.example", server: own, certPath: own.CertPath, trusted: true},
		"on loopback, but not the one named": {host: "127.0.0.1", server: own, certPath: ca.CertPath},
		"from the named CA":                  {host: "game.example", server: issued, certPath: ca.CertPath, trusted: true},
		"from an unknown CA":                 {host: "game.example", server: issued},
		"for another host":                   {host: "other.example", server: issued, certPath: ca.CertPath},
		"expired":                            {host: "game.example", server: expired, certPath: ca.CertPath},
	} {
		trust, err := certs.NewTrust(address.Address{Host: c.host}, c.certPath, c.insecure)
		require.NoError(t, err)
		assert.Equal(t, c.trusted, trust.Verify([][]byte{c.server.Certificate.Raw}) == nil, name)
	}
}

func TestFingerprintHoldsEvenWithTheOptOut(t *testing.T) {
	trust, err := certs.NewTrust(address.Address{Host: "127.0.0.1", Pin: make([]byte, 32)}, "", true)
	require.NoError(t, err)
	assert.ErrorContains(t, trust.Verify([][]byte{certstest.New(t, certstest.Spec{}).Certificate.Raw}), "new invite")
}

func TestCertificateForBrowsersIsReplacedBeforeItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, err := certs.NewSource(transport.ListenConfig{Logger: slog.Default()}, certs.ForBrowsers)
		require.NoError(t, err)
		invites := map[string]bool{}
		for range 30 * 24 {
			leaf := source.Certificate().Leaf
			require.True(t, leaf.NotAfter.After(time.Now()) && leaf.NotAfter.Sub(leaf.NotBefore) < 14*24*time.Hour)
			invites[source.Invite("https", &net.UDPAddr{Port: 1}, "").String()] = true
			time.Sleep(time.Hour)
		}
		assert.Len(t, invites, 3)
	})
}

func TestBadFilesNameTheirSetting(t *testing.T) {
	one, other := certstest.New(t, certstest.Spec{}), certstest.New(t, certstest.Spec{})
	_, err := certs.NewSource(transport.ListenConfig{CertPath: one.CertPath, KeyPath: other.KeyPath}, certs.Lasting)
	assert.ErrorContains(t, err, "AETHER_NET_KEY_PATH) must name a matching pair")
	_, err = certs.NewTrust(address.Address{}, one.KeyPath, false)
	assert.ErrorContains(t, err, "holds no certificate")
}
