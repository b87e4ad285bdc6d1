package webrtc

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/conduit"
)

// A host may still be on its way to the broker when its invite is dialled.
const (
	absentTries = 10
	absentPause = 200 * time.Millisecond
)

// poster sends an offer to the signalling server.
type poster func(ctx context.Context, body string) (status int, reply string, err error)

// Dial connects to webrtc://host/path, which signals over HTTPS, or to
// webrtc+http://host:port/path, which needs a fingerprint except on loopback.
func (t *Transport) Dial(cfg transport.DialConfig) (transport.Conn, error) {
	cfg, err := cfg.WithDefaults()
	if err != nil {
		return nil, err
	}
	if err := t.checkICE(); err != nil {
		return nil, err
	}
	server, err := parseAddress(cfg.Addr)
	if err != nil {
		return nil, err
	}
	if !t.vouchesFor(server) {
		return nil, fmt.Errorf("aether: nothing vouches for %q; dial the host's invite address, which ends in #sha256=, "+
			"or signal over HTTPS with webrtc://, or set InsecureSkipVerify", cfg.Addr)
	}
	post, err := t.newPoster(server, cfg)
	if err != nil {
		return nil, err
	}
	stack, err := t.clientStack(cfg, server)
	if err != nil {
		return nil, err
	}
	return conduit.Dial(name, cfg, func(ctx context.Context) (conduit.Link, error) {
		l := newLink()
		p, err := stack.newPeer(l)
		if err != nil {
			return conduit.Link{}, err
		}
		local, err := p.describe(ctx, offer)
		var remote description
		if err == nil {
			remote, err = call(ctx, local, post, server)
		}
		if err == nil {
			err = p.setRemote(ctx, answer, remote)
		}
		if err != nil {
			p.close()
			return conduit.Link{}, err
		}
		link, err := l.established(ctx)
		if err != nil && remote.onlyLoopback() && !slices.ContainsFunc(local.candidates, candidate.loopback) {
			cfg.Logger.Warn(noLoopback) // Nobody sees the reason once a fallback has connected.
			err = conduit.Lost(noLoopback)
		}
		return link, err
	})
}

// call trades our description for the host's.
func call(ctx context.Context, local description, post poster, server address.Address) (description, error) {
	status, reply, err := post(ctx, local.String())
	for try := 1; err == nil && status == http.StatusNotFound && try < absentTries; try++ {
		time.Sleep(absentPause)
		status, reply, err = post(ctx, local.String())
	}
	if err != nil {
		return description{}, err
	}
	if status != http.StatusOK {
		return description{}, reasonFor(status, reply)
	}
	remote, err := parseDescription(reply)
	if err != nil {
		return description{}, err
	}
	// This is enough to trust the host, since DTLS holds it to the fingerprint that it described.
	return remote, server.CheckPin(remote.fingerprint)
}
