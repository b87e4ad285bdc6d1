package invite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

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
	addr, toHeir := strings.CutSuffix(cfg.Addr, heirPath)
	code, err := parseAddress(addr)
	if err != nil {
		return nil, err
	}
	hub, err := t.hub(cfg.CertPath)
	if err != nil {
		return nil, err
	}
	cfg.Token = slices.Clone(cfg.Token)
	took, again := t.visits.find(code)
	if again {
		// A client that reconnects allows only a few seconds, which on a long link is less than all the round trips of a join.
		cfg.ConnectTimeout = max(cfg.ConnectTimeout, (3 * took / 2).Round(time.Second))
	}
	info, began := transport.Info{Client: cfg.Client, Transport: scheme, RemoteAddr: Address(code)}, time.Now()
	p := await(info, cfg.ConnectTimeout, func(ctx context.Context) (transport.Conn, error) {
		conn, err := hub.join(ctx, code, cfg)
		// A hub that has just restarted does not know the code until its host is back.
		if reason, _ := errors.AsType[transport.Reason](err); again && reason.Cause == transport.CauseRejected {
			return nil, conduit.Lost(reason.Text)
		}
		return conn, err
	})
	show := func() {}
	if !toHeir {
		show = t.join(code)
	}
	p.connected = func() {
		t.visits.add(code, time.Since(began))
		show()
	}
	return p, nil
}

// remaining gives a dial what is left of the time.
func remaining(ctx context.Context, cfg transport.DialConfig) transport.DialConfig {
	deadline, _ := ctx.Deadline()
	cfg.ConnectTimeout = max(time.Until(deadline).Round(time.Millisecond), time.Millisecond)
	return cfg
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
