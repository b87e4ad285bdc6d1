package invite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/conduit"
	"github.com/aethernet-go/aether/transport/invite/internal/protocol"
	"github.com/aethernet-go/aether/transport/webrtc"
)

// Dial connects to invite://CODE, or to a bare code. Each dial asks the hub, so it reaches the code's newest host.
func (t *Transport) Dial(cfg transport.DialConfig) (transport.Conn, error) {
	cfg, err := cfg.WithDefaults()
	if err != nil {
		return nil, err
	}
	code, err := parseAddress(cfg.Addr)
	if err != nil {
		return nil, err
	}
	hub, err := t.hub(cfg.CertPath)
	if err != nil {
		return nil, err
	}
	cfg.Token = slices.Clone(cfg.Token)
	info := transport.Info{Client: cfg.Client, Transport: scheme, RemoteAddr: Address(code)}
	return await(info, cfg.ConnectTimeout, func(ctx context.Context) (transport.Conn, error) {
		conn, err := hub.join(ctx, code, cfg)
		if err == nil {
			t.reached.Store(&code)
			return conn, nil
		}
		// A hub that has just restarted does not know the code until its host is back.
		reason, _ := errors.AsType[transport.Reason](err)
		if last := t.reached.Load(); last != nil && *last == code && reason.Cause == transport.CauseRejected {
			return nil, conduit.Lost(reason.Text)
		}
		return nil, err
	}), nil
}

func parseAddress(text string) (string, error) {
	code, ok := protocol.ParseCode(strings.TrimPrefix(strings.TrimSpace(text), scheme+"://"))
	if !ok {
		return "", fmt.Errorf("aether: %q is not an invite code; check it: a code has six letters and digits, with no vowel, L, Y, 0 or 1", conduit.Clip(text, 64))
	}
	return code, nil
}

func (h remoteHub) dialWebRTC(udp address.Address, pairing protocol.Pairing, cfg transport.DialConfig) (transport.Conn, error) {
	settings := h.webRTC(udp, pairing.Login)
	if udp.Loopback() {
		settings.UDPAddr = "127.0.0.1:0"
	}
	room := h.addr
	room.Scheme = map[string]string{"https": "webrtc", "http": "webrtc+http"}[room.Scheme]
	cfg.Addr = room.URL() + protocol.BrokerPath + "?room=" + pairing.Room
	return webrtc.New(settings).Dial(cfg)
}
