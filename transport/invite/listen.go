package invite

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/aethernet-go/aether/internal/title"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/invite/internal/protocol"
	"github.com/aethernet-go/aether/transport/webrtc"
)

const firstRedial, lastRedial = 100 * time.Millisecond, 3 * time.Second

// listener keeps a line to the hub, and takes the guests that it sends.
type listener struct {
	cfg    transport.ListenConfig
	hub    remoteHub
	self   protocol.Host
	titles *titles
	quic   *quicHost
	stop   context.CancelFunc

	mu       sync.Mutex
	browsers transport.Listener // nil until the hub has said where its TURN server is
}

// Listen returns at once, with a listener whose address holds its code. Status says when the hub has granted that.
func (t *Transport) Listen(cfg transport.ListenConfig) (transport.Listener, error) {
	cfg, err := cfg.WithDefaults()
	if err != nil {
		return nil, err
	}
	hub, err := t.hub("")
	if err != nil {
		return nil, err
	}
	if len(t.cfg.Token) > transport.MaxToken {
		return nil, fmt.Errorf("aether: invite.Config.Token has %d bytes and the limit is %d; use a shorter one", len(t.cfg.Token), transport.MaxToken)
	}
	host, _, err := net.SplitHostPort(cfg.Addr)
	if err != nil {
		return nil, address.ListenError("UDP", cfg.Addr, err)
	}
	// Guests trust the fingerprint that the hub passes on, so no certificate's name matters.
	cfg.Addr, cfg.CertPath, cfg.KeyPath = cmp.Or(t.cfg.Addr, net.JoinHostPort(host, "0")), "", ""
	l := &listener{cfg: cfg, hub: hub, self: protocol.Host{Key: rand.Text(), Client: t.cfg.Client, Token: t.cfg.Token}, titles: newTitles()}
	if l.quic, err = listenQUIC(cfg); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	l.stop = cancel
	go l.keepLine(ctx)
	t.listener.Store(l)
	return l, nil
}

func (l *listener) Addr() string { return l.titles.addr() }

var _ title.Holder = (*listener)(nil)

func (l *listener) Title() title.Title { return title.Title(l.titles.title()) }

func (l *listener) Superseded() bool {
	status, _ := l.titles.status()
	return errors.Is(status.Err, title.ErrSuperseded)
}

func (l *listener) Hide() { l.titles.hide() }

func (l *listener) Show(from title.Title) { l.titles.show(from.Secret) }

func (l *listener) Reach(ctx context.Context) error {
	_, _, err := l.hub.call(ctx, protocol.Call{Code: protocol.CodeOf(l.Title().Secret), Peek: true})
	return err
}

func (l *listener) Inherit(ctx context.Context, from title.Title) error {
	claim := protocol.Claim{Secret: from.Secret, Epoch: from.Epoch + 1}
	if from.Epoch == 0 || !claim.Valid() {
		return errors.New("aether: the old host's title to the invite code is malformed")
	}
	return l.titles.inherit(ctx, claim)
}

func (l *listener) Accept(now time.Duration) transport.Conn {
	if conn := l.quic.accept(); conn != nil {
		return conn
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.browsers == nil {
		return nil
	}
	return l.browsers.Accept(now)
}

func (l *listener) Close() error {
	l.stop()
	l.titles.close()
	l.mu.Lock()
	defer l.mu.Unlock()
	closed := make(chan error)
	go func() { closed <- l.quic.Close() }()
	var err error
	if l.browsers != nil {
		err = l.browsers.Close()
	}
	return errors.Join(err, <-closed)
}

func (l *listener) keepLine(ctx context.Context) {
	for pause := firstRedial; ; pause = min(2*pause, lastRedial) {
		start := time.Now()
		err := l.serveLine(ctx)
		if ctx.Err() != nil {
			return
		}
		if time.Since(start) > lastRedial {
			pause = firstRedial
		}
		if l.titles.cutOff(fmt.Errorf("aether: nobody can join by code: %w", err)) {
			text := "aether: nobody can join by code until the hub takes this host"
			if _, role := l.titles.status(); role == guesting {
				text = "aether: new guests cannot reach this heir until the hub takes it"
			}
			l.cfg.Logger.Warn(text, "hub", l.hub.addr.URL(), "error", err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

func (l *listener) serveLine(ctx context.Context) error {
	line, err := l.hub.open(ctx)
	if err != nil {
		return err
	}
	defer line.close()
	pair, err := l.quic.pairer(ctx, line.udp)
	if err != nil {
		return err
	}
	self := l.self
	self.Ways = l.quic.ways()
	if self.Room, err = l.room(ctx, line.udp); err != nil && self.Pin == nil {
		return err
	} else if err != nil {
		l.cfg.Logger.Warn("aether: browsers cannot join by code", "error", err)
	}
	send := func(n protocol.Note) { _ = protocol.Write(ctx, line.socket, n) } // A broken line fails the next read.
	send(protocol.Note{Host: &self})
	l.titles.connect(func(c protocol.Claim) { send(protocol.Note{Claim: &c}) })
	for {
		switch n, err := line.read(ctx); {
		case err != nil:
			return err
		case n.Verdict != nil:
			if err := l.titles.judge(*n.Verdict); err != nil {
				return err
			}
		case n.Pairing != nil && n.Pairing.Ticket != nil:
			pair(*n.Pairing)
		default:
			send(protocol.Note{})
		}
	}
}

// room starts to take browsers, unless it does already, and returns their room at the hub's broker.
func (l *listener) room(ctx context.Context, udp address.Address) (_ string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.browsers == nil && ctx.Err() == nil {
		l.browsers, err = webrtc.New(l.hub.webRTC(udp, protocol.LoginOf(l.self.Key))).Listen(l.cfg)
	}
	if l.browsers == nil {
		return "", err
	}
	_, room, _ := strings.Cut(l.browsers.Addr(), "?room=")
	room, _, _ = strings.Cut(room, "#")
	return room, nil
}
