package webrtc

import (
	"errors"
	"syscall/js"

	"github.com/aethernet-go/aether/internal/jscall"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
)

// stack makes the peer connections of one listener or one dial.
type stack struct {
	configuration jscall.Object
	passive       bool // A page never is.
}

func (t *Transport) clientStack(transport.DialConfig, address.Address) (*stack, error) {
	return t.pageStack()
}

func (t *Transport) hostStack(transport.ListenConfig) (*stack, error) { return t.pageStack() }

func (t *Transport) pageStack() (*stack, error) {
	if !js.Global().Get("RTCPeerConnection").Truthy() {
		return nil, errors.New("aether: this browser has no WebRTC, or it is turned off; use WebSocket")
	}
	servers := []any{}
	for _, server := range t.cfg.ICEServers {
		for _, url := range server.URLs {
			servers = append(servers, jscall.Object{"urls": url, "username": server.Username, "credential": server.Credential})
		}
	}
	s := &stack{configuration: jscall.Object{"iceServers": servers}}
	if t.cfg.RelayOnly {
		s.configuration["iceTransportPolicy"] = "relay"
	}
	return s, nil
}

// fingerprint is unknown: the browser makes a certificate for each connection.
func (*stack) fingerprint() []byte { return nil }

func (*stack) close() {}

func (*Transport) serveOwn(*listener) error {
	return errors.New("aether: a page cannot open a port; set BrokerURL to host through a webrtc.Broker")
}

func (t *Transport) serveHandler(l *listener) error { return t.serveOwn(l) }

// Handler does nothing in a browser, which cannot serve HTTP. A page hosts through a broker.
type Handler struct{}
