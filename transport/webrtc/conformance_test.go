//go:build !js

package webrtc

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/transporttest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	transporttest.Run(t, transporttest.Subject{UDP: true, New: func(t *testing.T) (server, client transport.Transport) {
		over := &byUDPPort{Transport: New(Config{}), t: t}
		return over, over
	}})
}

func TestConformanceThroughABroker(t *testing.T) {
	t.Parallel()
	transporttest.Run(t, transporttest.Subject{New: func(t *testing.T) (server, client transport.Transport) {
		return New(Config{BrokerURL: serveBroker(t, BrokerConfig{})}), New(Config{})
	}})
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func serveBroker(t *testing.T, cfg BrokerConfig) string {
	broker, err := NewBroker(cfg)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, broker.Close()) })
	return serve(t, broker)
}

// byUDPPort puts the UDP port in the address, where the suite swaps in its
// relay's. A proxy then tells the client of that port in place of the server's.
type byUDPPort struct {
	*Transport
	t          *testing.T
	signalling string
}

type renamed struct {
	transport.Listener
	addr string
}

func (r renamed) Addr() string { return r.addr }

func (b *byUDPPort) Listen(cfg transport.ListenConfig) (transport.Listener, error) {
	inner, err := b.Transport.Listen(cfg)
	if err != nil {
		return nil, err
	}
	l := inner.(*listener)
	invite := l.invite()
	b.signalling = invite.URL()
	_, invite.Port, err = net.SplitHostPort(l.stack.mux.GetListenAddresses()[0].String())
	return renamed{l, formatAddress(invite)}, err
}

func (b *byUDPPort) Dial(cfg transport.DialConfig) (transport.Conn, error) {
	invite, err := parseAddress(cfg.Addr)
	require.NoError(b.t, err)
	port, err := strconv.ParseUint(invite.Port, 10, 16)
	require.NoError(b.t, err)
	proxy, err := url.Parse(serve(b.t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		theirs, _ := io.ReadAll(r.Body)
		status, reply, err := post(b.signalling, "", string(theirs))
		var ours description
		if err == nil && status != http.StatusOK {
			err = reasonFor(status, reply)
		} else if err == nil {
			ours, err = parseDescription(reply)
			ours.candidates[0].port = uint16(port)
		}
		respond(w, ours, err)
	})))
	require.NoError(b.t, err)
	invite.Port = proxy.Port()
	cfg.Addr = formatAddress(invite)
	return b.Transport.Dial(cfg)
}
