//go:build !js

package webtransport

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	quicgo "github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	wt "github.com/quic-go/webtransport-go"

	"github.com/aethernet-go/aether/internal/origin"
	"github.com/aethernet-go/aether/transport"
	"github.com/aethernet-go/aether/transport/internal/address"
	"github.com/aethernet-go/aether/transport/internal/conduit"
	"github.com/aethernet-go/aether/transport/internal/httplink"
	"github.com/aethernet-go/aether/transport/internal/quiclink"
	"github.com/aethernet-go/aether/transport/internal/quicport"
	"github.com/aethernet-go/aether/transport/quic"
)

// Listen starts to accept clients, at any path. Browsers take a self-signed
// certificate for two weeks at most, so it is replaced every twelve days, and
// the listener's Addr changes with it.
func (t *Transport) Listen(cfg transport.ListenConfig) (transport.Listener, error) {
	core, err := conduit.NewListener(name, cfg)
	if err = errors.Join(err, origin.Validate(t.cfg.Origins)); err != nil {
		return nil, err
	}
	shared := t.cfg.QUIC
	if shared == nil {
		shared = quic.New(quic.Config{})
	}
	if quicport.SettingsOf(shared).DisableDatagrams {
		return nil, errors.New("aether: WebTransport needs QUIC's datagrams; unset DisableDatagrams in the quic.Config that it shares, or give it a QUIC transport of its own")
	}
	l := &listener{Listener: core, origins: t.cfg.Origins}
	l.port, err = quicport.Listen(shared, cfg, http3.NextProtoH3, l.serve)
	if address.Busy(err) && t.cfg.QUIC == nil {
		return nil, fmt.Errorf("%w; to share the port of this server's QUIC transport, set QUIC in webtransport.Config", err)
	} else if err != nil {
		return nil, err
	}
	return l, nil
}

type listener struct {
	*conduit.Listener
	port    *quicport.Port
	origins []string
}

func (l *listener) Addr() string { return l.port.Addr(scheme) }
func (l *listener) Close() error { return errors.Join(l.Listener.Close(), l.port.Close()) }

// serve admits a connection before it has a session, so that the limits and the
// handshake timeout cover HTTP/3 too.
func (l *listener) serve(conn *quicgo.Conn) {
	err := l.Serve(conn.RemoteAddr().String(), func(ctx context.Context) (conduit.Link, error) {
		select {
		case opened := <-l.upgrade(conn):
			s := session{opened, conn}
			link := s.link(s.AcceptStream)
			link.Close = s.close
			return link, nil
		case <-conn.Context().Done():
		case <-ctx.Done():
			quiclink.Close(conn, transport.Reason{Cause: transport.CauseTimeout, Text: "no WebTransport session was opened in time"})
		}
		return conduit.Link{}, quiclink.Explain(context.Cause(conn.Context()))
	})
	if err != nil {
		quiclink.Close(conn, conduit.Explain(err))
	}
}

// upgrade speaks HTTP/3 on conn. Only its first request can open a session.
func (l *listener) upgrade(conn *quicgo.Conn) <-chan *wt.Session {
	opened := make(chan *wt.Session, 1)
	server := &wt.Server{
		H3: &http3.Server{MaxHeaderBytes: httplink.MaxHeaderBytes},
		// Safari refuses a server that leaves these out. QUIC's own flow control bounds the data.
		Config:      &wt.Config{MaxIncomingStreams: 1, MaxIncomingUniStreams: 1, MaxIncomingData: 1 << 60},
		CheckOrigin: func(*http.Request) bool { return true }, // The handler checks, to say why.
	}
	var first sync.Once
	server.H3.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !origin.Allowed(r, l.origins) {
			l.Config().Logger.Debug(origin.Refusal, "origin", r.Header.Get("Origin"))
			http.Error(w, origin.Refusal, http.StatusForbidden)
			return
		}
		err := errors.New("one session per connection")
		first.Do(func() {
			var s *wt.Session
			if s, err = server.Upgrade(w, r); err == nil {
				opened <- s
			}
		})
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	})
	go func() {
		if err := server.ServeQUICConn(conn); err != nil {
			quiclink.Close(conn, conduit.Tidy(conduit.Explain(err)))
		}
	}()
	return opened
}
