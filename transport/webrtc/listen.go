package webrtc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"

	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/conduit"
)

// hostPriority is the highest that ICE gives a host candidate.
const hostPriority = 126<<24 | 65535<<8 | 255

type listener struct {
	*conduit.Listener
	stack  *stack
	public []candidate

	// Each kind of signalling sets these.
	invite         func() address.Address
	stopSignalling func()

	closeOnce sync.Once
}

// Listen takes offers through the broker, the handler, or else a server of its own.
func (t *Transport) Listen(cfg transport.ListenConfig) (transport.Listener, error) {
	serve, err := t.signalling()
	if err != nil {
		return nil, err
	}
	if err := t.checkICE(); err != nil {
		return nil, err
	}
	l := &listener{}
	if l.public, err = t.publicCandidate(); err != nil {
		return nil, err
	}
	cfg.Addr = cmp.Or(t.cfg.Addr, cfg.Addr)
	if l.Listener, err = conduit.NewListener(name, cfg); err != nil {
		return nil, err
	}
	if l.stack, err = t.hostStack(l.Config()); err != nil {
		return nil, err
	}
	if err := serve(l); err != nil {
		l.stack.close()
		return nil, err
	}
	return l, nil
}

func (t *Transport) signalling() (func(*listener) error, error) {
	switch {
	case (t.cfg.Handler == nil) != (t.cfg.HandlerURL == ""):
		return nil, errors.New("aether: Handler and HandlerURL go together; set both, or neither")
	case t.cfg.Handler != nil && t.cfg.BrokerURL != "":
		return nil, errors.New("aether: Handler and BrokerURL are both set; choose one, or pass in a transport for each")
	case t.cfg.Handler != nil:
		return t.serveHandler, nil
	case t.cfg.BrokerURL != "":
		return t.serveRoom, nil
	default:
		return t.serveOwn, nil
	}
}

func (t *Transport) publicCandidate() ([]candidate, error) {
	if t.cfg.PublicUDPAddr == "" {
		return nil, nil
	}
	public, err := netip.ParseAddrPort(t.cfg.PublicUDPAddr)
	if err != nil || public.Port() == 0 || public.Addr().IsUnspecified() || t.cfg.UDPAddr == "" {
		return nil, fmt.Errorf("aether: PublicUDPAddr is %q; write it as IP:port, and set UDPAddr to where it is forwarded", t.cfg.PublicUDPAddr)
	}
	return []candidate{{host: public.Addr().String(), kind: "host", port: public.Port(), priority: hostPriority}}, nil
}

func (l *listener) Addr() string { return formatAddress(l.invite()) }

// inviteAt pins the host's certificate when HTTPS does not vouch for the signalling.
func (l *listener) inviteAt(signalling address.Address) func() address.Address {
	return func() address.Address {
		invite := signalling
		if invite.Scheme == "http" {
			invite.Pin = l.stack.fingerprint()
		}
		return invite
	}
}

func (l *listener) Close() (err error) {
	l.closeOnce.Do(func() {
		err = l.Listener.Close()
		l.stopSignalling()
		l.stack.close()
	})
	return err
}

// takeOffer returns at once. It calls reply exactly once, with the answer or why there is none.
func (l *listener) takeOffer(remote string, theirs description, reply func(description, error)) {
	if l.stack.passive {
		theirs.candidates = nil
	}
	err := l.Serve(remote, func(ctx context.Context) (conduit.Link, error) {
		link := newLink()
		ours, err := l.answer(ctx, link, theirs)
		reply(ours, err)
		if err != nil {
			return conduit.Link{}, err
		}
		return link.established(ctx)
	})
	if err != nil {
		reply(description{}, err)
	}
}

func (l *listener) answer(ctx context.Context, link *link, theirs description) (ours description, err error) {
	p, err := l.stack.newPeer(link)
	if err != nil {
		return ours, err
	}
	if err = p.setRemote(ctx, offer, theirs); err == nil {
		ours, err = p.describe(ctx, answer)
	}
	if err != nil {
		p.close()
	} else if l.public != nil {
		ours.candidates = l.public
	}
	return ours, err
}
