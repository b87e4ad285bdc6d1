//go:build !js

package integration

import (
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/certs/certstest"
	"github.com/aethernet-go/aether/transport/internal/rig"
	"github.com/aethernet-go/aether/transport/quic"
	"github.com/aethernet-go/aether/transport/udp"
	"github.com/aethernet-go/aether/transport/webrtc"
	"github.com/aethernet-go/aether/transport/websocket"
	"github.com/aethernet-go/aether/transport/webtransport"
)

func overEachSocket(t *testing.T, test func(*testing.T, transport.Transport)) {
	for _, over := range []transport.Transport{
		quic.New(quic.Config{}), webtransport.New(webtransport.Config{}), websocket.New(websocket.Config{SelfSigned: true}),
		webrtc.New(webrtc.Config{}), udp.New(udp.Config{}),
	} {
		t.Run(over.Schemes()[0], func(t *testing.T) {
			t.Parallel()
			test(t, over)
		})
	}
}

func parse(t *testing.T, addr string) address.Address {
	scheme, _, _ := strings.Cut(addr, "://")
	a, err := address.Parse(addr, scheme)
	require.NoError(t, err)
	return a
}

func withWrongPin(t *testing.T, addr string) string {
	invite := parse(t, addr)
	require.Len(t, invite.Pin, 32)
	invite.Pin[0]++
	return invite.String()
}

func TestInviteJoinsOnlyTheServerWithItsFingerprint(t *testing.T) {
	overEachSocket(t, func(t *testing.T, over transport.Transport) {
		r := rig.New(t, false).Listen(over, transport.ListenConfig{})
		reason := r.Ended(r.Dial(over, transport.DialConfig{Addr: withWrongPin(t, r.Addr)}))
		assert.Equal(t, transport.CauseUntrusted, reason.Cause)
		assert.Contains(t, reason.Text, "new invite")
		assert.Empty(t, r.Accepted)
		r.Connect(over, transport.DialConfig{})
	})
}

func TestCertificatesReloadWithoutDroppingAnyone(t *testing.T) {
	overEachSocket(t, func(t *testing.T, over transport.Transport) {
		oldCA, newCA := certstest.New(t, certstest.Spec{}), certstest.New(t, certstest.Spec{})
		files := certstest.New(t, certstest.Spec{Issuer: oldCA, Names: []string{"localhost"}})
		r := rig.New(t, false).Listen(over, transport.ListenConfig{CertPath: files.CertPath, KeyPath: files.KeyPath, Logger: slog.New(slog.DiscardHandler)})
		client, server := r.Connect(over, transport.DialConfig{CertPath: oldCA.CertPath})

		require.NoError(t, os.WriteFile(files.KeyPath, []byte("half written"), 0o600))
		r.Connect(over, transport.DialConfig{CertPath: oldCA.CertPath})

		certstest.New(t, certstest.Spec{Issuer: newCA, Names: []string{"localhost"}}).Write(t, files.CertPath, files.KeyPath)
		assert.Equal(t, transport.CauseUntrusted, r.Ended(r.Dial(over, transport.DialConfig{CertPath: oldCA.CertPath})).Cause)
		r.Connect(over, transport.DialConfig{CertPath: newCA.CertPath})
		r.Deliver(client, server, transport.ReliableOrdered, []byte("still here"))
	})
}
